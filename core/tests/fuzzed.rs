//! What the targets in `tests/fuzz` have found.

use raft_roster::{
    Cluster, Dialect, Entry, EntryKind, Machine, MemberId, MemoryStorage, Record, Rules, Settings, Version,
};

fn record(bucket: &str, key: &str, value: &str) -> Record {
    Record { bucket: bucket.into(), key: key.into(), value: value.into() }
}

fn etcd() -> Rules {
    Rules::etcd(Version::new(3, 6, 14)).unwrap()
}

#[test]
fn a_configuration_without_member_records_outlasts_a_snapshot_and_a_restart() {
    let settings = Settings::new(etcd(), Dialect::Etcd);
    let leader = Machine::from_records(settings.clone(), &[record("meta", "confState", r#"{"voters":[7]}"#)]).unwrap();
    let mut storage = MemoryStorage::new();
    let mut follower = Machine::open(settings.clone(), &mut storage).unwrap();
    let _ = follower.restore(&leader.snapshot().unwrap(), &mut storage).unwrap();
    assert_eq!(Machine::open(settings, &mut storage).unwrap().cluster().configuration().voters, [MemberId(7)]);
}

#[test]
fn a_stored_learner_limit_counts_only_in_a_founded_service() {
    let limit = |rules: Rules, name, is_founded: bool| {
        let mut records = vec![record("roster", "rules", name), record("roster", "maxLearners", "5")];
        records.extend(is_founded.then(|| record("members", "1", r#"{"id":1,"peerURLs":["http://a:1"]}"#)));
        Cluster::from_records(rules.with_max_learners(2), &records).unwrap().rules().max_learners()
    };
    let service = || Rules::service(Version::new(1, 0, 0));
    assert_eq!(limit(service(), "service/1", true), 5);
    assert_eq!(limit(service(), "service/1", false), 2);
    assert_eq!(limit(etcd(), "etcd", true), 2);
}

#[test]
fn a_member_under_another_spelling_of_its_id_is_refused() {
    let read = |key| Cluster::from_records(etcd(), &[record("members", key, r#"{"id":10,"peerURLs":["http://a:1"]}"#)]);
    assert_eq!(read("a").unwrap().members()[0].id, MemberId(10));
    for key in ["A", "0a", "b"] {
        assert!(read(key).unwrap_err().to_string().contains("it describes member a, and is not under that key"));
    }
}

#[test]
fn a_future_learner_that_is_no_outgoing_voter_is_refused() {
    let read = |next| {
        let members = [1, 2].map(|id| format!(r#"{{"id":{id},"peerURLs":["http://m{id}:1"]}}"#));
        let configuration = format!(r#"{{"voters":[1],"voters_outgoing":[1,2],"learners_next":[{next}]}}"#);
        let records = [
            record("roster", "rules", "service/1"),
            record("members", "1", &members[0]),
            record("members", "2", &members[1]),
            record("meta", "confState", &configuration),
        ];
        Cluster::from_records(Rules::service(Version::new(1, 0, 0)), &records)
    };
    assert_eq!(read(2).unwrap().configuration().learners_next, [MemberId(2)]);
    for next in [0, 1, 3] {
        assert!(read(next).unwrap_err().to_string().contains(&format!("disagree on {next}")));
    }
}

#[test]
fn a_bootstrap_entry_that_adds_nobody_sets_no_learner_limit() {
    // The envelope has a cluster ID of 7 and a limit of 0, around a change to version 1.0.0.
    let data = b"\0RR\x01\x1a\x09\x08\x0b\x42\x051.0.0\x20\x07".to_vec();
    let (settings, mut storage) =
        (Settings::new(Rules::service(Version::new(1, 0, 0)), Dialect::RaftRs), MemoryStorage::new());
    let mut machine = Machine::open(settings.clone(), &mut storage).unwrap();
    let outcome = machine.apply(&Entry { kind: EntryKind::Normal, term: 1, index: 1, data }, &mut storage).unwrap();
    assert_eq!(outcome.rejection, None);
    assert_eq!(Machine::open(settings, &mut storage).unwrap().cluster(), machine.cluster());
}
