//! Goals and plans written in a line.

use raft_roster::inspect::*;
use raft_roster::*;
use serde_json::{Value, json};

use crate::notation::*;

/// `add d`, `remove c`, `replace c d`, `members a b e`, `version 3.6`, `update c x`, `restart b c` and so on.
pub fn goal(text: &str) -> Goal {
    let pairs = |names: &[&str]| names.iter().map(|name| format!("{name}={}", url(name))).collect::<Vec<_>>().join(",");
    match *text.split(' ').collect::<Vec<_>>().as_slice() {
        ["add", name] => Goal::Add { newcomer: pairs(&[name]) },
        ["remove", member] => Goal::Remove { member: member.into() },
        ["replace", member, name] => Goal::Replace { member: member.into(), newcomer: pairs(&[name]) },
        ["members", ref names @ ..] => Goal::Members { members: pairs(names) },
        ["version", version] => Goal::Version { version: version.into() },
        ["update", member, name] => from(json!({ "kind": "update", "member": member, "peer_urls": [url(name)] })),
        [kind @ ("restart" | "defrag"), ref members @ ..] => from(json!({ "kind": kind, "members": members })),
        [kind @ ("leader" | "start"), member] => from(json!({ "kind": kind, "member": member })),
        ["recover"] => from(json!({ "kind": "recover" })),
        _ => panic!("not a goal: {text}"),
    }
}

pub fn plan_with(sources: &Value, text: &str, options: Value) -> Plan {
    plan(&from(sources.clone()), &goal(text), &from(options)).unwrap()
}

pub fn plan_for(sources: &Value, goal: &Goal) -> Plan {
    plan(&from(sources.clone()), goal, &PlanOptions::default()).unwrap()
}

pub fn planned(cluster: &str, release: &str, text: &str) -> Plan {
    plan_with(&sources(cluster, release), text, json!({}))
}

/// Each step's action, member and version, with `!` for an outage and `.` for the end of rollback.
pub fn outline(plan: &Plan) -> String {
    assert_eq!(plan.answer, Answer::Fine, "{plan:#?}");
    let words = |step: &Step| {
        let words = [json!(step.action), json!(step.member), json!(step.version)];
        let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
        words.join(" ") + if step.outage { "!" } else { "" } + if step.ends_rollback { "." } else { "" }
    };
    plan.steps.iter().map(words).collect::<Vec<_>>().join(", ")
}

pub fn join(name: &str) -> String {
    format!("add-learner {name}, start {name}, wait {name}, promote {name}")
}

/// The distinct steps that are not about one member, and the version of each round.
pub fn route(plan: &Plan) -> String {
    let mut stages: Vec<String> =
        outline(plan).split(", ").filter(|s| !s.starts_with("move")).map(String::from).collect();
    stages.iter_mut().filter(|s| s.starts_with("swap")).for_each(|s| *s = s.rsplit(' ').next().unwrap().into());
    stages.dedup();
    stages.join(", ")
}

/// a, b and c on these releases, reporting this of themselves.
pub fn mixed(releases: [&str; 3], reported: Value) -> Value {
    let mut sources = sources("a* b c", releases[0]);
    for (report, release) in sources["endpoints"].as_array_mut().unwrap().iter_mut().zip(releases) {
        report["binary_version"] = json!(release);
        report.as_object_mut().unwrap().extend(reported.as_object().unwrap().clone());
    }
    sources
}

/// Voters n1 to n3 on one version, all caught up and led by n1.
pub fn trio(rules: Rules) -> (Cluster, Observations) {
    let version = rules.binary_version().clone();
    let member = |id: u64| Member::new(id, [url(&format!("n{id}"))]).named(format!("n{id}"));
    let cluster = Cluster::from_members(rules, [1, 2, 3].map(member)).unwrap();
    let seen = [1, 2, 3].map(|id| Observation::up(id).with_match_index(100).with_binary_version(version.clone()));
    (cluster.with_version(version.line()), Observations::new(seen).with_leader(MemberId(1)))
}

pub fn service(version: &str) -> (Cluster, Observations) {
    trio(Rules::service(version.parse().unwrap()))
}

pub fn etcd(release: &str) -> (Cluster, Observations) {
    trio(Rules::etcd(release.parse().unwrap()).unwrap())
}

/// The same with the learner n4, of which this is seen.
pub fn with_learner((mut cluster, mut seen): (Cluster, Observations), learner: Observation) -> (Cluster, Observations) {
    cluster.apply(&Change::Add { member: Member::new(4, [url("n4")]).named("n4").learner() }).unwrap();
    seen.members.push(learner);
    (cluster, seen)
}

pub fn plan_on((cluster, seen): &(Cluster, Observations), text: &str) -> Plan {
    plan_cluster(cluster, seen, &goal(text), &PlanOptions::default()).unwrap()
}

/// A member list, with no word of anyone's health.
pub fn listed(cluster: &str) -> Value {
    json!({ "lists": [list(cluster, "members", "live")] })
}

/// What a member reports once a downgrade has lowered the cluster version.
pub fn downgrading(target: &str) -> Value {
    json!({ "cluster_version": target, "downgrade_enabled": true, "downgrade_target": target })
}

pub fn assert_refused(sources: &Value, text: &str, reason: &str) -> Plan {
    let plan = plan_with(sources, text, json!({}));
    assert_eq!((plan.answer, plan.steps.len(), &plan.recovery), (Answer::Blocked, 0, &None), "{text}");
    assert_says(&plan.reasons, reason);
    plan
}

/// The same sources with a member's answer to `/version`.
pub fn at_version(mut sources: Value, cluster_version: &str) -> Value {
    sources["endpoints"][0]["cluster_version"] = json!(cluster_version);
    sources
}
