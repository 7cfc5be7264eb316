//! What a run may do, and what it has done: the confirmed plan binds it, and only a look shows a step to be done.

use std::collections::{BTreeMap, BTreeSet};

use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::status::StatusReport;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::plan::{Action, Plan, Step};
use crate::inspect::read::evidence::Evidence;
use crate::inspect::words::printable;
use crate::{Change, MemberId};

/// Whether two steps are the same work, though their votes and endpoints may differ.
pub(super) fn is_same(a: &Step, b: &Step) -> bool {
    let is_same_member = a.member_id == b.member_id && (a.member_id.is_some() || a.member == b.member);
    // One member may be restarted twice running, for different flags.
    let is_same_work = a.action == b.action && (a.action != Action::Restart || a.flags == b.flags);
    is_same_work && is_same_member && a.version == b.version && (a.awaits, a.data) == (b.awaits, b.data)
}

/// How the members of a look stand to those that the run expects.
pub(super) enum Drift {
    None,
    /// The list is from a member that has yet to apply a change that the run has seen.
    Stale,
    /// Somebody else has changed them, as the sentence says.
    Foreign(String),
}

pub(super) struct Mandate {
    confirmed: Vec<Step>,
    /// The members, as confirmed and as the run has changed them since.
    members: BTreeMap<MemberId, MemberStatus>,
    added: BTreeSet<MemberId>,
    removed: BTreeSet<MemberId>,
    /// What the members that the run has updated were listed with before.
    former_urls: BTreeMap<MemberId, Option<Vec<String>>>,
    /// The steps whose requests were sent, and which no look has shown to be done. One may take effect at any time.
    sent: Vec<Step>,
}

impl Mandate {
    pub(super) fn new(status: &StatusReport) -> Self {
        let members = status.members.iter().map(|member| (member.id, member.clone())).collect();
        let (confirmed, added, removed, former_urls, sent) = Default::default();
        Self { confirmed, members, added, removed, former_urls, sent }
    }

    pub(super) fn confirm(&mut self, plan: &Plan) {
        self.confirmed.clone_from(&plan.steps);
    }

    /// Whether the step may be taken. One that takes nothing away needs no confirmation of its own.
    pub(super) fn covers(&self, step: &Step) -> bool {
        let has = |action| {
            self.confirmed.iter().any(|confirmed| {
                // A newcomer had no ID yet when the plan was confirmed.
                let is_newcomer =
                    confirmed.member == step.member && step.member_id.is_some_and(|id| self.added.contains(&id));
                (confirmed.action, &confirmed.version) == (action, &step.version)
                    && (confirmed.member_id == step.member_id || (confirmed.member_id.is_none() && is_newcomer))
                    && (confirmed.outage || !step.outage)
            })
        };
        match step.action {
            Action::Remove | Action::SwapBinary | Action::Restart | Action::Defragment => has(step.action),
            // A member that was down at the confirmation may have come back, and its removal said that it must not run.
            Action::Stop => has(Action::Stop) || has(Action::Remove),
            _ => !step.outage || has(step.action),
        }
    }

    /// The confirmed stop that follows a removal.
    pub(super) fn stop_after(&self, done: &Step) -> Option<&Step> {
        let follows = |step: &&Step| step.action == Action::Stop && step.member_id == done.member_id;
        self.confirmed.iter().find(follows).filter(|_| done.action == Action::Remove)
    }

    pub(super) fn note_sent(&mut self, step: &Step) {
        if !self.sent.iter().any(|sent| is_same(sent, step)) {
            self.sent.push(step.clone());
        }
    }

    /// IDs never come back and voters never become learners, which tells an old list from a new change.
    pub(super) fn compare(&self, live: &Evidence, status: &StatusReport, plan: &Plan) -> Drift {
        if status.members_source.is_none() {
            return Drift::None;
        }
        let was_sent = |action, id| self.sent.iter().any(|step| (step.action, step.member_id) == (action, Some(id)));
        let foreign = |member: &MemberStatus, what: &str| {
            let name = member.name.as_deref().filter(|name| !name.is_empty());
            let who = name.map_or(member.id.to_string(), |name| format!("{} ({})", printable(name), member.id));
            Drift::Foreign(format!("Member {who} {what}, and this run did not cause that."))
        };
        let is_forced = self.sent.iter().any(|step| step.action == Action::ForceNewCluster);
        let mut drift = Drift::None;
        for now in &status.members {
            match self.members.get(&now.id).map(|before| (before, before.is_learner.zip(now.is_learner))) {
                None if self.removed.contains(&now.id) => drift = Drift::Stale,
                None if self.sent.iter().any(|step| adds(step, now)) => {}
                None => return foreign(now, "has been added"),
                Some((before, _))
                    if urls(before) != urls(now) && self.former_urls.get(&now.id) == Some(&now.peer_urls) =>
                {
                    drift = Drift::Stale;
                }
                Some((before, _)) if urls(before) != urls(now) && !self.sent.iter().any(|step| updates(step, now)) => {
                    return foreign(now, "has been given other peer URLs");
                }
                Some((_, Some((false, true)))) => drift = Drift::Stale,
                Some((_, Some((true, false)))) if !was_sent(Action::Promote, now.id) => {
                    return foreign(now, "has been promoted");
                }
                Some(_) => {}
            }
        }
        for before in self.members.values().filter(|before| find(status, before.id).is_none()) {
            let is_still_listed = live.lists.iter().any(|list| list.member(before.id).is_some());
            if self.added.contains(&before.id) && (is_still_listed || plan.answer == Answer::Unknown) {
                drift = Drift::Stale;
            } else if !was_sent(Action::Remove, before.id) && !is_forced {
                return foreign(before, "has been removed");
            }
        }
        drift
    }

    /// Takes in a look that has not drifted, and gives the steps that it is the first to show done.
    pub(super) fn take_done(&mut self, status: &StatusReport, plan: &Plan) -> Vec<Step> {
        if status.members_source.is_none() {
            return Vec::new();
        }
        let newcomers = || status.members.iter().filter(|member| !self.members.contains_key(&member.id));
        let is_done = |step: &mut Step| {
            let member = step.member_id.and_then(|id| find(status, id));
            match step.action {
                Action::AddLearner => newcomers().any(|member| adds(step, member)),
                Action::Promote => member.is_some_and(|member| member.is_learner == Some(false)),
                Action::Remove => member.is_none(),
                Action::MoveLeader => status.leader == step.member_id,
                Action::Update => member.is_some_and(|member| updates(step, member)),
                Action::Defragment | Action::ForceNewCluster => plan.proves(step),
                _ => plan.answer == Answer::Fine && !plan.steps.iter().any(|planned| is_same(planned, step)),
            }
        };
        let done: Vec<Step> = self.sent.extract_if(.., is_done).collect();
        let updated = done.iter().filter(|step| step.action == Action::Update).filter_map(|step| step.member_id);
        self.former_urls.extend(updated.filter_map(|id| Some((id, self.members.get(&id)?.peer_urls.clone()))));
        self.added.extend(newcomers().map(|member| member.id));
        self.removed.extend(self.members.keys().filter(|&&id| find(status, id).is_none()));
        self.members = Self::new(status).members;
        done
    }
}

pub(super) fn find(status: &StatusReport, id: MemberId) -> Option<&MemberStatus> {
    status.members.iter().find(|member| member.id == id)
}

fn urls(member: &MemberStatus) -> BTreeSet<&String> {
    member.peer_urls.iter().flatten().collect()
}

fn updates(step: &Step, listed: &MemberStatus) -> bool {
    matches!(&step.change, Some(Change::UpdatePeerUrls { id, peer_urls })
        if *id == listed.id && BTreeSet::from_iter(peer_urls) == urls(listed))
}

fn adds(step: &Step, listed: &MemberStatus) -> bool {
    matches!(&step.change, Some(Change::Add { member }) if BTreeSet::from_iter(&member.peer_urls) == urls(listed))
}
