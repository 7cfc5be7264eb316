//! The observer and the applier on simulated clusters, whose true state is known.

mod etcd;
mod lock;
mod repair;
mod restart;
mod store;
mod world;

use etcd::{Port, Serves};
use raft_roster::inspect::{self, Action::*, Answer, EndingCode, Goal, Stage, status};
use raft_roster::sim::Action;
use raft_roster::{Change, MemberId};
use world::{Run, World};

fn members(numbers: &[u64]) -> Goal {
    let pairs: Vec<String> = numbers.iter().map(|n| format!("n{n}=http://n{n}.example.test:2380")).collect();
    Goal::Members { members: pairs.join(",") }
}

fn remove(id: u64) -> Goal {
    Goal::Remove { member: format!("n{id}") }
}

fn upgrade() -> Goal {
    Goal::Version { version: "3.7.1".into() }
}

fn voters(world: &World) -> Vec<&str> {
    world.sim.cluster().voters().map(|member| member.name.as_str()).collect()
}

fn until_yours(runs: &[Run]) -> bool {
    !runs[0].told(Stage::Yours).is_empty()
}

fn seeds() -> std::ops::Range<u32> {
    0..std::env::var("LIVE_SEEDS").map_or(18, |seeds| seeds.parse().unwrap())
}

fn troubled(seed: u32) -> World {
    let mut world = World::new("3.6.14", 3, seed);
    let serves = [Serves::Both, Serves::OnlyGrpc, Serves::OnlyHttp][seed as usize % 3];
    (world.port, world.fault_percent) = (Port { serves, has_auth: seed % 2 == 1, token_lag_ms: 0 }, 1 + world.below(3));
    world
}

#[test]
fn a_goal_is_reached_through_lost_late_doubled_and_garbled_replies() {
    for seed in seeds() {
        let mut world = troubled(seed);
        let (goal, expected) = match seed / 6 % 3 {
            0 => (members(&[2, 3, 4]), vec!["n2", "n3", "n4"]),
            1 => (remove(1), vec!["n2", "n3"]),
            _ => (upgrade(), vec!["n1", "n2", "n3"]),
        };
        // A first look that has lost replies may refuse, and a plan made from one may lack a step.
        let is_met = (0..20).any(|_| {
            let (ending, run) = world.finish(world.begin(&goal, |options| options.ask_again = true));
            let may_end = matches!(ending.code, EndingCode::GoalMet | EndingCode::NoPlan);
            assert!(may_end, "seed {seed}: {} {:#?}", ending.summary, run.news.last());
            ending.code == EndingCode::GoalMet
        });
        assert!(is_met, "seed {seed}");
        assert_eq!((voters(&world), world.sim.cluster().members().len()), (expected.clone(), expected.len()), "{seed}");
        assert_eq!(world.sim.cluster().version().unwrap().minor(), if goal == upgrade() { 7 } else { 6 }, "{seed}");
        assert_eq!(world.due_stops(), [], "seed {seed}");
    }
}

#[test]
fn runs_of_one_step_reach_a_goal_and_remember_nothing() {
    for seed in seeds() {
        let mut world = troubled(seed);
        // A reconciler does its work before it looks again.
        world.delay_ms = 0;
        let (goal, expected) = match seed / 6 % 2 {
            0 => (members(&[1, 3, 4]), ["n1", "n3", "n4"]),
            _ => (upgrade(), ["n1", "n2", "n3"]),
        };
        let is_met = (0..500).any(|_| {
            let (ending, run) = world.finish(world.begin(&goal, |options| options.one_step = true));
            assert!(run.asked.is_empty() && run.told(Stage::Withdrawn).is_empty(), "seed {seed}");
            assert!(run.told(Stage::Yours).len() + run.told(Stage::Due).len() <= 1, "seed {seed}");
            let Some(pause_ms) = ending.retry_after_ms else { return ending.code == EndingCode::GoalMet };
            world.sim.advance_to(world.sim.now_ms() + pause_ms as u32).unwrap();
            false
        });
        assert!(is_met, "seed {seed}");
        assert_eq!((voters(&world), world.sim.cluster().members().len()), (expected.to_vec(), 3), "seed {seed}");
        assert_eq!(world.sim.cluster().version().unwrap().minor(), if goal == upgrade() { 7 } else { 6 }, "{seed}");
    }
}

#[test]
fn a_request_that_hangs_does_not_hide_a_member_from_a_host_that_speaks_only_grpc() {
    let mut world = World::new("3.6.14", 3, 0);
    world.port = Port { serves: Serves::OnlyGrpc, has_auth: false, token_lag_ms: 0 };
    let mut observer = world.observer();
    let (mut now_ms, mut turn) = (0, observer.look(0));
    while turn.evidence.is_none() {
        let mut replies = Vec::new();
        for call in &turn.calls {
            let mut result = world.port.serve(&mut world.sim, &mut world.store, call);
            // This is how grpc-go gives up on a leader that has just lost its quorum.
            if call.path.ends_with("/Downgrade") {
                let message = "stream terminated by RST_STREAM with error code: CANCEL".into();
                (now_ms, result) = (4_500, inspect::CallResult::Grpc { code: 4, message, body: Vec::new() });
            }
            replies.push(inspect::CallReply::new(call.id, result));
        }
        turn = observer.advance(now_ms, replies).unwrap();
    }
    let report = status(&turn.evidence.unwrap(), &Default::default()).unwrap();
    assert_eq!(now_ms, 4_500);
    assert_eq!(Vec::from_iter(report.members.iter().map(|member| member.up)), [Some(true); 3]);
}

#[test]
fn a_look_never_takes_a_member_that_is_down_for_up() {
    for seed in seeds() {
        let mut world = troubled(seed);
        world.fault_percent = 10;
        world.sim.act(Action::Crash { id: MemberId(3) }).unwrap();
        let mut observer = world.observer();
        let mut seen_up = 0;
        for _ in 0..20 {
            let started_ms = world.sim.now_ms();
            let report = status(&world.look(&mut observer), &Default::default()).unwrap();
            let up: Vec<MemberId> = report.members.iter().filter(|it| it.up == Some(true)).map(|it| it.id).collect();
            assert!(!up.contains(&MemberId(3)) && world.sim.now_ms() - started_ms < 10_000, "seed {seed}");
            seen_up += up.len();
        }
        assert!(seen_up > 0, "seed {seed}");
    }
}

#[test]
fn a_member_that_somebody_else_adds_ends_the_run_and_stays() {
    let mut world = World::new("3.6.14", 3, 0);
    let mut runs = [world.begin(&members(&[1, 2, 3, 4]), |options| options.ask_again = true)];
    world.drive(&mut runs, until_yours);
    let mut member = world.sim.next_member();
    member.is_learner = true;
    world.sim.force(Change::Add { member }.into()).unwrap();
    let [run] = runs;
    let (ending, _) = world.finish(run);
    assert_eq!((ending.code, ending.answer), (EndingCode::MembersChanged, Answer::Blocked));
    assert!(world.sim.cluster().member(MemberId(5)).is_some());
}

#[test]
fn rival_runs_do_not_both_succeed() {
    for goals in [[remove(2), remove(3)], [members(&[1, 2, 3, 4]), members(&[1, 2, 3, 5])]] {
        let mut world = World::new("3.6.14", 3, 0);
        let mut runs = goals.map(|goal| world.begin(&goal, |_| {}));
        world.drive(&mut runs, |_| false);
        let codes = runs.map(|run| run.ending.unwrap().code);
        assert!(codes.contains(&EndingCode::MembersChanged), "{codes:?}");
    }
}

#[test]
fn a_stop_that_was_not_confirmed_is_asked_about_or_ends_the_run() {
    for ask_again in [false, true] {
        let mut world = World::new("3.6.14", 3, 0);
        let swap = |version: &str| Action::SwapBinary { id: MemberId(3), version: version.parse().unwrap() };
        world.sim.act(swap("3.6.15")).unwrap();
        world.sim.advance_to(8_000).unwrap();
        let mut runs = [world.begin(&Goal::Version { version: "3.6.15".into() }, |it| it.ask_again = ask_again)];
        world.drive(&mut runs, |runs| !runs[0].asked.is_empty());
        world.sim.act(swap("3.6.14")).unwrap();
        let [run] = runs;
        let (ending, run) = world.finish(run);
        let is_ordered = run.told(Stage::Yours).contains(&(SwapBinary, Some(MemberId(3))));
        let expected = if ask_again { (EndingCode::GoalMet, 2, true) } else { (EndingCode::PlanChanged, 1, false) };
        assert_eq!((ending.code, run.asked.len(), is_ordered), expected);
    }
}

#[test]
fn an_order_to_stop_is_withdrawn_when_another_member_fails_and_given_again() {
    let mut world = World::new("3.6.14", 3, 0);
    world.delay_ms = 5_000;
    let mut runs = [world.begin(&upgrade(), |_| {})];
    world.drive(&mut runs, until_yours);
    let ordered = world.due_stops()[0];
    assert_eq!(runs[0].applier.withdrawals()[0].step.as_ref().unwrap().member_id, Some(ordered));
    world.sim.act(Action::Crash { id: MemberId(ordered.0 % 3 + 1) }).unwrap();
    let [run] = runs;
    let (ending, run) = world.finish(run);
    assert_eq!(run.told(Stage::Withdrawn), [(SwapBinary, Some(ordered))]);
    assert_eq!((ending.code, run.applier.withdrawals()), (EndingCode::GoalMet, vec![]));
}

#[test]
fn an_order_to_stop_stands_while_its_member_is_only_cut_off() {
    let mut world = World::new("3.6.14", 3, 0);
    world.delay_ms = 60_000;
    let mut runs = [world.begin(&upgrade(), |options| options.timeout_ms = Some(20_000))];
    world.drive(&mut runs, until_yours);
    world.sim.act(Action::Partition { groups: vec![world.due_stops()] }).unwrap();
    let [run] = runs;
    let (ending, run) = world.finish(run);
    assert_eq!((ending.code, run.told(Stage::Due), world.due_stops()), (EndingCode::TimedOut, vec![], vec![]));
}

#[test]
fn an_order_to_stop_is_withdrawn_when_time_runs_out() {
    let mut world = World::new("3.6.14", 3, 0);
    world.delay_ms = 60_000;
    let (ending, run) = world.finish(world.begin(&upgrade(), |options| options.timeout_ms = Some(3_000)));
    assert_eq!((ending.code, ending.answer), (EndingCode::TimedOut, Answer::Unknown));
    assert_eq!((run.told(Stage::Withdrawn), world.due_stops()), (run.told(Stage::Yours), vec![]));
}

#[test]
fn the_stop_of_a_removed_member_is_announced_once() {
    for goal in [remove(3), members(&[1, 2])] {
        let mut world = World::new("3.6.14", 3, 0);
        let (_, run) = world.finish(world.begin(&goal, |_| {}));
        assert_eq!(run.told(Stage::Yours), [(Stop, Some(MemberId(3)))]);
    }
}

#[test]
fn grpcs_transport_errors_are_waited_out() {
    let passing = [
        "rpc error: code = Unavailable desc = transport is closing",
        "rpc error: code = Unavailable desc = error reading from server: EOF",
        "rpc error: code = Internal desc = stream terminated by RST_STREAM with error code: INTERNAL_ERROR",
        "connection error: desc = \"transport: Error while dialing: dial tcp 10.0.0.1:2379: connect: connection refused\"",
    ];
    assert_eq!(passing.map(inspect::should_wait_out), [true; 4]);
    assert!(!inspect::should_wait_out("rpc error: code = PermissionDenied desc = etcdserver: permission denied"));
}

#[test]
fn a_follower_that_has_yet_to_apply_the_login_is_asked_again() {
    for token_lag_ms in [100, 800] {
        let mut world = World::new("3.6.14", 3, 0);
        world.port = Port { serves: Serves::Both, has_auth: true, token_lag_ms };
        let evidence = world.look(&mut world.observer());
        let votes = raft_roster::inspect::status(&evidence, &Default::default()).unwrap().votes.unwrap();
        assert_eq!((votes.up, votes.unknown), (3, 0), "{token_lag_ms}");
    }
}
