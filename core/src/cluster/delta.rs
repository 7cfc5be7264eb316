//! What a valid change does to the state: worked out first, adopted later.

use super::Downgrade;
use crate::prelude::*;
use crate::value::release::Behaviour;
use crate::{
    Change, Cluster, ClusterId, Configuration, Member, MemberId, RaftAction, RaftChange, RaftStep, Result, Version,
};

/// A change, with whatever else its log entry says.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    pub(crate) change: &'a Change,
    pub(crate) details: Details,
}

/// What an entry can say beyond its [`Change`]. etcd's entries say some things twice, and may disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Details {
    /// What the entry's type tells Raft, whatever role its context gives.
    pub(crate) action: Option<RaftAction>,
    /// The ID in the entry's context.
    pub(crate) context_id: Option<MemberId>,
    /// The role in an update's context, which some releases adopt.
    pub(crate) context_is_learner: Option<bool>,
    /// The entry is from a real etcd's log, so it had its effect even if etcd crashed afterwards.
    pub(crate) recorded: bool,
    /// An outgoing voter whose ID is not retired on leaving, because it is the sole survivor.
    pub(crate) survivor: Option<MemberId>,
}

impl<'a> Command<'a> {
    /// The change as etcd's API would put it in the log.
    pub(crate) fn requested(change: &'a Change) -> Self {
        Self { change, details: Details { context_is_learner: Some(false), ..Details::default() } }
    }

    pub(crate) fn raft_step(self) -> Option<RaftStep> {
        let step = self.change.raft_step()?;
        Some(RaftStep { action: self.details.action.unwrap_or(step.action), ..step })
    }

    pub(crate) fn raft_change(self) -> Option<RaftChange> {
        let mut change = self.change.raft_change()?;
        if let (Some(step), Some(only)) = (self.raft_step(), change.steps.first_mut()) {
            *only = step;
        }
        Some(change)
    }
}

/// The parts of a cluster that a change alters, and no others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Delta {
    /// New and altered members.
    pub(crate) members: Vec<Member>,
    /// Members that go, and whose IDs are retired.
    pub(crate) removed: Vec<MemberId>,
    /// A member that goes and may come back.
    pub(crate) suspended: Option<MemberId>,
    pub(crate) configuration: Option<Configuration>,
    pub(crate) version: Option<Version>,
    pub(crate) downgrade: Option<Downgrade>,
    pub(crate) max_learners: Option<u32>,
    pub(crate) cluster_id: Option<ClusterId>,
}

impl Cluster {
    /// Makes a change as if it had been committed. A refused one leaves the cluster as it was.
    ///
    /// Under etcd's rules this predicts the release, faults included: before 3.5.31 and 3.6.12,
    /// updating a learner's peer URLs makes its record say voter.
    pub fn apply(&mut self, change: &Change) -> Result<()> {
        let delta = self.delta(Command::requested(change))?;
        self.adopt(delta);
        Ok(())
    }

    pub(crate) fn delta(&self, command: Command) -> Result<Delta> {
        let mut delta = Delta::default();
        self.work_out(command, &mut delta).map(|_| delta)
    }

    /// Fills an empty delta if the change is valid, and gives what Raft must do.
    pub(crate) fn work_out(&self, command: Command, delta: &mut Delta) -> Result<Option<RaftChange>> {
        self.validate_records(command)?;
        let raft_change = command.raft_change();
        delta.configuration = raft_change.as_ref().map(|change| self.configuration.after(change)).transpose()?;
        for change in command.change.parts() {
            self.extend(delta, change, command.details);
        }
        Ok(raft_change)
    }

    /// What a change that another store has validated does to the records in this one.
    #[cfg(feature = "inspect")]
    pub(crate) fn effect(&self, command: Command) -> Delta {
        let mut delta = Delta::default();
        self.extend(&mut delta, command.change, command.details);
        delta
    }

    fn extend(&self, delta: &mut Delta, change: &Change, details: Details) {
        let votes_on = |id| delta.configuration.as_ref().is_some_and(|next| next.is_voter(id));
        match *change {
            Change::Add { ref member } => delta.members.push(member.clone()),
            Change::Promote { id } => self.edit(delta, id, |member| member.is_learner = false),
            // An outgoing voter stays as it is until the joint configuration is left.
            Change::Demote { id } | Change::Remove { id } if votes_on(id) => {}
            Change::Demote { id } => self.edit(delta, id, |member| member.is_learner = true),
            Change::Remove { id } if details.survivor == Some(id) => delta.suspended = Some(id),
            Change::Remove { id } => delta.removed.push(id),
            Change::LeaveJoint {} => {
                for &id in &self.configuration.voters_outgoing {
                    let demoted = self.configuration.learners_next.contains(&id);
                    self.extend(delta, &if demoted { Change::Demote { id } } else { Change::Remove { id } }, details);
                }
            }
            Change::UpdatePeerUrls { id, ref peer_urls } => self.edit(delta, id, |member| {
                member.peer_urls.clone_from(peer_urls);
                if !self.rules.has(Behaviour::UpdateKeepsRole) {
                    member.is_learner = details.context_is_learner.unwrap_or(member.is_learner);
                }
            }),
            Change::UpdateAttributes { id, ref name, ref client_urls } => self.edit(delta, id, |member| {
                member.name.clone_from(name);
                member.client_urls.clone_from(client_urls);
            }),
            Change::SetLabels { id, ref labels } => self.edit(delta, id, |member| member.labels.clone_from(labels)),
            Change::SetLearnerLimit { limit } => delta.max_learners = altered(&self.rules.max_learners(), limit),
            Change::SetVersion { ref version } => delta.version = rewritten(self.version(), version),
            Change::EnableDowngrade { ref target } => {
                delta.downgrade = rewritten(self.downgrade_target(), target).map(Downgrade::Enabled);
            }
            Change::CancelDowngrade {} => delta.downgrade = altered(&self.downgrade, Downgrade::Cancelled),
            // Validation refuses one joint change inside another.
            Change::EnterJoint { .. } => {}
        }
    }

    fn edit(&self, delta: &mut Delta, id: MemberId, edit: impl FnOnce(&mut Member)) {
        if let Some(before) = self.member(id) {
            let mut after = before.clone();
            edit(&mut after);
            delta.members.extend(altered(before, after));
        }
    }

    pub(crate) fn adopt(&mut self, delta: Delta) {
        for member in delta.members {
            match self.position(member.id) {
                Ok(at) => self.members[at] = member,
                Err(at) => self.members.insert(at, member),
            }
        }
        for id in delta.removed.iter().chain(&delta.suspended) {
            if let Ok(at) = self.position(*id) {
                self.members.remove(at);
            }
        }
        self.removed.extend(delta.removed);
        if let Some(configuration) = delta.configuration {
            self.configuration = configuration;
        }
        if let Some(downgrade) = delta.downgrade {
            self.downgrade = downgrade;
        }
        if let Some(limit) = delta.max_learners {
            self.rules.set_max_learners(limit);
        }
        self.version = delta.version.or(self.version.take());
        self.id = delta.cluster_id.or(self.id);
    }
}

fn altered<T: PartialEq>(before: &T, after: T) -> Option<T> {
    (*before != after).then_some(after)
}

/// Equal versions can differ in their build, which is stored.
fn rewritten(before: Option<&Version>, after: &Version) -> Option<Version> {
    before.is_none_or(|before| !before.is_written_as(after)).then(|| after.clone())
}
