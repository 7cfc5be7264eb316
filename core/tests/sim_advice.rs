//! Verdicts on a simulation's actions, plans carried out in one, and rehearsals of recorded clusters.

mod common;

use raft_roster::inspect::{AdviceOptions, Answer, Goal, PlanOptions, plan_cluster, read_files, read_text};
use raft_roster::sim::{Action, EventKind, NodeState, Outlook, Setup, Simulation, due_action, rehearse};
use raft_roster::{Change, ErrorCode, MemberId, Result, Rules};

const N1: MemberId = MemberId(1);
const N2: MemberId = MemberId(2);
const N3: MemberId = MemberId(3);

fn etcd(founders: u32) -> Result<Simulation> {
    Simulation::new(Setup::new(Rules::etcd("3.5.33".parse()?)?, founders))
}

fn service(founders: u32) -> Result<Simulation> {
    Simulation::new(Setup::new(Rules::service("1.0.0".parse()?), founders))
}

fn takes_writes(sim: &mut Simulation) -> Result<bool> {
    sim.advance_to(sim.now_ms() + 6000)?;
    let before = sim.view().writes_acknowledged;
    let _ = sim.act(Action::Write { count: 1 });
    sim.advance_to(sim.now_ms() + 1000)?;
    Ok(sim.view().writes_acknowledged > before)
}

#[test]
fn a_judgement_foretells_what_raft_then_does() -> Result<()> {
    let mut outlooks = Vec::new();
    for (start, founders, down) in [etcd, service].into_iter().flat_map(|start| {
        [(1, None), (2, None), (3, None), (3, Some(N3)), (4, Some(N3)), (2, Some(N2))].map(|(n, down)| (start, n, down))
    }) {
        let mut base = start(founders)?;
        down.iter().try_for_each(|&id| base.act(Action::Crash { id }))?;
        base.advance_to(6000)?;
        for action in [
            Change::Add { member: base.next_member() }.into(),
            Change::Add { member: base.next_member().learner() }.into(),
            Change::Remove { id: N2 }.into(),
            Action::Crash { id: N1 },
            Action::Partition { groups: vec![vec![N1]] },
            Action::Cut { from: N2, to: N1 },
        ] {
            let mut sim = Simulation::replay(base.run().clone(), base.now_ms())?;
            let judgement = sim.judge(&action);
            let case = format!("{:?}, {action:?}: {judgement:?}", sim.run());
            assert!(!judgement.reasons.is_empty(), "{case}");
            match judgement.outlook {
                Outlook::Impossible => assert!(sim.force(action).is_err(), "{case}"),
                Outlook::Refused => assert!(sim.act(action.clone()).is_err() && sim.force(action).is_ok(), "{case}"),
                outlook => {
                    sim.act(action)?;
                    assert_eq!(takes_writes(&mut sim)?, outlook == Outlook::Safe, "{case}");
                }
            }
            outlooks.push(judgement.outlook);
        }
    }
    for outlook in [Outlook::Safe, Outlook::Unsafe, Outlook::Refused, Outlook::Impossible] {
        assert!(outlooks.contains(&outlook), "{outlook:?}");
    }
    Ok(())
}

#[test]
fn a_wiped_disk_is_unsafe_though_the_quorum_holds() -> Result<()> {
    assert_eq!(etcd(5)?.judge(&Action::WipeDisk { id: N3 }).outlook, Outlook::Unsafe);
    Ok(())
}

#[test]
fn a_write_to_a_leader_that_is_cut_off_is_unsafe() -> Result<()> {
    let (mut sim, write) = (etcd(5)?, Action::Write { count: 1 });
    assert_eq!(sim.judge(&write).outlook, Outlook::Safe);
    sim.act(Action::Partition { groups: vec![vec![N1, N2]] })?;
    assert_eq!((sim.judge(&write).outlook, sim.view().votes), (Outlook::Unsafe, 3));
    Ok(())
}

#[test]
fn moving_leadership_is_safe_only_to_a_node_that_then_leads() -> Result<()> {
    let cut = |from, to| Action::Cut { from: MemberId(from), to: MemberId(to) };
    for (troubles, expected) in [
        (vec![], Outlook::Safe),
        (vec![Action::Crash { id: N3 }], Outlook::Safe),
        (vec![Action::Crash { id: N2 }], Outlook::Unsafe),
        (vec![Action::Partition { groups: vec![vec![N2]] }], Outlook::Unsafe),
        (vec![cut(1, 2)], Outlook::Unsafe),
        (vec![cut(2, 3), cut(2, 4), cut(2, 5)], Outlook::Unsafe),
    ] {
        let (mut sim, action) = (etcd(5)?, Action::MoveLeader { id: N2 });
        troubles.iter().try_for_each(|trouble| sim.act(trouble.clone()))?;
        assert_eq!(sim.judge(&action).outlook, expected, "{troubles:?}");
        sim.act(action)?;
        sim.advance_to(500)?;
        assert_eq!(sim.view().leader == Some(N2), expected == Outlook::Safe, "{troubles:?}");
    }
    Ok(())
}

fn swap(id: MemberId, version: &str) -> Result<Action> {
    Ok(Action::SwapBinary { id, version: version.parse()? })
}

#[test]
fn a_binary_two_minors_from_the_cluster_is_unsafe() -> Result<()> {
    let mut sim = Simulation::new(Setup::new(Rules::etcd("3.6.14".parse()?)?, 5))?;
    assert_eq!(sim.judge(&swap(N3, "3.7.1")?).outlook, Outlook::Safe);
    sim.act(Change::EnableDowngrade { target: "3.5.0".parse()? }.into())?;
    sim.advance_to(8000)?;
    let judgement = sim.judge(&swap(N3, "3.7.1")?);
    assert_eq!(judgement.outlook, Outlook::Unsafe);
    assert!(judgement.reasons[0].contains("the cluster version, 3.5"), "{judgement:?}");
    assert_eq!(sim.judge(&swap(N3, "3.5.33")?).outlook, Outlook::Safe);
    assert_eq!(service(3)?.judge(&swap(N3, "1.5.0")?).outlook, Outlook::Safe);
    Ok(())
}

#[test]
fn a_binary_two_minors_from_another_member_is_unsafe() -> Result<()> {
    let mut sim = etcd(5)?;
    sim.act(swap(N2, "3.7.1")?)?;
    sim.advance_to(8000)?;
    let judgement = sim.judge(&swap(N3, "3.5.32")?);
    assert_eq!(judgement.outlook, Outlook::Unsafe);
    assert!(judgement.reasons[0].contains("the binary of n2"), "{judgement:?}");
    assert_eq!(sim.judge(&swap(N2, "3.6.14")?).outlook, Outlook::Safe);
    Ok(())
}

#[test]
fn a_binary_that_cannot_start_is_unsafe_on_a_stopped_node() -> Result<()> {
    for (mut sim, too_old) in [(etcd(3)?, "3.4.30"), (service(3)?, "0.9.0")] {
        assert_eq!(sim.judge(&swap(N3, too_old)?).outlook, Outlook::Refused);
        sim.act(Action::Crash { id: N3 })?;
        assert_eq!(sim.judge(&swap(N3, too_old)?).outlook, Outlook::Unsafe);
        sim.act(swap(N3, too_old)?)?;
        assert!(sim.act(Action::Start { id: N3 }).is_err());
    }
    Ok(())
}

#[test]
fn following_the_due_actions_reaches_the_goal_and_keeps_the_quorum() -> Result<()> {
    let replace = || Goal::Replace { member: "n1".into(), newcomer: "new=http://new:2380".into() };
    let version = |version: &str| Goal::Version { version: version.into() };
    for (mut sim, new, old) in [(etcd(3)?, "3.6.14", "3.5.33"), (service(3)?, "2.0.0", "1.0.0")] {
        for (mut goal, runs) in [(replace(), old), (version(new), new), (version(old), old)] {
            loop {
                let plan = plan_cluster(sim.cluster(), &sim.observations(), &goal, &PlanOptions::default())?;
                if plan.answer == Answer::Fine && plan.steps.is_empty() {
                    break;
                }
                assert!(sim.now_ms() < 120_000, "{plan:#?}");
                due_action(&plan, &sim.observations()).into_iter().try_for_each(|action| sim.act(action))?;
                sim.advance_to(sim.now_ms() + 700)?;
                goal = plan.goal;
            }
            let running = sim.view().nodes.into_iter().filter(|node| node.state == NodeState::Running);
            let running: Vec<String> = running.map(|node| format!("{} {}", node.name, node.binary_version)).collect();
            assert_eq!(running, ["n2", "n3", "new"].map(|name| format!("{name} {runs}")));
            assert_eq!(sim.view().cluster_version, Some(runs.parse::<raft_roster::Version>()?.line()));
        }
        assert!(sim.events().iter().all(|event| event.kind != EventKind::QuorumLost));
    }
    Ok(())
}

#[test]
fn following_the_due_actions_restarts_each_member_once_and_moves_leadership() -> Result<()> {
    let restart = Goal::Restart { members: Vec::new(), marks: String::new() };
    for mut sim in [etcd(3)?, service(3)?] {
        let mut crashed = Vec::new();
        for mut goal in [restart.clone(), Goal::Leader { member: "n3".into() }] {
            loop {
                let plan = plan_cluster(sim.cluster(), &sim.observations(), &goal, &PlanOptions::default())?;
                if plan.answer == Answer::Fine && plan.steps.is_empty() {
                    break;
                }
                assert!(sim.now_ms() < 120_000, "{plan:#?}");
                if let Some(action) = due_action(&plan, &sim.observations()) {
                    // Until the leader misses a member, its crash stays due and is refused.
                    match (sim.act(action.clone()), action) {
                        (Ok(()), Action::Crash { id }) => crashed.push(id.0),
                        (_, Action::Crash { .. }) => {}
                        (done, _) => done?,
                    }
                }
                sim.advance_to(sim.now_ms() + 700)?;
                goal = plan.goal;
            }
        }
        crashed.sort_unstable();
        assert_eq!(crashed, Vec::from_iter(sim.cluster().members().iter().map(|member| member.id.0)));
        assert_eq!(sim.observations().leader, Some(N3));
        assert!(sim.view().nodes.iter().all(|node| node.state == NodeState::Running));
        assert!(sim.events().iter().all(|event| event.kind != EventKind::QuorumLost));
    }
    Ok(())
}

#[test]
fn every_recorded_snapshot_can_be_rehearsed() -> Result<()> {
    let mut rehearsed = 0;
    for folder in common::scenarios() {
        let Ok(bytes) = std::fs::read(folder.join("snapshot.db")) else { continue };
        let evidence = read_files("snapshot", &mut vec![(String::new(), bytes)])?;
        let rehearsal = rehearse(&evidence, &AdviceOptions::default())?;
        assert!(rehearsal.assumptions.iter().any(|text| text.contains("health")), "{folder:?}");
        let sim = Simulation::new(rehearsal.setup)?;
        let ids: Vec<MemberId> = sim.view().nodes.iter().map(|node| node.id).collect();
        assert_eq!(ids, Vec::from_iter(evidence.lists[0].members.iter().map(|member| member.id)), "{folder:?}");
        rehearsed += 1;
    }
    assert!(rehearsed > 30, "{rehearsed}");
    Ok(())
}

#[test]
fn a_rehearsal_has_the_health_and_release_that_were_pasted() -> Result<()> {
    let folder = common::fixtures().join("3.6.14/degraded");
    let paste = ["member-list.json", "endpoint-status.json", "endpoint-status.json.stderr"]
        .map(|file| std::fs::read_to_string(folder.join(file)).unwrap());
    let rehearsal = rehearse(&read_text("paste", paste.join("\n").as_bytes())?, &AdviceOptions::default())?;
    let view = Simulation::new(rehearsal.setup)?.view();
    let count = |state| view.nodes.iter().filter(|node| node.state == state).count();
    assert_eq!([NodeState::Running, NodeState::Stopped, NodeState::NotStarted].map(count), [2, 1, 1]);
    assert_eq!(view.failure_tolerance, Some(0));
    assert!(view.nodes.iter().all(|node| node.binary_version.to_string() == "3.6.14"));

    let ten: String =
        (1..=10).map(|n| format!("{n:016x}, started, m{n}, http://m{n}:1, http://m{n}:2, false\n")).collect();
    let refusal = rehearse(&read_text("paste", ten.as_bytes())?, &AdviceOptions::default()).unwrap_err();
    assert_eq!(refusal.code(), ErrorCode::LimitExceeded);
    Ok(())
}

fn three_nodes() -> Simulation {
    Simulation::new(Setup::new(Rules::etcd("3.6.14".parse().unwrap()).unwrap(), 3)).unwrap()
}

#[test]
fn a_crash_is_judged_by_the_members_both_before_and_after_a_pending_change() {
    let leader = three_nodes().view().leader.unwrap();
    let followers: Vec<MemberId> = (1..=3).map(MemberId).filter(|&id| id != leader).collect();
    for via in [leader, followers[0]] {
        let mut sim = three_nodes();
        assert_eq!(sim.judge(&Action::Crash { id: followers[0] }).outlook, Outlook::Safe);
        sim.act(Action::Request { change: Change::Remove { id: followers[1] }, via: Some(via) }).unwrap();
        let outlooks = [followers[0], followers[1]].map(|id| sim.judge(&Action::Crash { id }).outlook);
        assert_eq!(outlooks, [Outlook::Unsafe, Outlook::Safe]);
    }
}

#[test]
fn the_leader_may_stop_only_if_its_followers_reach_each_other() {
    let mut sim = three_nodes();
    let leader = sim.view().leader.unwrap();
    let followers: Vec<MemberId> = (1..=3).map(MemberId).filter(|&id| id != leader).collect();
    assert_eq!(sim.judge(&Action::Crash { id: leader }).outlook, Outlook::Safe);
    sim.act(Action::Cut { from: followers[0], to: followers[1] }).unwrap();
    assert_eq!(
        [leader, followers[0]].map(|id| sim.judge(&Action::Crash { id }).outlook),
        [Outlook::Unsafe, Outlook::Safe]
    );

    sim.act(Action::Crash { id: leader }).unwrap();
    sim.advance_to(30_000).unwrap();
    assert_eq!(sim.view().leader, None);
}
