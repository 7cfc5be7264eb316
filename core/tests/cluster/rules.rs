//! Rules, their settings, and the releases that they are known for.

use raft_roster::ErrorCode::*;
use raft_roster::*;

use crate::demo::*;

#[test]
fn unix_paths_need_a_release_that_has_them() {
    for (release, accepted) in [("3.4.45", false), ("3.5.12", false), ("3.5.13", true), ("3.6.0", true)] {
        assert_eq!(etcd(release).parse_peer_urls(["unix:///run/e.sock"]).is_ok(), accepted, "{release}");
        assert!(etcd(release).parse_peer_urls(["unix://name:1234"]).is_ok());
    }
}

#[test]
fn a_service_takes_any_address_but_an_empty_one() {
    assert_eq!(service("1.0.0").parse_peer_urls(["b", " a/ "]).unwrap(), [" a/ ", "b"]);
    assert_eq!(refusal(service("1.0.0").parse_peer_urls([""])), Some(InvalidUrl));
    assert_eq!(refusal(service("1.0.0").parse_peer_urls([""; 0])), Some(InvalidUrl));
}

#[test]
fn releases_outside_the_table() {
    assert_eq!(["2.5.0", "3.3.27"].map(|old| refusal(Rules::etcd(version(old)))), [Some(UnsupportedRelease); 2]);
    for (release, newer) in [("3.4.0", false), ("3.7.1", false), ("3.5.999", true), ("3.8.0", true), ("4.0.0", true)] {
        assert_eq!(etcd(release).is_newer_than_known(), newer, "{release}");
    }
    assert_eq!(etcd("4.0.0").with_max_learners(3).max_learners(), 3);
    assert_eq!(etcd("3.5.33").with_max_learners(3).max_learners(), 1);
}

#[test]
fn a_flag_of_3_4_reaches_no_later_release_and_no_patch_of_3_4_has_their_api() {
    for (release, next) in [("3.5.33", "3.6.0"), ("3.8.0", "3.9.0")] {
        let flagged = Cluster::new(etcd(release).with_next_cluster_version_compatible(true));
        assert_eq!(refusal(flagged.with_version(version(next)).check_binary()), Some(BinaryTooOld), "{release}");
    }
    let last = Cluster::new(Rules::etcd(Version::new(3, 4, u64::MAX)).unwrap());
    assert_eq!(refusal(last.validate(&Change::CancelDowngrade {})), Some(Unsupported));
}

#[test]
fn rules_in_json_have_etcds_defaults() {
    let read = |json| serde_json::from_str::<Rules>(json).unwrap();
    let rules = read(r#"{"kind":"etcd","binary_version":"3.6.14"}"#);
    assert_eq!((rules.kind(), rules.max_learners(), rules.strict_reconfig_check()), (RulesKind::Etcd, 1, true));
    let changed = service("0.1.0").with_max_learners(0).with_strict_reconfig_check(false);
    assert_eq!(read(&serde_json::to_string(&changed).unwrap()), changed);
    assert!(!changed.is_newer_than_known() && !rules.next_cluster_version_compatible());
    assert!(rules.with_next_cluster_version_compatible(true).next_cluster_version_compatible());
}

#[test]
fn another_binary_keeps_the_settings() {
    let upgraded = etcd("3.5.33").with_max_learners(3).with_binary_version(version("3.6.14"));
    assert_eq!(upgraded, Ok(etcd("3.6.14").with_max_learners(3)));
    assert_eq!(refusal(etcd("3.5.33").with_binary_version(version("3.3.27"))), Some(UnsupportedRelease));
}
