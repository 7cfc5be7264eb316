//! What hosts get wrong, and the driver must not.

use raft_roster::driver::{Driver, Packet};
use raft_roster::inspect::{Answer, Goal, PlanOptions, plan_cluster};
use raft_roster::{
    Change, Dialect, Entry, Error, ErrorCode, Machine, MemberId, MemoryStorage, Observation, Record, Settings, Storage,
};

use crate::Result;
use crate::network::{Network, Sum, V1, V2, member, refusal, remove, rules};

/// 1 is added at 1.0, 2 at 1.1, and 4 once a downgrade is enabled.
fn up_and_down(snapshot_entries: u64) -> Result<Network> {
    let mut network = Network::founded_with(rules(V1), &[1, 2, 3], snapshot_entries)?;
    network.add(1)?;
    network.roll(&V2)?;
    network.add(2)?;
    network.roll(&V2)?;
    assert_eq!(network.totals(), [2001; 3]);
    network.change(Change::EnableDowngrade { target: V1 })?;
    network.add(4)?;
    Ok(network)
}

#[test]
fn a_replayed_entry_is_gated_as_it_was_the_first_time() -> Result<()> {
    for snapshot_entries in [2, 5, 6, 7, 10_000] {
        let mut network = up_and_down(snapshot_entries)?;
        network.roll(&V1)?;
        assert_eq!(network.totals(), [2005; 3], "{snapshot_entries}");
    }
    Ok(())
}

#[test]
fn a_machine_that_is_ahead_of_an_entry_answers_only_once_it_has_seen_the_log() -> Result<()> {
    let mut network = Network::founded(&[1])?;
    let (snapshot, at) = (network.node(1).machine().snapshot()?, network.last_index(1));
    network.add(1)?;
    network.roll(&V2)?;
    network.add(1)?;
    let log: Vec<Entry> = network.node(1).raft_mut().raft.raft_log.all_entries().iter().map(Entry::from).collect();
    let (early, late) = (at + 1, log.len() as u64);
    network.stop(1);
    let mut disk = network.disks.remove(&1).unwrap();

    let mut replay = |from_snapshot: bool, skipped: u64| -> Result<_> {
        let mut machine = Machine::open(Settings::new(rules(V2), Dialect::RaftRs), &mut disk)?;
        if from_snapshot {
            machine.replay_from(&snapshot, at)?;
        }
        assert!(machine.is_feature_enabled_at(&V2, early).is_err(), "it has not been shown that entry yet");
        log[skipped as usize..].iter().try_for_each(|entry| machine.apply(entry, &mut disk).map(drop))?;
        Ok([early, late].map(|index| machine.is_feature_enabled_at(&V2, index).map_err(|error| error.code())))
    };
    assert_eq!(replay(false, 0)?, [Ok(false), Ok(true)]);
    assert_eq!(replay(true, at)?, [Ok(false), Ok(true)]);
    assert_eq!(replay(false, at)?, [Err(ErrorCode::NotReplayed), Ok(true)]);
    assert_eq!(replay(true, at + 1)?, [Err(ErrorCode::NotReplayed), Ok(true)], "a gap may hide a change");
    Ok(())
}

#[test]
fn a_fall_of_the_version_compacts_the_log_so_that_an_older_newcomer_can_join() -> Result<()> {
    let mut network = up_and_down(10_000)?;
    let compactions = network.leader().service().outcomes.iter().filter(|outcome| outcome.needs_compaction);
    assert_eq!(Vec::from_iter(compactions.map(|outcome| outcome.version.clone())), [Some(V1)]);
    network.join_as_learner(4)?;
    assert_eq!((network.node(4).service().restores, network.totals()), (1, vec![2005; 4]));
    Ok(())
}

#[test]
fn a_removed_member_learns_of_it_whatever_its_role_and_even_if_it_was_down() -> Result<()> {
    for (id, was_down) in [(1, false), (2, false), (2, true), (4, false), (4, true)] {
        let mut network = Network::founded(&[1, 2, 3])?;
        network.join_as_learner(4)?;
        if was_down {
            network.stop(id);
        }
        network.change(remove(id))?;
        for _restart in 0..2 {
            if network.nodes.contains_key(&id) {
                let removed = network.nodes.values().filter(|node| node.is_removed()).map(Driver::id);
                assert_eq!(Vec::from_iter(removed), [MemberId(id)], "{id} {was_down}");
            }
            network.start(id, V1)?;
            network.settle()?;
        }
    }
    Ok(())
}

#[test]
fn a_removed_leader_runs_on_until_a_remaining_voter_knows() -> Result<()> {
    let mut network = Network::founded(&[1, 2])?;
    network.node(1).propose(remove(1))?;
    network.run_until("it has applied its removal", |network| network.node(1).cluster().is_removed(MemberId(1)))?;
    // Node 2 misses the commit, so it still needs the vote of node 1.
    network.in_flight.clear();
    assert!(!network.node(1).is_removed() && network.configuration(2).is_voter(MemberId(1)));
    network.run_until("it may stop", |network| network.node(1).is_removed())?;
    network.stop(1);
    network.settle()?;
    network.add(1)
}

#[test]
fn guards_and_advice_agree_that_the_member_that_observes_is_up() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    let leader = network.node(1);
    let mut seen = leader.observations();
    assert!(seen.members.iter().all(|member| member.up == Some(true)));
    seen.members[0] = Observation::down(1);
    let plan =
        plan_cluster(leader.cluster(), &seen, &Goal::Version { version: "1.0".into() }, &PlanOptions::default())?;
    assert_eq!((plan.answer, plan.steps), (Answer::Fine, vec![]));

    network.stop(3);
    network.settle()?;
    let health = |network: &Network, id| network.nodes[&id].observations().of(MemberId(3)).unwrap().up;
    assert_eq!([1, 2].map(|id| health(&network, id)), [Some(false), None], "only a leader expects to hear from it");
    Ok(())
}

#[test]
fn raft_that_is_seeded_from_an_older_snapshot_is_refused() -> Result<()> {
    let mut network = Network::founded(&[1, 2, 3])?;
    let older = network.configuration(1);
    network.join_as_learner(4)?;
    network.change(remove(3))?;
    let machine = network.nodes[&1].machine();
    assert_eq!(machine.check_raft_configuration(&network.configuration(2)), Ok(()));
    let members = vec![MemberId(3), MemberId(4)];
    assert_eq!(machine.check_raft_configuration(&older), Err(Error::ConfigurationMismatch { members }));
    Ok(())
}

#[test]
fn a_member_with_an_empty_disk_stops_with_the_cause() -> Result<()> {
    for founds_again in [false, true] {
        let mut network = Network::founded(&[1, 2, 3])?;
        network.add(1)?;
        let mut config = network.config(3, rules(V1));
        config.founders = if founds_again { [1, 2, 3].map(member).into() } else { Vec::new() };
        network.nodes.insert(3, Driver::open(config, MemoryStorage::new(), Sum::default())?);
        assert_eq!(refusal(network.settle()).code(), ErrorCode::LogLost);
        assert_eq!(network.node(3).process().unwrap_err().code(), ErrorCode::LogLost);
    }
    Ok(())
}

#[test]
fn storage_that_has_lost_records_is_refused() -> Result<()> {
    let mut network = Network::founded(&[1])?;
    network.add(1)?;
    network.stop(1);
    let records = network.disks.get_mut(&1).unwrap().load()?;
    let open_without = |is_lost: fn(&Record) -> bool| {
        let disk: MemoryStorage = records.iter().filter(|record| !is_lost(record)).cloned().collect();
        Driver::open(network.config(1, rules(V1)), disk, Sum::default()).map(drop).map_err(|error| error.code())
    };
    assert_eq!(open_without(|_| false), Ok(()));
    assert_eq!(open_without(|record| record.bucket.starts_with("raft")), Err(ErrorCode::LogLost));
    assert_eq!(open_without(|record| record.key == "0000000000000002"), Err(ErrorCode::Malformed));
    assert_eq!(open_without(|record| record.key == "hardState"), Err(ErrorCode::Malformed));
    Ok(())
}

#[test]
fn a_service_that_stores_its_own_state_gets_no_entry_twice() -> Result<()> {
    let mut network = Network::founded_with(rules(V1), &[1, 2, 3], 4)?;
    for amount in 1..=10 {
        network.add(amount)?;
        let (disk, service) = network.nodes.remove(&2).unwrap().into_parts();
        let service = Sum { is_durable: true, ..service };
        network.nodes.insert(2, Driver::open(network.config(2, rules(V1)), disk, service)?);
    }
    network.settle()?;
    assert_eq!(network.totals(), [55; 3]);
    Ok(())
}

#[test]
fn a_packet_that_is_damaged_or_meant_for_another_is_dropped_with_the_cause() -> Result<()> {
    let (mut ours, mut theirs) = (Network::founded(&[1, 2, 3])?, Network::founded(&[1, 2])?);
    theirs.node(1).submit(vec![1])?;
    let packet = theirs.node(1).process()?.remove(0);
    assert_eq!(ours.node(2).receive(packet.clone()).unwrap_err().code(), ErrorCode::ClusterIdMismatch);
    assert_eq!(ours.node(3).receive(packet.clone()).unwrap_err().code(), ErrorCode::LocalIdMismatch);
    ours.add(1)?;

    let mut bytes = packet.encode()?;
    assert_eq!(Packet::decode(&bytes[..bytes.len() - 1]).unwrap_err().code(), ErrorCode::Malformed);
    bytes[3] += 1;
    assert_eq!(Packet::decode(&bytes).unwrap_err().code(), ErrorCode::NewerFormat);
    Ok(())
}
