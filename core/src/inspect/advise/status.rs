//! What state a cluster is in, and what is wrong with it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::assumptions::{self, Assumption};
use super::codes::FindingCode;
use super::finding::{Answer, Finding};
use super::findings::{findings, logged};
use super::obstacles::{blind_spots, explain_doubt};
use super::reasons::{Cause, Reasons};
use crate::inspect::assess::attribution::current;
use crate::inspect::assess::leadership::Leadership;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::assess::proof::Basis;
use crate::inspect::assess::votes::Votes;
use crate::inspect::assess::{Assessment, assess};
use crate::inspect::read::evidence::{EndpointReport, Evidence, Note};
use crate::inspect::read::lock::Lock;
use crate::inspect::words::{Names, agree, count, survives};
use crate::{ClusterId, MemberId, Result, Version};

/// A cluster as the evidence shows it. What no source says is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StatusReport {
    /// Blocked if a finding is blocking; otherwise fine if the cluster is known to have a quorum.
    pub answer: Answer,
    /// The state of the quorum in a sentence.
    pub summary: String,
    /// The cluster's ID.
    pub cluster_id: Option<ClusterId>,
    /// The cluster version.
    pub cluster_version: Option<Version>,
    /// Whether a downgrade is enabled.
    pub downgrade_enabled: Option<bool>,
    /// Its target.
    pub downgrade_target: Option<Version>,
    /// The leader.
    pub leader: Option<MemberId>,
    /// The source whose member list is believed. Without one, `members` are only those that answered.
    pub members_source: Option<String>,
    /// The members, in ascending order of ID.
    pub members: Vec<MemberStatus>,
    /// The retired IDs, which only files show.
    pub removed_ids: Option<Vec<MemberId>>,
    /// How many votes a commit needs.
    pub quorum: Option<u32>,
    /// How many more reliable voters may fail. It is 0 too if there is no quorum.
    pub failure_tolerance: Option<u32>,
    /// The count behind those two.
    pub votes: Option<Votes>,
    /// What is wrong or notable, the most severe first.
    pub findings: Vec<Finding>,
    /// The assumptions in words, and any doubt about the member list.
    pub assumptions: Vec<String>,
    /// What the readers noticed.
    pub notes: Vec<Note>,
    /// Why the answer is blocked or unknown. It is empty if the answer is fine.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// What was taken for granted.
    #[serde(default)]
    pub assumed: Vec<Assumption>,
    /// One report for each endpoint that was asked and that no member is known to have.
    #[serde(default)]
    pub other_endpoints: Vec<EndpointReport>,
    /// The lock, if a look at the running cluster found it held.
    #[serde(default)]
    pub lock: Option<Lock>,
}

/// Says what state the cluster is in. It fails if a member in the options does not fit exactly one.
pub fn status(evidence: &Evidence, options: &AdviceOptions) -> Result<StatusReport> {
    let assessment = assess(evidence, options)?;
    let (votes, findings) = (assessment.votes(), findings(&assessment));
    let doubts: Reasons = assessment.doubts.iter().map(|doubt| explain_doubt(&assessment, doubt)).collect();
    let blocking: Vec<Cause> = findings.iter().filter(|finding| finding.is_blocking()).map(Cause::of).collect();
    let (answer, causes) = match votes.and_then(|votes| votes.has_quorum) {
        _ if !blocking.is_empty() => (Answer::Blocked, blocking),
        Some(true) if doubts.causes.is_empty() => (Answer::Fine, Vec::new()),
        _ => {
            let is_gap =
                |finding: &&Finding| matches!(finding.code, FindingCode::RolesUnknown | FindingCode::HealthUnknown);
            let gaps = findings.iter().filter(is_gap).map(Reasons::of);
            (
                Answer::Unknown,
                Reasons::from_iter([doubts.clone(), blind_spots(&findings)].into_iter().chain(gaps)).causes,
            )
        }
    };
    let mut assumed = assumptions::about_health(&assessment);
    if answer == Answer::Fine {
        assumed.extend(assumptions::about_timing(&assessment));
        let can_spare = votes.is_some_and(|votes| votes.failure_tolerance > Some(0));
        assumed.extend(assumptions::about_followers(&assessment).filter(|_| can_spare));
    }
    let mut assumptions = assumptions::sentences(&assumed);
    assumptions.extend(doubts.why().into_iter().filter(|_| assessment.members.list.is_some()));

    let has_former_members = !assessment.members.with_basis(Basis::FormerMember).is_empty();
    let cannot_spare = assessment.leadership == Leadership::Leaderless || has_former_members;
    let (summary, other_endpoints) = (summarise(&assessment, has_former_members), other_endpoints(&assessment));
    let Assessment { sources, members, leadership, versions, .. } = assessment;
    Ok(StatusReport {
        answer,
        summary,
        cluster_id: sources.cluster_id,
        cluster_version: versions.cluster,
        downgrade_enabled: versions.downgrade_enabled,
        downgrade_target: versions.downgrade_target,
        leader: leadership.leader(),
        members_source: members.list.map(|list| list.source.clone()),
        members: members.all,
        removed_ids: members.removed_ids,
        quorum: votes.map(|votes| votes.quorum),
        failure_tolerance: if cannot_spare { Some(0) } else { votes.and_then(|votes| votes.failure_tolerance) },
        votes,
        findings,
        assumptions,
        notes: evidence.notes.clone(),
        causes,
        assumed,
        other_endpoints,
        lock: evidence.lock.clone(),
    })
}

fn summarise(assessment: &Assessment, has_former_members: bool) -> String {
    let votes = assessment.votes();
    match assessment.leadership {
        _ if has_former_members => {
            return "The cluster has a leader, but lists members that Raft does not count.".into();
        }
        Leadership::Split(_) => return "The cluster has two leaders.".into(),
        Leadership::Leaderless if votes.is_none_or(|votes| votes.has_quorum != Some(false)) => {
            return "The cluster has no leader.".into();
        }
        _ => {}
    }
    let Some(votes) = votes else { return summarise_without_votes(assessment) };
    let tally = votes.tally();
    match (votes.has_quorum, votes.failure_tolerance) {
        (Some(false), _) => format!("The cluster has no quorum, with {tally}."),
        (Some(true), Some(spare)) => {
            format!("The cluster has a quorum, with {tally}. It {}.", survives(spare))
        }
        (Some(true), None) => format!("The cluster has a quorum, with {tally}."),
        (None, _) => format!("It is not known whether the cluster has a quorum, with {tally}."),
    }
}

fn summarise_without_votes(assessment: &Assessment) -> String {
    let Assessment { members, leadership, .. } = assessment;
    if members.all.is_empty() && logged::shows_trouble(assessment) {
        return "The log shows trouble, but no source shows whether the cluster has a quorum.".into();
    }
    let led = members.select(|member| member.in_touch.basis == Basis::FollowsLeader);
    let agreement = leadership.leader().filter(|_| !led.is_empty()).map(|leader| {
        let (who, agrees) = (count(led.len() as u32, "member"), agree(&led, "says", "agree"));
        format!(" {who} {agrees} that {} leads.", members.label(leader))
    });
    format!("The sources do not say which members are voters.{}", agreement.unwrap_or_default())
}

fn other_endpoints(Assessment { heard, .. }: &Assessment) -> Vec<EndpointReport> {
    let is_members = |report| heard.iter().any(|other| other.member.is_some() && other.report.shares_endpoint(report));
    let others = current(heard).map(|heard| heard.report).filter(|report| !is_members(report));
    // Of several reports from one endpoint, one with an error says the most.
    let mut by_endpoint = BTreeMap::new();
    for (endpoint, report) in others.filter_map(|report| Some((report.endpoint.as_ref()?, report))) {
        let kept: &mut &EndpointReport = by_endpoint.entry(endpoint).or_insert(report);
        if kept.errors.is_empty() {
            *kept = report;
        }
    }
    by_endpoint.into_values().cloned().collect()
}
