//! A rolling restart, which only the members' start times prove.

use raft_roster::MemberId;
use raft_roster::inspect::{Answer, EndingCode, Goal, Stage};
use raft_roster::sim::EventKind;

use crate::etcd::{Serves, restarts};
use crate::world::World;
use crate::{seeds, troubled};

fn restart() -> Goal {
    Goal::Restart { members: Vec::new(), marks: String::new() }
}

#[test]
fn each_member_is_restarted_once_through_a_bad_network() {
    for seed in seeds().filter(|seed| seed % 3 == 0) {
        let (mut world, mut goal) = (troubled(seed), restart());
        // A first look that has lost replies may refuse.
        let is_met = (0..20).any(|_| {
            let (ending, _) = world.finish(world.begin(&goal, |options| options.ask_again = true));
            assert!(matches!(ending.code, EndingCode::GoalMet | EndingCode::NoPlan), "seed {seed}: {}", ending.summary);
            goal = ending.plan.goal;
            ending.code == EndingCode::GoalMet
        });
        assert!(is_met, "seed {seed}");
        assert_eq!([1, 2, 3].map(|id| restarts(&world.sim, MemberId(id))), [1; 3], "seed {seed}");
        assert!(world.sim.events().iter().all(|event| event.kind != EventKind::QuorumLost), "seed {seed}");
    }
}

#[test]
fn no_restart_is_ordered_that_no_look_could_prove() {
    let mut world = World::new("3.6.14", 3, 1);
    world.port.serves = Serves::OnlyGrpc;
    let (ending, run) = world.finish(world.begin(&restart(), |_| {}));
    assert_eq!((ending.code, ending.answer, run.told(Stage::Yours)), (EndingCode::NoPlan, Answer::Unknown, vec![]));
    assert!(ending.plan.reasons[0].contains("process_start_time_seconds"));
}
