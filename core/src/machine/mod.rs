//! The replica that a host drives.

mod apply;
pub(crate) mod contract;
pub(crate) mod fate;
mod gates;
mod host;
pub(crate) mod outcome;
pub(crate) mod prepared;
mod propose;
mod recover;
pub(crate) mod storage;

use serde::{Deserialize, Serialize};

use crate::codec::stored::Stored;
use crate::{Cluster, ClusterId, Dialect, MemberId, Prepared, Rules};
use fate::Fates;
use gates::Gates;

/// One replica of the membership: a [`Cluster`], its place in the Raft log, and its storage.
///
/// The host's loop is:
///
/// 1. [`propose`](Self::propose) a change, and hand the bytes to Raft.
/// 2. [`apply`](Self::apply) every committed entry, in order. A host with asynchronous storage or a
///    transaction of its own calls [`prepare`](Self::prepare), stores the batch, and calls
///    [`commit`](Self::commit).
/// 3. Do what the [`Outcome`](crate::Outcome) says.
/// 4. On the leader, propose any [`due_change`](Cluster::due_change).
///
/// After a restart, seed Raft with [`Cluster::configuration`] and not with that of the last
/// snapshot: entries that were applied before are not handed to Raft again. On raft-rs, the
/// `driver` feature does all of this.
///
/// ```
/// use raft_roster::*;
///
/// let rules = Rules::service(Version::new(1, 0, 0));
/// let settings = Settings::new(rules.clone(), Dialect::RaftRs).with_local_id(MemberId(1));
/// let mut storage = MemoryStorage::new();
/// let mut machine = Machine::open(settings.clone(), &mut storage)?;
///
/// let founders = Cluster::from_members(rules, [Member::new(1, ["a:7000"])])?;
/// for entry in founders.bootstrap_entries(Dialect::RaftRs)? {
///     let _outcome = machine.apply(&entry, &mut storage)?;
/// }
///
/// let add = Change::Add { member: Member::new(2, ["b:7000"]).learner() };
/// let proposal = machine.propose(add, &Observations::default(), RequestId(1))?;
/// let committed = proposal.into_entry(1, 2); // Raft's job
/// let outcome = machine.apply(&committed, &mut storage)?;
/// assert_eq!(outcome.added_peers[0].peer_urls, ["b:7000"]);
/// assert_eq!(machine.fate(RequestId(1)), Fate::Applied { index: 2 });
///
/// assert_eq!(Machine::open(settings, &mut storage)?.cluster(), machine.cluster());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Machine {
    settings: Settings,
    state: Stored,
    /// Whether storage already says whose it is. Opening writes nothing, so the first batch does.
    identified: bool,
    /// Counts the commits that wrote something, to tell a stale [`Prepared`].
    revision: u64,
    /// A change whose write failed, and may have landed.
    in_doubt: Option<Prepared>,
    /// The last reload refused what storage holds, so a batch on top of that would hide the damage.
    store_refused: bool,
    fates: Fates,
    gates: Gates,
    /// Whether it only follows a replay for another machine, and so must pass versions that this binary cannot run.
    is_replay: bool,
}

/// What a process tells its [`Machine`] on opening.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The rules to follow.
    pub rules: Rules,
    /// The host's Raft library.
    pub dialect: Dialect,
    /// The member that this replica is. It is stored, so it is needed only the first time.
    pub local_id: Option<MemberId>,
    /// The cluster that this replica belongs to; another's storage and snapshots are refused.
    /// etcd's log does not carry it. A service's does.
    pub cluster_id: Option<ClusterId>,
}

impl Settings {
    /// Settings that name neither the member nor the cluster.
    pub fn new(rules: Rules, dialect: Dialect) -> Self {
        Self { rules, dialect, local_id: None, cluster_id: None }
    }

    /// The same, for this member.
    #[must_use]
    pub fn with_local_id(self, id: MemberId) -> Self {
        Self { local_id: Some(id), ..self }
    }

    /// The same, for this cluster.
    #[must_use]
    pub fn with_cluster_id(self, id: ClusterId) -> Self {
        Self { cluster_id: Some(id), ..self }
    }
}

impl Machine {
    fn new(settings: Settings, state: Stored, identified: bool) -> Self {
        Self {
            gates: Gates::new(&state),
            settings,
            state,
            identified,
            revision: 0,
            in_doubt: None,
            store_refused: false,
            fates: Fates::default(),
            is_replay: false,
        }
    }

    /// The membership as of the applied index.
    pub fn cluster(&self) -> &Cluster {
        &self.state.cluster
    }

    /// The settings that it was opened with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The index of the last entry that was ours. The host's own applied index may be higher.
    pub fn applied_index(&self) -> u64 {
        self.state.progress.index
    }

    /// The term of that entry.
    pub fn applied_term(&self) -> u64 {
        self.state.progress.term
    }
}
