//! The simulator's API, and the lessons that it must be able to teach.

use raft_roster::sim::{Action, EventKind, Faults, GivenMember, NodeState, NodeView, Role, Run, Setup, Simulation};
use raft_roster::{Change, Error, ErrorCode, Fate, Member, MemberId, Result, Rules, Version};
use serde_json::json;

fn version(text: &str) -> Version {
    text.parse().unwrap()
}

fn etcd(release: &str, founders: u32) -> Simulation {
    Simulation::new(Setup::new(Rules::etcd(version(release)).unwrap(), founders)).unwrap()
}

fn service(founders: u32) -> Simulation {
    Simulation::new(Setup::new(Rules::service(version("1.0.0")), founders)).unwrap()
}

/// Takes an action, and waits longer than etcd needs to trust a new connection.
fn act(sim: &mut Simulation, action: impl Into<Action>) -> Result<()> {
    let action = action.into();
    let foreseen = sim.check(&action);
    assert_eq!(sim.act(action), foreseen);
    foreseen.and_then(|()| wait(sim, 6000))
}

fn force(sim: &mut Simulation, action: impl Into<Action>) -> Result<()> {
    sim.force(action.into()).and_then(|()| wait(sim, 6000))
}

fn wait(sim: &mut Simulation, ms: u32) -> Result<()> {
    sim.advance_to(sim.now_ms() + ms)
}

fn join_as_learner(sim: &mut Simulation) -> Result<MemberId> {
    let member = sim.next_member().learner();
    let id = member.id;
    act(sim, Change::Add { member })?;
    act(sim, Action::Start { id }).map(|()| id)
}

fn node(sim: &Simulation, id: MemberId) -> NodeView {
    sim.view().nodes.into_iter().find(|node| node.id == id).unwrap()
}

fn voters(sim: &Simulation) -> Vec<u64> {
    sim.view().configuration.voters.iter().map(|id| id.0).collect()
}

fn takes_writes(sim: &mut Simulation) -> bool {
    let before = sim.view().writes_acknowledged;
    act(sim, Action::Write { count: 3 }).is_ok() && sim.view().writes_acknowledged == before + 3
}

fn roll(sim: &mut Simulation, to: &str, ids: &[MemberId]) -> Result<()> {
    ids.iter().try_for_each(|&id| act(sim, Action::SwapBinary { id, version: version(to) }))
}

const N1: MemberId = MemberId(1);
const N2: MemberId = MemberId(2);
const N3: MemberId = MemberId(3);

#[test]
fn a_new_cluster_of_any_size_is_ready_at_once() {
    for (founders, tolerance) in (1..=9).zip([0, 0, 1, 1, 2, 2, 3, 3, 4]) {
        for mut sim in [service(founders), etcd("3.4.45", founders), etcd("3.7.1", founders)] {
            let view = sim.view();
            assert_eq!((view.leader, view.failure_tolerance), (Some(N1), Some(tolerance)));
            assert_eq!(view.cluster_version, Some(view.nodes[0].binary_version.line()));
            assert!(takes_writes(&mut sim));
        }
    }
}

#[test]
fn the_second_voter_takes_etcd_down_and_a_learner_does_not() -> Result<()> {
    let mut sim = etcd("3.6.14", 1);
    let add = Change::Add { member: sim.next_member() };
    act(&mut sim, add.clone())?;
    assert_eq!((node(&sim, N2).state, sim.view().failure_tolerance), (NodeState::NotStarted, None));
    assert!(!sim.cluster().member(N2).unwrap().is_started());
    assert_eq!(force(&mut sim, Change::Remove { id: N2 }), Err(Error::NotLeader {}));
    act(&mut sim, Action::Start { id: N2 })?;
    assert!(takes_writes(&mut sim));
    assert_eq!(sim.cluster().member(N2).unwrap().name, "n2");

    let mut sim = service(1);
    assert_eq!(act(&mut sim, add.clone()), Err(Error::Unhealthy { connected: 1, needed: 2 }));
    force(&mut sim, add)?;
    assert!(!takes_writes(&mut sim));

    let mut sim = etcd("3.6.14", 1);
    act(&mut sim, Action::Write { count: 1000 })?;
    let member = sim.next_member().learner();
    act(&mut sim, Change::Add { member })?;
    assert!(takes_writes(&mut sim));
    sim.act(Action::Start { id: N2 })?;
    wait(&mut sim, 400)?;
    assert!(matches!(act(&mut sim, Change::Promote { id: N2 }), Err(Error::LearnerNotReady { match_index: 1.., .. })));
    wait(&mut sim, 3000)?;
    act(&mut sim, Change::Promote { id: N2 })?;
    assert_eq!((voters(&sim), node(&sim, N2).writes), (vec![1, 2], Some(1003)));
    Ok(())
}

#[test]
fn a_dead_member_is_removed_before_it_is_replaced() -> Result<()> {
    let mut sim = etcd("3.5.33", 3);
    act(&mut sim, Action::Crash { id: N3 })?;
    let (fork, add) = (sim.now_ms(), Change::Add { member: sim.next_member() });
    let before = sim.run().clone();
    assert_eq!(act(&mut sim, add.clone()), Err(Error::Unhealthy { connected: 2, needed: 3 }));
    force(&mut sim, add)?;
    assert!(!takes_writes(&mut sim));

    let mut sim = Simulation::replay(before, fork)?;
    act(&mut sim, Change::Remove { id: N3 })?;
    let id = join_as_learner(&mut sim)?;
    act(&mut sim, Change::Promote { id })?;
    assert_eq!((voters(&sim), sim.view().failure_tolerance), (vec![1, 2, 4], Some(1)));

    assert_eq!(act(&mut sim, Action::Start { id: N3 }), Err(Error::IdRemoved { id: N3 }));
    force(&mut sim, Action::Start { id: N3 })?;
    assert!(node(&sim, N3).stop_reason.unwrap().contains("removed"));
    assert_eq!(sim.node(N3)?.members.len(), 3, "its disk still has the old cluster");
    Ok(())
}

#[test]
fn a_member_with_a_wiped_disk_does_not_come_back() -> Result<()> {
    let mut sim = etcd("3.6.14", 3);
    act(&mut sim, Action::WipeDisk { id: N3 })?;
    assert_eq!(sim.node(N3)?.records, []);
    assert_eq!(act(&mut sim, Action::Start { id: N3 }).unwrap_err().code(), ErrorCode::InvalidChange);
    force(&mut sim, Action::Start { id: N3 })?;
    assert_eq!(node(&sim, N3).stop_error.map(|error| error.code()), Some(ErrorCode::LogLost));
    Ok(())
}

#[test]
fn a_joint_configuration_is_left_after_its_leader_crashes() -> Result<()> {
    let mut sim = service(3);
    let id = join_as_learner(&mut sim)?;
    sim.act(Change::EnterJoint { changes: vec![Change::Promote { id }, Change::Demote { id: N3 }] }.into())?;
    wait(&mut sim, 300)?;
    let view = sim.view();
    assert_eq!((view.configuration.voters_outgoing, view.quorum_outgoing), (vec![N1, N2, N3], Some(2)));
    act(&mut sim, Action::Crash { id: N1 })?;
    assert_eq!((voters(&sim), sim.view().quorum_outgoing), (vec![1, 2, 4], None));
    assert_eq!(node(&sim, N3).role, Some(Role::Learner));
    Ok(())
}

#[test]
fn a_leader_that_removes_itself_hands_over_and_stops() -> Result<()> {
    let mut sim = service(2);
    act(&mut sim, Action::MoveLeader { id: N2 })?;
    assert_eq!(sim.view().leader, Some(N2));
    act(&mut sim, Change::Remove { id: N2 })?;
    assert_eq!((sim.view().leader, node(&sim, N2).state), (Some(N1), NodeState::Stopped));
    Ok(())
}

#[test]
fn versions_roll_up_and_come_down_only_through_a_downgrade() -> Result<()> {
    for (mut sim, old, new) in [(etcd("3.5.33", 3), "3.5.33", "3.6.14"), (service(3), "1.0.0", "2.0.0")] {
        let (old_line, new_line) = (Some(version(old).line()), Some(version(new).line()));
        roll(&mut sim, new, &[N1, N2])?;
        assert_eq!(sim.view().cluster_version, old_line);
        roll(&mut sim, new, &[N3])?;
        assert_eq!(sim.view().cluster_version, new_line);

        assert_eq!(roll(&mut sim, old, &[N3]).unwrap_err().code(), ErrorCode::BinaryTooOld);
        force(&mut sim, Action::SwapBinary { id: N3, version: version(old) })?;
        assert_eq!(node(&sim, N3).stop_error.unwrap().code(), ErrorCode::BinaryTooOld);
        roll(&mut sim, new, &[N3])?;
        act(&mut sim, Action::Start { id: N3 })?;

        act(&mut sim, Change::EnableDowngrade { target: version(old).line() })?;
        assert_eq!((&sim.view().cluster_version, &sim.view().downgrade_target), (&old_line, &old_line));
        roll(&mut sim, old, &[N1, N2, N3])?;
        assert_eq!((sim.view().cluster_version, sim.view().downgrade_target), (old_line, None));
    }
    Ok(())
}

#[test]
fn a_crash_as_the_version_falls_leaves_no_log_that_bars_an_old_binary() -> Result<()> {
    let mut faults = Faults::default();
    faults.fail_after_write_percent = 50;
    let mut has_crashed = false;
    for seed in 0..30 {
        let mut sim = Simulation::new(Setup::new(Rules::service(version("2.0.0")), 1).with_seed(seed))?;
        sim.act(Change::EnableDowngrade { target: version("1.0.0") }.into())?;
        sim.act(Action::SetFaults { faults })?;
        wait(&mut sim, 2000)?;
        has_crashed |= sim.events().iter().any(|event| event.kind == EventKind::Stopped);
        let fall = sim.history().last().unwrap();
        assert_eq!(fall.version, Some(version("1.0.0")));
        assert!(sim.view().nodes[0].first_index > fall.index, "seed {seed}");
    }
    assert!(has_crashed);
    Ok(())
}

#[test]
fn an_old_binary_joins_a_service_that_was_downgraded() -> Result<()> {
    let mut sim = service(1);
    roll(&mut sim, "2.0.0", &[N1])?;
    act(&mut sim, Action::Write { count: 500 })?;
    act(&mut sim, Change::EnableDowngrade { target: version("1.0.0") })?;
    roll(&mut sim, "1.0.0", &[N1])?;
    let id = join_as_learner(&mut sim)?;
    assert_eq!(node(&sim, id).writes, Some(500));
    assert!(sim.events().iter().any(|event| (event.kind, event.node) == (EventKind::Snapshot, Some(id))));
    Ok(())
}

#[test]
fn a_leader_in_the_minority_loses_its_request() -> Result<()> {
    let mut sim = service(3);
    sim.act(Action::Partition { groups: vec![vec![N1]] })?;
    assert_eq!((sim.view().cut_links.len(), sim.view().failure_tolerance), (4, Some(0)));
    force(&mut sim, Change::Remove { id: N3 })?;
    assert_eq!(sim.requests()[0].fate, Fate::Pending {});
    act(&mut sim, Action::Heal {})?;
    assert_eq!((&sim.requests()[0].fate, voters(&sim)), (&Fate::Lost {}, vec![1, 2, 3]));
    Ok(())
}

#[test]
fn a_forced_change_is_still_validated() -> Result<()> {
    let mut sim = etcd("3.6.14", 1);
    force(&mut sim, Change::Remove { id: N1 })?;
    assert!(matches!(sim.requests()[0].fate, Fate::Rejected { error: Error::NoVoters {}, .. }));
    assert_eq!(force(&mut sim, Change::Demote { id: N1 }).unwrap_err().code(), ErrorCode::Unsupported);
    assert!(takes_writes(&mut sim));
    Ok(())
}

#[test]
fn a_given_cluster_can_be_rehearsed() -> Result<()> {
    let ids = [0xf66726ee3788d811, 0x4ad6cde25ee330d5, 0xf79bf1033c73730, 0x5a7f5ca7ddf4fe89].map(MemberId);
    let member = |at: usize, name: &str| Member::new(ids[at], [format!("https://host{at}:2380")]).named(name);
    let mut newer = GivenMember::new(member(1, "b"), true);
    newer.binary_version = Some(version("3.6.14"));
    let members = [
        GivenMember::new(member(0, "a\u{1b}[2J"), true),
        newer,
        GivenMember::new(member(2, "c"), false),
        GivenMember::new(member(3, "").learner(), false),
    ];
    let mut setup = Setup::of_members(Rules::etcd(version("3.5.33"))?, members);
    (setup.leader, setup.cluster_version, setup.removed_ids) = (Some(ids[1]), Some(version("3.5.0")), vec![N1]);
    let mut sim = Simulation::new(setup)?;

    let view = sim.view();
    assert_eq!((view.leader, view.failure_tolerance), (Some(ids[1]), Some(0)));
    let states: Vec<NodeState> = view.nodes.iter().map(|node| node.state).collect();
    assert_eq!(states, [NodeState::Running, NodeState::Running, NodeState::Stopped, NodeState::NotStarted]);
    let seen = sim.observations();
    assert_eq!(ids.map(|id| seen.of(id).unwrap().up), [true, true, false, false].map(Some));
    assert_eq!(sim.next_member().id, N2);

    act(&mut sim, Change::Remove { id: ids[2] })?;
    act(&mut sim, Action::Start { id: ids[3] })?;
    act(&mut sim, Action::Request { change: Change::Promote { id: ids[3] }, via: Some(ids[0]) })?;
    assert_eq!(sim.view().failure_tolerance, Some(1));
    assert!(sim.events().iter().all(|event| !event.text.contains(char::is_control)));
    Ok(())
}

#[test]
fn a_run_replays_from_its_json_and_branches_when_acted_on() -> Result<()> {
    let mut sim = service(5);
    let faults: Faults = serde_json::from_value(json!({ "lost_percent": 10, "reordered_percent": 10 })).unwrap();
    act(&mut sim, Action::SetFaults { faults })?;
    act(&mut sim, Action::Crash { id: N1 })?;
    let (midway, then) = (sim.now_ms() + 500, sim.view());
    wait(&mut sim, 1000)?;
    join_as_learner(&mut sim)?;

    let run: Run = serde_json::from_str(&serde_json::to_string(sim.run()).unwrap()).unwrap();
    let mut again = Simulation::replay(run.clone(), then.now_ms)?;
    assert_eq!(again.view(), then);
    again.advance_to(sim.now_ms())?;
    assert_eq!((again.view(), again.events()), (sim.view(), sim.events()));
    assert_eq!(again.advance_to(0).unwrap_err().code(), ErrorCode::InvalidArgument);

    let mut branch = Simulation::replay(run, midway)?;
    act(&mut branch, Action::Heal {})?;
    assert_eq!((branch.run().actions.len(), branch.view().nodes.len()), (3, 5));
    Ok(())
}

#[test]
fn a_run_may_ask_for_only_so_much() {
    let refusal = |setup: serde_json::Value, actions: serde_json::Value| {
        let mut run = json!({ "setup": setup, "actions": actions });
        run["setup"]["rules"] = json!({ "kind": "service", "binary_version": "1.0.0" });
        Simulation::replay(serde_json::from_value(run).unwrap(), 0).unwrap_err().code()
    };
    let at = |at_ms: u32, action| json!({ "at_ms": at_ms, "action": action });
    let heal = || json!({ "kind": "heal" });
    let member = |name: &str| json!({ "id": "1", "name": name, "peer_urls": ["a"] });
    let three = || json!({ "founders": 3 });
    let add = json!({ "kind": "request", "change": { "kind": "add", "member": member(&"x".repeat(5000)) } });

    for (setup, actions) in [
        (json!({ "founders": u32::MAX }), json!([])),
        (json!({ "founders": 10 }), json!([])),
        (json!({ "founders": 3, "faults": { "lost_percent": 51 } }), json!([])),
        (json!({ "members": [{ "member": member(&"x".repeat(40_000)), "up": true }] }), json!([])),
        (three(), json!([at(3_600_001, heal())])),
        (three(), json!(vec![at(0, heal()); 2001])),
        (three(), json!(vec![at(0, json!({ "kind": "write", "count": 10_001 })); 2])),
        (three(), json!([at(0, add)])),
    ] {
        assert_eq!(refusal(setup, actions), ErrorCode::LimitExceeded);
    }
    for (setup, actions) in [
        (json!({}), json!([])),
        (json!({ "founders": 1, "members": [{ "member": member("a"), "up": true }] }), json!([])),
        (json!({ "founders": 1, "cluster_version": "1.0.0" }), json!([])),
        (json!({ "founders": 1, "leader": "2" }), json!([])),
        (three(), json!([at(10, heal()), at(0, heal())])),
    ] {
        assert_eq!(refusal(setup, actions), ErrorCode::InvalidArgument);
    }

    let mut sim = service(9);
    let tenth = Change::Add { member: sim.next_member().learner() };
    assert_eq!(force(&mut sim, tenth).unwrap_err().code(), ErrorCode::LimitExceeded);
    assert_eq!(sim.advance_to(3_600_001).unwrap_err().code(), ErrorCode::LimitExceeded);
}
