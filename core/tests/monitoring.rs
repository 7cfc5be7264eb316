//! Expectations of a status, and the findings about what will run out.

mod common;
mod notation;

use notation::{client_url, evidence, finding, from, ids, sources};
use raft_roster::inspect::{Answer::*, CauseCode::*, FindingCode, StatusReport, expect, read_text, status};
use serde_json::{Value, json};

const DAY_S: i64 = 86_400;

fn report(sources: Value) -> StatusReport {
    status(&from(sources), &Default::default()).unwrap()
}

#[test]
fn an_expectation_blocks_only_if_it_is_known_to_fail() {
    let cases = [
        ("a* b c", json!({ "min_tolerance": 1, "voters": 3, "fail_on": "warning" }), Fine, vec![]),
        ("a* b c", json!({ "min_tolerance": 2 }), Blocked, vec![ToleranceBelowExpected]),
        ("a* b c~", json!({ "min_tolerance": 1 }), Blocked, vec![ToleranceBelowExpected]),
        ("a* b c_", json!({ "min_tolerance": 1 }), Unknown, vec![ToleranceBelowExpected]),
        ("a* b c_", json!({ "min_tolerance": 2 }), Blocked, vec![ToleranceBelowExpected]),
        ("a* b c d e_", json!({ "min_tolerance": 1 }), Fine, vec![]),
        ("a* b c!", json!({ "min_tolerance": 0, "voters": 3, "fail_on": "blocking" }), Fine, vec![]),
        ("a* b c!", json!({ "fail_on": "warning" }), Blocked, vec![FragileQuorum, MemberDown]),
        ("a* b c | d", json!({ "voters": 4 }), Blocked, vec![VotersNotAsExpected]),
        ("a* b c d e", json!({ "voters": 3 }), Blocked, vec![VotersNotAsExpected]),
        (
            "a* b c_",
            json!({ "min_tolerance": 1, "voters": 5 }),
            Blocked,
            vec![ToleranceBelowExpected, VotersNotAsExpected],
        ),
        ("a b c", json!({ "fail_on": "warning" }), Blocked, vec![NoLeader]),
    ];
    for (cluster, expectations, answer, causes) in cases {
        let report = expect(&report(sources(cluster, "3.6.14")), &from(expectations.clone()));
        let codes: Vec<_> = report.causes.iter().map(|cause| cause.code).collect();
        assert_eq!((report.answer, codes), (answer, causes), "{cluster} {expectations}");
    }
}

#[test]
fn a_warning_about_a_later_upgrade_fails_nothing() {
    let report = status(&evidence("a* b c", "3.5.9"), &Default::default()).unwrap();
    finding(&report.findings, FindingCode::KnownBug);
    assert_eq!(expect(&report, &from(json!({ "fail_on": "warning" }))).answer, Fine);
}

#[test]
fn a_database_is_near_its_quota_from_four_fifths() {
    let advice = |size: u64, in_use: u64, quota: Option<u64>| {
        let mut sources = sources("a* b c", "3.6.14");
        for (key, bytes) in [("db_size", Some(size)), ("db_size_in_use", Some(in_use)), ("db_quota", quota)] {
            sources["endpoints"][1][key] = json!(bytes);
        }
        let found = report(sources).findings.pop()?;
        assert_eq!((found.code, found.members), (FindingCode::DatabaseNearQuota, ids("b")));
        found.advice.split(' ').next().map(String::from)
    };
    assert_eq!([advice(799, 799, Some(1000)), advice(u64::MAX, 1, None), advice(1, 1, Some(0))], [None, None, None]);
    assert_eq!(advice(800, 300, Some(1000)).unwrap(), "Defragment");
    assert_eq!(advice(u64::MAX, u64::MAX, Some(1000)).unwrap(), "Compact");
}

#[test]
fn sizes_are_read_and_a_disabled_quota_is_none() {
    let path = common::repository().join("target/fixtures/3.6.14/degraded/endpoint-status.json");
    let text = std::fs::read_to_string(path).unwrap();
    for (quota, expected) in [("2147483648", Some(1 << 31)), ("-1", None)] {
        let report = read_text("status", text.replace("2147483648", quota).as_bytes()).unwrap().endpoints.remove(0);
        assert_eq!((report.db_size, report.db_size_in_use, report.db_quota), (Some(20480), Some(16384), expected));
    }
}

#[test]
fn a_certificate_is_expiring_in_its_last_month_and_its_last_fifth() {
    for (lifetime_s, expires_in_s, words) in [
        (365 * DAY_S, 31 * DAY_S, None),
        (365 * DAY_S, 29 * DAY_S, Some("expires in 29 days.")),
        (DAY_S, DAY_S / 3, None),
        (DAY_S, DAY_S / 6, Some("expires in 4 hours.")),
        (DAY_S, i64::MIN, Some("has expired.")),
    ] {
        let mut sources = sources("a* b c", "3.6.14");
        sources["certificates"] = json!([
            { "source": client_url("c"), "kind": "server", "lifetime_s": lifetime_s, "expires_in_s": expires_in_s }
        ]);
        let found = report(sources).findings.pop().map(|it| (it.code, it.members, it.message));
        let message = |words| format!("The server certificate at {} {words}", client_url("c"));
        assert_eq!(found, words.map(|words| (FindingCode::CertificateExpiring, ids("c"), message(words))));
    }
}
