//! Faults that users of Raft libraries have reported, each with the answer that we give.

use raft::eraftpb::{ConfState, Entry as RaftEntry};
use raft_roster::driver::Driver;
use raft_roster::inspect::{Action, Answer, Goal};
use raft_roster::{
    Change, Cluster, Configuration, Dialect, Error, Fate, Machine, MemberId, MemoryStorage, Observations, RequestId,
    Rules, Settings, Status,
};

use crate::Result;
use crate::network::{Network, Sum, V1, member, promote, refusal, remove, rules};

/// Both we and Raft have exactly these voters, on each of them.
fn assert_voters(network: &mut Network, voters: &[u64]) {
    let expected = Configuration::from(&ConfState::from((voters.to_vec(), [])));
    for &id in voters {
        assert_eq!(network.configuration(id), expected);
        assert_eq!(Configuration::from(&network.node(id).raft_mut().raft.prs().conf().to_conf_state()), expected);
    }
}

#[test]
fn a_second_change_is_refused_while_the_first_is_pending() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    let add = network.node(1).propose(Change::Add { member: member(4) })?;
    let index = network.last_index(1);
    assert_eq!(network.node(1).propose(remove(1)), Err(Error::ChangePending { index }));
    assert_eq!(network.node(2).propose(remove(1)), Err(Error::NotLeader {}));
    assert_eq!(network.node(1).machine().fate(add), Fate::Pending {});
    network.settle()?;
    assert_eq!(network.node(1).machine().fate(add), Fate::Applied { index });
    Ok(())
}

#[test]
fn a_change_that_raft_blanks_is_known_to_be_lost() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    let (seen, before) = (network.node(1).observations(), network.last_index(1) as usize);
    let (mut machine, mut storage) =
        (Machine::from_records(Settings::new(rules(V1), Dialect::RaftRs), &[])?, MemoryStorage::new());
    let _ = machine.restore(&network.node(2).machine().snapshot()?, &mut storage)?;
    network.node(1).propose(Change::Add { member: member(4).learner() })?;

    // A host that proposes on a follower cannot know what is pending on the leader.
    network.node(2).raft_mut().step(machine.propose(remove(1), &seen, RequestId(7))?.into())?;
    network.settle()?;

    let log = network.node(1).raft_mut().raft.raft_log.all_entries().split_off(before);
    assert_eq!(log[1], RaftEntry { term: log[1].term, index: before as u64 + 2, ..RaftEntry::default() });
    log.iter().try_for_each(|entry| machine.apply(&entry.into(), &mut storage).map(drop))?;
    assert_eq!(machine.fate(RequestId(7)), Fate::Lost {});
    assert!(network.configuration(2).is_voter(MemberId(1)));
    Ok(())
}

#[test]
fn a_change_that_a_new_leader_overwrites_is_known_to_be_lost() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    let request = network.node(1).propose(remove(3))?;
    network.node(1).process()?;
    let isolated = network.nodes.remove(&1).unwrap();
    network.settle()?;
    network.nodes.insert(1, isolated);
    network.settle()?;
    assert_eq!(network.node(1).machine().fate(request), Fate::Lost {});
    assert_voters(&mut network, &[1, 2, 3]);

    network.start(1, V1)?;
    network.settle()?;
    assert_voters(&mut network, &[1, 2, 3]);
    Ok(())
}

#[test]
fn a_removed_leader_hands_over_while_it_takes_writes() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    network.node(1).propose(remove(1))?;
    let mut writes = 0;
    while network.node(1).is_leader() {
        network.node(1).submit(vec![1])?;
        network.step()?;
        writes += 1;
    }
    assert!(network.node(1).cluster().is_removed(MemberId(1)));
    network.settle()?;
    assert_voters(&mut network, &[2, 3]);
    let acknowledged = network.node(1).service().total;
    assert!(acknowledged > 0 && (acknowledged..=writes).contains(&network.leader().service().total));
    Ok(())
}

#[test]
fn a_newcomer_gets_a_snapshot_that_has_it() -> Result<()> {
    let mut network = Network::founded_with(rules(V1), &[1, 9], 3)?;
    network.change(remove(9))?;
    network.stop(9);
    (0..7).try_for_each(|_| network.add(1))?;
    network.join_as_learner(2)?;

    let newcomer = network.node(2);
    assert_eq!((newcomer.service().restores, newcomer.service().total), (1, 7));
    assert_eq!(newcomer.cluster().members(), [member(1), member(2).learner()]);
    assert!(newcomer.cluster().is_removed(MemberId(9)));

    network.start(2, V1)?;
    assert_eq!((network.node(2).service().total, network.configuration(2)), (7, network.configuration(1)));
    Ok(())
}

#[test]
fn a_late_joiner_finds_the_founder_in_the_log() -> Result<()> {
    let mut network = Network::founded(&[1])?;
    assert_eq!(refusal(network.change(remove(1))), Error::NoVoters {});
    network.join_as_learner(2)?;
    network.change(promote(2))?;
    network.change(remove(1))?;
    network.stop(1);
    network.settle()?;

    network.join_as_learner(3)?;
    network.change(promote(3))?;
    assert_eq!(network.node(3).service().restores, 0, "it replayed the whole log");
    assert_voters(&mut network, &[2, 3]);
    assert!(network.node(3).cluster().is_removed(MemberId(1)));
    Ok(())
}

#[test]
fn a_committed_removal_of_the_last_voter_is_rejected() -> Result<()> {
    let etcd = Rules::etcd("3.6.14".parse()?)?.with_strict_reconfig_check(false);
    let mut network = Network::founded_with(etcd.clone(), &[1], 10_000)?;

    // No guard lets this through, so it comes from a cluster in which it is fine.
    let two = Cluster::from_members(etcd.clone(), [1, 2].map(member))?;
    let mut other = Machine::from_records(Settings::new(etcd, Dialect::RaftRs), &two.records())?;
    network.node(1).raft_mut().step(other.propose(remove(1), &Observations::default(), RequestId(1))?.into())?;
    network.add(5)?;
    let outcome = network.node(1).service().outcomes.last().unwrap().clone();
    assert_eq!((outcome.status, outcome.rejection), (Status::Rejected, Some(Error::NoVoters {})));
    assert_eq!((network.node(1).machine().applied_index(), network.totals()), (outcome.index, vec![5000]));
    assert_voters(&mut network, &[1]);
    Ok(())
}

#[test]
fn a_joint_change_needs_a_live_majority_on_both_sides() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    let swap = |enter: fn(u64) -> Change| Change::EnterJoint {
        changes: vec![enter(4), enter(5), remove(1), remove(2), remove(3)],
    };
    let unstarted = swap(|id| Change::Add { member: member(id) });
    assert_eq!(refusal(network.change(unstarted)), Error::Unhealthy { connected: 0, needed: 2 });

    network.join_as_learner(4)?;
    network.join_as_learner(5)?;
    network.stop(5);
    network.settle()?;
    assert_eq!(refusal(network.change(swap(promote))), Error::MemberDown { id: MemberId(5) });

    network.start(5, V1)?;
    network.settle()?;
    network.node(1).propose(swap(promote))?;
    network.run_until("it is joint", |network| network.configuration(1).is_joint())?;
    // Three voters could spare one, and two cannot.
    assert_eq!(network.configuration(1).failure_tolerance(|_| true), Some(0));
    network.settle()?;
    assert_voters(&mut network, &[4, 5]);
    Ok(())
}

fn entering_joint() -> Result<Network> {
    let mut network = Network::founded(&[1, 2, 3])?;
    network.join_as_learner(4)?;
    network.run_until("it is quiet", |network| network.in_flight.is_empty())?;
    network.node(1).propose(Change::EnterJoint { changes: vec![promote(4), remove(3)] })?;
    network.in_flight = network.node(1).process()?;
    Ok(network)
}

#[test]
fn a_new_leader_leaves_the_joint_configuration() -> Result<()> {
    let mut network = entering_joint()?;
    network.run_until("all are joint", |network| (1..=4).all(|id| network.configuration(id).is_joint()))?;
    assert_eq!(network.node(1).propose(remove(2)), Err(Error::InJoint {}));
    network.stop(1);
    network.settle()?;
    network.start(1, V1)?;
    network.settle()?;
    assert_voters(&mut network, &[1, 2, 4]);
    Ok(())
}

#[test]
fn a_new_leader_waits_for_the_joint_entry_to_commit() -> Result<()> {
    let mut network = entering_joint()?;
    let index = network.last_index(1);
    network.stop(1);
    network.run_until("another leads", |network| network.leader_id().is_some())?;

    let leader = network.leader();
    assert!(leader.raft_mut().raft.raft_log.committed < index);
    assert_eq!(leader.cluster().due_change(&leader.observations()), None);
    assert_eq!(leader.propose(Change::LeaveJoint {}), Err(Error::ChangePending { index }));
    assert_eq!(leader.propose(remove(2)), Err(Error::ChangePending { index }));

    network.start(1, V1)?;
    network.settle()?;
    assert_voters(&mut network, &[1, 2, 4]);
    Ok(())
}

#[test]
fn a_survivor_forces_a_new_cluster_out_of_a_joint_one() -> Result<()> {
    let mut network = entering_joint()?;
    network.run_until("node 3 is joint", |network| network.configuration(3).is_joint())?;
    let survivor = network.nodes.remove(&3).unwrap();
    let cluster_id = survivor.cluster().id();
    network.nodes = [(3, survivor.force_new_cluster()?)].into();
    network.in_flight.clear();

    network.settle()?;
    assert_voters(&mut network, &[3]);
    assert_eq!(network.node(3).cluster().id(), cluster_id);
    network.join_as_learner(5)?;
    network.change(promote(5))?;
    assert_voters(&mut network, &[3, 5]);
    Ok(())
}

#[test]
fn a_forced_cluster_keeps_each_write_that_its_survivor_holds() -> Result<()> {
    // The leader has applied the writes, and not stored that they are committed. A follower has not even heard so.
    for (survivor, is_durable) in [(1, false), (1, true), (2, false)] {
        let mut network = Network::founded(&[1, 2, 3])?;
        (0..10).try_for_each(|_| network.leader().submit(vec![1]))?;
        network.run_until("the leader has applied them", |network| network.node(1).service().total == 10)?;
        let (disk, service) = network.nodes.remove(&survivor).unwrap().into_parts();
        let service = if is_durable { Sum { is_durable, ..service } } else { Sum::default() };
        let reopened = Driver::open(network.config(survivor, rules(V1)), disk, service)?;
        network.nodes = [(survivor, reopened.force_new_cluster()?)].into();
        network.in_flight.clear();

        network.settle()?;
        network.add(5)?;
        assert_eq!(network.totals(), [15]);
    }
    Ok(())
}

#[test]
fn a_survivors_pending_removal_does_not_undo_its_forced_cluster() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    network.leader().propose(remove(1))?;
    network.leader().submit(vec![7])?;
    let survivor = network.nodes.remove(&1).unwrap();
    network.nodes = [(1, survivor.force_new_cluster()?)].into();
    network.in_flight.clear();

    network.settle()?;
    assert_voters(&mut network, &[1]);
    assert_eq!(network.totals(), [7]);
    Ok(())
}

#[test]
fn a_host_that_does_as_each_step_says_restarts_each_member_once() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    let mut goal: Goal = serde_json::from_str(r#"{"kind": "restart"}"#)?;
    let mut started = Vec::new();
    for _ in 0..12 {
        let plan = network.leader().pursue(&goal)?;
        for (step, id) in plan.steps.iter().filter_map(|step| Some((step, step.member_id?.0))) {
            if step.description.starts_with("Stop") {
                network.stop(id);
            } else if matches!(step.action, Action::Start | Action::Restart) {
                network.start(id, V1)?;
                started.push(id);
            }
        }
        goal = plan.goal;
        network.settle()?;
    }
    assert_eq!(started, [2, 3, 1]);
    Ok(())
}

#[test]
fn whoever_leads_pursues_a_goal_and_leaves_starts_to_the_host() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    network.join_as_learner(4)?;
    network.stop(4);
    network.settle()?;
    let goal = Goal::Replace { member: "0x1".into(), newcomer: format!("node4={}", member(4).peer_urls[0]) };
    assert_eq!(network.node(2).pursue(&goal), Err(Error::NotLeader {}));

    let mut actions = Vec::new();
    for _ in 0..10 {
        let plan = network.leader().pursue(&goal)?;
        assert_eq!(plan.answer, Answer::Fine);
        actions.extend(plan.steps.iter().map(|step| step.action));
        if plan.steps.first().is_some_and(|step| step.action == Action::Start) {
            network.start(4, V1)?;
        }
        network.settle()?;
    }
    assert_eq!(actions, [Action::Start, Action::MoveLeader, Action::EnterJoint]);
    assert_voters(&mut network, &[2, 3, 4]);
    Ok(())
}

#[test]
fn an_empty_replica_asks_for_no_snapshot() -> Result<()> {
    let machine = Machine::open(Settings::new(rules(V1), Dialect::RaftRs), &mut MemoryStorage::new())?;
    assert!(!machine.recovered().needs_snapshot);
    Ok(())
}
