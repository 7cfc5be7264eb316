//! What state a cluster is in, and what is wrong with it.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::picture::{MemberStatus, Picture};
use super::votes::{Votes, is_lagging};
use super::words::{Names, agree, count, list, printable};
use crate::guard::observations::View;
use crate::guard::require_caught_up;
use crate::inspect::{AdviceOptions, Answer, Evidence, Finding, FindingCode as Code, Note, Severity};
use crate::{Cluster, ClusterId, Configuration, Error, MemberId, Result, Rules, Version};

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
    /// How many more voters may fail. It is 0 too if there is no quorum.
    pub failure_tolerance: Option<u32>,
    /// The count behind those two.
    pub votes: Option<Votes>,
    /// What is wrong or notable, the most severe first.
    pub findings: Vec<Finding>,
    /// What was taken for granted.
    pub assumptions: Vec<String>,
    /// What the readers noticed.
    pub notes: Vec<Note>,
}

/// Says what state the cluster is in. It fails if a member in the options does not fit exactly one.
pub fn status(evidence: &Evidence, options: &AdviceOptions) -> Result<StatusReport> {
    let picture = Picture::new(evidence, options)?;
    let votes = picture.votes();
    let findings = picture.findings();
    let is_leaderless = picture.reports.is_leaderless();
    let answer = match votes.and_then(|votes| votes.has_quorum) {
        _ if findings.iter().any(|finding| finding.severity == Severity::Blocking) => Answer::Blocked,
        Some(true) if picture.doubts().is_empty() => Answer::Fine,
        _ => Answer::Unknown,
    };
    let mut assumptions = picture.assumptions.clone();
    assumptions.extend(picture.doubts().into_iter().filter(|_| picture.list.is_some()));
    let summary = match votes.and_then(|votes| votes.has_quorum) {
        Some(false) if !picture.phantom_voters().is_empty() => "The member list is not Raft's.".into(),
        Some(true) | None if is_leaderless => "The cluster has no leader.".into(),
        _ => summarise(votes),
    };
    Ok(StatusReport {
        answer,
        summary,
        cluster_id: picture.sources.cluster_id,
        cluster_version: picture.cluster_version,
        downgrade_enabled: picture.downgrade_enabled,
        downgrade_target: picture.downgrade_target,
        leader: picture.leader,
        members_source: picture.list.map(|list| list.source.clone()),
        members: picture.members,
        removed_ids: picture.removed_ids,
        quorum: votes.map(|votes| votes.quorum),
        failure_tolerance: if is_leaderless { Some(0) } else { votes.and_then(|votes| votes.failure_tolerance) },
        votes,
        findings,
        assumptions,
        notes: evidence.notes.clone(),
    })
}

fn summarise(votes: Option<Votes>) -> String {
    let Some(votes) = votes else { return "The sources do not say who votes.".into() };
    let tally = votes.tally();
    match (votes.has_quorum, votes.failure_tolerance) {
        (Some(false), _) => format!("The cluster has no quorum, with {tally}."),
        (Some(true), Some(0)) => format!("The cluster has a quorum, with {tally}. It survives no failure."),
        (Some(true), Some(spare)) => {
            format!("The cluster has a quorum, with {tally}. It survives {}.", count(spare, "failure"))
        }
        (Some(true), None) => format!("The cluster has a quorum, with {tally}."),
        (None, _) => {
            let best = count((votes.up + votes.unknown).saturating_sub(votes.quorum), "failure");
            format!("The quorum is unknown, with {tally}. At best the cluster survives {best}.")
        }
    }
}

impl Picture<'_> {
    pub(crate) fn votes(&self) -> Option<Votes> {
        self.list.filter(|_| self.members.iter().all(|member| member.is_learner.is_some()))?;
        let voters = self.select(|member| member.is_learner == Some(false));
        Some(Votes::count(&Configuration { voters, ..Configuration::default() }, |id| self.member(id)?.up))
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        let mut findings = self.quorum_findings();
        findings.extend(self.corruption_finding());
        findings.extend(self.space_finding());
        findings.extend(self.source_findings());
        findings.extend(self.store_findings());
        findings.extend(self.members.iter().flat_map(|member| self.member_finding(member)));
        findings.extend(self.members.iter().flat_map(|member| self.error_finding(member)));
        findings.extend(self.duplicate_names());
        findings.extend(self.release_findings());
        findings.extend(self.unchecked_stores());
        findings.extend(self.gaps());
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings
    }

    fn quorum_findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let votes = self.votes();
        let down = self.select(|member| member.is_learner == Some(false) && member.up == Some(false));
        let recover = "Bring voters back on their own data. If that cannot be done, any plan gives the recovery.";
        match votes {
            _ if !self.phantom_voters().is_empty() => {}
            Some(votes) if votes.has_quorum == Some(false) => {
                let message = format!("Nothing can commit, with {}.", votes.tally());
                findings.push(Finding::new(Code::QuorumLost, down, message, recover));
            }
            _ if self.reports.is_leaderless() => {
                let advice = "Ask again, in case an election was under way. If it lasts, check the network between \
                    the peer URLs, and bring voters back on their own data.";
                findings.push(Finding::new(Code::NoLeader, [], "The members that answered have no leader.", advice));
            }
            Some(votes) if votes.up + votes.unknown == votes.quorum => {
                let advice = match down.as_slice() {
                    [] => "Grow the cluster to three voters, adding each as a learner.".into(),
                    down => format!("Bring back or replace {} before any other work.", self.labels(down)),
                };
                let message = format!("One more failure loses the quorum, with {}.", votes.tally());
                findings.push(Finding::new(Code::FragileQuorum, down, message, advice));
            }
            _ => {}
        }
        if let Some(voters) = votes.map(|votes| votes.voters).filter(|voters| *voters > 0 && voters % 2 == 0) {
            let message = format!("{voters} voters survive no more failures than {} would.", voters - 1);
            findings.push(Finding::new(Code::EvenVoterCount, [], message, "Add a voter, or remove one."));
        }
        findings
    }

    fn member_finding(&self, member: &MemberStatus) -> Vec<Finding> {
        let (id, who) = (member.id, self.label(member.id));
        let finding = |code, message: String, advice: &str| Finding::new(code, [id], message, advice);
        let is_learner = member.is_learner == Some(true);
        let mut findings = Vec::new();
        if member.is_unstarted() {
            let urls = list(member.peer_urls.iter().flatten().map(|url| printable(url)));
            let weight = if member.is_learner == Some(false) { " It counts towards the quorum." } else { "" };
            let advice = "Start it with --initial-cluster-state=existing, or remove it by its ID. If you know it to be \
                running, a backend from 3.5 has lost its name: restart it.";
            let message = format!("{who} was added at {urls} and has never started.{weight}");
            findings.push(finding(Code::UnstartedMember, message, advice));
        }
        if member.up == Some(false) && is_learner {
            let advice = "If nobody is about to start it, remove it by its ID; that costs no vote.";
            let message = format!("Learner {who} is not running, and holds a learner slot.");
            findings.push(finding(Code::OrphanedLearner, message, advice));
        } else if member.up == Some(false) && !member.is_unstarted() {
            let advice = "Start it on its own data. If its data is lost it cannot rejoin under its ID, whether as \
                `new` or as `existing`: remove it, and add it again as a learner.";
            findings.push(finding(Code::MemberDown, format!("{who} is down or cut off."), advice));
        } else if member.up == Some(true) {
            findings.extend(self.progress_finding(member));
            findings.extend(self.backlog_finding(id));
        }
        findings
    }

    fn progress_finding(&self, member: &MemberStatus) -> Option<Finding> {
        let (id, who, observations) = (member.id, self.label(member.id), self.observations());
        let position =
            format!("at index {} of the leader's {}", member.raft_index?, self.member(self.leader?)?.raft_index?);
        let (code, message, advice) = if member.is_learner? {
            let rules = self.releases_of(self.leader).pop().and_then(|release| Rules::etcd(release).ok())?;
            match require_caught_up(&View::new(&Cluster::new(rules), &observations), id) {
                Ok(()) if self.unfit().corrupt.contains(&id) || self.backlog_finding(id).is_some() => return None,
                Ok(()) if !is_lagging(&observations, id) => {
                    (Code::PromotableLearner, format!("Learner {who} has caught up."), "Promote it if it is to vote.")
                }
                Ok(()) | Err(Error::LearnerNotReady { .. }) => (
                    Code::LaggingLearner,
                    format!("Learner {who} is {position}, too far behind to be promoted."),
                    "Wait, and look again. If its index does not rise, check its log and its disk.",
                ),
                Err(_) => return None,
            }
        } else if is_lagging(&observations, id) {
            (Code::LaggingVoter, format!("{who} is {position}."), "Stop no other member until it has caught up.")
        } else {
            return None;
        };
        Some(Finding::new(code, [id], message, advice))
    }

    fn error_finding(&self, member: &MemberStatus) -> Option<Finding> {
        let errors = list(member.errors.iter().map(|error| format!("{error:?}")));
        let message = format!("Asking {} gave {errors}.", self.label(member.id));
        let advice = "Read its log, and `etcdctl alarm list`. A health check also fails when there is no quorum.";
        let is_news = !member.errors.is_empty() && member.up != Some(false);
        is_news.then(|| Finding::new(Code::MemberErrors, [member.id], message, advice))
    }

    fn duplicate_names(&self) -> Option<Finding> {
        let is_shared = |m: &MemberStatus| self.members.iter().any(|other| other.id != m.id && other.name == m.name);
        let ids = self.select(|member| member.name.is_some() && !member.is_nameless() && is_shared(member));
        let message = format!("{} do not have names of their own.", self.labels(&ids));
        let advice = "No member can join until names are unique. If one of a pair is a former member that came \
            back with an upgrade to 3.6, remove it by its ID; otherwise restart it with another --name.";
        (!ids.is_empty()).then(|| Finding::new(Code::DuplicateName, ids, message, advice))
    }

    /// What the sources leave out.
    fn gaps(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.list.is_none() {
            let message = "No source lists the members, so there may be more than those that answered.";
            findings.push(Finding::new(Code::MembersUnknown, [], message, "Add the output of `etcdctl member list`."));
        }
        let ids = self.select(|member| member.is_learner.is_none());
        if !ids.is_empty() {
            let message = format!("No source says whether {} {}.", self.labels(&ids), agree(&ids, "votes", "vote"));
            findings.push(Finding::new(Code::RolesUnknown, ids, message, "Add `etcdctl member list`, without --hex."));
        }
        let ids = self.select(|member| member.up.is_none());
        if !ids.is_empty() {
            let message =
                format!("No fresh source settles whether {} {} up.", self.labels(&ids), agree(&ids, "is", "are"));
            let advice = "Add the output of `etcdctl endpoint status --cluster`, with its standard error.";
            findings.push(Finding::new(Code::HealthUnknown, ids, message, advice));
        }
        findings
    }
}
