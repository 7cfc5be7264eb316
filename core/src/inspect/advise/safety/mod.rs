//! Whether something is safe, whatever etcd would say to it.
//!
//! Safe means that the reliable voters are a quorum throughout ([`quorum`]), and that nothing else is harmed.

mod quorum;

use super::assumptions::Assumption;
use super::codes::CauseCode as Code;
use super::question::Subject;
use super::reasons::{Cause, Reasons, Remedy, RemedyCode};
use super::refusals::bring_back_or_remove;
use crate::guard::observations::View;
use crate::guard::progress::require_promotable;
use crate::inspect::assess::situation::Situation;
use crate::inspect::assess::votes::Votes;
use crate::inspect::read::address::is_same_socket;
use crate::inspect::words::{Names, agree};
use crate::value::release::{Behaviour, Release};
use crate::{Change, Cluster, Error, Member, MemberId, Version};

pub(crate) const GIVE_STATUS: &str =
    "Add fresh output of `etcdctl endpoint status --cluster`, or say which members are up and down.";

pub(crate) struct Safety {
    pub(crate) safe: Option<bool>,
    pub(crate) before: Votes,
    /// `None` if the change cannot be made.
    pub(crate) after: Option<Votes>,
    pub(crate) reasons: Reasons,
    pub(crate) assumed: Vec<Assumption>,
}

pub(crate) fn judge(situation: Situation, subject: &Subject) -> Safety {
    let before = situation.votes();
    let safety = Safety { safe: Some(true), before, after: None, reasons: Reasons::default(), assumed: Vec::new() };
    let mut judge = Judge { situation, cluster: situation.cluster, safety };
    match subject {
        Subject::Stop(ids) => judge.stop(ids),
        Subject::Change(change) => judge.change(change),
    }
    judge.safety
}

struct Judge<'a> {
    situation: Situation<'a>,
    cluster: &'a Cluster,
    safety: Safety,
}

impl Judge<'_> {
    /// Records a cause for which it is unsafe, or of which it is not known whether it is.
    fn object(&mut self, is_certain: bool, code: Code, members: &[MemberId], message: impl Into<String>) {
        self.safety.safe = (is_certain || self.is_unsafe()).then_some(false);
        self.safety.reasons.causes.push(Cause::new(code, members, message));
    }

    fn is_unsafe(&self) -> bool {
        self.safety.safe == Some(false)
    }

    fn remark(&mut self, message: impl Into<String>) {
        self.safety.reasons.remarks.push(message.into());
    }

    fn advise(&mut self, code: RemedyCode, members: &[MemberId], message: impl Into<String>) {
        self.safety.reasons.remedies.push(Remedy::new(code, members, message));
    }

    fn advise_wait(&mut self, behind: &[MemberId]) {
        self.advise(RemedyCode::Wait, behind, format!("Wait for {} to catch up.", self.cluster.labels(behind)));
    }

    fn stop(&mut self, ids: &[MemberId]) {
        self.count_votes(self.cluster.configuration(), ids);
        if !self.is_unsafe() {
            return ids.iter().for_each(|&id| self.mind_leader(id));
        }
        let learners: Vec<MemberId> = self.cluster.learners().map(|m| m.id).filter(|id| !ids.contains(id)).collect();
        if self.safety.before.has_quorum == Some(false) {
        } else if !learners.is_empty() {
            let (who, has) = (self.cluster.labels(&learners), agree(&learners, "has", "have"));
            self.remark(format!("As a learner, {who} {has} no vote."));
            let advice = format!(
                "Wait for {who} to catch up, and promote it. If a member is leaving for good, remove it from \
                the cluster before you stop it."
            );
            self.advise(RemedyCode::PromoteLearner, &learners, advice);
        } else if ids.len() > 1 {
            self.advise(RemedyCode::StopFewer, ids, "Stop fewer members at a time.");
        } else if self.safety.before.voters < 3 {
            self.advise(RemedyCode::GrowCluster, &[], "Grow the cluster to three voters first, or accept the outage.");
        }
    }

    fn change(&mut self, change: &Change) {
        let mut next = self.cluster.clone();
        if next.apply(change).is_err() {
            return self.object(true, Code::InvalidChange, &[], "The change cannot be made.");
        }
        let silent: Vec<MemberId> = change.parts().iter().filter_map(|part| self.silenced_by(part)).collect();
        self.count_votes(next.configuration(), &silent);
        self.mind_commit();
        for part in change.parts() {
            self.mind_addresses(part);
            match *part {
                Change::Add { ref member } if !member.is_learner => {
                    self.remark("A new voter counts towards the quorum before it has started.");
                    let advice = "Add the new member as a learner, start it, and promote it once it has caught up.";
                    self.advise(RemedyCode::AddAsLearner, &[], advice);
                }
                Change::Promote { id } => self.promote(id),
                Change::Remove { id } | Change::Demote { id } if !self.is_unsafe() => self.mind_leader(id),
                Change::UpdatePeerUrls { id, .. } => self.update(id, &next, silent.contains(&id)),
                Change::EnableDowngrade { ref target } => self.downgrade(target),
                _ => {}
            }
        }
    }

    fn silenced_by(&self, change: &Change) -> Option<MemberId> {
        match change {
            Change::Add { member } => Some(member.id),
            // A lone voter needs nobody to reach it.
            Change::UpdatePeerUrls { id, .. } if self.cluster.configuration().voters == [*id] => None,
            Change::UpdatePeerUrls { id, peer_urls } => {
                let keeps_one = self.cluster.member(*id)?.peer_urls.iter().any(|url| peer_urls.contains(url));
                (!keeps_one).then_some(*id)
            }
            _ => None,
        }
    }

    /// etcd compares a new peer URL only with other peer URLs, and only as text.
    fn mind_addresses(&mut self, change: &Change) {
        let (id, urls) = match change {
            _ if !self.cluster.rules().is_etcd() => return,
            Change::Add { member } => (member.id, &member.peer_urls),
            Change::UpdatePeerUrls { id, peer_urls } => (*id, peer_urls),
            _ => return,
        };
        let is_taken = |theirs: &[String]| theirs.iter().any(|their| urls.iter().any(|url| is_same_socket(url, their)));
        let listens = |member: &&Member| member.id != id && is_taken(&member.peer_urls);
        if let Some(owner) = self.cluster.members().iter().find(|member| is_taken(&member.client_urls)) {
            let who = self.cluster.label(owner.id);
            let message = format!("The URL given is a client URL of {who}, so it cannot also be a peer URL.");
            self.object(true, Code::AddressInUse, &[owner.id], message);
            self.advise(
                RemedyCode::CorrectRequest,
                &[],
                "Give the member's own peer URL, which usually has the port 2380.",
            );
        } else if let Some(owner) = self.cluster.members().iter().find(listens) {
            let who = self.cluster.label(owner.id);
            let message = format!("{who} already uses the host and port of that URL.");
            self.object(true, Code::AddressInUse, &[owner.id], message);
            let advice = format!(
                "Use another port, or remove {who} first. To turn on peer TLS, update the peer URL of {who} \
                    instead."
            );
            self.advise(RemedyCode::CorrectRequest, &[owner.id], advice);
        }
    }

    fn mind_leader(&mut self, id: MemberId) {
        if self.situation.seen.leader == Some(id) && self.safety.before.voters > 1 {
            let advice = format!(
                "{} is the leader. Move leadership first, to spare clients an election.",
                self.cluster.label(id)
            );
            self.advise(RemedyCode::MoveLeader, &[id], advice);
        }
    }

    fn promote(&mut self, id: MemberId) {
        let who = self.cluster.label(id);
        let progress = require_promotable(&View::new(self.cluster, self.situation.seen), id);
        match (self.situation.is_up(id), progress) {
            (Some(false), _) => {
                self.object(
                    true,
                    Code::MemberDown,
                    &[id],
                    format!("{who} is down, so promoting it could raise the quorum without adding a working voter."),
                );
                self.advise(RemedyCode::StartMember, &[id], format!("Start {who}, and let it catch up."));
            }
            (_, Err(Error::LearnerNotReady { match_index, leader_index, .. })) => {
                let message = format!("{who} is at index {match_index}, and the leader is at {leader_index}.");
                self.object(true, Code::LaggingLearner, &[id], message);
                self.advise_wait(&[id]);
            }
            _ if self.situation.is_late(id) => {
                self.object(true, Code::LaggingLearner, &[id], format!("{who} is too far behind to help commit."));
                self.advise_wait(&[id]);
            }
            (Some(true), Ok(())) => {}
            _ => {
                let message = format!("It is not known whether {who} is up and has caught up with the leader.");
                self.object(false, Code::HealthUnknown, &[id], message);
                self.advise(RemedyCode::GiveSources, &[], GIVE_STATUS);
            }
        }
    }

    fn update(&mut self, id: MemberId, next: &Cluster, is_silenced: bool) {
        let who = self.cluster.label(id);
        if is_silenced {
            self.remark(format!("{who} counts as down until it listens on a new URL."));
            if self.safety.after.is_some_and(|after| after.has_quorum == Some(false)) {
                let advice = "Keep an old URL beside the new ones until the member listens on both.";
                self.advise(RemedyCode::CorrectRequest, &[id], advice);
            }
        }
        if next.role_conflicts().contains(&id) {
            let message = format!("This release would list {who} as a voter, while in Raft it stays a learner.");
            self.object(true, Code::LearnerFlagLost, &[id], message);
            let fixed = Behaviour::UpdateKeepsRole.next_after(self.cluster.rules().binary_version());
            let advice = format!("Remove the learner and add it again with its new URLs, or upgrade to {fixed} first.");
            self.advise(RemedyCode::ReplaceMember, &[id], advice);
        }
    }

    fn downgrade(&mut self, target: &Version) {
        for (health, code, state) in
            [(Some(false), Code::MemberDown, "down"), (None, Code::HealthUnknown, "of unknown health")]
        {
            let all = self.cluster.members().iter().map(|member| member.id);
            let ids: Vec<MemberId> = all.filter(|&id| self.situation.is_up(id) == health).collect();
            if !ids.is_empty() {
                let (who, is) = (self.cluster.labels(&ids), agree(&ids, "is", "are"));
                self.object(
                    health.is_some(),
                    code,
                    &ids,
                    format!("A downgrade needs every member to be up, but {who} {is} {state}."),
                );
                self.safety.reasons.remedies.extend(health.map(|_| bring_back_or_remove(self.cluster, &ids)));
            }
        }
        let at_target = self.cluster.rules().clone().with_binary_version(target.clone());
        if at_target.is_ok_and(|rules| !rules.has(Behaviour::DowngradeApi)) {
            let harm = "While a downgrade is enabled, no member can start again on etcd 3.5, and the entry that ends \
                the downgrade crashes etcd 3.4.";
            self.object(true, Code::KnownBug, &[], harm);
            let [floor] = Release::DOWNGRADE_FLOORS;
            let advice = format!(
                "Do not enable it. Swap each binary to {floor} or later, run with --next-cluster-version-compatible, \
                 and the cluster version follows."
            );
            self.advise(RemedyCode::ChangeRelease, &[], advice);
        }
    }
}
