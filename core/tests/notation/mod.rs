//! Clusters written in a line, as the evidence that etcdctl would give of them.
//!
//! `"a* b c! | d?"` has the voters a, b and c and the learner d. `*` leads, `!` is down, `?` has never
//! started, `~` is far behind, and `_` was not asked.
#![allow(dead_code, reason = "each test binary uses a part")]

use raft_roster::MemberId;
use raft_roster::inspect::{AdviceOptions, Evidence, Finding, FindingCode, Question, Verdict, check};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const CLUSTER: &str = "12b05698f9e81d32";

pub fn from<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn url(name: &str) -> String {
    format!("https://{name}.example.test:2380")
}

pub fn client_url(name: &str) -> String {
    format!("https://{name}.example.test:2379")
}

pub fn id(name: &str) -> MemberId {
    MemberId::derive(&[url(name)], "demo", None)
}

/// Each member's name, marks, and whether it is a learner.
fn members(text: &str) -> Vec<(&str, &str, bool)> {
    let (voters, learners) = text.split_once('|').unwrap_or((text, ""));
    let words = voters.split_whitespace().map(|word| (word, false));
    let words = words.chain(learners.split_whitespace().map(|word| (word, true)));
    words.map(|(word, is_learner)| (word.trim_end_matches(['*', '!', '?', '~', '_']), word, is_learner)).collect()
}

pub fn list(text: &str, source: &str, origin: &str) -> Value {
    let member = |(name, marks, is_learner): (&str, &str, bool)| match marks.contains('?') {
        true => json!({ "id": id(name), "peer_urls": [url(name)], "is_learner": is_learner }),
        false => json!({
            "id": id(name), "name": name, "peer_urls": [url(name)], "client_urls": [client_url(name)],
            "is_learner": is_learner,
        }),
    };
    let members: Value = members(text).into_iter().map(member).collect();
    json!({ "source": source, "origin": origin, "cluster_id": CLUSTER, "members": members })
}

/// As JSON, for tests that alter it.
pub fn sources(text: &str, release: &str) -> Value {
    let members = members(text);
    let leader = members.iter().find(|member| member.1.contains('*')).map_or(MemberId(0), |member| id(member.0));
    let report = |&(name, marks, _): &(&str, &str, bool)| match marks.contains('!') {
        true => json!({ "source": "status", "endpoint": client_url(name), "answered": false }),
        false => json!({
            "source": "status", "endpoint": client_url(name), "answered": true, "member_id": id(name),
            "cluster_id": CLUSTER, "leader": leader, "raft_term": 2, "binary_version": release,
            "raft_index": if marks.contains('~') { 100 } else { 50_000 },
        }),
    };
    let endpoints: Value = members.iter().filter(|member| !member.1.contains(['?', '_'])).map(report).collect();
    json!({ "lists": [list(text, "members", "live")], "endpoints": endpoints })
}

pub fn evidence(text: &str, release: &str) -> Evidence {
    from(sources(text, release))
}

/// `add d`, `add-learner d`, `remove a`, `promote d`, `update c x`, `stop a b` or `downgrade 3.5`.
pub fn question(text: &str) -> Question {
    from(match text.split(' ').collect::<Vec<_>>().as_slice() {
        ["add", name] => json!({ "kind": "add", "peer_urls": [url(name)] }),
        ["add-learner", name] => json!({ "kind": "add", "peer_urls": [url(name)], "is_learner": true }),
        ["update", member, name] => json!({ "kind": "update", "member": member, "peer_urls": [url(name)] }),
        ["stop", members @ ..] => json!({ "kind": "stop", "members": members }),
        ["downgrade", version] => json!({ "kind": "downgrade", "version": version }),
        [kind, member] => json!({ "kind": kind, "member": member }),
        _ => panic!("not a question: {text}"),
    })
}

pub fn ask(cluster: &str, release: &str, text: &str) -> Verdict {
    check(&evidence(cluster, release), &question(text), &AdviceOptions::default()).unwrap()
}

pub fn finding(findings: &[Finding], code: FindingCode) -> &Finding {
    findings.iter().find(|finding| finding.code == code).unwrap_or_else(|| panic!("no {code:?} in {findings:#?}"))
}

pub fn ids(names: &str) -> Vec<MemberId> {
    let mut ids: Vec<MemberId> = names.split_whitespace().map(id).collect();
    ids.sort();
    ids
}

#[track_caller]
pub fn assert_says(sentences: &[String], text: &str) {
    assert!(sentences.iter().any(|sentence| sentence.contains(text)), "{text:?} is not in {sentences:#?}");
}

/// Adds another cluster's sources, each member's own list among them, as discovery finds them. One name in it changes.
pub fn with_rival(mut ours: Value, rival: &str, rename: (&str, &str)) -> Value {
    let theirs = sources(rival, "3.6.14");
    let text = theirs.to_string().replace(CLUSTER, "a67994997a1f26af");
    let theirs: Value =
        serde_json::from_str(&text.replace(&json!(rename.0).to_string(), &json!(rename.1).to_string())).unwrap();
    let reporters: Vec<Value> = ours["endpoints"].as_array().unwrap().iter().map(|r| r["member_id"].clone()).collect();
    let own = |by: Value| {
        let mut list = ours["lists"][0].clone();
        list["reported_by"] = by;
        list
    };
    ours["lists"] = reporters.into_iter().map(own).collect();
    for report in theirs["endpoints"].as_array().unwrap() {
        let mut list = theirs["lists"][0].clone();
        list["reported_by"] = report["member_id"].clone();
        ours["lists"].as_array_mut().unwrap().push(list);
        ours["endpoints"].as_array_mut().unwrap().push(report.clone());
    }
    ours
}

/// The first member reports an alarm for the named one, in etcd's words.
pub fn with_alarm(cluster: &str, name: &str, kind: &str) -> Value {
    let mut sources = sources(cluster, "3.6.14");
    sources["endpoints"][0]["errors"] = json!([format!("memberID:{} alarm:{kind} ", id(name).0)]);
    sources
}

/// A log of 5,000,000 entries, of which the third member has committed and applied these.
pub fn with_progress(cluster: &str, committed: u64, applied: u64) -> Value {
    let mut sources = sources(cluster, "3.6.14");
    sources["endpoints"].as_array_mut().unwrap().iter_mut().for_each(|report| report["raft_index"] = json!(5_000_000));
    sources["endpoints"][2]["raft_index"] = json!(committed);
    sources["endpoints"][2]["applied_index"] = json!(applied);
    sources
}
