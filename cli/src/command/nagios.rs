//! A status as a Nagios plugin gives it: one line, and an exit code of Nagios's.

use raft_roster::inspect::{Answer, Expectations, Severity, StatusReport, expect};

use super::page::Page;
use super::parts::unmet;
use super::{Failure, Result};

#[derive(Clone, Copy, Debug)]
enum State {
    Ok = 0,
    Warning = 1,
    Critical = 2,
    Unknown = 3,
}

pub(super) fn answer(report: &StatusReport) -> Result<u8> {
    let mut no_warning = Expectations::default();
    no_warning.fail_on = Some(Severity::Warning);
    let strict = expect(report, &no_warning);
    let state = match (report.answer, strict.answer) {
        (Answer::Blocked, _) => State::Critical,
        (Answer::Unknown, _) => State::Unknown,
        (Answer::Fine, Answer::Fine) => State::Ok,
        (Answer::Fine, _) => State::Warning,
    };
    let mut sentences: Vec<&str> = [report.summary.as_str()].into_iter().chain(unmet(report)).collect();
    for cause in &strict.causes {
        if !sentences.contains(&cause.message.as_str()) {
            sentences.push(&cause.message);
        }
    }
    let figures = [
        ("voters", report.votes.map(|votes| votes.voters)),
        ("voters_up", report.votes.map(|votes| votes.up)),
        ("failure_tolerance", report.failure_tolerance),
    ];
    let figures: Vec<String> =
        figures.iter().filter_map(|(name, value)| Some(format!("{name}={}", (*value)?))).collect();
    say(state, &sentences.join(" "), &figures)
}

/// Our code for bad input is Nagios's for a critical state, and Nagios shows only standard output.
pub(super) fn fail(failure: Failure) -> Result<u8> {
    match failure {
        Failure::Input(message) => say(State::Unknown, &message, &[]),
        other => Err(other),
    }
}

fn say(state: State, text: &str, figures: &[String]) -> Result<u8> {
    // Whatever follows a bar is read as figures, and a member's name may hold one.
    let mut line = format!("ETCD {} - {}", format!("{state:?}").to_uppercase(), text.replace('|', "\\x7c"));
    if !figures.is_empty() {
        line = format!("{line} | {}", figures.join(" "));
    }
    let mut page = Page::output();
    page.line(line);
    page.finish(state as u8)
}
