//! Stops by host and zone, as a drain tool asks about them.

mod notation;

use notation::{assert_says, evidence, finding, from, ids, sources, url};
use raft_roster::inspect::{Answer, CauseCode, Evidence, FindingCode, Verdict, check, check_cluster, status};
use raft_roster::{Cluster, Error, Member, MemberId, Observation, Observations, Result, Rules};
use serde_json::{Value, json};

/// Members a, b and so on, on these hosts, each with a port of its own.
fn placed(cluster: &str, hosts: &[&str]) -> Evidence {
    let mut sources = sources(cluster, "3.6.14");
    for (at, host) in hosts.iter().enumerate() {
        sources["lists"][0]["members"][at]["peer_urls"] = json!([format!("https://{host}:{}", 2380 + at)]);
    }
    from(sources)
}

fn zoned(zones: &str) -> Value {
    let member = |(name, zone): (&str, &str)| json!({ "name": name, "peer_urls": [url(name)], "zone": Some(zone).filter(|zone| *zone != "-") });
    let members: Value = ["a", "b", "c", "d", "e"].into_iter().zip(zones.split(' ')).map(member).collect();
    json!({ "declared": { "source": "cluster.yaml", "members": members } })
}

fn ask(evidence: &Evidence, drain: Value, options: Value) -> Result<Verdict> {
    check(evidence, &from(json!({ "kind": "drain", "drain": drain })), &from(options))
}

fn outcome(evidence: &Evidence, drain: Value) -> (Answer, Vec<CauseCode>) {
    let verdict = ask(evidence, drain, json!({})).unwrap();
    (verdict.answer, verdict.causes.iter().map(|cause| cause.code).collect())
}

#[test]
fn a_host_takes_all_of_its_members_down_however_it_is_spelt() {
    let cluster = placed("a* b c", &["node1.dc.test", "node2.dc.test", "NODE2.dc.test"]);
    for host in ["node2", "node2.dc", "Node2.DC.test.", "node2.dc.test"] {
        assert_eq!(outcome(&cluster, json!({ "hosts": [host] })), (Answer::Blocked, vec![CauseCode::WouldLoseQuorum]));
    }
    assert_says(&ask(&cluster, json!({ "hosts": ["node1"] }), json!({})).unwrap().reasons, "This stops a.");

    let by_address = placed("a* b c", &["10.0.0.1", "10.0.0.2", "[fd00::3]"]);
    for drain in [
        json!({ "hosts": ["10.0.0.1", "fd00:0::3"] }),
        json!({ "hosts": ["n"], "addresses": ["n=10.0.0.2", "n=fd00::3"] }),
        json!({ "hosts": ["b.dc.test"], "members": ["c"] }),
    ] {
        assert_eq!(outcome(&by_address, drain).0, Answer::Blocked);
    }
}

#[test]
fn a_host_with_no_member_is_an_error() {
    let cluster = placed("a* b c", &["node1.dc.test", "node11.dc.test", "10.0.0.3"]);
    for host in ["node", "node2", "node1.other.test", "10", "10.0.0"] {
        let error = ask(&cluster, json!({ "hosts": [host] }), json!({})).unwrap_err();
        assert!(matches!(error, Error::NoSuchMember { .. }), "{host}");
    }
    for drain in [
        json!({}),
        json!({ "hosts": [""], "allow_non_member": true }),
        json!({ "hosts": ["node1:2379"], "allow_non_member": true }),
        json!({ "hosts": ["node1"], "addresses": ["node1"] }),
        json!({ "zones": ["x"] }),
    ] {
        assert!(matches!(ask(&cluster, drain, json!({})), Err(Error::InvalidArgument { .. })));
    }
}

#[test]
fn a_host_is_no_members_only_by_addresses_that_can_be_compared() {
    let unknown = (Answer::Unknown, vec![CauseCode::HostsUnresolved]);
    let worker = |addresses: &[&str]| json!({ "hosts": ["w"], "allow_non_member": true, "addresses": addresses });
    let cluster = placed("a* b c!", &["10.0.0.1", "10.0.0.2", "node3"]);
    assert_eq!(outcome(&cluster, worker(&["w=10.0.0.9", "node3=10.0.0.3"])), (Answer::Fine, vec![]));
    assert_eq!(outcome(&cluster, worker(&["w=10.0.0.2", "node3=10.0.0.3"])).0, Answer::Blocked);
    for addresses in [&[][..], &["w=10.0.0.9"], &["w=127.0.1.1", "node3=10.0.0.3"], &["w=fd00::9", "node3=10.0.0.3"]] {
        assert_eq!(outcome(&cluster, worker(addresses)), unknown, "{addresses:?}");
    }
    assert_eq!(outcome(&placed("a*", &["localhost"]), worker(&["w=10.0.0.9"])), unknown);
    assert_eq!(outcome(&Evidence::default(), worker(&["w=10.0.0.9"])).0, Answer::Unknown);
}

#[test]
fn the_failures_to_keep_are_counted_after_the_stop() {
    for (cluster, keep, answer) in [
        ("a* b c d e", 1, Answer::Fine),
        ("a* b c d e", 2, Answer::Blocked),
        ("a* b c d e!", 0, Answer::Fine),
        ("a* b c d e!", 1, Answer::Blocked),
        ("a* b c d e~", 1, Answer::Blocked),
        ("a* b c d e_", 0, Answer::Fine),
        ("a* b c d e_", 1, Answer::Unknown),
    ] {
        let found = outcome(&evidence(cluster, "3.6.14"), json!({ "members": ["b"], "keep": keep }));
        let causes = Vec::from_iter((answer != Answer::Fine).then_some(CauseCode::TooFewToSpare));
        assert_eq!(found, (answer, causes), "{cluster} {keep}");
    }
}

#[test]
fn a_zone_takes_its_declared_members_down() {
    let cluster = evidence("a* b c d e", "3.6.14");
    let answer = |zones: &str, zone: &str| ask(&cluster, json!({ "zones": [zone] }), zoned(zones)).map(|it| it.answer);
    assert_eq!(answer("x x y y z", "y"), Ok(Answer::Fine));
    assert_eq!(answer("x y y y z", "y"), Ok(Answer::Blocked));
    assert_eq!(answer("x x y y -", "y"), Ok(Answer::Unknown));
    assert_eq!(answer("x x y y", "y"), Ok(Answer::Unknown));
    assert!(answer("x x y y z", "w").is_err());
}

#[test]
fn a_place_without_which_there_is_no_quorum_is_a_finding() {
    let findings = |evidence: &Evidence, options: Value| {
        let mut findings = status(evidence, &from(options)).unwrap().findings;
        findings.retain(|finding| finding.code == FindingCode::QuorumInOnePlace);
        findings
    };
    let on_one_host = findings(&placed("a* b c", &["h1", "h2", "h2"]), json!({}));
    assert_eq!(finding(&on_one_host, FindingCode::QuorumInOnePlace).members, ids("b c"));
    assert_eq!(findings(&evidence("a* b c d", "3.6.14"), zoned("x x y y")).len(), 2);
    assert_eq!(findings(&evidence("a* b c d e", "3.6.14"), zoned("x x y y z")), []);
    assert_eq!(findings(&placed("a* b c | d", &["h1", "h2", "h3", "h3"]), json!({})), []);
    assert_eq!(findings(&placed("a* b c", &["127.0.0.1"; 3]), json!({})), []);
}

#[test]
fn a_service_is_drained_by_host_too() {
    let member = |(id, address): (u64, &str)| Member::new(MemberId(id), [address]).named(format!("n{id}"));
    let members = [(1, "h1:7000"), (2, "h2:7000"), (3, "h2:7001")].map(member);
    let cluster = Cluster::from_members(Rules::service("1.0.0".parse().unwrap()), members).unwrap();
    let seen = Observations::new((1..=3).map(|id| Observation::up(MemberId(id))));
    let safe = |host: &str| {
        check_cluster(&cluster, &seen, &from(json!({ "kind": "drain", "drain": { "hosts": [host] } }))).unwrap().safe
    };
    assert_eq!((safe("h1"), safe("h2")), (Some(true), Some(false)));
}
