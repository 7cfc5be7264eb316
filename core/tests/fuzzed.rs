//! What the targets in `tests/fuzz` have found.

use raft_roster::{Cluster, Dialect, Machine, MemberId, MemoryStorage, Record, Rules, Settings, Version};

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
