//! Random schedules of requests and faults, with checkers that share no logic with the library.
//!
//! `FAULT_SEEDS` is how many seeds to run, and `FAULT_FIRST_SEED` the first.

mod checker;
mod model;
mod pilot;
mod schedule;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use raft_roster::sim::{Action, Setup, Simulation};
use raft_roster::{Change, MemberId, Rules, Version};

use checker::{Checked, is_settled};
use schedule::Schedule;

/// What a checker found wrong.
type Verdict<T = ()> = Result<T, String>;

const USUAL_SEEDS: u32 = 300;

fn seeds() -> Range<u32> {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().expect(name));
    let first = setting("FAULT_FIRST_SEED", 0);
    first..first + setting("FAULT_SEEDS", USUAL_SEEDS)
}

/// Runs the seeds on every core, and gives all that they came across.
fn for_each(seeds: Range<u32>, run: fn(u32) -> Verdict<BTreeSet<String>>) -> BTreeSet<String> {
    let next = AtomicU32::new(seeds.start);
    let work = || {
        let mut seen = BTreeSet::new();
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&seed| seed < seeds.end)
        {
            match std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| Err("it panicked".into())) {
                Ok(mut sights) => seen.append(&mut sights),
                Err(fault) => {
                    next.store(seeds.end, Ordering::Relaxed);
                    panic!("{fault}\nseed {seed} fails; replay it with FAULT_FIRST_SEED={seed} FAULT_SEEDS=1");
                }
            }
        }
        seen
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("every seed passes")).collect()
    })
}

/// The name of a value's variant.
fn name(value: &dyn std::fmt::Debug) -> String {
    format!("{value:?}").split(' ').next().unwrap().to_owned()
}

/// What a run came across: the kinds of its events, fates and committed changes, and its rejections.
fn sights(sim: &Simulation) -> BTreeSet<String> {
    let events = sim.events().iter().map(|event| name(&event.kind));
    let fates = sim.requests().iter().map(|request| name(&request.fate));
    let outcomes = sim.history().iter().map(|outcome| match &outcome.rejection {
        Some(error) => name(error),
        None => name(outcome.change.as_ref().unwrap()),
    });
    events.chain(fates).chain(outcomes).collect()
}

/// Requests and faults, and then an end to them. In some runs the planner works through all of it.
fn live(checked: &mut Checked, schedule: &mut Schedule) -> Verdict {
    checked.wait(0)?;
    let mut goal = schedule.is_planned().then(|| schedule.goal(&checked.sim));
    for _ in 0..if goal.is_some() { 60 } else { 40 } {
        let pause = match (&mut goal, schedule.planners_turn()) {
            (Some(goal), Some(pause)) => {
                if pilot::fly(checked, goal)? {
                    *goal = schedule.goal(&checked.sim);
                }
                pause
            }
            _ => schedule.act(&mut checked.sim),
        };
        checked.wait(pause)?;
    }
    checked.heal(&schedule.binaries)?;
    // etcd may have locked a voter out for good.
    let Some(goal) = goal.filter(|_| is_settled(&checked.sim.view())) else { return Ok(()) };
    pilot::arrive(checked, &goal)?;
    checked.heal(&schedule.binaries)
}

#[test]
fn clusters_stay_safe_and_recover() {
    let seen = for_each(seeds(), |seed| {
        let mut schedule = Schedule::new(seed);
        let mut checked = Checked::new(Simulation::new(schedule.setup()).unwrap());
        live(&mut checked, &mut schedule).map_err(|fault| format!("{}\n{fault}", checked.story()))?;
        Ok(&sights(&checked.sim) | &checked.sights)
    });

    // A schedule that never got anywhere would pass too.
    let wanted = "Add Promote Demote Remove UpdatePeerUrls EnterJoint LeaveJoint SetVersion EnableDowngrade \
        CancelDowngrade StaleProposal IdRemoved Lost Unknown Snapshot StorageFailed QuorumLost SteppedDown Written \
        plan:AddLearner plan:Start plan:Promote plan:MoveLeader plan:Remove plan:SwapBinary plan:EnterJoint \
        plan:EnableDowngrade reached:Add reached:Remove reached:Replace reached:Members reached:Version";
    let missed: Vec<&str> = wanted.split(' ').filter(|&sight| !seen.contains(sight)).collect();
    assert!(missed.is_empty() || seeds().len() < USUAL_SEEDS as usize, "no run came across {missed:?}");
}

/// With wiped disks and forced versions nothing is safe, but a visualizer must still survive it.
#[test]
fn reckless_runs_never_panic_and_replay_exactly() {
    let Range { start, end } = seeds();
    for_each(start..start + (end - start).div_ceil(5), |seed| {
        let mut schedule = Schedule::new(seed);
        let mut sim = Simulation::new(schedule.setup()).unwrap();
        for _ in 0..60 {
            let pause = schedule.act_recklessly(&mut sim);
            sim.advance_to(sim.now_ms() + pause).unwrap();
        }
        let again = Simulation::replay(sim.run().clone(), sim.now_ms()).unwrap();
        let shown = |sim: &Simulation| {
            let details: Vec<_> = sim.view().nodes.iter().map(|node| sim.node(node.id).unwrap()).collect();
            serde_json::to_string(&(sim.view(), sim.events(), details)).unwrap()
        };
        let same = shown(&again) == shown(&sim);
        if same { Ok(BTreeSet::new()) } else { Err("the replay went another way".into()) }
    });
}

fn three_nodes() -> Checked {
    Checked::new(Simulation::new(Setup::new(Rules::service(Version::new(1, 0, 0)), 3)).unwrap())
}

/// Node 3 misses `action`. Node 2 then forgets it, and makes a majority with node 3.
fn forget(action: Action) -> Verdict {
    let [first, second, third] = [1, 2, 3].map(MemberId);
    let version = Version::new(1, 0, 0);
    let mut checked = three_nodes();
    for action in [
        Action::Crash { id: third },
        action,
        Action::WipeDisk { id: second },
        Action::Crash { id: first },
        Action::Start { id: third },
        Action::Start { id: second },
        Action::Heal {},
        Action::Write { count: 1 },
        Change::SetLearnerLimit { limit: 5 }.into(),
    ] {
        checked.sim.force(action).unwrap();
        checked.wait(2000)?;
    }
    checked.heal(&[version.clone(), version])
}

#[test]
fn the_checkers_catch_what_a_wiped_disk_does() {
    for action in [Action::Write { count: 5 }, Change::SetLearnerLimit { limit: 2 }.into()] {
        let fault = forget(action).unwrap_err();
        assert!(fault.contains("differ"), "{fault}");
    }
}

#[test]
fn the_checkers_catch_a_cluster_that_cannot_recover() {
    let version = Version::new(1, 0, 0);
    let mut checked = Checked::new(Simulation::new(Setup::new(Rules::service(version.clone()), 2)).unwrap());
    checked.sim.act(Action::WipeDisk { id: MemberId(2) }).unwrap();
    checked.sim.act(Action::WipeDisk { id: MemberId(1) }).unwrap();
    assert!(checked.heal(&[version.clone(), version]).unwrap_err().contains("no progress"));
}
