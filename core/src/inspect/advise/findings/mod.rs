//! What is wrong or notable in an assessment, in words.

mod data;
mod gaps;
mod headroom;
pub(crate) mod lock;
pub(super) mod logged;
mod members;
mod placement;
pub(super) mod quorum;
mod releases;
mod sources;
mod stores;

use std::cmp::Reverse;

use super::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::value::sort::sort_by_key;

/// Every finding, the most severe first.
pub(crate) fn findings(assessment: &Assessment) -> Vec<Finding> {
    let topics = [
        quorum::find,
        data::find,
        headroom::find,
        sources::find,
        logged::find,
        stores::find,
        members::find,
        releases::find,
        gaps::find,
        placement::find,
        lock::find,
    ];
    let mut findings: Vec<Finding> = topics.iter().flat_map(|find| find(assessment)).collect();
    findings.extend(super::loopback::find(assessment));
    sort_by_key(&mut findings, |finding| Reverse(finding.severity));
    findings
}
