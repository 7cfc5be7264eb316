//! A log in which a member cannot run, beside sources that say that it is up.

use raft_roster::inspect::{AdviceOptions, Answer, Evidence, FindingCode as Code, Question, check, status};

use crate::{log, read};

const LOST: &str = "2025-03-02 10:00:01.1 C | raft: tocommit(9) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?";
const REMOVED: &str = "2025-03-02 10:00:01.1 E | etcdserver: the member has been permanently removed from the cluster";

/// The members m1 to m5, of which the first `up` answer.
fn cluster(up: u32) -> String {
    let member = |n| format!("a00000000000000{n}, started, m{n}, http://m{n}:2380, http://m{n}:2379, false\n");
    let status = |n| match n <= up {
        true => format!("http://m{n}:2379, a00000000000000{n}, 3.5.33, 20 kB, {}, false, 2, 9, 9, \n", n == 1),
        false => format!("Failed to get the status of endpoint http://m{n}:2379 (context deadline exceeded)\n"),
    };
    (1..=5).map(member).chain((1..=5).map(status)).collect()
}

fn written_by(n: u32, line: &str) -> String {
    format!(
        "2025-03-02 10:00:00.1 I | etcdserver: restarting member a00000000000000{n} in cluster b1 at commit index 0\n{line}"
    )
}

fn beside(up: u32, log: &str) -> Evidence {
    let mut evidence = read(cluster(up));
    evidence.merge(read(log));
    evidence
}

fn stop(evidence: &Evidence, member: &str) -> Answer {
    let question: Question =
        serde_json::from_value(serde_json::json!({ "kind": "stop", "members": [member] })).unwrap();
    check(evidence, &question, &AdviceOptions::default()).unwrap().answer
}

fn first_finding(evidence: &Evidence) -> Code {
    let findings = status(evidence, &AdviceOptions::default()).unwrap().findings;
    findings
        .iter()
        .map(|it| it.code)
        .find(|code| [Code::DataLost, Code::MemberRemoved, Code::LoggedEarlier].contains(code))
        .unwrap()
}

#[test]
fn files_do_not_show_whether_the_failure_or_the_status_is_newer() {
    for (line, code) in [(LOST, Code::DataLost), (REMOVED, Code::MemberRemoved)] {
        let (named, nameless) = (beside(5, &written_by(3, line)), beside(5, line));
        assert_eq!(
            (first_finding(&named), stop(&named, "m2"), stop(&named, "m3")),
            (code, Answer::Unknown, Answer::Fine)
        );
        assert_eq!((first_finding(&nameless), stop(&nameless, "m2")), (code, Answer::Unknown));
        assert_eq!(stop(&beside(4, &written_by(3, line)), "m2"), Answer::Unknown);
    }
}

#[test]
fn the_failure_of_a_process_that_is_not_counted_takes_no_vote() {
    for evidence in [beside(4, &written_by(5, LOST)), beside(4, LOST), beside(5, &written_by(6, REMOVED))] {
        assert_eq!(stop(&evidence, "m2"), Answer::Fine);
    }
}

#[test]
fn a_live_answer_is_later_than_any_log() {
    for (log, code) in [
        (written_by(3, LOST), Code::LoggedEarlier),
        (LOST.into(), Code::LoggedEarlier),
        (REMOVED.into(), Code::MemberRemoved),
    ] {
        let mut evidence = beside(5, &log);
        evidence.endpoints.iter_mut().for_each(|report| report.age_ms = Some(1));
        assert_eq!((first_finding(&evidence), stop(&evidence, "m2")), (code, Answer::Fine), "{log}");
    }
}

#[test]
fn a_real_log_names_the_member_that_wrote_it() {
    for format in ["3.4-capnslog", "3.5-json", "3.6-json", "3.6-console"] {
        let text = log(&format!("wiped-existing.{format}"));
        let id = read(&text).messages.iter().find(|message| message.kind == "log-lost").unwrap().peer_id.unwrap();
        assert!(text.contains(&format!("{id} became follower")), "{format}");
    }
}

#[test]
fn nothing_is_safe_beside_a_cut_list() {
    let cut = "| ID | STATUS | NAME | PEER ADDRS | CLIENT ADDRS | IS LEARNER |\n+--+\n\
        | a000000000000006 | started | m6 | http://m6:2380 | http://m6:2379 | false |";
    let question = Question::Stop { members: vec!["m2".into()] };
    let answer = |evidence| check(&evidence, &question, &AdviceOptions::default()).unwrap().answer;
    assert_eq!((answer(read(cluster(5))), answer(beside(5, cut))), (Answer::Fine, Answer::Unknown));
}
