//! What the host has seen of the members. Anything it has not seen is unknown, never a default.

use serde::{Deserialize, Serialize};

use crate::prelude::*;
use crate::{Cluster, Error, MemberId, Result, Version};

/// What the host knows about the cluster at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Observations {
    /// The member that takes the request, and whose connections these are. It counts as up. By default it is
    /// the local one.
    pub asked: Option<MemberId>,
    /// The leader, if there is one.
    pub leader: Option<MemberId>,
    /// The index of a change of configuration that Raft has appended and not yet applied.
    pub pending_index: Option<u64>,
    /// An observation older than this counts as missing. It is 10 seconds by default.
    pub max_age_ms: u64,
    /// What is known of each member, and of any about to be added.
    pub members: Vec<Observation>,
}

/// What the host knows about one member.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Observation {
    /// The member.
    pub id: MemberId,
    /// How long ago this was seen.
    #[serde(default)]
    pub age_ms: u64,
    /// Whether it is reachable.
    pub up: Option<bool>,
    /// How long it has been connected without a break. etcd's guards need more than 5 seconds.
    pub connected_ms: Option<u64>,
    /// The last log index that it is known to have.
    pub match_index: Option<u64>,
    /// The version of its binary.
    pub binary_version: Option<Version>,
    /// The cluster version that it reports.
    pub cluster_version: Option<Version>,
}

impl Default for Observations {
    fn default() -> Self {
        Self { asked: None, leader: None, pending_index: None, max_age_ms: 10_000, members: Vec::new() }
    }
}

impl Observations {
    /// These observations of members, with no leader known.
    pub fn new(members: impl IntoIterator<Item = Observation>) -> Self {
        Self { members: members.into_iter().collect(), ..Self::default() }
    }

    /// The same, with a leader.
    #[must_use]
    pub fn with_leader(self, leader: MemberId) -> Self {
        Self { leader: Some(leader), ..self }
    }

    /// The same, as seen by the member that takes the request.
    #[must_use]
    pub fn with_asked(self, asked: MemberId) -> Self {
        Self { asked: Some(asked), ..self }
    }

    /// The newest observation of a member, unless it is too old. Of two as new, the later in the list counts.
    pub fn of(&self, id: MemberId) -> Option<&Observation> {
        let newest = self.members.iter().rev().filter(|seen| seen.id == id).min_by_key(|seen| seen.age_ms);
        newest.filter(|seen| seen.age_ms <= self.max_age_ms)
    }
}

impl Observation {
    /// A member of which nothing is known yet.
    pub fn new(id: impl Into<MemberId>) -> Self {
        Self {
            id: id.into(),
            age_ms: 0,
            up: None,
            connected_ms: None,
            match_index: None,
            binary_version: None,
            cluster_version: None,
        }
    }

    /// A member that is reachable.
    pub fn up(id: impl Into<MemberId>) -> Self {
        Self { up: Some(true), ..Self::new(id) }
    }

    /// A member that is not.
    pub fn down(id: impl Into<MemberId>) -> Self {
        Self { up: Some(false), ..Self::new(id) }
    }

    /// The same, connected for this long.
    #[must_use]
    pub fn with_connected_ms(self, ms: u64) -> Self {
        Self { connected_ms: Some(ms), ..self }
    }

    /// The same, with this much of the log.
    #[must_use]
    pub fn with_match_index(self, index: u64) -> Self {
        Self { match_index: Some(index), ..self }
    }

    /// The same, running this binary.
    #[must_use]
    pub fn with_binary_version(self, version: Version) -> Self {
        Self { binary_version: Some(version), ..self }
    }

    /// The same, reporting this cluster version.
    #[must_use]
    pub fn with_cluster_version(self, version: Version) -> Self {
        Self { cluster_version: Some(version), ..self }
    }
}

/// A cluster and its observations, asked together. Each answer is a fact or names what is missing.
pub(crate) struct View<'a> {
    pub(crate) cluster: &'a Cluster,
    observations: &'a Observations,
    pub(crate) asked: Option<MemberId>,
}

impl<'a> View<'a> {
    pub(crate) fn new(cluster: &'a Cluster, observations: &'a Observations) -> Self {
        Self { cluster, observations, asked: observations.asked.or(cluster.local_id) }
    }

    pub(crate) fn leader(&self) -> Result<MemberId> {
        self.observations.leader.ok_or(Error::NotLeader {})
    }

    pub(crate) fn is_leader(&self) -> bool {
        self.asked.is_some() && self.asked == self.observations.leader
    }

    pub(crate) fn is_up(&self, id: MemberId) -> Result<bool> {
        if self.asked == Some(id) { Ok(true) } else { self.fact(id, "health", |seen| seen.up) }
    }

    pub(crate) fn connected_ms(&self, id: MemberId) -> Result<u64> {
        self.fact(id, "connection time", |seen| seen.connected_ms)
    }

    pub(crate) fn match_index(&self, id: MemberId) -> Result<u64> {
        self.fact(id, "log progress", |seen| seen.match_index)
    }

    pub(crate) fn binary_version(&self, id: MemberId) -> Result<&'a Version> {
        let own = (self.cluster.local_id == Some(id)).then(|| self.cluster.rules.binary_version());
        self.fact(id, "binary version", |seen| seen.binary_version.as_ref()).or_else(|missing| own.ok_or(missing))
    }

    pub(crate) fn cluster_version(&self, id: MemberId) -> Option<&'a Version> {
        let own = self.cluster.version().filter(|_| self.cluster.local_id == Some(id));
        self.observations.of(id).and_then(|seen| seen.cluster_version.as_ref()).or(own)
    }

    fn fact<T>(&self, id: MemberId, what: &str, read: impl Fn(&'a Observation) -> Option<T>) -> Result<T> {
        self.observations.of(id).and_then(read).ok_or_else(|| Error::NotObserved { id, what: what.into() })
    }
}

/// Demands `needed` connected voters. Unknown ones matter only if they could tip the count.
pub(crate) fn require_connected(needed: usize, voters: impl Iterator<Item = Result<bool>>) -> Result<()> {
    let (mut connected, mut unknown, mut missing) = (0, 0, None);
    for voter in voters {
        match voter {
            Ok(is_connected) => connected += usize::from(is_connected),
            Err(error) => {
                unknown += 1;
                missing.get_or_insert(error);
            }
        }
    }
    match missing {
        _ if connected >= needed => Ok(()),
        Some(missing) if connected + unknown >= needed => Err(missing),
        _ => Err(Error::Unhealthy { connected: connected as u64, needed: needed as u64 }),
    }
}
