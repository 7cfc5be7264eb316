//! The changes that a cluster can undergo.

use alloc::collections::BTreeMap;

use serde::Serialize;

use crate::prelude::*;
use crate::{Member, MemberId, RaftAction, RaftChange, RaftStep, Transition, Version};

/// A change to a cluster's membership or version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Change {
    /// Adds a voter or a learner.
    Add {
        /// The newcomer.
        member: Member,
    },
    /// Gives a learner a vote.
    Promote {
        /// The learner.
        id: MemberId,
    },
    /// Turns a voter into a learner. Service rules only.
    Demote {
        /// The voter.
        id: MemberId,
    },
    /// Removes a member and retires its ID for good.
    Remove {
        /// The member.
        id: MemberId,
    },
    /// Replaces a member's peer URLs.
    UpdatePeerUrls {
        /// The member.
        id: MemberId,
        /// Its new addresses.
        peer_urls: Vec<String>,
    },
    /// Replaces a member's name and client URLs, as each member does for itself when it starts.
    UpdateAttributes {
        /// The member.
        id: MemberId,
        /// Its name.
        name: String,
        /// Its addresses for clients.
        client_urls: Vec<String>,
    },
    /// Replaces a member's labels. Service rules only.
    SetLabels {
        /// The member.
        id: MemberId,
        /// All of its labels.
        labels: BTreeMap<String, String>,
    },
    /// Makes several changes at once by entering a joint configuration. Service rules only.
    ///
    /// Voters that are removed or demoted keep their vote until the configuration is left.
    EnterJoint {
        /// Adds, promotions, demotions and removals, at most one for each member.
        changes: Vec<Change>,
    },
    /// Leaves the joint configuration. Service rules only.
    LeaveJoint {},
    /// Sets how many learners the cluster may have. Service rules only.
    SetLearnerLimit {
        /// The new limit.
        limit: u32,
    },
    /// Sets the cluster version.
    SetVersion {
        /// The version, with patch 0.
        version: Version,
    },
    /// Starts a downgrade.
    EnableDowngrade {
        /// The cluster version to go down to.
        target: Version,
    },
    /// Ends a downgrade, finished or not.
    CancelDowngrade {},
}

impl Change {
    /// The member that it is about, if there is exactly one.
    pub fn member_id(&self) -> Option<MemberId> {
        match self {
            Self::Add { member } => Some(member.id),
            Self::Promote { id }
            | Self::Demote { id }
            | Self::Remove { id }
            | Self::UpdatePeerUrls { id, .. }
            | Self::UpdateAttributes { id, .. }
            | Self::SetLabels { id, .. } => Some(*id),
            _ => None,
        }
    }

    /// The changes inside a joint change, or else the change itself.
    pub(crate) fn parts(&self) -> &[Change] {
        match self {
            Self::EnterJoint { changes } => changes,
            single => core::slice::from_ref(single),
        }
    }

    /// Whether it changes who the members are, who votes, or where peers are reached.
    pub(crate) fn reconfigures(&self) -> bool {
        self.raft_step().is_some()
            || matches!(self, Self::UpdatePeerUrls { .. } | Self::EnterJoint { .. } | Self::LeaveJoint {})
    }

    pub(crate) fn concerns_version(&self) -> bool {
        matches!(self, Self::SetVersion { .. } | Self::EnableDowngrade { .. } | Self::CancelDowngrade {})
    }

    pub(crate) fn raft_step(&self) -> Option<RaftStep> {
        let action = match self {
            Self::Add { member } if member.is_learner => RaftAction::AddLearner,
            Self::Add { .. } | Self::Promote { .. } => RaftAction::AddVoter,
            Self::Demote { .. } => RaftAction::AddLearner,
            Self::Remove { .. } => RaftAction::Remove,
            _ => return None,
        };
        Some(RaftStep { action, id: self.member_id()? })
    }

    /// What Raft itself must do for this change, if anything.
    pub(crate) fn raft_change(&self) -> Option<RaftChange> {
        let (transition, steps) = match self {
            Self::EnterJoint { changes } => {
                (Transition::EnterJoint, changes.iter().filter_map(Self::raft_step).collect())
            }
            Self::LeaveJoint {} => (Transition::LeaveJoint, Vec::new()),
            single => (Transition::Simple, vec![single.raft_step()?]),
        };
        Some(RaftChange { transition, steps })
    }
}
