//! What came of an entry, and what the host must do about it.

use serde::Serialize;

use crate::cluster::delta::Delta;
use crate::prelude::*;
use crate::value::release::Behaviour;
use crate::{Change, Cluster, Error, Member, MemberId, RaftChange, RequestId, Version};

/// What came of an entry, a snapshot or a recovery, and all that the host must do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[must_use = "the host must act on an outcome"]
pub struct Outcome {
    /// The index of the entry, or of the restored state.
    pub index: u64,
    /// Whether anything happened.
    pub status: Status,
    /// The change in the entry, if it could be read.
    pub change: Option<Change>,
    /// The ID that its proposer gave it.
    pub request_id: Option<RequestId>,
    /// Why it was rejected.
    pub rejection: Option<Error>,
    /// Hand this to Raft's `apply_conf_change`. Otherwise hand Raft nothing, whatever the entry's type.
    pub raft_change: Option<RaftChange>,
    /// Start talking to these members.
    pub added_peers: Vec<Peer>,
    /// Reach these members at their new addresses.
    pub updated_peers: Vec<Peer>,
    /// Stop talking to these members, but tell one that calls that it was removed.
    pub removed_peers: Vec<MemberId>,
    /// The local member has lost its vote. If it leads, transfer leadership: Raft may not step down.
    pub hand_over: bool,
    /// The local member was removed. Stop, once any leadership is handed over.
    pub removed_self: bool,
    /// The cluster version is now this.
    pub version: Option<Version>,
    /// This binary is too old for that version. Stop, unless a later committed entry lowers it again.
    pub binary_too_old: bool,
    /// Any Raft snapshot sent from now on must be of this index or later. An older one would lack a
    /// newcomer, or have a version that a downgraded binary cannot run.
    pub needs_snapshot: bool,
    /// Take that snapshot now, and drop the log up to it. The log sets a version that is no longer the cluster's, at
    /// which a newcomer with the older binary would stop.
    pub needs_compaction: bool,
}

/// Whether an entry had an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The change was made.
    Applied,
    /// The change failed validation, as it does on every replica. Only the index moved.
    Rejected,
    /// The entry is at or below the applied index.
    Replayed,
    /// There was nothing for us in it.
    Ignored,
    /// The whole state came from a snapshot or from storage.
    Restored,
}

/// Another member, and where to reach it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Peer {
    /// The member.
    pub id: MemberId,
    /// Its addresses.
    pub peer_urls: Vec<String>,
}

impl Outcome {
    pub(crate) fn new(index: u64, status: Status) -> Self {
        Self {
            index,
            status,
            change: None,
            request_id: None,
            rejection: None,
            raft_change: None,
            added_peers: Vec::new(),
            updated_peers: Vec::new(),
            removed_peers: Vec::new(),
            hand_over: false,
            removed_self: false,
            version: None,
            binary_too_old: false,
            needs_snapshot: false,
            needs_compaction: false,
        }
    }

    /// Adds the duties that follow from making `delta` to `before`.
    pub(crate) fn add_duties(&mut self, before: &Cluster, delta: &Delta) {
        let is_local = |id| before.local_id == Some(id);
        for Member { id, peer_urls, .. } in &delta.members {
            let peers = match before.member(*id) {
                None => &mut self.added_peers,
                Some(old) if old.peer_urls != *peer_urls => &mut self.updated_peers,
                Some(_) => continue,
            };
            peers.extend((!is_local(*id)).then(|| Peer { id: *id, peer_urls: peer_urls.clone() }));
        }
        self.removed_peers = delta.removed.iter().copied().filter(|&id| !is_local(id)).collect();
        self.removed_self = delta.removed.iter().any(|&id| is_local(id));
        if let (Some(id), Some(after)) = (before.local_id, &delta.configuration) {
            self.hand_over = before.configuration.is_voter(id) && !after.is_voter(id);
        }

        self.version.clone_from(&delta.version);
        self.binary_too_old = delta.version.is_some() && before.check_binary_at(delta.version.as_ref()).is_err();
        let falls = delta.version.is_some() && delta.version < before.version;
        let grows = delta.members.iter().any(|member| before.member(member.id).is_none());
        let is_applied = self.status == Status::Applied;
        self.needs_compaction = is_applied && falls && before.rules.has(Behaviour::LowersVersionFirst);
        self.needs_snapshot = self.needs_compaction || (is_applied && grows);
    }

    /// The duties that follow from replacing the whole state.
    pub(crate) fn of_restore(index: u64, before: &Cluster, after: &Cluster) -> Self {
        let gone = before.members.iter().map(|member| member.id).filter(|&id| after.member(id).is_none());
        let retired_self = before.local_id.filter(|&id| after.is_removed(id) && before.member(id).is_none());
        let delta = Delta {
            members: after.members.clone(),
            removed: gone.chain(retired_self).collect(),
            configuration: Some(after.configuration.clone()),
            version: after.version.clone().filter(|_| after.version != before.version),
            ..Delta::default()
        };
        let mut outcome = Self::new(index, Status::Restored);
        outcome.add_duties(before, &delta);
        outcome
    }
}
