//! Clusters in trouble, on which the absence of bad news must not pass for good news, nor the reverse.
#![cfg(feature = "inspect")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../notation/mod.rs"]
mod notation;

mod access;
mod data;
mod leaders;
mod pasted;
mod progress;
mod reasons;
mod recorded;

use raft_roster::inspect::*;
use serde_json::{Value, json};

use notation::*;

/// One of `tests/fixtures/reports`.
fn report(name: &str) -> Evidence {
    let path = common::repository().join(format!("tests/fixtures/reports/{name}.txt"));
    read_text(name, &std::fs::read(path).unwrap()).unwrap()
}

fn status_of(evidence: &Evidence) -> StatusReport {
    status(evidence, &AdviceOptions::default()).unwrap()
}

fn verdict(evidence: &Evidence, text: &str) -> Verdict {
    check(evidence, &question(text), &AdviceOptions::default()).unwrap()
}

fn plan_for(evidence: &Evidence, goal: Value) -> Plan {
    plan(evidence, &from(goal), &PlanOptions::default()).unwrap()
}

fn plan_to_add(evidence: &Evidence) -> Plan {
    plan_for(evidence, json!({ "kind": "add", "newcomer": format!("z={}", url("z")) }))
}

fn codes(causes: &[Cause]) -> Vec<CauseCode> {
    causes.iter().map(|cause| cause.code).collect()
}

fn has_finding(report: &StatusReport, code: FindingCode) -> bool {
    report.findings.iter().any(|finding| finding.code == code)
}

fn member<'a>(report: &'a StatusReport, name: &str) -> &'a MemberStatus {
    report.members.iter().find(|member| member.name.as_deref() == Some(name)).unwrap()
}

/// The cluster with these fields set in each member's status, in the order of the notation.
fn altered(cluster: &str, fields: &[Value]) -> Value {
    let mut sources = sources(cluster, "3.6.14");
    for (report, fields) in sources["endpoints"].as_array_mut().unwrap().iter_mut().zip(fields) {
        report.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    }
    sources
}

/// The members that an assumption is about, if it is listed.
fn assumed(all: &[Assumption], code: AssumptionCode) -> Option<Vec<raft_roster::MemberId>> {
    all.iter().find(|assumption| assumption.code == code).map(|assumption| assumption.members.clone())
}
