//! What real servers logged, against what was done to them.

use raft_roster::inspect::{Answer, FindingCode as Code, Severity};
use serde_json::json;

use crate::{common, finding, log, posted, read, report, troubles};

/// Each scenario of `tests/etcd/record_logs.py`, the finding that it calls for, and words of its cause.
const SCENARIOS: [(&str, Code, &str); 33] = [
    ("added-at-another-url", Code::PeerUrlsUnmatched, "other peer URLs"),
    ("advertised-urls-differ", Code::AdvertisedUrlsDiffer, "--initial-advertise-peer-urls"),
    ("alone", Code::QuorumUnreached, ""),
    ("backend-deleted", Code::DataDamaged, "member/snap/db"),
    ("clock-behind", Code::ClockDrift, "clocks"),
    ("etcdctl-add-while-down", Code::UnhealthyCluster, "connected"),
    ("etcdctl-early-promotion", Code::LaggingLearner, "caught up"),
    ("etcdctl-no-such-member", Code::RequestRefused, "no member has"),
    ("etcdctl-remove-while-down", Code::UnhealthyCluster, "connected"),
    ("etcdctl-second-learner", Code::TooManyLearners, "slot"),
    ("etcdctl-url-taken", Code::PeerUrlTaken, "already has it"),
    ("flag-and-variable", Code::InvalidSetting, "ETCD_NAME"),
    ("joiner-too-old", Code::IncompatibleVersion, "release"),
    ("name-not-listed", Code::NameNotListed, "\"m4\""),
    ("never-added", Code::MemberCountUnequal, "more or fewer"),
    ("nobody-to-ask", Code::NoPeerToAsk, "`existing`"),
    ("older-binary", Code::DowngradeRefused, "newer etcd"),
    ("own-cluster", Code::ClusterIdMismatch, "its peer is in cluster"),
    ("peer-down", Code::PeerUnreachable, "cannot reach"),
    ("peer-of-removed", Code::StrayPeer, "removed"),
    ("plain-peer", Code::PeerTlsFailed, "speaks TLS"),
    ("port-taken", Code::AddressInUse, ":2380"),
    ("removed", Code::MemberRemoved, "retired"),
    ("unknown-flag", Code::InvalidSetting, "no-such-flag"),
    ("url-twice", Code::DuplicatePeerUrl, "twice"),
    ("v2-keys", Code::V2ContentRefused, "v2 store"),
    ("wal-damaged", Code::DataDamaged, "write-ahead log"),
    ("wiped-existing", Code::DataLost, "less of the Raft log"),
    ("wiped-new", Code::DataLost, "empty data directory"),
    ("wrong-ca", Code::PeerTlsFailed, "not signed"),
    ("wrong-ca-own", Code::PeerTlsFailed, "was refused"),
    ("wrong-san", Code::PeerTlsFailed, "does not name"),
    ("wrong-san-own", Code::PeerTlsFailed, "was refused"),
];

fn logs_of(scenario: &str) -> Vec<(String, String)> {
    let paths = common::children(&common::fixtures().join("logs"));
    let names = paths.iter().map(|path| path.file_stem().unwrap().to_str().unwrap());
    let logs: Vec<_> =
        names.filter(|name| name.split('.').next() == Some(scenario)).map(|name| (name.into(), log(name))).collect();
    assert!(!logs.is_empty(), "{scenario}");
    logs
}

#[test]
fn each_fault_gets_its_cause_and_no_other_that_blocks() {
    let mut wrong = Vec::new();
    for (scenario, code, words) in SCENARIOS {
        for (name, text) in logs_of(scenario) {
            let findings = report(&text).findings;
            let is_found = findings.iter().any(|found| found.code == code && found.message.contains(words));
            if !is_found || findings.iter().any(|found| found.severity == Severity::Blocking && found.code != code) {
                wrong.push((name, findings));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_prefix_or_a_collector_changes_no_finding() {
    let wrappers: [fn(&str) -> String; 6] = [
        |line| format!("Mar 01 10:00:00 host etcd[7]: {line}"),
        |line| format!("etcd-1  | {line}"),
        |line| format!("192.0.2.1: {line}"),
        |line| json!({ "log": format!("{line}\n"), "stream": "stderr" }).to_string(),
        |line| json!({ "MESSAGE": line, "_PID": "7" }).to_string(),
        |line| line.replace('\t', "    "),
    ];
    for scenario in ["never-added", "older-binary", "removed", "wiped-existing", "wrong-san"] {
        for (name, text) in logs_of(scenario) {
            for wrap in wrappers {
                let wrapped: String = text.lines().map(|line| wrap(line) + "\n").collect();
                assert_eq!(troubles(&wrapped), troubles(&text), "{name}: {}", wrap("line"));
                assert_eq!(read(&wrapped).settings, read(&text).settings, "{name}: {}", wrap("line"));
            }
        }
    }
}

#[test]
fn a_healthy_log_shows_no_trouble_and_proves_no_health() {
    for (name, text) in logs_of("healthy") {
        assert_eq!((troubles(&text), report(&text).answer), (vec![], Answer::Unknown), "{name}");
    }
    for (name, text) in logs_of("peer-came-back") {
        assert!(!troubles(&text).contains(&Code::PeerUnreachable), "{name}");
    }
}

#[test]
fn only_the_same_members_later_start_ends_a_failure() {
    for format in ["3.4-capnslog", "3.6-json", "3.6-console"] {
        let [own, others, healthy] =
            ["nobody-to-ask", "removed", "healthy"].map(|scenario| log(&format!("{scenario}.{format}")));
        assert!(!troubles(format!("{own}{healthy}")).contains(&Code::NoPeerToAsk), "{format}");
        assert!(finding(format!("{own}{healthy}"), Code::LoggedEarlier).message.contains("`existing`"));
        assert!(troubles(format!("{healthy}{own}")).contains(&Code::NoPeerToAsk), "{format}");
        assert!(troubles(format!("{others}{healthy}")).contains(&Code::MemberRemoved), "{format}");
    }
}

#[test]
fn a_warning_that_has_long_stopped_repeating_is_over() {
    let drift =
        "2025-02-28 23:50:00.1 W | rafthttp: the clock difference against peer 5a18562ab0f52806 is too high [2s > 1s]";
    let later = |time| format!("{drift}\n2025-03-01 {time}.1 I | mvcc: store.index: compact 9");
    assert_eq!(finding(later("00:40:00"), Code::ClockDrift).members, ["5a18562ab0f52806".parse().unwrap()]);
    assert_eq!(troubles(later("01:00:00")), []);
}

#[test]
fn a_fatal_line_that_is_not_known_is_quoted() {
    for line in [
        r#"{"level":"fatal","ts":"2025-03-02T10:00:00Z","msg":"failed to purge wal file","error":"odd"}"#,
        "2025-03-02T10:00:00Z\tfatal\tetcdserver/server.go:1\tfailed to purge wal file\t{\"error\": \"odd\"}",
        "2025-03-02 10:00:00.1 C | etcdserver: failed to purge wal file: odd",
        r#"time="2025-03-02T10:00:00Z" level=fatal msg="failed to purge wal file: odd""#,
        "panic: failed to purge wal file: odd",
    ] {
        let notes = read(format!("\n{line}")).notes;
        assert!(notes[0].message.starts_with("Line 2 ") && notes[0].message.contains("wal file: odd"), "{notes:?}");
    }
}

#[test]
fn a_key_or_a_command_with_a_messages_words_is_no_message() {
    let slow = r#"{"level":"warn","msg":"apply request took too long","request":"key:\"member count is unequal\""}"#;
    assert_eq!(troubles(format!("[10:00:00] $ grep 'has already been bootstrapped' etcd.log\n{slow}")), []);
}

#[test]
fn a_removed_member_on_its_old_data() {
    let text = posted("permanently-removed.txt");
    assert_eq!((report(&text).answer, troubles(&text)), (Answer::Blocked, vec![Code::MemberRemoved]));
    assert!(finding(&text, Code::MemberRemoved).advice.contains("--initial-cluster-state=existing"));
}

/// These are not recorded, and follow the sources of k3s and kubeadm.
#[test]
fn k3s_and_kubeadm() {
    let taken = posted("rke2-url-taken.txt");
    assert!(finding(&taken, Code::PeerUrlTaken).message.contains("belongs to srv3-1b2c3d4e"));
    assert_eq!(troubles(taken.replacen("192.0.2.53", "192.0.2.57", 1)), [Code::UnhealthyCluster]);
    assert_eq!(troubles(format!("{taken}\nINFO[0009] Starting etcd for cluster [a=https://192.0.2.1:2380]")), []);
    for (line, words) in [
        (
            "INFO[0031] Failed to test data store connection: this server is a not a member of the etcd cluster. \
            Found [a-1=https://192.0.2.1:2380], expect: a-1=https://192.0.2.2:2380",
            "address",
        ),
        ("FATA[0002] etcd cluster join failed: duplicate node name found, please use a unique name", "this name"),
        ("error execution phase check-etcd: etcd cluster is not healthy: context deadline exceeded", "kubeadm reset"),
    ] {
        assert!(finding(line, Code::JoinRefused).message.contains(words), "{line}");
    }
}
