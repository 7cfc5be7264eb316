//! One step of a plan, as callers get it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::inspect::assess::votes::Votes;
use crate::{Change, MemberId, Version};

/// What a step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// Adds the member as a learner.
    AddLearner,
    /// The operator starts the member, on the data that `data` says and with any `flags`.
    Start,
    /// Nothing is to be done until `wait_for` holds.
    Wait,
    /// Gives the learner a vote.
    Promote,
    /// Makes the member the leader.
    MoveLeader,
    /// Removes the member.
    Remove,
    /// The operator stops the process of a member that was removed.
    Stop,
    /// The operator stops the member, installs `version`, and starts it again.
    SwapBinary,
    /// Enables a downgrade to `version`.
    EnableDowngrade,
    /// Cancels the downgrade.
    CancelDowngrade,
    /// Promotes the member and removes another in one joint change. Service rules only.
    EnterJoint,
    /// Leaves the joint configuration. Service rules only.
    LeaveJoint,
    /// The operator stops the member, and starts it again on its own data with any `flags` set over its own.
    Restart,
    /// The operator stops the member, copies its data aside, and starts it once with `--force-new-cluster`.
    ForceNewCluster,
    /// Gives the member other peer URLs in the member list.
    Update,
    /// Defragments the member's database, during which it serves nothing.
    Defragment,
    /// Disarms the NOSPACE alarm that names the member.
    DisarmAlarm,
}

impl Action {
    /// Whether it starts or stops a process, which is the work of the operator or of a hook.
    pub(crate) fn is_operators(self) -> bool {
        matches!(self, Self::Start | Self::Stop | Self::SwapBinary | Self::Restart | Self::ForceNewCluster)
    }
}

/// What shows that a step is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Condition {
    /// The member is listed as a learner.
    ListedAsLearner,
    /// The member is listed as a voter.
    ListedAsVoter,
    /// The member is not listed.
    NotListed,
    /// The member is listed as started.
    Started,
    /// The member answers, and follows the leader.
    InTouch,
    /// The member has caught up with the leader.
    CaughtUp,
    /// The member leads.
    Leading,
    /// The member no longer answers.
    Stopped,
    /// The member reports the step's version, follows the leader, and has caught up.
    NewBinary,
    /// Every member reports the step's version as the cluster version.
    ClusterVersion,
    /// A downgrade is enabled.
    DowngradeEnabled,
    /// No downgrade is enabled.
    NoDowngrade,
    /// Every voter that is up has been connected for 5 seconds.
    ConnectionsSettled,
    /// The change that was pending has been applied.
    ChangeApplied,
    /// The configuration is joint.
    Joint,
    /// The configuration is not joint.
    NotJoint,
    /// The member's process is another than before, follows the leader, and has caught up.
    Restarted,
    /// The member is listed with its new peer URLs.
    ListedWithUrls,
    /// The member counts one more defragmentation, or its database has shrunk.
    Defragmented,
    /// The alarm is no longer raised.
    AlarmDisarmed,
    /// The cluster has a leader again. Steps that await this are taken together, since none may show by itself.
    QuorumRestored,
    /// The member leads, and lists no other.
    SoleMember,
}

/// What a member's data directory must hold when it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StartData {
    /// Nothing. Old data would override the flags with which it joins.
    Empty,
    /// Its own data. Without that it cannot rejoin.
    Keep,
}

/// One step of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// The member's name, or its ID if it has none. For `move-leader` it is the new leader.
    pub member: Option<String>,
    /// The member's ID, unless etcd has yet to choose it.
    pub member_id: Option<MemberId>,
    /// The binary to install or to start with, the target of a downgrade, or the cluster version to wait for.
    pub version: Option<Version>,
    /// The step in a sentence or two.
    pub description: String,
    /// For a POSIX shell, under etcd's rules. For a wait, a stop or a start on old data, it only checks the result.
    pub command: Option<String>,
    /// What shows that the step is done, in words.
    pub wait_for: String,
    /// The request to send, unless it names an ID that etcd has yet to choose. etcd ignores the ID in an add.
    pub change: Option<Change>,
    /// The member to send the request to. For `move-leader` it is the present leader.
    pub via: Option<MemberId>,
    /// The client URLs to send it to, the best first, as far as they are known.
    pub endpoints: Vec<String>,
    /// The flags about membership that a joiner starts with, or that a member needs over its own.
    pub flags: BTreeMap<String, String>,
    /// The votes afterwards.
    pub votes: Votes,
    /// How many more voters may fail afterwards.
    pub failure_tolerance: Option<u32>,
    /// Whether the cluster has no quorum while the step is under way.
    pub outage: bool,
    /// Whether the old binary can no longer simply be put back afterwards.
    pub ends_rollback: bool,
    /// What shows that the step is done, as a code.
    #[serde(default)]
    pub awaits: Option<Condition>,
    /// For a step that starts a process, whether the member's data directory is to be empty or kept.
    #[serde(default)]
    pub data: Option<StartData>,
    /// For a swap, a restart or a defragmentation, the votes while the member is down.
    #[serde(default)]
    pub during: Option<Votes>,
    /// The host of the member's first peer URL.
    #[serde(default)]
    pub host: Option<String>,
}
