//! Raft's own view of the membership, and the arithmetic of quorums.

use serde::{Deserialize, Serialize};

use super::sort::{distinct, sorted};
use crate::prelude::*;
use crate::{Error, MemberId, Result};

/// The votes needed among this many voters.
pub const fn quorum(voters: usize) -> usize {
    voters / 2 + 1
}

/// Who votes and who learns, as Raft sees it: the `ConfState` of both Raft libraries.
///
/// Each list is in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Configuration {
    /// The voters; while joint, those of the incoming half.
    pub voters: Vec<MemberId>,
    /// The members without a vote in either half.
    pub learners: Vec<MemberId>,
    /// The voters of the outgoing half; empty unless joint.
    pub voters_outgoing: Vec<MemberId>,
    /// Outgoing voters that become learners when the joint configuration is left.
    pub learners_next: Vec<MemberId>,
}

/// A change for the host to hand to Raft's `apply_conf_change`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RaftChange {
    /// Whether it enters or leaves a joint configuration.
    pub transition: Transition,
    /// One step if simple, none when leaving.
    pub steps: Vec<RaftStep>,
}

/// How Raft gets from one configuration to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Transition {
    /// At once.
    Simple,
    /// Into a joint configuration that Raft does not leave by itself.
    EnterJoint,
    /// Out of the joint configuration.
    LeaveJoint,
}

/// What Raft does to one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RaftStep {
    /// What is done.
    pub action: RaftAction,
    /// The node.
    pub id: MemberId,
}

/// Raft's three operations on a node. Their numbers on the wire depend on the dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RaftAction {
    /// Adds a voter, or promotes a learner.
    AddVoter,
    /// Adds a learner, or demotes a voter.
    AddLearner,
    /// Removes the node.
    Remove,
}

impl Configuration {
    /// Whether decisions need a majority of two sets of voters.
    pub fn is_joint(&self) -> bool {
        !self.voters_outgoing.is_empty()
    }

    /// Whether `id` votes, in either half.
    pub fn is_voter(&self, id: MemberId) -> bool {
        self.voters.contains(&id) || self.voters_outgoing.contains(&id)
    }

    /// Whether `id` is a voter or a learner.
    pub fn contains(&self, id: MemberId) -> bool {
        self.is_voter(id) || self.learners.contains(&id)
    }

    /// How many more voters may fail, in the worst case, before nothing can commit.
    ///
    /// It is `None` if the voters that are up are no quorum already.
    pub fn failure_tolerance(&self, is_up: impl Fn(MemberId) -> bool) -> Option<usize> {
        let spare = |half: &[MemberId]| half.iter().filter(|&&id| is_up(id)).count().checked_sub(quorum(half.len()));
        self.halves().map(spare).min().flatten()
    }

    /// The sets of voters that must each have a majority.
    pub(crate) fn halves(&self) -> impl Iterator<Item = &[MemberId]> {
        let outgoing = self.is_joint().then_some(self.voters_outgoing.as_slice());
        core::iter::once(self.voters.as_slice()).chain(outgoing)
    }

    /// Every node, once or twice.
    pub(crate) fn ids(&self) -> impl Iterator<Item = MemberId> {
        self.voters.iter().chain(&self.voters_outgoing).chain(&self.learners).copied()
    }

    /// Builds one from lists in any order.
    pub(crate) fn from_lists(lists: [Vec<u64>; 4]) -> Self {
        let [voters, learners, voters_outgoing, learners_next] =
            lists.map(|ids| distinct(ids.into_iter().map(MemberId)));
        Self { voters, learners, voters_outgoing, learners_next }
    }

    /// The configuration that Raft arrives at.
    pub(crate) fn after(&self, change: &RaftChange) -> Result<Self> {
        let mut voters = Vec::with_capacity(self.voters.len() + change.steps.len());
        voters.extend_from_slice(&self.voters);
        let [learners, voters_outgoing, learners_next] =
            [&self.learners, &self.voters_outgoing, &self.learners_next].map(Vec::clone);
        let mut next = Self { voters, learners, voters_outgoing, learners_next };
        match (change.transition, self.is_joint()) {
            (Transition::LeaveJoint, false) => return Err(Error::NotJoint {}),
            (Transition::Simple | Transition::EnterJoint, true) => return Err(Error::InJoint {}),
            (Transition::Simple, false) => {}
            (Transition::EnterJoint, false) if self.voters.is_empty() => return Err(Error::NoVoters {}),
            (Transition::EnterJoint, false) => next.voters_outgoing.clone_from(&self.voters),
            (Transition::LeaveJoint, true) => {
                next.voters_outgoing.clear();
                next.learners.append(&mut next.learners_next);
                next.learners = sorted(next.learners);
            }
        }
        change.steps.iter().for_each(|&step| next.step(step));
        if next.voters.is_empty() {
            return Err(Error::NoVoters {});
        }
        Ok(next)
    }

    pub(crate) fn step(&mut self, RaftStep { action, id }: RaftStep) {
        for list in [&mut self.voters, &mut self.learners, &mut self.learners_next] {
            list.retain(|&other| other != id);
        }
        let list = match action {
            RaftAction::AddVoter => &mut self.voters,
            RaftAction::AddLearner if self.voters_outgoing.contains(&id) => &mut self.learners_next,
            RaftAction::AddLearner => &mut self.learners,
            RaftAction::Remove => return,
        };
        list.insert(list.partition_point(|&other| other < id), id);
    }
}
