//! What the visualizer shows of a simulation is what then happens in it.

mod common;

use raft_roster::inspect::{AdviceOptions, Answer, Goal, PlanOptions, plan_cluster, read_files, read_text};
use raft_roster::sim::{
    Action, EventKind, NodeState, Outlook, Setup, Simulation, due_action, rehearse, with_node_names,
};
use raft_roster::{Change, ErrorCode, Member, MemberId, Result, Rules, Version};

const N1: MemberId = MemberId(1);
const N2: MemberId = MemberId(2);

/// The versions that the page offers.
const ETCD: [&str; 4] = ["3.4.45", "3.5.33", "3.6.14", "3.7.1"];
const SERVICE: [&str; 3] = ["1.0.0", "1.1.0", "2.0.0"];

fn cluster(version: &str, founders: u32) -> Result<Simulation> {
    let rules = if ETCD.contains(&version) { Rules::etcd(version.parse()?)? } else { Rules::service(version.parse()?) };
    Simulation::new(Setup::new(rules, founders))
}

fn act(sim: &mut Simulation, action: impl Into<Action>, then_ms: u32) -> Result<()> {
    sim.act(action.into())?;
    sim.advance_to(sim.now_ms() + then_ms)
}

fn takes_writes(sim: &mut Simulation) -> Result<bool> {
    sim.advance_to(sim.now_ms() + 10_000)?;
    let before = sim.view().writes_acknowledged;
    let _ = act(sim, Action::Write { count: 1 }, 1000);
    Ok(sim.view().writes_acknowledged > before)
}

fn reach(sim: &mut Simulation, version: &str) -> Result<()> {
    let (goal, deadline) = (Goal::Version { version: version.into() }, sim.now_ms() + 120_000);
    loop {
        let plan = plan_cluster(sim.cluster(), &sim.vantage(), &goal, &PlanOptions::default())?;
        if plan.answer == Answer::Fine && plan.steps.is_empty() {
            break;
        }
        assert!(sim.now_ms() < deadline, "{:#?}\n{plan:#?}", sim.events());
        if let Some(action) = due_action(&plan, &sim.vantage()) {
            assert_eq!(sim.judge(&action).outlook, Outlook::Safe, "{action:?}: {:?}", sim.judge(&action));
            sim.act(action)?;
        }
        sim.advance_to(sim.now_ms() + 700)?;
    }
    let (view, version) = (sim.view(), version.parse::<Version>()?);
    assert!(view.nodes.iter().all(|node| node.state == NodeState::Running && node.binary_version == version));
    assert_eq!((view.cluster_version, view.downgrade_target), (Some(version.line()), None));
    Ok(())
}

#[test]
fn a_plan_goes_from_every_offered_version_to_every_other_and_back() -> Result<()> {
    for offers in [&ETCD[..], &SERVICE[..]] {
        for (from, to) in offers.iter().flat_map(|from| offers.iter().map(move |to| (from, to))) {
            println!("{from} to {to}");
            let mut sim = cluster(from, 3)?;
            reach(&mut sim, to)?;
            reach(&mut sim, from)?;
            assert!(sim.events().iter().all(|event| event.kind != EventKind::QuorumLost));
        }
    }
    Ok(())
}

#[test]
fn enabling_a_downgrade_is_safe_only_where_a_member_can_then_restart() -> Result<()> {
    for (from, target) in [("3.5.33", "3.4.0"), ("3.6.14", "3.5.0"), ("3.7.1", "3.6.0"), ("2.0.0", "1.1.0")] {
        let (mut sim, enable) = (cluster(from, 3)?, Change::EnableDowngrade { target: target.parse()? });
        let outlook = sim.judge(&enable.clone().into()).outlook;
        act(&mut sim, enable, 3000)?;
        let restarts = sim.act(Action::Restart { id: N2 }).is_ok();
        assert_eq!((outlook == Outlook::Safe, restarts), (from != "3.5.33", from != "3.5.33"), "{from}");
    }
    Ok(())
}

#[test]
fn a_wipe_is_unsafe_exactly_if_the_node_can_then_never_start() -> Result<()> {
    for version in ["3.6.14", "1.0.0"] {
        let mut outlooks = Vec::new();
        for running_ms in [None].into_iter().chain((0..40).map(|step| Some(step * 20))) {
            let (mut sim, id) = (cluster(version, 1)?, N2);
            let member = sim.next_member().learner();
            act(&mut sim, Change::Add { member }, 1000)?;
            running_ms.into_iter().try_for_each(|ms| act(&mut sim, Action::Start { id }, ms))?;
            let outlook = sim.judge(&Action::WipeDisk { id }).outlook;
            sim.act(Action::WipeDisk { id })?;
            assert_eq!(outlook == Outlook::Safe, sim.act(Action::Start { id }).is_ok(), "{version} {running_ms:?}");
            outlooks.push(outlook);
        }
        assert_eq!((outlooks.first(), outlooks.last()), (Some(&Outlook::Safe), Some(&Outlook::Unsafe)));
    }
    Ok(())
}

#[test]
fn the_failure_tolerance_holds_whichever_voter_fails() -> Result<()> {
    let cut = |from, to| Action::Cut { from: MemberId(from), to: MemberId(to) };
    for (founders, troubles, tolerance) in [
        (3, vec![], 1),
        (3, vec![cut(2, 3)], 0),
        (3, vec![cut(1, 3)], 0),
        (4, vec![cut(2, 3)], 1),
        (5, vec![cut(2, 3), cut(4, 5), cut(2, 4), cut(3, 5), cut(2, 5)], 0),
        (5, vec![Action::Partition { groups: vec![vec![N1]] }], 1),
        (3, vec![Action::Partition { groups: vec![vec![N1]] }], 0),
    ] {
        let mut base = cluster("3.6.14", founders)?;
        troubles.iter().try_for_each(|trouble| base.act(trouble.clone()))?;
        assert_eq!(base.view().failure_tolerance, Some(tolerance), "{troubles:?}");
        let (mut survives_any, mut is_any_safe) = (true, true);
        for id in (1..=founders.into()).map(MemberId) {
            let mut sim = Simulation::replay(base.run().clone(), 0)?;
            is_any_safe &= sim.judge(&Action::Crash { id }).outlook == Outlook::Safe;
            sim.act(Action::Crash { id })?;
            survives_any &= takes_writes(&mut sim)?;
        }
        assert_eq!((survives_any, is_any_safe), (tolerance > 0, tolerance > 0), "{troubles:?}");
    }
    Ok(())
}

#[test]
fn no_request_to_a_leader_that_is_cut_off_is_safe() -> Result<()> {
    for version in ["3.6.14", "1.0.0"] {
        let mut sim = cluster(version, 5)?;
        assert!(!sim.view().is_leader_cut_off);
        sim.act(Action::Partition { groups: vec![vec![N1]] })?;
        assert!(sim.view().is_leader_cut_off);
        for change in [Change::Add { member: sim.next_member().learner() }, Change::Remove { id: N2 }] {
            let judgement = sim.judge(&change.into());
            assert_ne!(judgement.outlook, Outlook::Safe);
            assert!(judgement.reasons.iter().any(|text| text.contains("n1 still acts as the leader")), "{judgement:?}");
        }
    }
    Ok(())
}

#[test]
fn an_unstarted_node_is_called_by_its_name() -> Result<()> {
    let (mut sim, id) = (cluster("3.6.14", 1)?, MemberId(0xabc));
    let member = Member::new(id, ["http://new.example.test:2380"]).named("new").learner();
    act(&mut sim, Change::Add { member }, 1000)?;
    let named = with_node_names(sim.cluster().clone(), [(id, "new".into())]);
    let goal = Goal::Add { newcomer: "new=http://new.example.test:2380".into() };
    let steps = plan_cluster(&named, &sim.vantage(), &goal, &PlanOptions::default())?.steps;
    assert!(!steps.is_empty() && steps.iter().all(|step| !step.description.contains("abc")), "{steps:?}");

    for action in [Change::Promote { id }.into(), Action::MoveLeader { id }, Action::Crash { id: N1 }] {
        let judgement = sim.judge(&action);
        let _ = sim.act(action);
        let event = sim.events().last().unwrap().text.clone();
        let text = [judgement.reasons, judgement.instead, vec![event]].concat().join(" ");
        assert!(text.contains("new") && !text.contains("abc"), "{text}");
    }
    Ok(())
}

#[test]
fn members_that_are_taken_as_up_run_in_the_rehearsal() -> Result<()> {
    let mut downgrades = 0;
    for folder in common::scenarios() {
        let Ok(bytes) = std::fs::read(folder.join("snapshot.db")) else { continue };
        let evidence = read_files("snapshot", &mut vec![(String::new(), bytes)])?;
        let setup = rehearse(&evidence, &AdviceOptions::default())?.setup;
        let view = Simulation::new(setup.clone())?.view();
        let running = view.nodes.iter().map(|node| node.state == NodeState::Running);
        assert!(running.eq(setup.members.iter().map(|given| given.up)), "{folder:?}");
        assert_eq!(view.leader, setup.leader, "{folder:?}");
        if folder.ends_with("3.5.33/downgrade-enabled") {
            let refusal = Simulation::new(setup)?.act(Action::Restart { id: view.nodes[0].id }).unwrap_err();
            assert_eq!(refusal.code(), ErrorCode::BinaryNotDowngradeTarget);
            downgrades += 1;
        }
    }
    assert_eq!(downgrades, 1);
    Ok(())
}

#[test]
fn a_member_that_says_it_follows_is_not_taken_as_the_leader() -> Result<()> {
    let list = (1..=3).map(|n| format!("{n:016x}, started, m{n}, http://m{n}:2380, http://m{n}:2379, false\n"));
    let status = "http://m1:2379, 0000000000000001, 3.5.33, 20 kB, false, false, 2, 9, 9, \n";
    let paste = list.collect::<String>() + status;
    let rehearsal = rehearse(&read_text("paste", paste.as_bytes())?, &AdviceOptions::default())?;
    assert!(rehearsal.assumptions.iter().any(|text| text.contains("m2 is taken as the leader")), "{rehearsal:?}");
    assert_eq!(Simulation::new(rehearsal.setup)?.view().leader, Some(N2));
    Ok(())
}

/// Follows the planner with word of the disks that are lost, and gives the names of the voters at the end.
fn recover(sim: &mut Simulation) -> Result<Vec<String>> {
    let mut goal = Goal::Recover { cluster: None, marks: String::new() };
    loop {
        let mut options = PlanOptions::default();
        let lost = sim.view().nodes.into_iter().filter(|node| node.has_lost_data && !node.is_removed);
        options.advice.lost = lost.map(|node| format!("0x{}", node.id)).collect();
        let plan = plan_cluster(sim.cluster(), &sim.vantage(), &goal, &options)?;
        if plan.answer == Answer::Fine && plan.steps.is_empty() {
            return Ok(sim.cluster().voters().map(|voter| voter.name.clone()).collect());
        }
        assert!(sim.now_ms() < 120_000, "{:#?}\n{plan:#?}", Vec::from_iter(sim.events().iter().map(|it| &it.text)));
        due_action(&plan, &sim.vantage()).into_iter().try_for_each(|action| sim.act(action))?;
        sim.advance_to(sim.now_ms() + 700)?;
        goal = plan.goal;
    }
}

#[test]
fn a_recovery_forces_a_new_cluster_only_if_disks_are_lost() -> Result<()> {
    for (founders, wipes) in [(3, false), (3, true), (5, true)] {
        let mut sim = cluster("3.6.14", founders)?;
        act(&mut sim, Action::Write { count: 7 }, 1000)?;
        for id in (1..=u64::from(founders) / 2 + 1).map(MemberId) {
            act(&mut sim, if wipes { Action::WipeDisk { id } } else { Action::Crash { id } }, 3000)?;
        }
        assert_eq!(recover(&mut sim)?.len(), founders as usize);
        let actions = sim.run().actions.iter();
        assert_eq!(
            actions.filter(|it| matches!(it.action, Action::ForceNewCluster { .. })).count(),
            usize::from(wipes)
        );
        assert!(takes_writes(&mut sim)?);
        let view = sim.view();
        assert!(view.nodes.iter().filter(|node| !node.is_removed).all(|node| node.writes == Some(8)), "{view:#?}");
    }
    Ok(())
}

#[test]
fn a_survivor_that_is_behind_loses_what_it_missed() -> Result<()> {
    for version in ["3.6.14", "1.0.0"] {
        let (mut sim, force) = (cluster(version, 3)?, Action::ForceNewCluster { id: N2 });
        act(&mut sim, Action::Write { count: 2 }, 1000)?;
        let member = sim.next_member().learner();
        act(&mut sim, Action::Partition { groups: vec![vec![N2]] }, 0)?;
        act(&mut sim, Action::Write { count: 50 }, 1000)?;
        sim.force(Change::Add { member }.into())?;
        sim.advance_to(sim.now_ms() + 1000)?;
        assert_eq!(sim.judge(&force).outlook, Outlook::Refused);
        sim.force(force)?;
        assert!(takes_writes(&mut sim)?);
        let left = sim.view().nodes.into_iter().filter(|node| !node.is_removed);
        assert_eq!(Vec::from_iter(left.map(|node| (node.id, node.writes))), [(N2, Some(3))]);
        assert_eq!(sim.judge(&Action::Start { id: N1 }).outlook, Outlook::Impossible);
    }
    Ok(())
}
