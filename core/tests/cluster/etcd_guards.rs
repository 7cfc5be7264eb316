//! etcd's guards on every small cluster, against the arithmetic of `mayAddMember`, `mayRemoveMember` and
//! `mayPromoteMember` in its `server.go`.

use raft_roster::*;

use crate::demo::*;

/// A voter as member 1 sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Voter {
    Steady,
    JustConnected,
    Down,
    Unstarted,
    /// One of the first three.
    Unseen,
}
use Voter::*;

const LEARNER: u64 = 8;
const STRANGER: u64 = 9;

/// Every way to take one from each list.
fn product<'a>(choices: impl Iterator<Item = &'a [Voter]>) -> Vec<Vec<Voter>> {
    choices.fold(vec![vec![Steady]], |heads, choice| {
        heads.iter().flat_map(|head| choice.iter().map(move |&last| [head, &[last][..]].concat())).collect()
    })
}

fn etcds_answer(voters: &[Voter], change: &Change, needs_all: bool) -> Result<()> {
    let majority = |of: u64| of / 2 + 1;
    let count = |is: fn(&&Voter) -> bool| voters.iter().filter(is).count() as u64;
    let (all, started, steady) = (count(|_| true), count(|v| **v != Unstarted), count(|v| **v == Steady));
    let enough = |started, needed| (started >= needed).then_some(()).ok_or(Error::NotEnoughStarted { started, needed });
    let healthy = |connected, needed| (connected >= needed).then_some(()).ok_or(Error::Unhealthy { connected, needed });
    match change {
        Change::Add { .. } if all == 1 => Ok(()),
        Change::Add { member } => {
            if !member.is_learner {
                enough(started, majority(all + 1))?;
            }
            healthy(steady, if needs_all { all } else { majority(all + 1) })
        }
        Change::Promote { .. } => enough(started + 1, majority(all + 1)),
        Change::Remove { id: MemberId(LEARNER) } => Ok(()),
        &Change::Remove { id: id @ MemberId(STRANGER) } => {
            enough(started, majority(all)).and(Err(Error::IdNotFound { id }))
        }
        Change::Remove { id } => {
            let target = voters[id.0 as usize - 1];
            enough(started - u64::from(target != Unstarted), majority(all - 1))?;
            if matches!(target, Down | Unstarted) { Ok(()) } else { healthy(steady - 1, majority(all - 1)) }
        }
        _ => unreachable!(),
    }
}

fn our_answer(rules: &Rules, voters: &[Voter], change: &Change) -> Result<()> {
    let members =
        (1..).zip(voters).map(|(id, &voter)| if voter == Unstarted { member(id).named("") } else { member(id) });
    let learner = (!matches!(change, Change::Add { .. })).then(|| member(LEARNER).learner());
    let observe = |(id, voter): (u64, &Voter)| match voter {
        Steady => Observation::up(id).with_connected_ms(5_001).with_match_index(7),
        JustConnected => Observation::up(id).with_connected_ms(5_000),
        Down | Unstarted => Observation::down(id),
        Unseen => Observation::new(id),
    };
    let observations = Observations::new((1..).zip(voters).chain([(LEARNER, &Steady)]).map(observe));
    let cluster = Cluster::from_members(rules.clone(), members.chain(learner))?;
    cluster.check(change, &observations.with_leader(MemberId(1)).with_asked(MemberId(1)))
}

#[test]
fn every_answer_is_etcds_and_unknown_only_if_the_unseen_decide() {
    let kinds = [Steady, JustConnected, Down, Unstarted, Unseen];
    for voters in (0..4).flat_map(|peers| product(std::iter::repeat_n(&kinds[..], peers))) {
        let worlds =
            product(voters[1..].iter().map(|v| if *v == Unseen { &kinds[..3] } else { std::slice::from_ref(v) }));
        let removals = (1..=voters.len() as u64).chain([LEARNER, STRANGER]).map(remove);
        for change in removals.chain([add(member(STRANGER)), add(member(STRANGER).learner()), promote(LEARNER)]) {
            for (rules, needs_all) in [(etcd("3.5.29"), true), (etcd("3.5.30"), false)] {
                let ours = our_answer(&rules, &voters, &change);
                let possible: Vec<_> = worlds.iter().map(|world| etcds_answer(world, &change, needs_all)).collect();
                let is_decided = possible.iter().all(|answer| answer.is_ok() == possible[0].is_ok());
                let fits = match ours {
                    Err(Error::NotObserved { id, .. }) => !is_decided && voters[id.0 as usize - 1] == Unseen,
                    _ => is_decided && possible.contains(&ours),
                };
                assert!(fits, "{change:?} on {voters:?}: {ours:?}, and etcd says {possible:?}");
            }
        }
    }
}

#[test]
fn without_the_strict_check_only_a_promotion_is_guarded() {
    let lax = etcd("3.6.14").with_strict_reconfig_check(false);
    for change in [add(member(STRANGER)), remove(1), promote(LEARNER)] {
        assert_eq!(our_answer(&lax, &[Steady, Unstarted, Unstarted], &change), Ok(()), "{change:?}");
    }
}

#[test]
fn a_learner_turns_clients_away_and_still_publishes_itself() {
    let (cluster, asked) = (cluster(etcd("3.7.1"), 2, 1), seen(&[]).with_asked(MemberId(3)));
    assert_eq!(cluster.check(&update(2, &url(5)), &asked), Err(Error::AskedLearner { id: MemberId(3) }));
    let publish = Change::UpdateAttributes { id: MemberId(3), name: "m3".into(), client_urls: vec![] };
    assert_eq!(cluster.check(&publish, &asked), Ok(()));
}

#[test]
fn the_urls_of_an_add_are_respelled_and_those_of_an_update_are_not() {
    let (cluster, shouted) = (cluster(etcd("3.7.1"), 3, 0), url(1).replace("http", "HTTP"));
    let answer = cluster.check(&add(Member::new(4, [&shouted])), &seen(&[]));
    assert_eq!(answer, Err(Error::PeerUrlExists { url: url(1), owner: MemberId(1) }));
    assert_eq!(cluster.check(&update(2, &shouted), &seen(&[])), Ok(()));
}

#[test]
fn promoting_a_stranger_fails_before_the_count_from_3_5_7() {
    for (release, expected) in [("3.5.6", ErrorCode::NotEnoughStarted), ("3.5.7", ErrorCode::IdNotFound)] {
        let answer = our_answer(&etcd(release), &[Steady, Unstarted, Unstarted], &promote(STRANGER));
        assert_eq!(refusal(answer), Some(expected), "{release}");
    }
}

#[test]
fn connections_mean_nothing_until_it_is_said_whose_they_are() {
    let cluster = Cluster::from_members(etcd("3.7.1"), [1, 2, 3].map(member)).unwrap();
    assert_eq!(cluster.check(&remove(3), &seen(&[])), Err(Error::NoLocalId {}));
    assert_eq!(cluster.check_move_leader(MemberId(2), &Observations::default()), Err(Error::NotLeader {}));
}
