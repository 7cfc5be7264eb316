//! What several reports show alike.

use std::collections::BTreeMap;

use raft_roster::Version;
use raft_roster::inspect::{Answer, CauseCode, Finding, FlagFormat, Note, Severity, StatusReport, render_flags};
use serde::Serialize;

use super::page::{BOLD, CYAN, Cell, DIM, GREEN, PLAIN, Page, RED, YELLOW, print_json, styled};
use super::{Result, exit};

pub(super) fn exit_code(answer: Answer) -> u8 {
    match answer {
        Answer::Fine => exit::FINE,
        Answer::Blocked => exit::BLOCKED,
        Answer::Unknown => exit::UNKNOWN,
    }
}

pub(super) fn answer_in_json(report: &impl Serialize, answer: Answer) -> Result<u8> {
    print_json(report).map(|()| exit_code(answer))
}

/// The sentences about `--min-tolerance` and `--expect-voters`, which no finding repeats.
pub(super) fn unmet(report: &StatusReport) -> impl Iterator<Item = &str> {
    let is_unmet = |code| matches!(code, CauseCode::ToleranceBelowExpected | CauseCode::VotersNotAsExpected);
    report.causes.iter().filter(move |cause| is_unmet(cause.code)).map(|cause| cause.message.as_str())
}

pub(super) fn unknown() -> Cell {
    styled("?", DIM)
}

pub(super) fn known(value: Option<impl ToString>) -> Cell {
    value.map_or_else(unknown, |value| value.to_string().into())
}

pub(super) fn minor(version: &Version) -> String {
    format!("{}.{}", version.major(), version.minor())
}

/// The name that a code or a kind has in JSON.
pub(super) fn name_of(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| Some(name.as_str()?.into())).unwrap_or_default()
}

/// etcdctl joins several values with commas.
pub(super) fn split_at_commas(values: &[String]) -> Vec<String> {
    values.iter().flat_map(|value| value.split(',')).map(String::from).collect()
}

impl Page {
    pub(super) fn answer(&mut self, answer: Answer, summary: &str) {
        let style = match answer {
            Answer::Fine => GREEN,
            Answer::Blocked => RED,
            Answer::Unknown => YELLOW,
        };
        self.gap();
        self.say(styled(summary, style.bold()));
    }

    pub(super) fn findings<'a>(&mut self, findings: impl IntoIterator<Item = &'a Finding>) {
        for finding in findings {
            let style = match finding.severity {
                Severity::Blocking => RED,
                Severity::Warning => YELLOW,
                Severity::Info => CYAN,
            };
            self.gap();
            self.hang(styled(name_of(finding.severity) + ": ", style.bold()), styled(name_of(finding.code), BOLD));
            self.hang("  ", &finding.message);
            self.hang(styled("  -> ", CYAN), &finding.advice);
        }
    }

    pub(super) fn list(&mut self, title: &str, items: impl IntoIterator<Item: AsRef<str>>) {
        self.section(title, items, PLAIN);
    }

    pub(super) fn small_print(&mut self, assumptions: &[String], notes: &[Note]) {
        self.section("Assumed", assumptions, DIM);
        self.section("Notes", notes.iter().map(|note| format!("{}: {}", note.source, note.message)), DIM);
    }

    /// Arguments get a line each, and can still be pasted as one command.
    pub(super) fn flags(&mut self, flags: &BTreeMap<String, String>, format: FlagFormat, indent: &str) -> Result<()> {
        for (at, (flag, value)) in flags.iter().enumerate() {
            let line = render_flags(&[(flag.clone(), value.clone())].into(), format)?;
            let end = if format == FlagFormat::Args && at + 1 < flags.len() { " \\" } else { "" };
            self.verbatim(&format!("{indent}{}{end}", line.trim_end_matches('\n')), CYAN);
        }
        Ok(())
    }
}
