//! Holds what tools keep between their runs to the files in `tests/golden/tools`.

use std::fs;
use std::ops::Range;
use std::path::Path;

use raft_roster::inspect::{
    Action, CauseCode, DeclaredCluster, DeclaredMember, Goal, Lock, PlanOptions, RepairKind, RepairPolicy, RepairTurn,
    next_cluster_repair, plan_cluster, read_declared,
};
use raft_roster::{Cluster, Member, MemberId, Observation, Observations, Result, Rules};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{children, golden};

/// The format that this release writes.
const NEWEST: &str = "v1.json";
/// The watcher's memory is kept at this second. Member 4 has been removed by then, and member 3 is dead.
const KEPT_S: u64 = 400;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Kept {
    /// The value of the lock's key in etcd.
    lock: String,
    /// What `status --format spec` writes.
    declared: String,
    /// The goal of a restart that has only member 3 left, with a mark of every other kind too.
    goal: Value,
    repair_memory: String,
}

fn url(id: u64) -> String {
    format!("http://10.0.0.{id}:2380")
}

fn declared() -> DeclaredCluster {
    let member = |id| {
        let mut member = DeclaredMember::new(format!("m{id}"), [url(id)]);
        member.zone = Some(format!("zone-{id}"));
        member
    };
    let mut declared = DeclaredCluster::default();
    (declared.members, declared.spares) = ([1, 2, 3].map(member).into(), vec![member(4)]);
    declared.version = Some("3.6.14".into());
    declared
}

/// A cluster of this many voters, as member 1 sees it while it leads.
fn look(voters: u64, dead: Option<u64>) -> Result<(Cluster, Observations)> {
    let members = (1..=voters).map(|id| Member::new(MemberId(id), [url(id)]).named(format!("m{id}")));
    let cluster = Cluster::from_members(Rules::etcd("3.6.14".parse()?)?, members)?;
    let observe = |id| match dead == Some(id) {
        true => Observation::down(MemberId(id)),
        false => Observation::up(MemberId(id)).with_connected_ms(60_000).with_match_index(9),
    };
    let mut seen = Observations::new((1..=voters).map(observe)).with_asked(MemberId(1));
    seen.leader = Some(MemberId(1));
    Ok((cluster, seen))
}

/// The turns of a watcher that looks every 5 seconds, and may replace this many members in an hour.
fn watch(memory: &str, seconds: Range<u64>, max_replacements: u32) -> Result<Vec<RepairTurn>> {
    let mut policy = RepairPolicy::default();
    (policy.declared, policy.max_replacements) = (declared(), Some(max_replacements));
    let mut turns: Vec<RepairTurn> = Vec::new();
    for second in seconds.step_by(5) {
        let (cluster, seen) = if second == 0 { look(4, None)? } else { look(3, Some(3))? };
        let memory = turns.last().map_or(memory, |turn| &turn.memory);
        turns.push(next_cluster_repair(&cluster, &seen, &policy, memory, second * 1000)?);
    }
    Ok(turns)
}

fn read(file: &Path) -> Kept {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn what_a_tool_of_any_release_kept_is_still_heeded() -> Result<()> {
    for file in children(&golden().join("tools")) {
        let kept = read(&file);
        let lock: Lock = serde_json::from_str(&kept.lock).unwrap();
        assert_eq!((&*lock.holder, &*lock.stopping), ("a drain", &[MemberId(0xabc)][..]), "{file:?}");

        let mut expected = declared();
        expected.source = "file".into();
        assert_eq!(read_declared("file", kept.declared.as_bytes())?, expected, "{file:?}");

        let (cluster, seen) = look(3, None)?;
        let plan = plan_cluster(&cluster, &seen, &serde_json::from_value(kept.goal).unwrap(), &PlanOptions::default())?;
        let restarts = plan.steps.iter().filter(|step| step.action == Action::Restart);
        assert_eq!(Vec::from_iter(restarts.map(|step| step.member_id)), [Some(MemberId(3))], "{file:?}");

        // A member is replaced after ten minutes, and less than that is left.
        let rest = KEPT_S..KEPT_S + 400;
        let removes = |turn: &RepairTurn| turn.repair.as_ref().is_some_and(|it| it.kind == RepairKind::RemoveVoter);
        assert!(watch(&kept.repair_memory, rest.clone(), 2)?.iter().any(removes), "{file:?}");
        assert!(!watch("", rest.clone(), 2)?.iter().any(removes));
        let causes = watch(&kept.repair_memory, rest, 1)?.pop().unwrap().causes;
        assert!(causes.iter().any(|cause| cause.code == CauseCode::ReplacementLimit), "{file:?}");
    }
    Ok(())
}

#[test]
fn this_release_keeps_the_same_text() -> Result<()> {
    let mut lock = Lock::default();
    (lock.holder, lock.stopping) = ("a drain".into(), vec![MemberId(0xabc)]);
    let marks = "restart:1:done,restart:2:done,restart:3:1700000000000,move:4:done,unforce:4:done,defrag:4:2,\
        shrink:4:20480,survivor:4:9,led:4:done";
    let (cluster, seen) = look(3, None)?;
    let goal = Goal::Restart { members: Vec::new(), marks: marks.into() };
    let kept = Kept {
        lock: serde_json::to_string(&lock).unwrap(),
        declared: declared().to_yaml(),
        goal: serde_json::to_value(plan_cluster(&cluster, &seen, &goal, &PlanOptions::default())?.goal).unwrap(),
        repair_memory: watch("", 0..KEPT_S, 2)?.pop().unwrap().memory,
    };
    let written = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../golden/tools");
    fs::create_dir_all(&written).unwrap();
    fs::write(written.join(NEWEST), serde_json::to_string_pretty(&kept).unwrap() + "\n").unwrap();
    assert_eq!(read(&golden().join("tools").join(NEWEST)), kept, "read tests/golden/README.md");
    Ok(())
}
