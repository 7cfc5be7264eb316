//! How a joiner's members are matched to the live ones.

use raft_roster::ErrorCode::*;
use raft_roster::*;

use crate::demo::*;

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
