//! Starts and commands that fail, in the words of etcd's source.

use raft_roster::inspect::FindingCode as Code;
use serde_json::json;

use crate::{finding, read, troubles};

fn zap(level: &str, message: &str, error: &str) -> String {
    format!(r#"{{"level":"{level}","ts":"2026-03-01T10:00:00.000Z","msg":"{message}","error":{}}}"#, json!(error))
}

#[test]
fn each_failed_start_gets_its_cause() {
    for (error, code, words) in [
        (
            "cannot listen on TLS for 192.0.2.1:2380: KeyFile and CertFile are not presented",
            Code::InvalidSetting,
            "https",
        ),
        (
            "TLS key/cert (--cert-file, --key-file) must be provided for client url https://192.0.2.1:2379 with HTTPS scheme",
            Code::InvalidSetting,
            "lacks the certificate",
        ),
        ("membership: too many learner members in cluster", Code::LearnerLimit, "upgrade to 3.6"),
    ] {
        assert!(finding(zap("fatal", "discovery failed", error), code).message.contains(words), "{error}");
    }
}

#[test]
fn a_peer_that_gives_no_member_list_is_named_unless_none_gave_one() {
    let failed = zap("warn", "failed to get cluster response", r#"Get "https://192.0.2.1:2380/members": EOF"#);
    assert!(finding(&failed, Code::PeerUnreachable).message.contains("192.0.2.1:2380"));
    let gave_up = zap("fatal", "discovery failed", "cannot fetch cluster info from peer urls");
    assert_eq!(troubles(format!("{failed}\n{gave_up}")), [Code::NoPeerToAsk]);
}

#[test]
fn a_fatal_line_is_read_wherever_a_terminal_wraps_it() {
    let line = zap("fatal", "discovery failed", "couldn't find local name \"m4\" in the initial cluster configuration");
    for width in 20..line.len() {
        let wrapped = line.as_bytes().chunks(width).collect::<Vec<_>>().join(&b'\n');
        assert_eq!(troubles(&wrapped), [Code::NameNotListed], "{width}");
        assert_eq!(read(&wrapped).notes, [], "{width}");
    }
}

#[test]
fn a_command_that_failed_its_handshake_is_told_so() {
    let warning = zap("warn", "retrying of unary invoker failed", "x509: certificate signed by unknown authority");
    for text in
        [format!("{warning}\nError: context deadline exceeded"), "Error:  remote error: tls: bad certificate".into()]
    {
        assert!(finding(&text, Code::TlsFailed).message.contains("TLS handshake"), "{text}");
    }
}

#[test]
fn a_joiner_that_started_as_new_is_told_to_start_as_existing() {
    for (line, code) in [
        ("rafthttp: failed to find member a000000000000001 in cluster c1", Code::StrayPeer),
        ("publish error: etcdserver: request timed out", Code::QuorumUnreached),
    ] {
        assert!(finding(line, code).advice.contains("--initial-cluster-state=existing"), "{line}");
    }
}

#[test]
fn an_empty_member_id_is_told_apart_from_a_name() {
    for (argument, words) in [("", "empty member ID"), ("m4", "such as its name")] {
        let cause = format!("strconv.ParseUint: parsing {argument:?}: invalid syntax");
        let text = format!("Error: bad member ID arg ({cause}), expecting ID in Hex");
        assert!(finding(text, Code::RequestRefused).message.contains(words), "{argument}");
    }
}
