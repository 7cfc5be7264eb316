//! Reading, comparing and converting versions.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use raft_roster::ErrorCode::*;
use raft_roster::*;

use crate::demo::*;

#[test]
fn versions_parse_as_in_etcd() {
    assert_eq!(version("03.05.00"), Version::new(3, 5, 0));
    assert_eq!(version("3.6.0-rc.1+abc").to_string(), "3.6.0-rc.1+abc");
    assert!(version("3.6.0-rc.1") < version("3.6.0"));
    assert_eq!(version("3.6.0+abc"), version("3.6.0"));
    for bad in ["", "3.5", "v3.5.0", "3.5.0.0", " 3.5.0", "3.5.x", "9223372036854775808.0.0", "3.5.0-é"] {
        assert_eq!(refusal(bad.parse::<Version>()), Some(InvalidVersion), "{bad:?}");
    }
}

#[test]
fn a_downgrade_target_needs_no_patch_and_keeps_none() {
    for text in ["3.5", "3.5.0", "3.5.9"] {
        assert_eq!(Version::parse_downgrade_target(text), Ok(Version::new(3, 5, 0)));
    }
    for bad in ["", "3", "v3.5", "3.5.x"] {
        assert_eq!(Version::parse_downgrade_target(bad), Err(Error::WrongDowngradeFormat { text: bad.into() }));
    }
}

#[test]
fn equal_versions_hash_alike_and_others_differently() {
    let hash = |text| BuildHasherDefault::<DefaultHasher>::new().hash_one(version(text));
    assert_eq!(hash("3.6.0+abc"), hash("3.6.0"));
    assert_eq!(HashSet::from(["3.6.0", "3.6.1", "3.7.0", "4.6.0", "3.6.0-rc.1"].map(hash)).len(), 5);
}

#[test]
fn nothing_is_lost_in_print() {
    let text = "3.6.2-rc.1+abc";
    assert_eq!(format!("{:?}", version(text)), text);
}

#[test]
fn etcd_stores_a_version_as_it_was_written() {
    let mut cluster = cluster(etcd("3.6.1"), 1, 0).with_version(version("3.6.0"));
    cluster.apply(&Change::SetVersion { version: version("3.6.0+abc") }).unwrap();
    assert_eq!(cluster.version().unwrap().to_string(), "3.6.0+abc");
}

#[test]
fn a_version_that_is_committed_twice_moves_once() {
    let mut replica = Replica::founded(etcd("3.6.1"), Dialect::Etcd);
    let proposal = replica.propose(Change::SetVersion { version: version("3.0.0") });
    assert_eq!([replica.commit(&proposal).version, replica.commit(&proposal).version], [Some(version("3.0.0")), None]);
}
