//! The process that runs etcd's code, and our values in the form of its answers.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use raft_roster::{Cluster, Rules};
use serde_json::{Value, json};

use crate::intended::Intended;

pub type Verdict<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub struct Etcd {
    process: Child,
    answers: BufReader<ChildStdout>,
    /// Those of the release that it was built from.
    pub rules: Rules,
    pub last_request: String,
    /// How the operations ended. Each is counted once.
    pub tally: BTreeMap<String, u64>,
}

impl Etcd {
    pub fn spawn(path: &str) -> Verdict<Self> {
        let process = Command::new(path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = process.map_err(|why| format!("cannot run {path}: {why}"))?;
        let answers = BufReader::new(process.stdout.take().ok_or("no output")?);
        let rules = Rules::service("0.0.0".parse()?);
        let mut etcd = Self { process, answers, rules, last_request: String::new(), tally: BTreeMap::new() };
        let release = etcd.ask(json!({"op": "release"}))?;
        etcd.rules = Rules::etcd(serde_json::from_value(release["release"].clone())?)?;
        Ok(etcd)
    }

    pub fn ask(&mut self, request: Value) -> Verdict<Value> {
        self.last_request = request.to_string();
        self.process.stdin.as_mut().ok_or("no input")?.write_all(format!("{}\n", self.last_request).as_bytes())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        Ok(serde_json::from_str(&answer).map_err(|why| format!("the oracle did not answer: {why}"))?)
    }

    pub fn minor(&self) -> u64 {
        self.rules.binary_version().minor()
    }

    pub fn count(&mut self, operation: &str, ending: impl Display) -> Verdict {
        *self.tally.entry(format!("{operation}: {ending}")).or_default() += 1;
        Ok(())
    }

    pub fn excuse(&mut self, difference: Intended) -> Verdict {
        self.count("intended", format_args!("{difference:?}"))
    }

    pub fn compared(&self) -> u64 {
        self.tally.values().sum()
    }
}

impl Drop for Etcd {
    fn drop(&mut self) {
        // Waiting closes its input, at which it cleans up and ends.
        let _ = self.process.wait();
    }
}

pub fn same(what: &str, ours: &Value, theirs: &Value) -> Verdict {
    match (ours, theirs) {
        _ if ours == theirs => Ok(()),
        (Value::Object(a), Value::Object(b)) => {
            a.keys().chain(b.keys()).try_for_each(|key| same(&format!("{what}, {key}"), &ours[key], &theirs[key]))?;
            differ(what, ours, theirs)
        }
        _ => differ(what, format_args!("{ours}"), theirs),
    }
}

pub fn differ<T>(what: &str, ours: impl Debug, theirs: &Value) -> Verdict<T> {
    Err(format!("difference in {what}\n  ours: {ours:?}\n  etcd: {theirs}").into())
}

/// Our name for etcd's error, if it returned one.
pub fn error_name(answer: &Value) -> Option<&str> {
    let text = answer["error"].as_str()?;
    let names = [
        ("membership: ID removed", "IdRemoved"),
        ("membership: ID not found", "IdNotFound"),
        ("membership: ID exists", "IdExists"),
        ("membership: peerURL exists", "PeerUrlExists"),
        ("membership: can only promote a learner member", "NotLearner"),
        ("membership: too many learner members in cluster", "TooManyLearners"),
        ("no cluster version", "NoClusterVersion"),
    ];
    let known = names.iter().find(|(known, _)| *known == text).map(|(_, name)| *name);
    let mut codes = raft_roster::ErrorCode::ALL.iter();
    let is_ours = |ours: &str| text == ours || (!ours.starts_with("etcdserver") && text.starts_with(ours));
    let by_text = codes.find(|code| code.etcd_text().is_some_and(is_ours));
    Some(known.or(by_text.map(|code| code.name())).unwrap_or(text))
}

pub fn members(cluster: &Cluster) -> Value {
    let members = cluster.members().iter().map(|m| {
        json!({
            "id": m.id, "name": m.name, "peer_urls": m.peer_urls, "client_urls": m.client_urls,
            "is_learner": m.is_learner,
        })
    });
    members.collect()
}

pub fn state(cluster: &Cluster) -> Value {
    let ids = cluster.members().iter().map(|member| member.id);
    json!({
        "members": members(cluster),
        "removed": cluster.removed_ids().map(|id| (id, cluster.is_removed(id))).collect::<BTreeMap<_, _>>(),
        "version": cluster.version(),
        "downgrade": cluster.downgrade_target(),
        "ready_to_add": cluster.is_ready_to_add_voter(),
        "ready_to_remove": ids.map(|id| (id, cluster.is_ready_to_remove_voter(id))).collect::<BTreeMap<_, _>>(),
        "ready_to_promote": cluster.is_ready_to_promote(),
    })
}
