//! The state, its queries, and validation at apply time.

mod common;

use common::demo::*;
use raft_roster::ErrorCode::*;
use raft_roster::*;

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
    assert_eq!(refusal(Rules::etcd(version("3.3.27"))), Some(UnsupportedRelease));
    for (release, newer) in [("3.4.0", false), ("3.7.1", false), ("3.5.999", true), ("3.8.0", true), ("4.0.0", true)] {
        assert_eq!(etcd(release).is_newer_than_known(), newer, "{release}");
    }
    assert_eq!(etcd("4.0.0").with_max_learners(3).max_learners(), 3);
    assert_eq!(etcd("3.5.33").with_max_learners(3).max_learners(), 1);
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
fn the_first_failure_wins_in_etcds_order() {
    let cluster = cluster(etcd("3.6.14"), 2, 1).with_removed_ids(ids([9]));
    let learner = |id, url_of| add(Member::new(id, [url(url_of)]).learner());
    for (change, expected) in [
        (learner(9, 1), IdRemoved),
        (learner(2, 1), IdExists),
        (learner(4, 1), PeerUrlExists),
        (learner(4, 4), TooManyLearners),
        (add(Member::new(4, ["no port"])), InvalidUrl),
        (add(member(0)), InvalidId),
        (promote(9), IdRemoved),
        (promote(4), IdNotFound),
        (promote(1), NotLearner),
        (remove(9), IdRemoved),
        (remove(4), IdNotFound),
        (update(4, &url(1)), IdNotFound),
        (update(2, &url(1)), PeerUrlExists),
        (demote(2), Unsupported),
        (joint([remove(2)]), Unsupported),
        (add(member(4).labelled("zone", "a")), Unsupported),
    ] {
        let mut after = cluster.clone();
        assert_eq!(refusal(cluster.validate(&change)), Some(expected), "{change:?}");
        assert_eq!(refusal(after.apply(&change)), Some(expected), "{change:?}");
        assert_eq!(after, cluster);
    }
}

#[test]
fn removal_retires_the_id_and_frees_the_url() {
    let mut cluster = cluster(etcd("3.7.1"), 2, 0);
    cluster.apply(&remove(2)).unwrap();
    assert_eq!(refusal(cluster.apply(&remove(1))), Some(NoVoters));
    assert_eq!(refusal(cluster.apply(&add(member(2)))), Some(IdRemoved));
    cluster.apply(&add(Member::new(3, [url(2)]))).unwrap();
    assert_eq!(cluster.configuration().voters, ids([1, 3]));
}

#[test]
fn attributes_of_a_removed_member_are_skipped_by_etcd_and_refused_by_a_service() {
    let publish = |id| Change::UpdateAttributes { id: MemberId(id), name: "x".into(), client_urls: vec![] };
    for (rules, expected) in [(etcd("3.7.1"), None), (service("1.0.0"), Some(IdRemoved))] {
        let before = cluster(rules, 1, 0).with_removed_ids(ids([2]));
        let mut after = before.clone();
        assert_eq!(refusal(after.apply(&publish(2))), expected);
        assert_eq!(refusal(after.apply(&publish(3))), Some(IdNotFound));
        assert_eq!(after, before);
    }
}

#[test]
fn older_releases_lose_the_learner_flag_on_update() {
    let releases = [("3.4.45", true), ("3.5.30", true), ("3.5.31", false), ("3.6.11", true), ("3.6.12", false)];
    for (release, loses) in releases {
        let mut cluster = cluster(etcd(release), 2, 1);
        cluster.apply(&update(3, "http://new.test:2380")).unwrap();
        assert_eq!(cluster.configuration().learners, ids([3]));
        assert_eq!(cluster.role_conflicts(), if loses { ids([3]) } else { vec![] }, "{release}");
    }
}

#[test]
fn outgoing_voters_stay_until_the_joint_configuration_is_left() {
    let mut cluster = cluster(service("1.0.0"), 3, 1);
    cluster.apply(&joint([remove(1), demote(2), promote(4), add(member(5))])).unwrap();
    let raft = cluster.configuration();
    assert_eq!((&raft.voters, &raft.voters_outgoing), (&ids([3, 4, 5]), &ids([1, 2, 3])));
    assert_eq!((&raft.learners, &raft.learners_next), (&ids([]), &ids([2])));
    assert_eq!((cluster.voters().count(), cluster.removed_ids().len()), (5, 0));
    assert_eq!(raft.failure_tolerance(|id| id.0 != 1), Some(0), "the weaker half counts");
    assert_eq!(raft.failure_tolerance(|id| id.0 > 2), None);
    for change in [remove(3), update(3, "x"), joint([remove(3)])] {
        assert_eq!(refusal(cluster.validate(&change)), Some(InJoint));
    }

    cluster.apply(&Change::LeaveJoint {}).unwrap();
    assert_eq!(cluster.learners().map(|m| m.id).collect::<Vec<_>>(), ids([2]));
    assert_eq!((cluster.removed_ids().collect(), cluster.role_conflicts()), (ids([1]), vec![]));
    assert_eq!(refusal(cluster.validate(&Change::LeaveJoint {})), Some(NotJoint));
}

#[test]
fn invalid_service_changes() {
    let mut cluster = cluster(service("1.0.0"), 2, 1);
    for (change, expected) in [
        (joint([]), InvalidChange),
        (joint([joint([remove(1)])]), InvalidChange),
        (joint([update(1, "x")]), InvalidChange),
        (joint([remove(1), demote(1)]), InvalidChange),
        (joint([remove(1), remove(2)]), NoVoters),
        (joint([add(member(4)), add(Member::new(5, [url(4)]))]), PeerUrlExists),
        (joint([remove(1), promote(9)]), IdNotFound),
        (demote(3), NotVoter),
        (demote(2), TooManyLearners),
        (joint([demote(1), demote(2), promote(3)]), TooManyLearners),
    ] {
        assert_eq!(refusal(cluster.validate(&change)), Some(expected), "{change:?}");
    }
    cluster.apply(&Change::SetLearnerLimit { limit: 2 }).unwrap();
    cluster.apply(&demote(2)).unwrap();
    cluster.apply(&Change::SetLearnerLimit { limit: 9 }).unwrap();
    assert_eq!(refusal(cluster.validate(&demote(1))), Some(NoVoters));
}

fn assigned(
    release: &str,
    listed: &str,
    live: [&str; 2],
    table: &[(&str, Option<&str>)],
) -> Result<Vec<(u64, String)>> {
    let live = Cluster::from_members(etcd(release), [Member::new(1, [live[0]]), Member::new(2, [live[1]])])?;
    let addresses = table.iter().map(|&(name, ip)| (name.into(), ip.map(|ip| ip.parse().unwrap()))).collect();
    let mut cluster = Cluster::from_initial_cluster(etcd(release), listed, "")?;
    cluster.assign_ids(&live.with_id(ClusterId(7)), &addresses)?;
    assert_eq!(cluster.id(), Some(ClusterId(7)));
    Ok(cluster.members().iter().map(|member| (member.id.0, member.name.clone())).collect())
}

#[test]
fn a_joiner_is_matched_by_urls_and_then_by_addresses() {
    let paired = Ok(vec![(1, "x".into()), (2, "y".into())]);
    let live = ["http://a:1", "http://b:1"];
    assert_eq!(assigned("3.5.21", "y=http://b:1,x=http://a:1", live, &[]), paired);
    assert_eq!(refusal(assigned("3.5.21", "x=http://a:1", live, &[])), Some(MemberCountUnequal));
    assert_eq!(refusal(assigned("3.5.21", "x=http://a:1,y=https://b:1", live, &[])), Some(UnresolvedHosts));
    assert_eq!(refusal(assigned("3.5.21", "x=http://a:2,y=https://b:1", live, &[])), Some(PeerUrlsUnmatched));
    assert_eq!(refusal(assigned("3.5.5", "y=http://b:1,x=http://a:1", live, &[])), Some(UnresolvedHosts));

    // The aliases sort in the other order, which misled 3.4 up to 3.4.15.
    let aliases = "x=http://q:1,y=http://p:1";
    let (one, two) = (Some("10.0.0.1"), Some("10.0.0.2"));
    let table = [("a", one), ("q", one), ("b", two), ("p", two)];
    let hosts = ["a", "b", "p", "q"].map(String::from).into();
    assert_eq!(assigned("3.5.21", aliases, live, &[]), Err(Error::UnresolvedHosts { hosts }));
    assert_eq!(assigned("3.4.16", aliases, live, &table), paired);
    assert_eq!(refusal(assigned("3.4.15", aliases, live, &table)), Some(PeerUrlsUnmatched));
    assert_eq!(refusal(assigned("3.5.21", aliases, live, &[("a", None)])), Some(PeerUrlsUnmatched));
}

#[test]
fn spellings_of_an_address_are_equal_once_literals_are_resolved() {
    let live = ["http://[2001:db8::e5f]:1", "http://127.0.0.1:2"];
    for (release, equal) in [("3.5.7", false), ("3.5.8", true), ("3.7.1", true)] {
        let listed = "x=http://[2001:db8::0e5f]:1,y=http://127.0.0.1:2";
        assert_eq!(assigned(release, listed, live, &[]).is_ok(), equal, "{release}");
        let localhost = "x=http://[2001:db8::e5f]:1,y=http://localhost:2";
        assert_eq!(refusal(assigned(release, localhost, live, &[])), Some(PeerUrlsUnmatched));
    }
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
