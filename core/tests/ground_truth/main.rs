//! Verdicts on simulated clusters in trouble, held to what then happens in them. See docs/testing.md.
//!
//! `TRUTH_SEEDS` is how many scenes to run, and `TRUTH_FIRST_SEED` the first.

mod look;
mod scene;
mod tally;
mod trial;

use raft_roster::sim::{Action, Outlook, Setup, Simulation};
use raft_roster::{Change, Member, MemberId, Rules};

use scene::{commits, wait};
use tally::Tally;

const USUAL_SEEDS: u64 = 60;
const N1: MemberId = MemberId(1);
const N2: MemberId = MemberId(2);
const N3: MemberId = MemberId(3);

#[test]
fn no_answer_is_wrong_and_few_are_unknown() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().expect(name));
    let (first, seeds) = (setting("TRUTH_FIRST_SEED", 0), setting("TRUTH_SEEDS", USUAL_SEEDS));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |core: usize| {
        let mut tally = Tally::default();
        (first..first + seeds).skip(core).step_by(cores).for_each(|seed| trial::run(seed, &mut tally));
        tally
    };
    let tally = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|core| scope.spawn(move || share(core))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).fold(Tally::default(), Tally::merge)
    });

    tally.wrong.iter().for_each(|story| println!("{story}\n"));
    println!("{tally}");
    assert!(tally.wrong.is_empty(), "replay a wrong answer with TRUTH_FIRST_SEED=<its seed> TRUTH_SEEDS=1");
    if seeds >= USUAL_SEEDS {
        assert!(20 * tally.of("unknown, steady and whole") < tally.of("verdicts, steady and whole"));
        // An adviser that never commits itself is never wrong either.
        for claim in ["judged safe", "said fine", "said safe", "planned a step", "said lost"] {
            assert!(tally.of(claim) >= seeds / 2, "it seldom {claim}");
        }
    }
}

/// The action really ends all writes, and the simulator must see that coming.
fn assert_foreseen(trouble: &[Action], action: Action) {
    for rules in [Rules::etcd("3.6.14".parse().unwrap()).unwrap(), Rules::service("1.0.0".parse().unwrap())] {
        let mut sim = Simulation::new(Setup::new(rules, 3)).unwrap();
        wait(&mut sim, 1000);
        assert_eq!((sim.view().leader, sim.judge(&action).outlook), (Some(N1), Outlook::Safe));
        trouble.iter().for_each(|fault| sim.act(fault.clone()).unwrap());
        let judgement = sim.judge(&action);
        sim.act(action.clone()).unwrap();
        assert!(!commits(&mut sim));
        assert_eq!(judgement.outlook, Outlook::Unsafe, "{judgement:?}");
    }
}

#[test]
fn a_crash_is_unsafe_while_another_members_removal_is_in_flight() {
    assert_foreseen(&[Change::Remove { id: N3 }.into()], Action::Crash { id: N2 });
}

#[test]
fn the_leader_must_stay_while_its_followers_cannot_reach_each_other() {
    let [there, back] = [(N2, N3), (N3, N2)].map(|(from, to)| Action::Cut { from, to });
    assert_foreseen(&[there.clone(), back], Action::Crash { id: N1 });
    assert_foreseen(&[there], Action::Crash { id: N1 });
}

#[test]
fn a_follower_that_the_leader_does_not_hear_gives_no_vote() {
    assert_foreseen(&[Action::Cut { from: N3, to: N1 }, Action::Cut { from: N3, to: N2 }], Action::Crash { id: N2 });
}

#[test]
fn a_cut_is_unsafe_if_a_change_in_flight_would_need_that_link() {
    let add = Change::Add { member: Member::new(4, ["http://n4.example.test:2380"]) };
    assert_foreseen(&[add.into()], Action::Partition { groups: vec![vec![N3]] });
}

#[test]
fn the_last_voter_cannot_elect_itself_if_it_never_heard_that_the_other_left() {
    let rules = Rules::etcd("3.5.33".parse().unwrap()).unwrap();
    let mut sim = Simulation::new(Setup::new(rules, 2).with_seed(777_733_232)).unwrap();
    for (action, ms) in [(Change::Remove { id: N1 }.into(), 30), (Action::Crash { id: N2 }, 330)] {
        sim.force(action).unwrap();
        wait(&mut sim, ms);
    }
    sim.act(Action::Start { id: N2 }).unwrap();
    wait(&mut sim, 300);
    let split = Action::Partition { groups: vec![vec![N2]] };
    assert_eq!(sim.judge(&split).outlook, Outlook::Unsafe);
    sim.act(split).unwrap();
    assert!(!commits(&mut sim));
}

#[test]
fn a_voter_that_alone_reaches_a_majority_may_have_too_short_a_log_to_lead_it() {
    let mut sim = Simulation::new(Setup::new(Rules::etcd("3.6.14".parse().unwrap()).unwrap(), 5)).unwrap();
    let [n4, n5] = [4, 5].map(MemberId);
    let stops = [Action::Crash { id: N1 }, Action::Crash { id: n5 }];
    for action in [Action::Crash { id: N2 }, Action::Write { count: 5 }].into_iter().chain(stops) {
        sim.act(action).unwrap();
        wait(&mut sim, 300);
    }
    sim.act(Action::Start { id: N2 }).unwrap();
    let cut = Action::Cut { from: N3, to: n4 };
    assert_eq!(sim.judge(&cut).outlook, Outlook::Unknown);
    sim.act(cut).unwrap();
    assert!(!commits(&mut sim));
}
