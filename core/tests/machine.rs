//! The replica: storage, replays, snapshots and the fates of proposals.

mod common;

use common::demo::*;
use raft_roster::ErrorCode::*;
use raft_roster::{Storage, *};

fn every_pair() -> impl Iterator<Item = Replica> {
    let rules = [etcd("3.5.21"), etcd("3.7.1"), service("1.0.0")];
    rules.into_iter().flat_map(|rules| [Dialect::Etcd, Dialect::RaftRs].map(|d| Replica::founded(rules.clone(), d)))
}

fn a_service() -> Replica {
    Replica::founded(service("1.0.0"), Dialect::RaftRs)
}

/// Fails every write, before or after it lands.
struct Failing<'a>(&'a mut MemoryStorage, bool);

impl Storage for Failing<'_> {
    fn load(&mut self) -> Result<Vec<Record>, StorageError> {
        self.0.load()
    }

    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        if self.1 {
            self.0.write(batch)?;
        }
        Err(std::io::Error::from(std::io::ErrorKind::StorageFull).into())
    }
}

fn keys(prepared: &Prepared) -> Vec<&str> {
    prepared.batch().iter().map(Write::key).collect()
}

#[test]
fn a_second_writer_is_refused() -> Result<()> {
    let settings = Settings::new(service("1.0.0"), Dialect::RaftRs);
    let founders =
        Cluster::from_members(settings.rules.clone(), [1, 2].map(|id| Member::new(id, [format!("{id}:1")])))?;
    let entries = founders.bootstrap_entries(settings.dialect)?;
    let mut storage = MemoryStorage::new();
    let mut first = Machine::open(settings.clone(), &mut storage)?;
    let mut second = Machine::open(settings, &mut storage)?;
    for entry in &entries {
        assert_eq!(first.apply(entry, &mut storage)?.status, Status::Applied);
    }

    let before = storage.clone();
    let Err(Error::Storage { cause }) = second.apply(&entries[0], &mut storage) else { panic!("it was written") };
    assert_eq!(cause.downcast_ref(), Some(&Error::StalePrepared {}));
    assert_eq!(storage, before);
    assert_eq!(second.reload(&mut storage)?.index, 2);
    Ok(())
}

#[test]
fn only_what_changes_is_written() {
    for mut replica in every_pair() {
        let same = Change::UpdateAttributes { id: MemberId(2), name: "m2".into(), client_urls: vec![] };
        for change in [same, update(2, &url(2))] {
            let Proposal { kind, data, .. } = replica.propose(change);
            assert_eq!(keys(&replica.machine.prepare(&replica.next_entry(kind, data)).unwrap()), ["consistent_index"]);
        }
        let foreign = replica.next_entry(EntryKind::Foreign, b"\0RR anything".into());
        let blank = replica.next_entry(EntryKind::Normal, vec![]);
        for (entry, status) in
            [(foreign, Status::Ignored), (blank, Status::Ignored), (replica.log[2].clone(), Status::Replayed)]
        {
            let outcome = replica.machine.apply(&entry, &mut Failing(&mut replica.storage, false)).unwrap();
            assert_eq!((outcome.status, outcome.raft_change, replica.machine.applied_index()), (status, None, 3));
        }
    }
}

#[test]
fn a_rejected_entry_moves_the_index_and_nothing_else() {
    for mut replica in every_pair() {
        let proposal = replica.propose(remove(3));
        assert_eq!(replica.commit(&proposal).removed_peers, ids([3]));
        let before = replica.machine.cluster().clone();
        let entry = replica.next_entry(proposal.kind, proposal.data.clone());
        assert!(replica.machine.validate(&entry).is_err());
        let outcome = replica.commit(&proposal);
        assert_eq!((outcome.status, outcome.raft_change, outcome.removed_peers), (Status::Rejected, None, vec![]));
        assert_eq!((replica.reopened().cluster(), replica.reopened().applied_index()), (&before, 5));
    }
}

#[test]
fn a_failed_write_takes_effect_exactly_once() {
    for landed in [false, true] {
        for mut replica in every_pair() {
            let proposal = replica.propose(add(member(4).learner()));
            let entry = proposal.clone().into_entry(1, 4);
            let Replica { machine, storage, .. } = &mut replica;

            let error = machine.apply(&entry, &mut Failing(storage, landed)).unwrap_err();
            let cause = std::error::Error::source(&error).unwrap().downcast_ref::<std::io::Error>().unwrap();
            assert_eq!(cause.kind(), std::io::ErrorKind::StorageFull);
            assert_eq!(refusal(machine.apply(&entry, storage)), Some(NeedsReload));
            assert_eq!(refusal(machine.propose(remove(3), &seen(&[]), RequestId(9))), Some(NeedsReload));
            assert_eq!(refusal(machine.snapshot()), Some(NeedsReload));

            let outcomes = [machine.reload(storage).unwrap(), machine.apply(&entry, storage).unwrap()];
            assert_eq!(outcomes.each_ref().map(|outcome| outcome.raft_change.is_some()), [landed, !landed]);
            assert_eq!(outcomes.map(|outcome| outcome.added_peers.len()), [landed, !landed].map(usize::from));
            assert_eq!(machine.fate(proposal.request_id), Fate::Applied { index: 4 });
            assert_eq!(replica.reopened().cluster(), replica.machine.cluster());
        }
    }
}

#[test]
fn a_prepared_change_is_committed_once_and_only_on_its_own_state() {
    let mut replica = a_service();
    let entry = replica.propose(remove(3)).into_entry(1, 4);
    let (first, second) = (replica.machine.prepare(&entry).unwrap(), replica.machine.prepare(&entry).unwrap());
    assert_eq!(replica.machine.cluster().members().len(), 3);
    assert_eq!(
        refusal(Replica::empty(service("1.0.0"), Dialect::RaftRs, 1).machine.commit(first.clone())),
        Some(StalePrepared)
    );
    assert_eq!(replica.machine.commit(first.clone()).as_ref(), Ok(first.outcome()));
    assert_eq!(refusal(replica.machine.commit(second)), Some(StalePrepared));
}

#[test]
fn opening_refuses_storage_that_is_not_this_replicas() {
    let mut replica = a_service();
    let observations = Observations::new((1..=3).map(|id| Observation::up(id).with_binary_version(version("1.0.0"))));
    let proposal =
        replica.machine.propose(Change::SetVersion { version: version("1.0.0") }, &observations, RequestId(1));
    assert_eq!(replica.commit(&proposal.unwrap()).version, Some(version("1.0.0")));

    let records = replica.storage.records();
    let settings = |rules| Settings::new(rules, Dialect::RaftRs);
    for (settings, expected) in [
        (settings(service("1.0.0")).with_local_id(MemberId(2)), LocalIdMismatch),
        (settings(service("1.0.0")).with_cluster_id(ClusterId(2)), ClusterIdMismatch),
        (settings(service("0.9.0")), BinaryTooOld),
        (settings(etcd("3.7.1")), RulesMismatch),
    ] {
        assert_eq!(refusal(Machine::from_records(settings, &records)), Some(expected));
    }
    for (key, value, expected) in [
        ("format", "2", NewerFormat),
        ("format", "0", Malformed),
        ("rules", "service/2", NewerFormat),
        ("clusterVersion", "1.x", Malformed),
        ("consistent_index", "short", Malformed),
        ("confState", r#"{"voters":[1,2]}"#, Malformed),
        ("2", "{", Malformed),
        ("2", r#"{"id":3}"#, Malformed),
    ] {
        let mut records = records.clone();
        records.iter_mut().find(|record| record.key == key).unwrap().value = value.into();
        assert_eq!(refusal(Machine::from_records(settings(service("1.0.0")), &records)), Some(expected), "{key}");
    }

    let recovered = Machine::from_records(settings(service("1.1.0")), &records).unwrap().recovered();
    assert_eq!(recovered.version, Some(version("1.0.0")));
    assert_eq!(recovered.added_peers.iter().map(|peer| peer.id).collect::<Vec<_>>(), ids([2, 3]));
}

#[test]
fn a_services_id_and_limit_come_from_the_log() {
    let founder = Replica::founded(service("1.0.0").with_max_learners(3), Dialect::Etcd);
    let mut joiner = Replica::empty(service("1.0.0"), Dialect::Etcd, 4);
    let headless = joiner.append(EntryKind::ConfChange, a_service().propose(remove(3)).data).unwrap();
    assert_eq!(headless.status, Status::Rejected);

    let mut joiner = Replica::empty(service("1.0.0"), Dialect::Etcd, 4);
    for entry in &founder.log {
        let _ = joiner.append(entry.kind, entry.data.clone()).unwrap();
    }
    assert_eq!(joiner.reopened().cluster().rules().max_learners(), 3);
    assert_eq!(joiner.machine.snapshot(), founder.machine.snapshot());

    let stranger = Settings::new(service("1.0.0"), Dialect::Etcd).with_cluster_id(ClusterId(1));
    let stranger = Machine::from_records(stranger, &[]).unwrap();
    assert_eq!(refusal(stranger.prepare(&founder.log[0])), Some(ClusterIdMismatch));
    assert_eq!(refusal(stranger.prepare_restore(&founder.machine.snapshot().unwrap())), Some(ClusterIdMismatch));
}

#[test]
fn a_snapshot_replaces_the_replicated_records_and_keeps_the_local_ones() {
    for mut leader in every_pair() {
        let Settings { rules, dialect, .. } = leader.machine.settings().clone();
        let mut follower = Replica::empty(rules, dialect, 2);
        let old = leader.machine.snapshot().unwrap();
        assert_eq!(follower.machine.restore(&old, &mut follower.storage).unwrap().added_peers.len(), 2);
        for change in [remove(3), add(member(4).learner()), update(1, "http://moved.test:1")] {
            let _ = leader.make(change);
        }

        let new = leader.machine.snapshot().unwrap();
        let outcome = follower.machine.restore(&new, &mut follower.storage).unwrap();
        let peers = (outcome.added_peers[0].id.0, outcome.updated_peers[0].id.0, outcome.removed_peers);
        assert_eq!((outcome.status, outcome.index, peers), (Status::Restored, 6, (4, 1, ids([3]))));
        let records = follower.storage.records().into_iter().zip(leader.storage.records());
        assert_eq!(
            records.filter(|(ours, theirs)| ours != theirs).map(|(ours, _)| ours.key).collect::<Vec<_>>(),
            ["localID"]
        );

        assert!(follower.machine.prepare_restore(&new).unwrap().batch().is_empty());
        assert_eq!(refusal(follower.machine.prepare_restore(&old)), Some(OlderSnapshot));
    }
}

/// raft-rs adds a learner with the type that is an update in etcd.
#[test]
fn under_etcds_rules_a_store_keeps_to_its_dialect() -> raft_roster::Result<()> {
    for rules in [etcd("3.6.14"), service("1.0.0")] {
        let founders = Cluster::from_members(rules.clone(), [Member::new(1, ["http://a:1"])])?;
        for (own, other) in [(Dialect::Etcd, Dialect::RaftRs), (Dialect::RaftRs, Dialect::Etcd)] {
            let open =
                |dialect, records: &[Record]| Machine::from_records(Settings::new(rules.clone(), dialect), records);
            let (mut machine, mut storage) = (open(own, &[])?, MemoryStorage::new());
            let _ = machine.apply(&founders.bootstrap_entries(own)?[0], &mut storage)?;
            let mut restored = MemoryStorage::new();
            let _ = open(own, &[])?.restore(&machine.snapshot()?, &mut restored)?;

            let expected = (rules.kind() == RulesKind::Etcd).then_some(RulesMismatch);
            for records in [storage.records(), restored.records()] {
                assert_eq!([own, other].map(|dialect| refusal(open(dialect, &records))), [None, expected]);
            }
            assert_eq!(refusal(open(other, &[])?.prepare_restore(&machine.snapshot()?)), expected);
            assert_eq!(refusal(open(own, &founders.records())), None);
        }
    }
    Ok(())
}

#[test]
fn a_damaged_snapshot_is_refused() {
    let replica = a_service();
    let snapshot = replica.machine.snapshot().unwrap();
    for at in 0..snapshot.len() {
        let mut flipped = snapshot.clone();
        flipped[at] ^= 4;
        let expected = if at == b"raft-roster\0".len() { NewerFormat } else { Malformed };
        assert_eq!(refusal(replica.machine.prepare_restore(&flipped)), Some(expected));
        assert_eq!(refusal(replica.machine.prepare_restore(&snapshot[..at])), Some(Malformed));
    }
}

#[test]
fn pushing_clears_stale_members_and_spares_other_records() {
    let replica = Replica::founded(etcd("3.5.21"), Dialect::Etcd);
    let other = Record { bucket: "meta".into(), key: "finishedCompactRev".into(), value: vec![1] };
    let zombies = cluster(etcd("3.5.21"), 6, 0).with_removed_ids(ids([9])).with_version(version("3.4.0"));
    let mut stale: MemoryStorage = zombies.records().into_iter().chain([other.clone()]).collect();
    replica.machine.push(&mut stale).unwrap();
    assert_eq!(stale, replica.storage.records().into_iter().chain([other]).collect());
}

#[test]
fn every_proposal_has_a_fate() {
    for mut replica in every_pair() {
        let blanked = replica.propose(remove(3));
        replica.machine.appended(blanked.request_id, 1, 4);
        assert_eq!(
            replica.machine.propose(remove(2), &seen(&[]), RequestId(9)),
            Err(Error::ChangePending { index: 4 })
        );
        assert_eq!(replica.machine.fate(blanked.request_id), Fate::Pending {});
        let _ = replica.append(EntryKind::Normal, vec![]).unwrap();
        assert_eq!(replica.machine.fate(blanked.request_id), Fate::Lost {});

        let overwritten = replica.propose(remove(3));
        replica.machine.appended(overwritten.request_id, 1, 50);
        let _ = replica.append(EntryKind::Foreign, vec![]).unwrap();
        assert_eq!(replica.machine.fate(overwritten.request_id), Fate::Pending {});
        let new_term = Entry { term: 2, ..replica.next_entry(EntryKind::Normal, vec![]) };
        let _ = replica.machine.apply(&new_term, &mut replica.storage).unwrap();
        assert_eq!(replica.machine.fate(overwritten.request_id), Fate::Lost {});

        let (winner, loser, forwarded) =
            (replica.propose(remove(3)), replica.propose(remove(3)), replica.propose(remove(2)));
        let _ = (replica.commit(&winner), replica.commit(&loser));
        assert!(matches!(replica.machine.fate(loser.request_id), Fate::Rejected { index: 7, .. }));
        // Only a service's apply refuses what was checked on an earlier configuration.
        let is_service = replica.machine.cluster().rules().kind() == RulesKind::Service;
        assert_eq!(
            replica.machine.fate(forwarded.request_id),
            if is_service { Fate::Lost {} } else { Fate::Pending {} }
        );
        assert_eq!(replica.machine.fate(RequestId(99)), Fate::Unknown {});
    }
}

#[test]
fn a_snapshot_hides_the_fate_of_what_was_pending() {
    let (mut slow, mut fast) = (a_service(), a_service());
    let (ours, theirs) = (slow.propose(remove(3)), fast.propose(update(2, "elsewhere")));
    assert_eq!(ours.request_id, theirs.request_id);
    let _ = fast.commit(&theirs);
    let _ = slow.machine.restore(&fast.machine.snapshot().unwrap(), &mut slow.storage).unwrap();
    assert_eq!(slow.machine.fate(ours.request_id), Fate::Unknown {});
}

#[test]
fn another_members_request_id_is_not_taken_for_ours() {
    let mut replica = Replica::founded(etcd("3.7.1"), Dialect::Etcd);
    let ours = replica.propose(remove(3));
    let _ = replica.commit(&Replica::founded(etcd("3.7.1"), Dialect::Etcd).propose(remove(2)));
    assert_eq!(replica.machine.fate(ours.request_id), Fate::Pending {});
    assert_eq!(refusal(replica.machine.propose(remove(3), &seen(&[]), ours.request_id)), Some(InvalidArgument));
}

#[test]
fn we_never_write_the_update_that_loses_a_learners_role() {
    for mut replica in every_pair() {
        let _ = (replica.make(add(member(4).learner())), replica.make(update(4, "http://moved.test:1")));
        assert_eq!(replica.machine.cluster().role_conflicts(), vec![]);
    }
}

#[test]
fn any_survivor_can_stand_alone() {
    let histories = [vec![], vec![add(member(4).learner())], vec![joint([remove(1)])], vec![joint([demote(1)])]];
    for (history, id) in histories.into_iter().zip([1, 4, 1, 1]) {
        for mut leader in every_pair() {
            if history.iter().any(|change| leader.machine.cluster().validate(change).is_err()) {
                assert_eq!(leader.machine.cluster().rules().kind(), RulesKind::Etcd);
                continue;
            }
            history.iter().for_each(|change| drop(leader.make(change.clone())));
            let Settings { rules, dialect, .. } = leader.machine.settings().clone();
            let mut survivor = Replica::empty(rules, dialect, id);
            let _ = survivor.machine.restore(&leader.machine.snapshot().unwrap(), &mut survivor.storage).unwrap();

            assert_eq!(refusal(survivor.machine.force_new_cluster(5, 3)), Some(InvalidArgument));
            for entry in survivor.machine.force_new_cluster(5, 20).unwrap() {
                let outcome = survivor.machine.apply(&entry, &mut survivor.storage).unwrap();
                assert_eq!((outcome.status, outcome.removed_self), (Status::Applied, false));
            }
            let (before, after) = (leader.machine.cluster(), survivor.reopened().cluster().clone());
            assert_eq!((after.members(), after.id()), (&[member(id)][..], before.id()));
            assert_eq!(after.configuration().voters, ids([id]));
            assert_eq!(after.removed_ids().len(), before.members().len() - 1);
        }
    }
}

#[test]
fn the_contract_test_finds_faulty_stores() {
    struct Faulty(MemoryStorage, fn(&Write) -> bool);
    impl Storage for Faulty {
        fn load(&mut self) -> Result<Vec<Record>, StorageError> {
            self.0.load()
        }

        fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
            self.0.write(&batch.iter().filter(|write| !self.1(write)).cloned().collect::<Vec<_>>())
        }
    }

    let drops: [fn(&Write) -> bool; 3] =
        [|write| write.value().is_none(), |write| write.value() == Some(&[]), |write| write.bucket() == "meta"];
    for drops in drops {
        assert_eq!(refusal(check_storage(&mut Faulty(MemoryStorage::new(), drops))), Some(StorageContract));
    }
    let mut used = a_service().storage;
    assert_eq!((refusal(check_storage(&mut used)), used), (Some(StorageContract), a_service().storage));
    let mut sound = MemoryStorage::new();
    assert_eq!((check_storage(&mut sound), sound), (Ok(()), MemoryStorage::new()));
}

#[test]
fn a_rejected_proposal_stays_rejected_when_the_limit_is_raised() {
    let mut replica = a_service();
    let doubled = replica.propose(add(member(4).learner()));
    for limit in [0, 1] {
        let _ = replica.make(Change::SetLearnerLimit { limit });
        assert_eq!(replica.commit(&doubled).status, Status::Rejected);
    }
}

#[test]
fn reloading_refuses_a_store_that_went_backwards() {
    let mut replica = a_service();
    let earlier = replica.storage.records();
    let _ = replica.make(remove(3));
    for records in [earlier, vec![]] {
        assert_eq!(refusal(replica.machine.reload_from_records(&records)), Some(StorageContract));
        assert!(replica.machine.cluster().is_removed(MemberId(3)));
    }

    // A batch on top of that store would carry it to the right index with the wrong members.
    let entry = Entry { kind: EntryKind::Normal, term: 1, index: 99, data: b"?".into() };
    let mut store = MemoryStorage::new();
    assert_eq!(refusal(replica.machine.apply(&entry, &mut store)), Some(NeedsReload));
    replica.machine.push(&mut store).unwrap();
    assert!(replica.machine.reload(&mut store).unwrap().removed_peers.is_empty());
    assert!(replica.machine.apply(&entry, &mut store).is_ok());
}

#[test]
fn etcds_rules_take_no_labels_even_in_a_list_of_members() {
    let members = [Member::new(1, ["http://a:1"]).labelled("zone", "b")];
    assert_eq!(refusal(Cluster::from_members(etcd("3.6.14"), members)), Some(Unsupported));
}
