//! A status as a Nagios plugin gives it: one line, and an exit code of Nagios's.

use std::ffi::OsString;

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

/// Whether these arguments, which may not parse, ask for a plugin's answer.
pub(super) fn is_asked_for(arguments: &[OsString]) -> bool {
    let is_apart = arguments.windows(2).any(|pair| pair[0] == "--format" && pair[1].eq_ignore_ascii_case("nagios"));
    is_apart || arguments.iter().any(|word| word.eq_ignore_ascii_case("--format=nagios"))
}

/// The first paragraph of clap's message has the fault, and the rest is about usage.
pub(super) fn refuse_usage(error: &clap::Error) -> Result<u8> {
    let text = error.to_string();
    let fault: Vec<&str> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
    say(State::Unknown, fault.join(" ").trim_start_matches("error: "), &[])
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
