//! Logs, other tools' output, and texts too long to hold.
#![cfg(feature = "inspect")]

#[path = "../common/mod.rs"]
mod common;
mod failures;
mod joining;
mod recorded;
mod rounds;
mod starting;
mod streaming;
mod tools;

use raft_roster::inspect::{AdviceOptions, Evidence, Finding, FindingCode, Severity, StatusReport, read_text, status};

fn read(text: impl AsRef<[u8]>) -> Evidence {
    read_text("log", text.as_ref())
        .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(text.as_ref())))
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    read_text("log", text.as_ref()).unwrap_err().to_string()
}

fn report(text: impl AsRef<[u8]>) -> StatusReport {
    status(&read(text), &AdviceOptions::default()).unwrap()
}

/// The codes of the findings that need attention.
fn troubles(text: impl AsRef<[u8]>) -> Vec<FindingCode> {
    report(text).findings.iter().filter(|found| found.severity > Severity::Info).map(|found| found.code).collect()
}

fn finding(text: impl AsRef<[u8]>, code: FindingCode) -> Finding {
    let findings = report(text).findings;
    findings.iter().find(|found| found.code == code).unwrap_or_else(|| panic!("no {code:?} in {findings:#?}")).clone()
}

/// What a real server or etcdctl wrote, such as `removed.3.6-json`.
fn log(name: &str) -> String {
    std::fs::read_to_string(common::fixtures().join(format!("logs/{name}.log"))).unwrap()
}

fn posted(name: &str) -> String {
    std::fs::read_to_string(common::repository().join("tests/fixtures/reports").join(name)).unwrap()
}
