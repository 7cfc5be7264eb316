//! etcd's output as people paste it: wrapped in other text, re-encoded, or damaged.
#![cfg(feature = "inspect")]

mod common;

use raft_roster::inspect::{EndpointReport, Evidence, Reply, Request, Response, read_reply, read_text};
use raft_roster::{ClusterId, MemberId};

const A: &str = "f66726ee3788d811, started, a, https://a.example.test:2380, https://a.example.test:2379, false";
const B: &str = "4ad6cde25ee330d5, started, b, https://b.example.test:2380, https://b.example.test:2379, false";

const LISTS: [&str; 10] = [
    "3.4.23/learner/member-list.table.txt",
    "3.7.1/bootstrap/member-list.table.txt",
    "3.6.14/degraded/member-list.simple.txt",
    "3.6.14/degraded/member-list.json",
    "3.5.33/learner/member-list.hex.json",
    "3.7.1/learner/member-list.hex.fields.txt",
    "3.4.23/learner/member-list.fields.txt",
    "3.6.14/degraded/gateway-member-list.json",
    "3.6.14/degraded/peer-members.json",
    "3.5.33/bootstrap/member-list.simple.txt",
];
const REPORTS: [&str; 6] = [
    "3.4.23/learner/endpoint-status.table.txt",
    "3.7.1/learner/endpoint-status.table.txt",
    "3.6.14/degraded/endpoint-status.json",
    "3.6.14/degraded/endpoint-status.json.stderr",
    "3.6.14/degraded/endpoint-health.json",
    "3.6.14/degraded/peer-version.json",
];

fn recorded(name: &str) -> String {
    std::fs::read_to_string(common::fixtures().join(name)).unwrap()
}

fn read(text: impl AsRef<[u8]>) -> Evidence {
    read_text("paste", text.as_ref())
        .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(text.as_ref())))
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    read_text("paste", text.as_ref()).unwrap_err().to_string()
}

#[test]
fn wrapping_and_encoding_change_nothing() {
    let warning = recorded("3.6.14/learner/endpoint-health.json.stderr");
    for text in LISTS.into_iter().chain(REPORTS).map(recorded) {
        let each_line =
            |before: &str, after: &str| text.lines().map(|line| format!("{before}{line}{after}\n")).collect::<String>();
        let texts = [
            format!("[root@node ~]# etcdctl member list \\\n  -w table\n{text}[root@node ~]# "),
            format!("$ curl -d '{{\"peerURLs\":[]}}' localhost\n{warning}{text}\n{warning}"),
            format!("Here it is:\n\n```console\n{text}\n```\n\nAny idea [why]? {{thanks}}"),
            format!("\u{feff}{}", each_line("", "\r")),
            each_line("", "\r\r"),
            each_line("", "\n"),
            each_line("\t  ", "  "),
            each_line("> > ", ""),
            each_line("\u{1b}[1;32m", "\u{1b}[0m"),
            text.replace(' ', "\u{a0}"),
            text.trim_end().into(),
        ];
        let utf16 =
            |mark: &str, unit: fn(u16) -> [u8; 2]| format!("{mark}{text}").encode_utf16().flat_map(unit).collect();
        let wide = [
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
            utf16("$ x\n", u16::to_le_bytes),
        ];
        for bytes in texts.map(String::into_bytes).into_iter().chain(wide) {
            assert_eq!(read(&bytes), read(&text), "{}", String::from_utf8_lossy(&bytes));
        }
        if let Ok(value) = serde_json::from_str::<serde_json::Value>(&text) {
            assert_eq!(read(format!("{value:#}")), read(&text));
        }
    }
    assert_eq!(read(format!("\"stdout_lines\": [\n  \"{A}\",\n  \"{B}\"\n]")), read(format!("{A}\n{B}")));
}

#[test]
fn outputs_may_follow_each_other() {
    for first in LISTS.into_iter().chain(REPORTS).map(recorded) {
        for second in REPORTS.map(recorded) {
            let mut both = read(&first);
            both.merge(read(&second));
            assert_eq!(read(format!("{first}{second}")), both);
        }
    }
    assert_eq!(read(format!("{A}\n{B}\n{A}\n{B}")).lists.len(), 1);
    assert_eq!(read(format!("{A}\n{B}\n$ etcdctl member list\n{A}")).lists.len(), 2);
    assert!(refusal(format!("{A}\n{B}\n{A}")).contains("listed twice"));
    assert!(refusal(format!("{A}\n{B}\n{B}")).contains("twice"));
}

/// Only the forms without an end of their own can lose whole rows unnoticed.
#[test]
fn a_cut_or_wrapped_list_is_never_a_shorter_one() {
    for name in LISTS {
        let text = recorded(name);
        let whole = read(&text).lists;
        let is_open_ended = name.contains("simple") || name.contains("fields");
        for (at, _) in text.char_indices() {
            let (head, tail) = text.split_at(at);
            let is_between_rows = head.trim_end().ends_with("false") || head.trim_end().ends_with("true");
            let in_first_word = head.rsplit('\n').next().unwrap().len() <= 1 && name.contains("fields");
            if let Ok(cut) = read_text("paste", head.as_bytes()) {
                let is_set_aside = cut.lists.is_empty() && !cut.messages.is_empty();
                let may_be_whole = is_open_ended && (is_between_rows || in_first_word);
                assert!(cut.lists == whole || is_set_aside || may_be_whole, "{head}");
            }
            if let Ok(wrapped) = read_text("paste", format!("{head}\n{tail}").as_bytes()) {
                assert!(
                    wrapped.lists == whole || (wrapped.lists.is_empty() && !wrapped.notes.is_empty()),
                    "{head}\n{tail}"
                );
            }
            if let Ok(cut) = read_text("paste", tail.as_bytes()).map(|evidence| evidence.lists) {
                assert!(
                    name.contains("simple") || cut.iter().all(|list| list.members.len() == whole[0].members.len()),
                    "{tail}"
                );
            }
        }
    }
    assert!(refusal(format!("{A}\n...\n{B}")).contains("line 2: the member list is wrapped, or rows were left out"));
}

#[test]
fn errors_name_the_source_the_line_and_the_cause() {
    let table = recorded(LISTS[0]);
    let cut = table.lines().take(5).collect::<Vec<_>>().join("\n");
    let notes = read_text("paste", cut.as_bytes()).unwrap().notes;
    assert!(notes[0].message.contains("line 5, the table is cut off: its bottom line is missing; copy it down to"));
    assert!(refusal(format!("$ x\n{}", A.replace("false", "no"))).contains("line 2: \"no\" is neither true nor false"));
    assert!(refusal("").contains("it is empty"));
    assert!(refusal("hello\ntrue").contains("no member list"));
    assert!(refusal(recorded("3.6.14/degraded/metrics.txt")).contains("no member list"));
    assert!(refusal(std::fs::read(common::fixtures().join("3.6.14/degraded/snapshot.db")).unwrap()).contains("binary"));
    assert!(refusal("Error: unknown flag: --all").contains("only the failure \"unknown flag: --all\""));
    assert!(refusal(r#"{"code":16,"message":"etcdserver: invalid auth token"}"#).contains("invalid auth token"));
    assert!(
        refusal(A.bytes().map(|byte| if byte == b'x' { 0xe9 } else { byte }).collect::<Vec<_>>()).contains("UTF-8")
    );
}

#[test]
fn limits() {
    assert!(refusal(vec![b' '; (8 << 20) + 1]).contains("more than 8388608 bytes"));
    assert!(refusal("{}".repeat(100_000)).contains("more than 32 JSON values"));
    assert!(refusal("{\"members\":".repeat(10_000)).contains("recursion limit"));
    let nested = |levels: usize| {
        format!(r#"{{"endpoint":"a","health":true,"x":{}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1))
    };
    assert!(read(nested(127)).endpoints.len() == 1 && refusal(nested(128)).contains("recursion limit"));
    let wide = |columns: usize| format!("|endpoint|health|{0}error|\n+\n|a|true|{0}|\n+", "x|".repeat(columns - 3));
    assert!(read(wide(64)).endpoints.len() == 1 && refusal(wide(65)).contains("ERROR is missing"));
    let rows = (1..=1025).map(|id| format!("{id:x}, started, a, http://a:1, , false\n"));
    assert!(refusal(rows.collect::<String>()).contains("more than 1024 members"));
    let urls = vec!["http://a:1"; 65].join(",");
    assert!(refusal(format!("1, started, a, {urls}, , false")).contains("more than 64 peer URLs"));
    assert!(refusal(format!("1, started, a, http://a:1, {urls}, false")).contains("more than 64 client URLs"));
    let table =
        format!("|endpoint|health|error|\n+\n{}+", (0..20_000).map(|n| format!("|{n}|true||\n")).collect::<String>());
    assert!(refusal(table).contains("line 16387: more than 16384 lists, endpoints and notes"));
}

#[test]
fn a_json_value_is_bounded_before_it_is_built() {
    let json = |bytes: usize| format!(r#"{{"health":"true"{}}}"#, " ".repeat(bytes - 17));
    assert_eq!(read(format!("{}\n{A}", json(1 << 20))).endpoints.len(), 1);
    assert!(refusal(format!("{A}\n{}", json((1 << 20) + 1))).contains("line 2: more than 1048576 bytes in one JSON"));

    let response = Response::Http { status: 200, body: json((1 << 20) + 1), cluster_id_header: None };
    let evidence = read_reply(&Reply::new("http://a:1", Request::Health, 0, response));
    assert_eq!(evidence.endpoints[0].errors, ["more than 1048576 bytes in one JSON value are not supported"]);
}

#[test]
fn rounded_ids_are_refused() {
    let list = |a: &str, b: &str| {
        format!(r#"[{{"id":{a},"peerURLs":["http://a:1"]}},{{"id":{b},"peerURLs":["http://b:1"]}}]"#)
    };
    assert!(read(list("17755202860507256849", "5392723975960998101")).notes.is_empty());
    assert!(
        refusal(list("17755202860507257000", "5392723975960998000")).contains("17755202860507257000, were rounded")
    );
    assert!(refusal(list("17755202860507256832", "5392723975960997888")).contains("rounded"));
    assert!(refusal(list("1.7755202860507257e+19", "1")).contains("rounded"));
    assert!(read(list("17755202860507257000", "1")).notes[0].message.contains("may have been rounded"));
}

#[test]
fn ids_of_digits_alone_are_not_guessed() {
    let list = |term: &str| {
        format!(r#"{{"header":{{"raft_term":{term}}},"members":[{{"ID":"10","peerURLs":["http://a:1"]}}]}}"#)
    };
    assert_eq!(read(list("2")).lists[0].members[0].id, MemberId(16));
    assert_eq!(read(list("\"2\"")).lists[0].members[0].id, MemberId(10));
    assert!(refusal(list("null")).contains("hex or decimal"));
}

#[test]
fn a_trailing_slash_is_dropped_with_a_note() {
    let evidence = read(A.replace(":2380", ":2380/"));
    assert_eq!(evidence.lists, read(A).lists);
    assert!(evidence.notes[0].message.contains("https://a.example.test:2380/"));
}

#[test]
fn a_change_in_the_paste_is_noted() {
    let evidence =
        read(format!("{A}\nMember  f79bf1033c73730 added as learner to cluster 12b05698f9e81d32\n\nETCD_NAME=\"c\""));
    assert!(evidence.notes[0].message.contains("f79bf1033c73730 was added"));
}

#[test]
fn a_session_with_curl() {
    let evidence = read(format!(
        "$ curl -i a:2380/members\nHTTP/1.1 200 OK\nX-Etcd-Cluster-Id: 12b05698f9e81d32\n\n{}\
        $ curl a:2380/version\n{{\"etcdserver\":\"3.5.9\",\"etcdcluster\":\"not_decided\"}}$ curl a:2380/downgrade/enabled\ntrue$ ",
        recorded("3.6.14/degraded/peer-members.json"),
    ));
    assert_eq!(evidence.lists[0].cluster_id, Some(ClusterId(0x12b05698f9e81d32)));
    let [version, downgrade] = &evidence.endpoints[..] else { panic!() };
    assert_eq!(
        (version.binary_version.is_some(), &version.cluster_version, downgrade.downgrade_enabled),
        (true, &None, Some(true))
    );
}

#[test]
fn every_form_of_one_cluster_agrees() {
    let form = |name: String| {
        read(std::fs::read(common::repository().join("tests/fixtures/etcdctl-forms").join(name)).unwrap())
    };
    let (health, status) = (form("endpoint-health.json.txt".into()), form("endpoint-status.json.txt".into()));
    let found: Vec<_> = health.endpoints.iter().map(|report| (report.healthy, report.answered)).collect();
    assert_eq!(found, [(Some(true), Some(true)), (Some(false), None)]);
    assert_eq!(status.endpoints[0].answered, Some(false));
    assert_eq!(status.endpoints[1].errors, ["memberID:691103013092052465 alarm:NOSPACE"]);
    for name in ["simple", "table", "fields"] {
        assert_eq!(form(format!("endpoint-health.{name}.txt")), health);
        let mut carried = status.clone();
        carried.endpoints[1].cluster_id.take_if(|_| name != "fields");
        carried.endpoints[1].revision.take_if(|_| name != "fields");
        carried.endpoints[1].db_size.take_if(|_| name != "fields");
        carried.endpoints[1].db_size_in_use = None;
        assert_eq!(form(format!("endpoint-status.{name}.txt")), carried);
    }
}

/// The fields of 3.6 were not recorded, and follow the printer in etcdctl's source.
#[test]
fn status_as_newer_fields() {
    let json = r#"[{"Endpoint":"a:2379","Status":{"header":{"cluster_id":1346671504305298738,
        "member_id":17755202860507256849},"version":"3.6.4","storageVersion":"3.5.0","dbSize":1,"raftIndex":9,"raftTerm":3,
        "leader":5392723975960998101,"raftAppliedIndex":8,"errors":["memberID:1 alarm:NOSPACE "],
        "downgradeInfo":{"enabled":true,"targetVersion":"3.5.0"}}}]"#;
    for (cluster, member) in [
        ("1346671504305298738", "17755202860507256849"),
        (&format!("{:x}", 1346671504305298738u64), "f66726ee3788d811"),
    ] {
        let fields = format!(
            r#""ClusterID" : {cluster}
            "MemberID" : {member}
            "RaftTerm" : 3
            "Version" : "3.6.4"
            "StorageVersion" : "3.5.0"
            "DBSize" : 1
            "Leader" : 5392723975960998101
            "IsLearner" : false
            "RaftIndex" : 9
            "RaftTerm" : 3
            "RaftAppliedIndex" : 8
            "Errors" : [memberID:1 alarm:NOSPACE ]
            "Endpoint" : "a:2379"
            "DowngradeTargetVersion" : "3.5.0"
            "DowngradeEnabled" : true
            "#
        );
        assert_eq!(read(fields.repeat(2)), read(json.repeat(2)));
    }
}

#[test]
fn a_status_row_with_errors() {
    let row = "a:2379, f66726ee3788d811, 3.5.9, 20 kB, false, false, 2, 9, 9, etcdserver: no leader, memberID:1 alarm:NOSPACE";
    let report = &read(row).endpoints[0];
    assert_eq!((report.leader, report.errors.len()), (Some(MemberId(0)), 2));
}

#[test]
fn mismatches_in_the_plain_log_of_3_4() {
    let evidence = read(
        "2020-01-01 10:00:00.1 E | rafthttp: request cluster ID mismatch (got a67994997a1f26af want 12b05698f9e81d32)
        2020-01-01 10:00:00.2 E | rafthttp: request cluster ID mismatch (got a67994997a1f26af want 12b05698f9e81d32)
        E | rafthttp: request sent was ignored (cluster ID mismatch: peer[f66726ee3788d811]=12b05698f9e81d32, local=a67994997a1f26af)",
    );
    let (live, stray) = (ClusterId(0x12b05698f9e81d32), ClusterId(0xa67994997a1f26af));
    let found: Vec<_> =
        evidence.mismatches.iter().map(|m| (m.local_cluster_id, m.remote_cluster_id, m.remote_member_id)).collect();
    assert_eq!(found, [(live, stray, None), (stray, live, Some(MemberId(0xf66726ee3788d811)))]);
    assert!(
        refusal("error validating peerURLs {ClusterID:12b05698f9e81d32 Members:[&{ID:f6 RaftAttr>").contains("cut off")
    );
}

#[test]
fn only_etcd_counts_as_an_answer() {
    let ask = |request, answer| -> EndpointReport {
        let evidence = read_reply(&Reply::new("http://a:2379", request, 0, answer));
        assert!(evidence.lists.is_empty() && evidence.endpoints.len() == 1);
        evidence.endpoints[0].clone()
    };
    let http = |status, body: &str| Response::Http { status, body: body.into(), cluster_id_header: None };

    assert_eq!(ask(Request::Status, Response::Failed { error: "refused".into() }).answered, Some(false));
    for answer in [http(502, "<html>"), http(200, "{}"), http(200, &recorded("3.6.14/degraded/peer-members.json"))] {
        let report = ask(Request::Status, answer);
        assert_eq!((report.answered, report.errors.len()), (None, 1));
    }
    let learner =
        ask(Request::MemberList, http(503, r#"{"code":14,"message":"etcdserver: rpc not supported for learner"}"#));
    assert_eq!((learner.answered, learner.is_learner), (Some(true), Some(true)));
    let sick = ask(Request::Health, http(503, r#"{"health":"false","reason":"RAFT NO LEADER"}"#));
    assert_eq!((sick.answered, sick.healthy), (Some(true), Some(false)));
    let old = ask(Request::DowngradeEnabled, http(404, "404 page not found"));
    assert_eq!((old.downgrade_enabled, old.errors.len()), (None, 0));
}
