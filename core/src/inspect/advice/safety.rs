//! Whether something is safe, whatever etcd would say to it.

use super::acceptance::restore_first;
use super::fitness::{Unfit, distrust};
use super::resolve::address;
use super::votes::{Votes, health};
use super::words::{Names, agree, count, line};
use crate::guard::observations::View;
use crate::guard::require_caught_up;
use crate::value::release::Behaviour;
use crate::{Change, Cluster, Error, MemberId, Observations, Version};

/// A question with its members resolved.
pub(crate) enum Subject {
    Change(Change),
    Stop(Vec<MemberId>),
}

pub(crate) struct Safety {
    pub(crate) safe: Option<bool>,
    pub(crate) before: Votes,
    /// `None` if the change cannot be made.
    pub(crate) after: Option<Votes>,
    pub(crate) reasons: Vec<String>,
    pub(crate) instead: Vec<String>,
}

/// Safe means that the voters known to be up are a quorum before and after, and that nothing else is harmed.
pub(crate) fn assess(cluster: &Cluster, observations: &Observations, unfit: &Unfit, subject: &Subject) -> Safety {
    let before = Votes::count(cluster.configuration(), |id| health(cluster, observations, id));
    let safety = Safety { safe: Some(true), before, after: None, reasons: Vec::new(), instead: Vec::new() };
    let mut judge = Judge { cluster, observations, unfit, safety };
    match subject {
        Subject::Stop(ids) => judge.stop(ids),
        Subject::Change(change) => judge.change(change),
    }
    judge.safety
}

struct Judge<'a> {
    cluster: &'a Cluster,
    observations: &'a Observations,
    unfit: &'a Unfit,
    safety: Safety,
}

impl Judge<'_> {
    fn is_up(&self, id: MemberId) -> Option<bool> {
        health(self.cluster, self.observations, id)
    }

    fn with_health(&self, health: Option<bool>) -> Vec<MemberId> {
        self.cluster.members().iter().map(|member| member.id).filter(|&id| self.is_up(id) == health).collect()
    }

    fn voters_with_health(&self, health: Option<bool>) -> Vec<MemberId> {
        self.with_health(health).into_iter().filter(|&id| self.cluster.configuration().is_voter(id)).collect()
    }

    fn conclude(&mut self, safe: Option<bool>, reason: String) {
        if self.safety.safe != Some(false) && safe != Some(true) {
            self.safety.safe = safe;
        }
        self.safety.reasons.push(reason);
    }

    fn advise(&mut self, advice: impl Into<String>) {
        self.safety.instead.push(advice.into());
    }

    /// `silent` are the members that cannot vote afterwards, whatever they can now.
    fn count_votes(&mut self, next: &Cluster, silent: &[MemberId]) {
        let is_up_after = |id| if silent.contains(&id) { Some(false) } else { self.is_up(id) };
        let is_sound = |id| if self.unfit.corrupt.contains(&id) { Some(false) } else { is_up_after(id) };
        let keeps_up = |id| is_sound(id).map(|up| up && !self.unfit.is_behind(self.observations, id));
        let soundly = Votes::count(next.configuration(), is_sound);
        let (before, after) = (self.safety.before, Votes::count(next.configuration(), is_up_after));
        let promptly = Votes::count(next.configuration(), keeps_up);
        self.safety.after = Some(after);

        let mut down = self.voters_with_health(Some(false));
        down.retain(|id| next.configuration().is_voter(*id) && !silent.contains(id));
        match (before.has_quorum, after.has_quorum) {
            (Some(false), _) => {
                self.conclude(Some(false), format!("The cluster has no quorum now, with {}.", before.tally()));
                self.advise(
                    "Bring voters back on their own data. If that cannot be done, any plan gives the recovery.",
                );
            }
            (_, Some(false)) => {
                self.conclude(Some(false), format!("It would lose the quorum, with {}.", after.tally()));
                if !down.is_empty() {
                    self.advise(restore_first(self.cluster, &down));
                }
            }
            (Some(true), Some(true)) if soundly.has_quorum != Some(true) => {
                let mut corrupt = self.unfit.corrupt.clone();
                corrupt.retain(|&id| next.configuration().is_voter(id) && !silent.contains(&id));
                self.conclude(soundly.has_quorum, distrust(self.cluster, &corrupt));
            }
            (Some(true), Some(true)) if promptly.has_quorum != Some(true) => {
                let mut behind = next.configuration().voters.clone();
                behind.retain(|&id| self.unfit.is_behind(self.observations, id) && !silent.contains(&id));
                let who = self.cluster.labels(&behind);
                self.conclude(promptly.has_quorum, format!("Writes would wait for {who} to catch up."));
                self.advise(format!("Wait for {who} to catch up first."));
            }
            (Some(true), Some(true)) => {
                let spare = match after.failure_tolerance {
                    Some(0) => ", so it would survive no failure".into(),
                    Some(spare) => format!(", so it would survive {}", count(spare, "failure")),
                    None => String::new(),
                };
                self.conclude(Some(true), format!("It keeps the quorum, with {}{spare}.", after.tally()));
            }
            _ => {
                let who = self.cluster.labels(&self.voters_with_health(None));
                self.conclude(None, format!("Whether it keeps the quorum depends on the health of {who}."));
                self.advise("Add fresh output of `etcdctl endpoint status --cluster`, or say who is down and up.");
            }
        }
    }

    fn stop(&mut self, ids: &[MemberId]) {
        self.count_votes(self.cluster, ids);
        if self.safety.safe != Some(false) {
            return ids.iter().for_each(|&id| self.mind_leader(id));
        }
        let learners: Vec<MemberId> = self.cluster.learners().map(|m| m.id).filter(|id| !ids.contains(id)).collect();
        if self.safety.before.has_quorum == Some(false) {
        } else if !learners.is_empty() {
            let (who, has) = (self.cluster.labels(&learners), agree(&learners, "has", "have"));
            self.conclude(Some(false), format!("As a learner, {who} {has} no vote."));
            self.advise(format!("Wait for {who} to catch up, and promote it. Remove a member before deleting it."));
        } else if ids.len() > 1 {
            self.advise("Stop fewer members at a time.");
        } else if self.safety.before.voters < 3 {
            self.advise("Grow the cluster to three voters first, or accept the outage.");
        }
    }

    fn change(&mut self, change: &Change) {
        let mut next = self.cluster.clone();
        if next.apply(change).is_err() {
            return self.conclude(Some(false), "The change cannot be made.".into());
        }
        let silent: Vec<MemberId> = change.parts().iter().filter_map(|part| self.silenced_by(part)).collect();
        self.count_votes(&next, &silent);
        for part in change.parts() {
            self.mind_client_urls(part);
            match *part {
                Change::Add { ref member } if !member.is_learner => {
                    self.safety.reasons.push("A new voter counts towards the quorum before it has started.".into());
                    self.advise("Add it as a learner, start it, and promote it once it has caught up.");
                }
                Change::Promote { id } => self.promote(id),
                Change::Remove { id } | Change::Demote { id } if self.safety.safe != Some(false) => {
                    self.mind_leader(id)
                }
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

    /// etcd compares a new peer URL only with other peer URLs.
    fn mind_client_urls(&mut self, change: &Change) {
        let urls = match change {
            _ if !self.cluster.rules().is_etcd() => return,
            Change::Add { member } => &member.peer_urls,
            Change::UpdatePeerUrls { peer_urls, .. } => peer_urls,
            _ => return,
        };
        let is_given = |client: &String| urls.iter().any(|url| address(url) == address(client));
        if let Some(owner) = self.cluster.members().iter().find(|member| member.client_urls.iter().any(is_given)) {
            let who = self.cluster.label(owner.id);
            self.conclude(Some(false), format!("The URL given is a client URL of {who}, where no peer can listen."));
            self.advise("Give the member's own peer URL, which usually has the port 2380.");
        }
    }

    fn mind_leader(&mut self, id: MemberId) {
        if self.observations.leader == Some(id) && self.safety.before.voters > 1 {
            let who = self.cluster.label(id);
            self.advise(format!("{who} is the leader. Move leadership first, to spare clients an election."));
        }
    }

    fn promote(&mut self, id: MemberId) {
        let who = self.cluster.label(id);
        let progress = require_caught_up(&View::new(self.cluster, self.observations), id);
        match (self.is_up(id), progress) {
            (Some(false), _) => {
                self.conclude(Some(false), format!("{who} is down, so its vote would only raise the quorum."));
                self.advise(format!("Start {who}, and let it catch up."));
            }
            (_, Err(Error::LearnerNotReady { match_index, leader_index, .. })) => {
                self.conclude(Some(false), format!("{who} is at index {match_index} of the leader's {leader_index}."));
                self.advise(format!("Wait for {who} to catch up."));
            }
            _ if self.unfit.is_behind(self.observations, id) => {
                self.conclude(Some(false), format!("{who} is too far behind to help commit."));
                self.advise(format!("Wait for {who} to catch up."));
            }
            (Some(true), Ok(())) => {}
            _ => {
                self.conclude(None, format!("It is not known whether {who} is up and has caught up with the leader."));
                self.advise("Add fresh output of `etcdctl endpoint status --cluster`, or say who is down and up.");
            }
        }
    }

    fn update(&mut self, id: MemberId, next: &Cluster, is_silenced: bool) {
        let who = self.cluster.label(id);
        if is_silenced {
            self.safety.reasons.push(format!("{who} counts as down until it listens on a new URL."));
            if self.safety.after.is_some_and(|after| after.has_quorum == Some(false)) {
                self.advise("Keep an old URL beside the new ones until the member listens on both.");
            }
        }
        if next.role_conflicts().contains(&id) {
            let reason = format!("This release would list {who} as a voter, while in Raft it stays a learner.");
            self.conclude(Some(false), reason);
            self.advise("Remove the learner and add it again with its new URLs, or upgrade to 3.5.31 or 3.6.12 first.");
        }
    }

    fn downgrade(&mut self, target: &Version) {
        for (health, state) in [(Some(false), "down"), (None, "of unknown health")] {
            let ids = self.with_health(health);
            if !ids.is_empty() {
                let (who, is) = (self.cluster.labels(&ids), agree(&ids, "is", "are"));
                self.conclude(health, format!("A downgrade waits for every member, and {who} {is} {state}."));
                self.safety.instead.extend(health.map(|_| restore_first(self.cluster, &ids)));
            }
        }
        if !self.cluster.rules().has(Behaviour::LowersVersionFirst) {
            let target = line(target);
            self.safety.reasons.push(format!("While it is enabled, a member can restart only as etcd {target}."));
            self.advise("Swap to 3.4.32 or later, and run it with --next-cluster-version-compatible.");
        }
    }
}
