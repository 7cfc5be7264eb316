//! Every recorded text gives what the live cluster was known to be, as far as its form carries it.
#![cfg(feature = "inspect")]

mod common;

use std::path::Path;

use raft_roster::inspect::{EndpointReport, Evidence, Origin, Reply, Request, Response, read_reply, read_text};
use serde_json::{Value, json};

fn read(path: &Path) -> Evidence {
    read_text(&path.display().to_string(), &std::fs::read(path).unwrap()).unwrap_or_else(|error| panic!("{error}"))
}

/// Each file whose name starts so, with the expectations of its scenario.
fn files(start: &str) -> Vec<(std::path::PathBuf, String, Value)> {
    let mut files = Vec::new();
    for scenario in common::scenarios() {
        for path in common::children(&scenario) {
            let name = path.file_name().unwrap().to_str().unwrap().to_string();
            if name.starts_with(start) {
                files.push((path, name, common::json(scenario.join("expected.json"))));
            }
        }
    }
    assert!(files.len() >= 40, "{start}");
    files
}

fn member_at<'a>(expected: &'a Value, report: &EndpointReport) -> &'a Value {
    let is_at = |member: &&Value| member["clientURLs"].as_array().unwrap().contains(&json!(report.endpoint));
    expected["members"].as_array().unwrap().iter().find(is_at).unwrap()
}

fn running<'a>(expected: &'a Value, member: &Value) -> &'a Value {
    &expected["running"][member["name"].as_str().unwrap()]
}

#[test]
fn member_lists() {
    let mut without_roles = 0;
    for (path, name, expected) in
        ["member-list.", "gateway-member-list.", "peer-members.json"].into_iter().flat_map(files)
    {
        let evidence = read(&path);
        let [list] = &evidence.lists[..] else { panic!("{path:?}") };
        assert!(evidence.notes.is_empty() && evidence.endpoints.is_empty(), "{path:?}");

        let has_header = !["simple", "table", "peer"].iter().any(|form| name.contains(form));
        let carried = |key: &str| if has_header { expected[key].clone() } else { Value::Null };
        assert_eq!((json!(list.cluster_id), json!(list.reported_by)), (carried("clusterID"), carried("askedID")));
        assert_eq!((&list.removed_ids, &list.cluster_version, list.downgrade_enabled), (&None, &None, None));

        let text = std::fs::read_to_string(&path).unwrap();
        let has_roles = name != "member-list.hex.json" || !text.contains("\"ID\":\"") || text.contains("isLearner");
        without_roles += usize::from(!has_roles);
        let members = expected["members"].as_array().unwrap().iter().map(|member| {
            json!({
                "id": member["id"],
                "name": member["name"],
                "peer_urls": member["peerURLs"],
                "client_urls": member["clientURLs"],
                "is_learner": has_roles.then_some(&member["isLearner"]),
            })
        });
        assert_eq!(json!(list.members), members.collect::<Value>(), "{path:?}");
    }
    assert!(without_roles > 20);
}

/// A member of another version may list other members, so its own JSON is the reference.
#[test]
fn member_lists_of_other_members() {
    for (path, ..) in files("peer-members.") {
        let mut ids: Vec<u64> =
            common::json(&path).as_array().unwrap().iter().map(|m| m["id"].as_u64().unwrap()).collect();
        ids.sort_unstable();
        assert_eq!(read(&path).lists[0].members.iter().map(|member| member.id.0).collect::<Vec<_>>(), ids);
    }
}

fn check_status(report: &EndpointReport, expected: &Value) {
    let place = &report.source;
    let mut members = expected["members"].as_array().unwrap().iter();
    let member = members.find(|member| member["id"] == json!(report.member_id)).unwrap();
    assert_eq!((report.answered, report.healthy), (Some(true), None));
    assert!(report.raft_index >= report.applied_index && report.applied_index > Some(0) && report.raft_term > Some(0));
    let running = running(expected, member);
    if running.is_object() {
        assert_eq!(json!(report.binary_version), running["etcdserver"], "{place}");
        assert_eq!(json!(report.is_learner), member["isLearner"], "{place}");
    }
    if report.binary_version.as_ref().unwrap().minor() < 6 {
        assert_eq!((report.downgrade_enabled, &report.storage_version), (None, &None), "{place}");
    } else if let Some(enabled) = report.downgrade_enabled {
        assert_eq!(json!(enabled), expected["downgradeEnabled"], "{place}");
        assert_eq!(report.downgrade_target.is_some(), enabled);
    }
}

#[test]
fn statuses() {
    for (path, name, expected) in files("endpoint-status.") {
        let reports = read(&path).endpoints;
        for report in &reports {
            if name.ends_with(".stderr") {
                assert_eq!(
                    (report.answered, &report.errors[..]),
                    (Some(false), &["context deadline exceeded".into()][..])
                );
                let is_running = |member: &Value| running(&expected, member).is_object();
                assert!(!is_running(member_at(&expected, report)) || path.to_str().unwrap().contains("zombie"));
                continue;
            }
            check_status(report, &expected);
            let cluster_id = if name.ends_with(".json") { expected["clusterID"].clone() } else { Value::Null };
            assert_eq!(json!(report.cluster_id), cluster_id);
        }
        if name.ends_with(".json") {
            assert_eq!(reports.len(), common::json(&path).as_array().unwrap().len());
            let table = read(&path.with_file_name("endpoint-status.table.txt")).endpoints;
            assert_eq!(table.len(), reports.len());
            for (row, report) in table.iter().zip(&reports) {
                assert_eq!(row.endpoint, report.endpoint);
                assert_eq!(row.leader, report.leader.filter(|leader| Some(*leader) == report.member_id), "{path:?}");
            }
        }
    }
    for (path, name, expected) in files("gateway-status.") {
        let report = &read(&path).endpoints[0];
        assert_eq!(json!(report.member_id) == expected["askedID"], name == "gateway-status.json");
        check_status(report, &expected);
    }
}

/// etcdctl joins the same cells with commas when it draws no frame.
#[test]
fn statuses_without_a_frame() {
    for (path, ..) in files("endpoint-status.table.txt").into_iter().filter(|file| file.1.ends_with(".txt")) {
        let table = std::fs::read_to_string(&path).unwrap().replace('│', "|");
        let rows = table.lines().filter(|line| line.starts_with('|')).skip(1);
        let join = |row: &str| row.split_terminator('|').skip(1).map(str::trim).collect::<Vec<_>>().join(", ") + "\n";
        let simple = read_text(&path.display().to_string(), rows.map(join).collect::<String>().as_bytes());
        assert_eq!(simple, Ok(read(&path)));
    }
}

#[test]
fn health() {
    let mut learners = 0;
    for (path, name, expected) in files("endpoint-health.") {
        if name.ends_with(".stderr") {
            match read_text("stderr", &std::fs::read(&path).unwrap()) {
                Ok(read) => assert!(read.endpoints.is_empty() && read.messages[0].kind == "no-answer", "{path:?}"),
                Err(error) => assert!(error.to_string().contains("only the failure \"unhealthy cluster\"")),
            }
            continue;
        }
        let (reports, recorded) = (read(&path).endpoints, common::json(&path));
        assert_eq!(reports.len(), recorded.as_array().unwrap().len());
        for (report, recorded) in reports.iter().zip(recorded.as_array().unwrap()) {
            assert_eq!((&json!(report.endpoint), &json!(report.healthy)), (&recorded["endpoint"], &recorded["health"]));
            if report.healthy == Some(false) {
                let member = member_at(&expected, report);
                let is_learner =
                    (member["isLearner"] == true && running(&expected, member).is_object()).then_some(true);
                assert_eq!((report.answered, report.is_learner), (is_learner, is_learner), "{path:?}");
                learners += usize::from(is_learner.is_some());
            }
        }
    }
    assert!(learners >= 4);
}

#[test]
fn versions_and_downgrades() {
    for (path, name, expected) in files("peer-version.") {
        let report = &read(&path).endpoints[0];
        let member = name.split('.').find(|part| part.len() == 2).or(expected["asked"].as_str()).unwrap();
        let running = &expected["running"][member];
        assert_eq!(json!(report.binary_version), running["etcdserver"]);
        assert_eq!(json!(report.cluster_version), running["etcdcluster"]);
        assert_eq!(json!(report.storage_version), running["storage"], "{path:?}");
    }
    for (path, _, expected) in files("peer-downgrade-enabled") {
        assert_eq!(json!(read(&path).endpoints[0].downgrade_enabled), expected["downgradeEnabled"]);
    }
}

#[test]
fn live_replies_say_what_their_files_say() {
    let requests = [
        ("gateway-member-list.json", Request::MemberList),
        ("gateway-status.json", Request::Status),
        ("peer-members.json", Request::PeerMembers),
        ("peer-version.json", Request::Version),
        ("peer-downgrade-enabled.txt", Request::DowngradeEnabled),
    ];
    for (name, request) in requests {
        for (path, _, expected) in files(name) {
            let body = std::fs::read_to_string(&path).unwrap();
            let file = read_text("http://a:1", body.as_bytes()).unwrap();
            let cluster_id_header = expected["clusterID"].as_str().map(String::from);
            let live = read_reply(&Reply::new(
                "http://a:1",
                request,
                7,
                Response::Http { status: 200, body, cluster_id_header },
            ));
            let [report] = &live.endpoints[..] else { panic!("{path:?}") };
            assert_eq!(
                (report.endpoint.as_deref(), report.age_ms, report.answered),
                (Some("http://a:1"), Some(7), Some(true))
            );
            assert_eq!(json!(report.cluster_id), expected["clusterID"]);
            if let [list] = &file.lists[..] {
                assert_eq!((&live.lists[0].members, live.lists[0].cluster_id), (&list.members, report.cluster_id));
            } else {
                let mut filed = file.endpoints[0].clone();
                (filed.endpoint, filed.age_ms, filed.cluster_id) =
                    (report.endpoint.clone(), Some(7), report.cluster_id);
                assert_eq!(*report, filed);
            }
        }
    }
}

#[test]
fn logs_of_failed_joins() {
    let (mut dumps, mut mismatches) = (0, 0);
    let logs = common::children(common::fixtures()).into_iter().map(|release| release.join("startup-errors.jsonl"));
    for case in logs.filter(|path| path.exists()).flat_map(common::json_lines) {
        let entries = case["log"].as_array().unwrap();
        let lines = |write: fn(&Value) -> String| entries.iter().map(|entry| write(entry) + "\n").collect::<String>();
        let plain = lines(Value::to_string);
        let collected = lines(|entry| json!({ "log": entry.to_string() }).to_string().replace('&', "\\u0026"));
        let journal = lines(|entry| format!("Mar 01 10:00:00 host etcd[7]: {entry}"));
        for text in [&plain, &collected, &journal, &lines(|entry| format!("{entry:#}"))] {
            let evidence = read_text("log", text.as_bytes());
            if plain.contains("error validating peerURLs") {
                let [list] = &evidence.unwrap().lists[..] else { panic!("{text}") };
                assert_eq!((list.origin, &json!(list.cluster_id)), (Origin::JoinFailure, &case["clusterID"]));
                assert_eq!(list.removed_ids, None);
                let found = list.members.iter().map(|m| json!([m.id, m.name, m.peer_urls, m.is_learner]));
                let members = case["members"].as_array().unwrap().iter();
                let members = members.map(|m| json!([m["id"], m["name"], m["peerURLs"], m["isLearner"]]));
                assert_eq!(found.collect::<Value>(), members.collect::<Value>());
                dumps += 1;
            } else if plain.contains("remote-peer-cluster-id") {
                let mismatch = &evidence.unwrap().mismatches[0];
                assert_eq!(json!(mismatch.remote_cluster_id), case["clusterID"]);
                assert_ne!(mismatch.local_cluster_id, mismatch.remote_cluster_id);
                mismatches += 1;
            } else {
                assert!(evidence.is_err() || evidence.is_ok_and(|read| read.lists.is_empty()), "{text}");
            }
        }
    }
    assert!(dumps >= 80 && mismatches >= 12, "{dumps} {mismatches}");
}
