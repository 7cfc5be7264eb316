//! What a member is started with.

use crate::{ClusterId, Member, Rules};

/// What a [`Driver`](super::Driver) is opened with.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// This member. Its peers answer to its first peer URL. If it has a name, it publishes that and its client URLs.
    pub member: Member,
    /// The rules, with the version of this binary.
    pub rules: Rules,
    /// The members that found the cluster, the same on each of them. It is empty on a member that joins later, and it
    /// is ignored once the storage holds a log.
    pub founders: Vec<Member>,
    /// The cluster that this member belongs to. Only etcd's rules need it, since their log does not carry it.
    pub cluster_id: Option<ClusterId>,
    /// How far apart the host's ticks are. It is 100 ms by default.
    pub tick_ms: u32,
    /// After this many entries the driver takes a snapshot, and drops the log up to the snapshot before. It is 10,000
    /// by default.
    pub snapshot_entries: u64,
    /// Raft's settings. By default it has pre-vote and quorum checks, beats every tick, and elects after 10. The driver
    /// sets `id` and `applied`.
    pub raft: raft::Config,
    /// Whether a fall of the version leaves the log alone, as it does in the etcd that a simulation stands for.
    pub(crate) keeps_log: bool,
}

impl Config {
    /// The defaults, for a member that joins a cluster or restarts in it.
    pub fn new(member: Member, rules: Rules) -> Self {
        let raft = raft::Config {
            heartbeat_tick: 1,
            election_tick: 10,
            pre_vote: true,
            check_quorum: true,
            max_size_per_msg: 1 << 20,
            ..raft::Config::default()
        };
        let (founders, cluster_id) = (Vec::new(), None);
        Self { member, rules, founders, cluster_id, tick_ms: 100, snapshot_entries: 10_000, raft, keeps_log: false }
    }

    /// A peer that has been silent for more ticks than this counts as down.
    pub(super) fn patience(&self) -> u64 {
        (self.raft.election_tick / 2).max(2 * self.raft.heartbeat_tick) as u64
    }
}
