//! The state, its values and its queries.

use raft_roster::ErrorCode::*;
use raft_roster::*;

use crate::demo::*;

#[test]
fn a_later_member_is_hashed_with_the_time_and_no_token() {
    // The value in etcd's own test of this hash.
    let added = Cluster::new(etcd("3.5.21")).new_member([" HTTP://10.0.0.1:2379 "], 472_662_245).unwrap();
    assert_eq!((added.id, added.peer_urls), (MemberId(1_466_075_294_948_436_910), vec!["http://10.0.0.1:2379".into()]));
}

#[test]
fn ids_parse_as_etcd_parses_them() {
    assert_eq!("00F79bf1033c73730".parse(), Ok(MemberId(0xf79bf1033c73730)));
    for bad in ["", "+1", "-1", "0x1", " 1", "1ffffffffffffffff"] {
        assert_eq!(refusal(bad.parse::<MemberId>()), Some(InvalidId), "{bad:?}");
    }
    assert!(serde_json::from_str::<MemberId>("17").is_err(), "a JSON number may have been rounded");
}

#[test]
fn construction_refuses_zero_and_repeated_ids() {
    assert_eq!(refusal(Cluster::from_members(etcd("3.7.1"), [member(0)])), Some(InvalidId));
    assert_eq!(
        refusal(Cluster::from_members(etcd("3.7.1"), [member(2), member(1), member(2)])),
        Some(DuplicateMemberId)
    );
    assert_eq!(refusal(Cluster::from_members(etcd("3.7.1"), (1..=1025).map(member))), Some(LimitExceeded));
}

#[test]
fn queries() {
    let mut second = Member::new(2, ["http://z:1", "http://a:1"]);
    second.client_urls = vec!["http://c:2".into(), "http://c:1".into()];
    let members = [Member::new(3, [url(3)]).learner(), second, member(1)];
    let cluster = Cluster::from_members(etcd("3.7.1"), members).unwrap().with_removed_ids(ids([9]));

    assert_eq!(cluster.members().iter().map(|m| m.id).collect::<Vec<_>>(), ids([1, 2, 3]));
    assert_eq!(cluster.voters().map(|m| m.id).collect::<Vec<_>>(), ids([1, 2]));
    assert_eq!(cluster.peer_urls(), ["http://a:1", &url(1), &url(3), "http://z:1"]);
    assert_eq!(cluster.client_urls(), ["http://c:1", "http://c:2"]);
    assert_eq!(cluster.member_by_name("m1"), Ok(Some(&member(1))));
    assert_eq!(cluster.member_by_name("m9"), Ok(None));
    assert_eq!(cluster.member_by_name(""), Err(Error::AmbiguousName { name: "".into(), members: ids([2, 3]) }));
    assert!(cluster.is_removed(MemberId(9)) && !cluster.is_removed(MemberId(1)));
    assert_eq!(refusal(cluster.local_member()), Some(NoLocalId));
    assert!(cluster.clone().with_local_id(MemberId(3)).local_member().unwrap().is_learner);
    assert_eq!(refusal(cluster.with_local_id(MemberId(4)).local_member()), Some(IdNotFound));
}

#[test]
fn printing_keeps_control_characters_harmless() {
    let printed = Cluster::from_members(service("1.0.0"), [member(1).named("\x1b[2J")]).unwrap().to_string();
    assert!(printed.contains("\\u{1b}[2J") && !printed.contains('\x1b'));
    assert!(!etcd("3.7.1").parse_peer_urls(["\x1b[2J"]).unwrap_err().to_string().contains('\x1b'));
}

#[test]
fn every_kind_of_change_is_read_back_from_json() {
    let (id, target) = (MemberId(1), version("1.2.0"));
    let all = joint([
        add(member(1).labelled("zone", "a")),
        promote(1),
        demote(1),
        remove(1),
        update(1, "x"),
        Change::UpdateAttributes { id, name: "n".into(), client_urls: vec!["c".into()] },
        Change::SetLabels { id, labels: [("k".into(), "v".into())].into() },
        Change::LeaveJoint {},
        Change::SetLearnerLimit { limit: 2 },
        Change::SetVersion { version: target.clone() },
        Change::EnableDowngrade { target },
        Change::CancelDowngrade {},
    ]);
    assert_eq!(serde_json::from_str::<Change>(&serde_json::to_string(&all).unwrap()).unwrap(), all);
    for (json, cause) in [
        (r#"{"kind":"remove"}"#, "missing field `id`"),
        (r#"{"kind":"evict","id":"1"}"#, "unknown kind"),
        (r#"{"kind":"remove","id":"1","name":"x"}"#, "another kind"),
    ] {
        assert!(serde_json::from_str::<Change>(json).unwrap_err().to_string().contains(cause), "{json}");
    }
}

#[test]
fn a_piece_with_no_url_is_named_in_the_error() {
    let error = Cluster::from_initial_cluster(etcd("3.7.1"), "a=http://a:1,garbage", "").unwrap_err();
    assert!(matches!(error, Error::InvalidUrl { url, .. } if url == "garbage"));
}
