//! What each release's own etcdctl printed about hashes, authentication and failed handshakes.

use crate::*;

const RELEASES: [&str; 4] = ["3.4.23", "3.5.37", "3.6.18", "3.7.5"];

fn text(release: &str, name: &str) -> String {
    let path = common::repository().join(format!("tests/fixtures/etcdctl-forms/{release}/{name}.txt"));
    std::fs::read_to_string(path).unwrap()
}

fn read(release: &str, names: &[&str]) -> Evidence {
    read_text(release, names.iter().map(|name| text(release, name)).collect::<String>().as_bytes()).unwrap()
}

#[test]
fn every_form_gives_the_hash_and_the_revisions_that_it_prints() {
    for release in RELEASES {
        let printed: Value = serde_json::from_str(&text(release, "hashkv.json")).unwrap();
        let hash = printed[0]["HashKV"]["hash"].as_u64().map(|hash| hash as u32);
        let in_rows = (release > "3.6").then_some(7);
        for (form, revision, compacted) in
            [("json", Some(7), Some(3)), ("fields", Some(7), None), ("simple", in_rows, None), ("table", in_rows, None)]
        {
            let reports = read(release, &[&format!("hashkv.{form}")]).endpoints;
            let found = Vec::from_iter(reports.iter().map(|it| (it.hash, it.revision, it.compact_revision)));
            assert_eq!(found, [(hash, revision, compacted); 2], "{release} {form}");
        }

        let (status, expected) = if release < "3.5" { (404, None) } else { (200, hash) };
        let response = Response::Http { status, body: text(release, "gateway-hashkv"), cluster_id_header: None };
        let report =
            read_reply(&Reply::new("https://127.0.0.1:2379", Request::HashKv, 0, response)).endpoints.remove(0);
        assert_eq!((report.hash, report.errors), (expected, vec![]), "{release}");
    }
}

#[test]
fn auth_status_says_whether_authentication_is_on() {
    for release in &RELEASES[1..] {
        for name in ["auth-off.simple", "auth-off.json", "auth-on.simple", "auth-on.json"] {
            let found = Vec::from_iter(read(release, &[name]).endpoints.iter().map(|report| report.auth_enabled));
            assert_eq!(found, [Some(name.starts_with("auth-on"))], "{release} {name}");
        }
    }
}

#[test]
fn only_the_warning_before_a_failure_has_its_cause() {
    for release in RELEASES {
        for name in ["wrong-ca.status", "wrong-ca.health", "no-certificate.status", "no-certificate.health"] {
            let goal = json!({ "kind": "add", "newcomer": "z=http://127.0.0.1:2380" });
            let plan = plan_for(&read(release, &["member-list", name]), goal);
            assert_eq!((plan.answer, &plan.recovery), (Answer::Unknown, &None), "{release} {name}");
            let cause = match (release, name) {
                ("3.4.23", "wrong-ca.health" | "no-certificate.health") => continue,
                ("3.4.23", "no-certificate.status") => CauseCode::WrongProtocol,
                _ => CauseCode::TlsFailed,
            };
            assert_eq!(plan.causes[0].code, cause, "{release} {name}");
        }
    }
}

#[test]
fn a_health_check_that_is_denied_has_still_been_through_raft() {
    for release in RELEASES {
        let report = status_of(&read(release, &["member-list", "no-user.health"]));
        assert_eq!(
            (report.answer, has_finding(&report, FindingCode::AccessDenied)),
            (Answer::Fine, false),
            "{release}"
        );
    }
}
