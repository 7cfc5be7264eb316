//! What a run is made of, and how much it may ask for.

use serde::{Deserialize, Serialize};

use crate::value::limits::Limit;
use crate::{Change, ClusterId, Error, Member, MemberId, Result, Rules, Version};

pub(super) const MEMBERS: Limit = Limit::new("members in a simulated cluster", 9);
pub(super) const NEWCOMERS: Limit = Limit::new("member IDs in a run", 64);
pub(super) const DURATION_MS: Limit = Limit::new("milliseconds in a run", 3_600_000);
const ACTIONS: Limit = Limit::new("actions in a run", 2000);
const WRITES: Limit = Limit::new("writes in a run", 20_000);
const SETUP_BYTES: Limit = Limit::new("bytes of JSON in a setup", 32 << 10);
const ACTION_BYTES: Limit = Limit::new("bytes of JSON in an action", 4 << 10);
const FAULT_PERCENT: Limit = Limit::new("percent for a fault", 50);

/// All that decides how a simulation goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Run {
    /// The cluster at time 0.
    pub setup: Setup,
    /// What is done to it, in order of time.
    #[serde(default)]
    pub actions: Vec<TimedAction>,
}

/// A cluster to simulate: a new one of some founders, or a running one of given members.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Setup {
    /// Decides every delay, timeout and fault.
    #[serde(default)]
    pub seed: u32,
    /// The rules, and the binary that nodes run unless they are given another.
    pub rules: Rules,
    /// How many voters found the cluster, from 1 to 9, with IDs from 1. It is 0 if members are given.
    #[serde(default)]
    pub founders: u32,
    /// The members of a running cluster. Their log starts with a snapshot.
    #[serde(default)]
    pub members: Vec<GivenMember>,
    /// With given members: the cluster's ID.
    #[serde(default)]
    pub cluster_id: Option<ClusterId>,
    /// With given members: the cluster version. Without one, the leader decides it.
    #[serde(default)]
    pub cluster_version: Option<Version>,
    /// With given members: the target of a downgrade in progress.
    #[serde(default)]
    pub downgrade_target: Option<Version>,
    /// With given members: the retired IDs.
    #[serde(default)]
    pub removed_ids: Vec<MemberId>,
    /// The voter that stands for election first. By default it is the first that is up.
    #[serde(default)]
    pub leader: Option<MemberId>,
    /// What goes wrong by chance from time 0.
    #[serde(default)]
    pub faults: Faults,
}

/// A member of a running cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct GivenMember {
    /// Its record.
    pub member: Member,
    /// Whether it is running. One that is not, and has no name, has never started.
    pub up: bool,
    /// Its binary, if not that of the rules.
    #[serde(default)]
    pub binary_version: Option<Version>,
}

/// How often things go wrong by chance. Each is at most 50 percent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Faults {
    /// Messages that never arrive.
    pub lost_percent: u32,
    /// Messages that arrive again, up to 2 seconds later.
    pub doubled_percent: u32,
    /// Messages that are held for up to 2 seconds, so that others overtake them.
    pub reordered_percent: u32,
    /// Writes of membership records that fail and store nothing.
    pub fail_before_write_percent: u32,
    /// Of the rest, those that are stored and still report a failure.
    pub fail_after_write_percent: u32,
}

/// An action, and when it is taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TimedAction {
    /// It is taken at the first step of the clock that is not earlier.
    pub at_ms: u32,
    /// What is done.
    pub action: Action,
    /// Whether to go past the guards.
    #[serde(default)]
    pub force: bool,
}

/// Something that is done to a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Action {
    /// Asks for a change: an add, promotion, demotion, update, removal, joint change or downgrade.
    ///
    /// An added member gets a node, which waits to be started.
    Request {
        /// The change.
        change: Change,
        /// The node to ask, if not the leader. A promotion is passed on to the leader.
        #[serde(default)]
        via: Option<MemberId>,
    },
    /// Asks the leader to hand over.
    MoveLeader {
        /// Its heir.
        id: MemberId,
    },
    /// Starts a node that is not running, on whatever its disk holds.
    Start {
        /// The node.
        id: MemberId,
    },
    /// Ends a node's process without warning.
    Crash {
        /// The node.
        id: MemberId,
    },
    /// Ends a node's process, if it runs, and starts it at once.
    Restart {
        /// The node.
        id: MemberId,
    },
    /// Ends a node's process, if it runs, and empties its disk.
    WipeDisk {
        /// The node.
        id: MemberId,
    },
    /// Gives a node another binary, and restarts it if it runs. Going back to etcd 3.4, it gets
    /// `--next-cluster-version-compatible`.
    SwapBinary {
        /// The node.
        id: MemberId,
        /// The binary's version.
        version: Version,
    },
    /// Stops every other node for good, and restarts this one as the only member, as `--force-new-cluster` does.
    ForceNewCluster {
        /// The survivor.
        id: MemberId,
    },
    /// Splits the network, in place of any earlier split. Nodes that are not listed form one more group.
    Partition {
        /// The nodes that still reach each other.
        groups: Vec<Vec<MemberId>>,
    },
    /// Drops all messages in one direction between two nodes.
    Cut {
        /// The sender.
        from: MemberId,
        /// The recipient.
        to: MemberId,
    },
    /// Undoes every partition and cut.
    Heal {},
    /// Sends the leader writes of the service's own.
    Write {
        /// How many.
        count: u32,
    },
    /// Takes a snapshot and drops the log that it covers.
    Compact {
        /// The node, or else every one that runs.
        #[serde(default)]
        id: Option<MemberId>,
    },
    /// Changes how often things go wrong by chance.
    SetFaults {
        /// The new rates.
        faults: Faults,
    },
}

/// A request to the leader.
impl From<Change> for Action {
    fn from(change: Change) -> Self {
        Self::Request { change, via: None }
    }
}

impl Setup {
    /// A new cluster of this many founders.
    pub fn new(rules: Rules, founders: u32) -> Self {
        Self {
            seed: 0,
            rules,
            founders,
            members: Vec::new(),
            cluster_id: None,
            cluster_version: None,
            downgrade_target: None,
            removed_ids: Vec::new(),
            leader: None,
            faults: Faults::default(),
        }
    }

    /// A running cluster of these members.
    pub fn of_members(rules: Rules, members: impl IntoIterator<Item = GivenMember>) -> Self {
        Self { members: members.into_iter().collect(), ..Self::new(rules, 0) }
    }

    /// The same, with this seed.
    #[must_use]
    pub fn with_seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    fn check(&self) -> Result<()> {
        MEMBERS.check(self.members.len().max(self.founders as usize))?;
        SETUP_BYTES.check(json_bytes(self))?;
        self.faults.check()?;
        let has_past = self.cluster_id.is_some()
            || self.cluster_version.is_some()
            || self.downgrade_target.is_some()
            || !self.removed_ids.is_empty();
        match (self.founders > 0, self.members.is_empty()) {
            (true, true) if has_past => invalid("a new cluster takes no ID, version, downgrade or removed IDs"),
            (true, true) | (false, false) => Ok(()),
            _ => invalid("a setup needs either founders or members"),
        }
    }
}

impl GivenMember {
    /// A member that runs the binary of the rules, if it is up.
    pub fn new(member: Member, up: bool) -> Self {
        Self { member, up, binary_version: None }
    }
}

impl Faults {
    fn check(&self) -> Result<()> {
        let messages = self.lost_percent.max(self.doubled_percent).max(self.reordered_percent);
        FAULT_PERCENT.check(messages.max(self.fail_before_write_percent).max(self.fail_after_write_percent) as usize)
    }
}

impl Action {
    fn check(&self) -> Result<()> {
        ACTION_BYTES.check(json_bytes(self))?;
        if let Self::SetFaults { faults } = self { faults.check() } else { Ok(()) }
    }
}

impl Run {
    pub(super) fn check(&self) -> Result<()> {
        self.setup.check()?;
        check_totals(self.actions.iter().map(|timed| &timed.action))?;
        if !self.actions.is_sorted_by_key(|timed| timed.at_ms) {
            return invalid("the actions are not in order of time");
        }
        self.actions.iter().try_for_each(|timed| DURATION_MS.check(timed.at_ms as usize).and(timed.action.check()))
    }

    /// Whether `action` may follow the first `taken`.
    pub(super) fn check_next(&self, taken: usize, action: &Action) -> Result<()> {
        action.check()?;
        check_totals(self.actions.iter().take(taken).map(|timed| &timed.action).chain([action]))
    }
}

fn check_totals<'a>(actions: impl Iterator<Item = &'a Action>) -> Result<()> {
    let mut writes = 0_usize;
    for (before, action) in actions.enumerate() {
        if let Action::Write { count } = action {
            writes = writes.saturating_add(*count as usize);
        }
        ACTIONS.check(before + 1).and(WRITES.check(writes))?;
    }
    Ok(())
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(usize::MAX, |json| json.len())
}

pub(super) fn invalid<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::InvalidArgument { reason: reason.into() })
}
