//! What talosctl, k0s, etcdctl's v2 commands and Ansible print. Only etcdctl's is recorded; the rest follow their sources.

use raft_roster::MemberId;
use raft_roster::inspect::{EndpointReport, FindingCode as Code};
use serde_json::json;

use crate::{common, finding, log, posted, read, refusal, report, troubles};

const TALOS_STATUS: &str = "\
NODE   MEMBER             DB SIZE   IN USE            LEADER             RAFT INDEX   RAFT TERM   RAFT APPLIED INDEX   LEARNER   PROTOCOL   STORAGE   ERRORS
cp-1   e5353879bd69bfdd   21 MB     6.0 MB (29.08%)   e5353879bd69bfdd   53391        4           53390                false     3.6.4      3.6.0
error from node cp-3: rpc error: code = Unavailable
cp-2   2a5bd02710e975a7   17 MB     4.5 MB (26.10%)   0000000000000000   12           3           12                   true      3.5.21               etcdserver: no leader, memberID:1 alarm:NOSPACE
";

#[test]
fn talos_members() {
    let text = posted("talos-members.txt");
    assert!(
        finding(&text, Code::LearnerWaiting).message.starts_with("cp-2 is a learner and holds the only learner slot")
    );
    let unstarted = read(format!("{text}\ncp-1   0a5bd02710e975a8            https://192.0.2.3:2380        true"));
    let member = &unstarted.lists[0].members[0];
    assert_eq!((member.name.as_str(), member.client_urls.len(), member.is_learner), ("", 0, Some(true)));

    let rows: String = text.lines().skip(4).map(|row| format!("\ncp-2{}", &row[4..])).collect();
    assert_eq!(read(format!("{text}{rows}")).lists, read(&text).lists);
    let old = text.replace("LEARNER", "").replace("true", "").replace("false", "");
    assert!(read(old).lists[0].members.iter().all(|member| member.is_learner.is_none()));
}

#[test]
fn talos_status() {
    let evidence = read(TALOS_STATUS);
    let [leader, learner] = &evidence.endpoints[..] else { panic!("{evidence:?}") };
    assert_eq!((leader.leader, leader.raft_term), (leader.member_id, Some(4)));
    assert_eq!((leader.raft_index, leader.applied_index), (Some(53391), Some(53390)));
    assert_eq!((learner.leader, learner.is_learner, learner.errors.len()), (Some(MemberId(0)), Some(true), 2));
    assert_eq!((learner.binary_version.clone(), &learner.storage_version), ("3.5.21".parse().ok(), &None));
}

#[test]
fn a_wrapped_list_is_never_a_shorter_one() {
    let talos: String = posted("talos-members.txt").split_inclusive('\n').skip(3).collect();
    for text in [talos, log("v2-member-list.3.4-capnslog")] {
        let ids = |lists: Vec<raft_roster::inspect::MemberList>| -> Vec<Vec<MemberId>> {
            lists.iter().map(|list| list.members.iter().map(|member| member.id).collect()).collect()
        };
        for at in 0..text.len() {
            let wrapped = format!("{}\n{}", &text[..at], &text[at..]);
            if let Ok(evidence) = raft_roster::inspect::read_text("paste", wrapped.as_bytes()) {
                assert_eq!(ids(evidence.lists), ids(read(&text).lists), "{wrapped}");
            }
        }
    }
}

#[test]
fn the_v2_commands_agree_with_the_v3_list() {
    let [v3, v2, health] =
        ["v3-member-list", "v2-member-list", "v2-cluster-health"].map(|name| log(&format!("{name}.3.4-capnslog")));
    let (v3_members, v2_members) = (read(&v3).lists.remove(0).members, read(&v2).lists.remove(0).members);
    assert_eq!(v2_members.iter().filter(|member| member.is_learner.is_some()).count(), 1);
    for (mut old, new) in v2_members.into_iter().zip(v3_members) {
        old.is_learner = old.is_learner.or(new.is_learner);
        assert_eq!(old, new);
    }
    for member in report(format!("{v2}{health}")).members {
        // The silent m3 may be the leader that the others follow.
        let (up, reachable) = match member.name.as_deref().unwrap() {
            "m1" | "m2" => (Some(true), Some(true)),
            "m3" => (None, Some(false)),
            _ => (Some(false), None),
        };
        assert_eq!((member.up, member.reachable.holds), (up, reachable), "{member:?}");
    }
    assert_eq!(troubles(&health), [Code::UnstartedMember, Code::NoAnswer]);
}

#[test]
fn a_second_voter_that_never_started() {
    let text = posted("v2-member-list.txt");
    assert!(finding(&text, Code::UnstartedMember).message.contains("counts towards the quorum"));
    assert_eq!(report(&text).quorum, Some(2));
}

#[test]
fn k0s_lists_names_without_ids() {
    let members = r#""members":{"":"https://192.0.2.2:2380","c1":"https://192.0.2.1:2380"}"#;
    for text in [format!("{{{members}}}"), format!(r#"{{"level":"info",{members},"msg":"done"}}"#)] {
        assert!(finding(&text, Code::IdsUnknown).message.contains("c1 at https://192.0.2.1:2380"));
        assert!(finding(&text, Code::UnstartedMember).message.contains("192.0.2.2"));
        assert_eq!(report(&text).quorum, None);
    }
}

#[test]
fn ansible_changes_nothing() {
    let recorded = |name| std::fs::read_to_string(common::fixtures().join("3.6.14/degraded").join(name)).unwrap();
    let outputs = ["member-list.json", "member-list.table.txt", "endpoint-status.json.stderr"].map(recorded);
    let others = [posted("talos-members.txt"), log("v2-cluster-health.3.4-capnslog"), log("never-added.3.6-json")];
    for text in outputs.into_iter().chain(others) {
        let lines: Vec<&str> = text.lines().collect();
        let result = json!({"cmd": ["etcdctl"], "end": "2025-03-02 10:00:00.1", "msg": "non-zero return code", "rc": 1,
            "stderr": "", "stdout": text, "stdout_lines": lines});
        for wrapped in [
            format!("fatal: [cp-1]: FAILED! => {result}"),
            format!("2025-03-02 10:00:00,1 p=7 u=root | changed: [cp-1] => (item=a) => {result}"),
            format!("cp-1 | CHANGED => {result:#}"),
            format!(
                "TASK [debug] ***\nok: [cp-1] => {:#}",
                json!({ "out": { "msg": "All items completed", "results": [result] } })
            ),
            format!("ok: [cp-1] => {:#}", json!({ "out.stdout_lines": lines })),
            format!("ok: [cp-1] => {:#}", json!({ "msg": lines })),
            format!("{:#}", json!({ "plays": [{ "tasks": [{ "hosts": { "cp-1": result } }] }] })),
        ] {
            let (found, plain) = (read(&wrapped), read(&text));
            assert_eq!((found.lists, found.endpoints), (plain.lists, plain.endpoints), "{wrapped}");
            assert_eq!(troubles(&wrapped), troubles(&text), "{wrapped}");
        }
    }
}

#[test]
fn what_is_not_recognised_gets_a_command_to_run() {
    assert!(refusal("hello").contains("`etcdctl member list -w json`"));
    assert!(refusal("etcd-cp-1   0/1   CrashLoopBackOff   7").contains("`kubectl logs --previous`"));
    assert!(refusal("$ talosctl health\nwaiting for etcd").contains("`talosctl etcd members`"));
}

#[test]
fn the_tools_that_run_etcd_have_messages_of_their_own() {
    for (line, code) in [
        ("etcd 10:00:00.10 WARN  ==> Cluster not responding!", Code::QuorumUnreached),
        ("etcd 10:00:00.10 ERROR ==> There was no snapshot to restore!", Code::JoinRefused),
        ("libetcd.sh: line 9: /bitnami/etcd/data/new_member_envs: No such file or directory", Code::DataLost),
        (
            "etcd member 00000000000000a1 is not started, all members must be running to perform an upgrade",
            Code::RequestRefused,
        ),
        ("Failed to add etcd member [etcd-b] to etcd cluster", Code::RequestRefused),
        ("2025-03-02 10:00:00.1 C | etcdmain: open /pki/peer.crt: permission denied", Code::InvalidSetting),
        ("Etcd member cp-1 does not have a corresponding Machine", Code::MemberErrors),
        ("2 of 3 members are available, cp-1 has not started", Code::MemberErrors),
        ("error setting up initial cluster: cannot find local etcd member \"a\" in SRV records", Code::NameNotListed),
        ("failed to find [SNAPSHOT-INDEX].snap.db", Code::DataDamaged),
        ("failed to build initial etcd cluster: timeout", Code::RequestRefused),
        ("failed to build initial etcd cluster: etcdserver: unhealthy cluster", Code::UnhealthyCluster),
        ("level=info msg=\"Failed to test etcd connection: context deadline exceeded\"", Code::QuorumUnreached),
    ] {
        assert_eq!(troubles(line), [code], "{line}");
    }
    let waiting = "10:00:00 level=info msg=\"Failed to test etcd connection: connection refused\"";
    assert_eq!(troubles(format!("{waiting}\n10:00:05 level=info msg=\"Connection to etcd is ready\"")), []);
}

#[test]
fn an_error_counts_in_a_sentence_and_not_in_a_command() {
    let error = "etcdserver: too many learner members in cluster";
    assert_eq!(troubles(format!("When I run etcdctl member add, it says \"{error}\".")), [Code::TooManyLearners]);
    for command in ["etcdctl put key", "root@a:~# etcdctl put key", "journalctl | grep"] {
        assert!(refusal(format!("{command} '{error}'")).contains("no member list"), "{command}");
    }
}

#[test]
fn a_log_line_counts_wherever_it_is_wrapped() {
    let line = "2025-03-02 10:00:00.1 I | raft: a000000000000001 is starting a new election at term 2";
    for at in 22..line.len() {
        let (start, rest) = line.split_at(at);
        assert_eq!(troubles(format!("{}\n{}", start.trim_end(), rest.trim_start())), [Code::QuorumUnreached], "{at}");
    }
}

#[test]
fn a_table_without_its_bottom_line_gives_what_its_rows_prove() {
    let recorded = |name| std::fs::read_to_string(common::fixtures().join("3.6.14/degraded").join(name)).unwrap();
    let without_bottom = |table: &str| table.trim_end().rsplit_once('\n').unwrap().0.to_owned();
    let statuses = recorded("endpoint-status.table.txt");
    assert_eq!(read(without_bottom(&statuses)).endpoints, read(&statuses).endpoints);

    let members = "| ID | STATUS | NAME | PEER ADDRS | CLIENT ADDRS | IS LEARNER |\n+--+\n\
        | a000000000000001 | started | a | http://a:2380 | http://a:2379 | false |\n\
        | a000000000000002 | unstarted | | http://b:2380 | | false |";
    assert_eq!((troubles(members), read(members).lists), (vec![Code::UnstartedMember], vec![]));
    let first = without_bottom(members);
    assert!(report(&first).findings.iter().any(|found| found.message.contains("a000000000000001, started, a,")));
    assert_eq!((report(&first).quorum, read(&first).lists), (None, vec![]));

    let old =
        "a000000000000001, started, a, http://a:2380, http://a:2379\na000000000000002, unstarted, , http://b:2380,";
    assert_eq!((troubles(old), read(old).lists), (vec![Code::UnstartedMember], vec![]));
}

#[test]
fn a_symptom_is_a_finding_unless_the_text_says_more() {
    let timeout = "Error: context deadline exceeded";
    let warned = |error: &str| {
        let error = format!("rpc error: code = DeadlineExceeded desc = latest balancer error: {error}");
        let warning = json!({"msg": "retrying of unary invoker failed", "target": "a:2379", "error": error});
        format!("{warning}\n{timeout}")
    };
    let waiting = "[talos] etcd is waiting to join the cluster, if this node is the first node in the cluster";
    for (text, code) in [
        (timeout.into(), Code::NoAnswer),
        (warned("dial tcp 192.0.2.1:2379: connect: connection refused"), Code::NoAnswer),
        (warned("authentication handshake failed: x509: certificate has expired"), Code::TlsFailed),
        (warned("error reading server preface: EOF"), Code::WrongProtocol),
        ("client: etcd cluster is unavailable or misconfigured; error #0: x509: bad".into(), Code::TlsFailed),
        (format!("Error: etcdserver: request timed out\n{timeout}"), Code::QuorumUnreached),
        (format!("{timeout}\nError: etcdserver: unhealthy cluster"), Code::UnhealthyCluster),
        ("Error:  dial tcp 192.0.2.1:4001: connect: no route to host".into(), Code::NoAnswer),
        (
            r#"{"level":"warn","msg":"retrying of unary invoker failed","error":"latest balancer error: la"#.into(),
            Code::NoAnswer,
        ),
        ("HTTPConnectionPool(host='a', port=2379): Max retries exceeded with url: /v3".into(), Code::NoAnswer),
        (
            "a1 ignored MsgVote from a2 at term 3: lease is not expired (remaining ticks: 4)".into(),
            Code::PeerUnreachable,
        ),
        ("dial tcp 192.0.2.1:2380: i/o timeout".into(), Code::PeerUnreachable),
        ("failed to resolve URL Host".into(), Code::PeerUnreachable),
        (format!("a1 stepped down to follower since quorum is not active\n{timeout}"), Code::QuorumUnreached),
        ("remotes server has mismatching etcd version".into(), Code::MixedVersions),
        (waiting.into(), Code::NoPeerToAsk),
        ("etcd cluster is unhealthy: hosts [192.0.2.1] failed to report healthy.".into(), Code::MemberErrors),
    ] {
        assert_eq!((troubles(&text), report(&text).quorum), (vec![code], None), "{text}");
    }
    let joined = "10:00:09 [talos] service[etcd](Running): Health check successful level=info";
    assert_eq!(troubles(format!("{waiting}\n{joined}")), []);
}

#[test]
fn a_failed_health_check_needs_no_member_list() {
    let failed = "a:2379 is unhealthy: failed to commit proposal: context deadline exceeded";
    assert!(finding(failed, Code::MemberErrors).message.contains("or it has no quorum"));
    assert_eq!(read(format!("**{failed}**")), read(failed));
    let both = format!("{failed}\nb:2379 is healthy: successfully committed proposal: took = 2ms");
    assert!(finding(both, Code::MemberErrors).message.contains("at a:2379. Another endpoint passed"));
}

#[test]
fn a_damaged_list_hides_no_known_message_and_is_not_used() {
    let text = "a000000000000001, started, a, http://a:2380, http://a:2379, false\n\
        x a000000000000002, started, b, http://b:2380, http://b:2379, false\nError: etcdserver: unhealthy cluster";
    assert_eq!((troubles(text), read(text).lists), (vec![Code::UnhealthyCluster], vec![]));
    assert!(read(text).notes[0].message.contains("line 2"));
}

#[test]
fn a_cut_talos_status_says_less_and_nothing_else() {
    let whole = read(TALOS_STATUS).endpoints;
    assert_eq!(read(TALOS_STATUS.split_once('\n').unwrap().1).endpoints, whole);
    for width in 56..150 {
        let cut: String = TALOS_STATUS.lines().map(|line| format!("{}\n", &line[..width.min(line.len())])).collect();
        let reports = read(&cut).endpoints;
        assert_eq!(reports.len(), 2, "{cut}");
        for (cut, whole) in reports.iter().zip(&whole) {
            let numbers =
                |it: &EndpointReport| [it.leader.map(|id| id.0), it.raft_index, it.raft_term, it.applied_index];
            assert!(numbers(cut).iter().zip(numbers(whole)).all(|(cut, whole)| cut.is_none() || *cut == whole));
        }
    }
}
