//! Faults that users of Raft libraries have reported, each with the answer that we give.

use raft::eraftpb::{ConfState, Entry as RaftEntry, MessageType};
use raft_roster::{
    Change, Cluster, Configuration, Dialect, Error, Fate, Machine, MemberId, MemoryStorage, Observations, RequestId,
    Rules, Settings, Status, Version,
};

use crate::Result;
use crate::network::{Network, member};

const V1: Version = Version::new(1, 0, 0);

fn rules() -> Rules {
    Rules::service(V1).with_max_learners(3)
}

/// A settled cluster that node 1 leads.
fn founded(name: &str, rules: Rules, founders: &[u64]) -> Result<Network> {
    let mut network = Network::new(name)?;
    network.found(&Cluster::from_members(rules, founders.iter().copied().map(member))?)?;
    network.step()?;
    network.node(1).raft.campaign()?;
    network.settle()?;
    assert_eq!(network.leader_id(), Some(1));
    Ok(network)
}

fn join_as_learner(network: &mut Network, id: u64) -> Result<()> {
    network.change(Change::Add { member: member(id).learner() })?;
    network.start(id, V1)?;
    network.settle()
}

fn refusal<T>(answer: Result<T>) -> Error {
    *answer.err().expect("a refusal").downcast().expect("one of our errors")
}

fn promote(id: u64) -> Change {
    Change::Promote { id: MemberId(id) }
}

fn remove(id: u64) -> Change {
    Change::Remove { id: MemberId(id) }
}

fn configuration(network: &Network, id: u64) -> Configuration {
    network.nodes[&id].machine.cluster().configuration().clone()
}

/// Both we and Raft have exactly these voters, on each of them.
fn assert_voters(network: &Network, voters: &[u64]) {
    let expected = Configuration::from(&ConfState::from((voters.to_vec(), [])));
    for id in voters {
        assert_eq!(configuration(network, *id), expected);
        assert_eq!(Configuration::from(&network.nodes[id].raft.raft.prs().conf().to_conf_state()), expected);
    }
}

#[test]
fn a_second_change_is_refused_while_the_first_is_pending() -> Result<()> {
    let mut network = founded("pending", rules(), &[1, 2, 3])?;
    let add = network.node(1).propose(Change::Add { member: member(4) })?;
    let index = network.node(1).raft.raft.raft_log.last_index();
    assert_eq!(refusal(network.node(1).propose(remove(1))), Error::ChangePending { index });
    assert_eq!(network.node(1).machine.fate(add), Fate::Pending {});
    network.settle()?;
    assert_eq!(network.node(1).machine.fate(add), Fate::Applied { index });
    Ok(())
}

#[test]
fn a_change_that_raft_blanks_is_known_to_be_lost() -> Result<()> {
    let mut network = founded("blanked", rules(), &[1, 2, 3])?;
    let seen = network.node(1).observations().with_asked(MemberId(1));
    network.node(1).propose(Change::Add { member: member(4).learner() })?;

    // A follower cannot know what is pending on the leader.
    let follower = network.node(2);
    let proposal = follower.machine.propose(remove(1), &seen, RequestId(7))?;
    follower.raft.step(proposal.into())?;
    let index = follower.raft.raft.raft_log.last_index() + 2;
    network.settle()?;

    let blank = network.node(1).raft.raft.raft_log.all_entries().pop().unwrap();
    assert_eq!(blank, RaftEntry { term: blank.term, index, ..RaftEntry::default() });
    assert_eq!(network.node(2).machine.fate(RequestId(7)), Fate::Lost {});
    assert!(configuration(&network, 2).is_voter(MemberId(1)));
    Ok(())
}

#[test]
fn a_change_that_a_new_leader_overwrites_is_known_to_be_lost() -> Result<()> {
    let mut network = founded("overwritten", rules(), &[1, 2, 3])?;
    let request = network.node(1).propose(remove(3))?;
    network.node(1).process()?;
    let isolated = network.nodes.remove(&1).unwrap();
    network.settle()?;
    network.nodes.insert(1, isolated);
    network.settle()?;
    assert_eq!(network.node(1).machine.fate(request), Fate::Lost {});
    assert_voters(&network, &[1, 2, 3]);
    Ok(())
}

#[test]
fn a_removed_leader_hands_over_while_it_takes_writes() -> Result<()> {
    let mut network = founded("hand-over", rules(), &[1, 2, 3])?;
    network.node(1).propose(remove(1))?;
    let mut writes = 0;
    while !network.node(1).removed {
        network.node(1).add(1)?;
        network.step()?;
        writes += 1;
    }
    assert!(!network.node(1).is_leader());
    network.run_until("another leads", |network| network.leader_id().is_some_and(|id| id != 1))?;
    network.settle()?;
    assert_voters(&network, &[2, 3]);
    let acknowledged = network.node(1).total;
    assert!(acknowledged > 0 && (acknowledged..=writes).contains(&network.leader().total));

    network.start(1, V1)?;
    assert!(network.node(1).removed);
    Ok(())
}

#[test]
fn a_newcomer_gets_a_snapshot_that_has_it() -> Result<()> {
    let mut network = founded("snapshot", rules(), &[1, 9])?;
    network.change(remove(9))?;
    network.stop(9);
    network.node(1).take_snapshot()?;
    network.node(1).raft.mut_store().compact()?;
    let stale = network.node(1).raft.store().snapshot.clone();
    let added = network.change(Change::Add { member: member(2).learner() })?;
    assert!(network.node(1).raft.store().snapshot.get_metadata().index >= added);

    // As if the leader had crashed between storing the newcomer and taking that snapshot.
    network.node(1).raft.mut_store().save_snapshot(stale.clone())?;
    network.start(1, V1)?;
    network.start(2, V1)?;
    assert!(!network.node(2).raft.raft.restore(stale), "raft-rs refuses a snapshot without its recipient");
    network.run_until("a snapshot is sent", |network| {
        network.in_flight.iter().any(|packet| packet.message.get_msg_type() == MessageType::MsgSnapshot)
    })?;
    network.settle()?;

    let cluster = network.nodes[&2].machine.cluster();
    assert_eq!(cluster.members(), [member(1), member(2).learner()]);
    assert!(cluster.is_removed(MemberId(9)));
    Ok(())
}

#[test]
fn a_late_joiner_finds_the_founder_in_the_log() -> Result<()> {
    let mut network = founded("founder", rules(), &[1])?;
    assert_eq!(refusal(network.change(remove(1))), Error::NoVoters {});
    join_as_learner(&mut network, 2)?;
    network.change(promote(2))?;
    network.change(remove(1))?;
    network.stop(1);
    network.settle()?;

    join_as_learner(&mut network, 3)?;
    network.change(promote(3))?;
    assert_eq!(network.node(3).raft.raft.raft_log.first_index(), 1, "it replayed the whole log");
    assert_voters(&network, &[2, 3]);
    assert!(network.node(3).machine.cluster().is_removed(MemberId(1)));
    Ok(())
}

#[test]
fn a_committed_removal_of_the_last_voter_is_rejected() -> Result<()> {
    let etcd = Rules::etcd("3.6.14".parse()?)?.with_strict_reconfig_check(false);
    let founders = |ids: &[u64]| {
        let members = ids.iter().map(|id| raft_roster::Member::new(*id, [format!("http://node{id}:2380")]));
        Cluster::from_members(etcd.clone(), members)
    };
    let mut network = Network::new("last-voter")?;
    network.found(&founders(&[1])?)?;
    network.settle()?;

    // No guard lets this through, so it comes from a cluster in which it is fine.
    let settings = Settings::new(etcd.clone(), Dialect::RaftRs);
    let mut other = Machine::from_records(settings, &founders(&[1, 2])?.records())?;
    let proposal = other.propose(remove(1), &Observations::default(), RequestId(1))?;
    let node = network.node(1);
    let entry = proposal.clone().into_entry(node.raft.raft.term, node.raft.raft.raft_log.last_index() + 1);
    let outcome = node.machine.prepare(&entry)?.outcome().clone();
    assert_eq!((outcome.status, outcome.rejection), (Status::Rejected, Some(Error::NoVoters {})));

    node.raft.step(proposal.into())?;
    node.add(5)?;
    network.settle()?;
    assert_eq!((network.node(1).machine.applied_index(), network.node(1).total), (entry.index, 5));
    assert_voters(&network, &[1]);
    Ok(())
}

#[test]
fn a_joint_change_needs_a_live_majority_on_both_sides() -> Result<()> {
    let mut network = founded("dead-side", rules(), &[1, 2, 3])?;
    let swap = |enter: fn(u64) -> Change| Change::EnterJoint {
        changes: vec![enter(4), enter(5), remove(1), remove(2), remove(3)],
    };
    let unstarted = swap(|id| Change::Add { member: member(id) });
    assert_eq!(refusal(network.change(unstarted)), Error::Unhealthy { connected: 0, needed: 2 });

    join_as_learner(&mut network, 4)?;
    join_as_learner(&mut network, 5)?;
    network.stop(5);
    network.settle()?;
    assert_eq!(refusal(network.change(swap(promote))), Error::MemberDown { id: MemberId(5) });

    network.start(5, V1)?;
    network.settle()?;
    network.node(1).propose(swap(promote))?;
    network.run_until("it is joint", |network| configuration(network, 1).is_joint())?;
    // Three voters could spare one, and two cannot.
    assert_eq!(configuration(&network, 1).failure_tolerance(|_| true), Some(0));
    network.settle()?;
    assert_voters(&network, &[4, 5]);
    Ok(())
}

fn entering_joint(name: &str) -> Result<Network> {
    let mut network = founded(name, rules(), &[1, 2, 3])?;
    join_as_learner(&mut network, 4)?;
    network.run_until("it is quiet", |network| network.in_flight.is_empty())?;
    network.node(1).propose(Change::EnterJoint { changes: vec![promote(4), remove(3)] })?;
    network.in_flight = network.node(1).process()?;
    Ok(network)
}

#[test]
fn a_new_leader_leaves_the_joint_configuration() -> Result<()> {
    let mut network = entering_joint("joint-applied")?;
    network.run_until("all are joint", |network| (1..=4).all(|id| configuration(network, id).is_joint()))?;
    assert_eq!(refusal(network.node(1).propose(remove(2))), Error::InJoint {});
    network.stop(1);
    network.settle()?;
    network.start(1, V1)?;
    network.settle()?;
    assert_voters(&network, &[1, 2, 4]);
    Ok(())
}

#[test]
fn a_new_leader_waits_for_the_joint_entry_to_commit() -> Result<()> {
    let mut network = entering_joint("joint-appended")?;
    let index = network.node(1).raft.raft.raft_log.last_index();
    network.stop(1);
    network.run_until("another leads", |network| network.leader_id().is_some())?;

    let leader = network.leader();
    assert!(leader.raft.raft.raft_log.committed < index);
    assert_eq!(leader.machine.cluster().due_change(&leader.observations()), None);
    assert_eq!(refusal(leader.propose(Change::LeaveJoint {})), Error::ChangePending { index });
    assert_eq!(refusal(leader.propose(remove(2))), Error::ChangePending { index });

    network.start(1, V1)?;
    network.settle()?;
    assert_voters(&network, &[1, 2, 4]);
    Ok(())
}

#[test]
fn a_survivor_forces_a_new_cluster_out_of_a_joint_one() -> Result<()> {
    let mut network = entering_joint("forced")?;
    network.run_until("node 3 is joint", |network| configuration(network, 3).is_joint())?;
    let survivor = network.node(3);
    let (raft, cluster_id) = (&survivor.raft.raft, survivor.machine.cluster().id());
    let entries = survivor.machine.force_new_cluster(raft.term, raft.raft_log.committed + 1)?;
    network.nodes.clear();
    network.in_flight.clear();

    network.disk(3)?.append_committed(entries)?;
    network.start(3, V1)?;
    network.settle()?;
    assert_voters(&network, &[3]);
    assert_eq!(network.node(3).machine.cluster().id(), cluster_id);
    join_as_learner(&mut network, 5)?;
    network.change(promote(5))?;
    assert_voters(&network, &[3, 5]);
    Ok(())
}

#[test]
fn a_restart_finishes_installing_a_snapshot() -> Result<()> {
    let mut network = founded("half-installed", rules(), &[1])?;
    network.node(1).add(7)?;
    network.change(Change::Add { member: member(2).learner() })?;
    let snapshot = network.node(1).raft.store().snapshot.clone();
    let hard_state = network.node(1).raft.raft.hard_state();
    network.disk(2)?.save(&snapshot, &[], Some(&hard_state))?;

    network.start(2, V1)?;
    assert_eq!(network.node(2).total, 7);
    assert_eq!(configuration(&network, 2), configuration(&network, 1));
    Ok(())
}

#[test]
fn an_empty_replica_asks_for_no_snapshot() -> Result<()> {
    let machine = Machine::open(Settings::new(rules(), Dialect::RaftRs), &mut MemoryStorage::new())?;
    assert!(!machine.recovered().needs_snapshot);
    Ok(())
}
