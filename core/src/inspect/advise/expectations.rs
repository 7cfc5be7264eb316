//! What a monitor or a pipeline wants of a cluster beyond a quorum.

use serde::{Deserialize, Serialize};

use super::codes::{CauseCode, Severity};
use super::finding::Answer;
use super::reasons::Cause;
use super::status::StatusReport;
use crate::inspect::words::count;

/// What must hold, besides a quorum, for a status to be fine.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Expectations {
    /// No finding may be this severe, but for those that matter only for later work.
    pub fail_on: Option<Severity>,
    /// The cluster must be able to survive this many more failures.
    pub min_tolerance: Option<u32>,
    /// The cluster must have exactly this many voters.
    pub voters: Option<u32>,
}

/// The report, with an answer and causes that also say whether the cluster is as expected.
///
/// An expectation that fails blocks it. One that the sources cannot settle makes a fine answer unknown.
pub fn expect(report: &StatusReport, expectations: &Expectations) -> StatusReport {
    let mut unmet = Vec::new();
    if let Some(severity) = expectations.fail_on {
        let severe = report.findings.iter().filter(|finding| finding.severity >= severity && !finding.background);
        unmet.extend(severe.map(|finding| (Answer::Blocked, Cause::of(finding))));
    }
    unmet.extend(expectations.min_tolerance.and_then(|least| tolerance(report, least)));
    unmet.extend(expectations.voters.and_then(|expected| voters(report, expected)));

    let mut report = report.clone();
    for (answer, cause) in unmet {
        if report.answer != Answer::Blocked {
            report.answer = answer;
        }
        if !report.causes.contains(&cause) {
            report.causes.push(cause);
        }
    }
    report
}

fn tolerance(report: &StatusReport, least: u32) -> Option<(Answer, Cause)> {
    // Members of unknown health may still be too few to matter, or too few to help.
    let at_worst = report.votes.map(|votes| votes.reliable.saturating_sub(votes.quorum));
    let at_best = report.votes.map(|votes| (votes.up + votes.unknown).saturating_sub(votes.quorum));
    let failures = count(least, "failure");
    let (answer, message) = match report.failure_tolerance.or(at_best.filter(|&most| most < least)) {
        Some(spare) if spare < least => {
            (Answer::Blocked, format!("The cluster is expected to survive {failures}, but it can survive {spare}."))
        }
        None if at_worst.unwrap_or(0) < least => {
            (Answer::Unknown, format!("It is not known whether the cluster can survive {failures}."))
        }
        _ => return None,
    };
    Some((answer, Cause::new(CauseCode::ToleranceBelowExpected, &[], message)))
}

fn voters(report: &StatusReport, expected: u32) -> Option<(Answer, Cause)> {
    let wanted = count(expected, "voter");
    let (answer, message) = match report.votes.map(|votes| votes.voters) {
        Some(voters) if voters == expected => return None,
        Some(voters) => (Answer::Blocked, format!("The cluster is expected to have {wanted}, but it has {voters}.")),
        None => (Answer::Unknown, format!("It is not known whether the cluster has {wanted}.")),
    };
    Some((answer, Cause::new(CauseCode::VotersNotAsExpected, &[], message)))
}
