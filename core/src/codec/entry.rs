//! Log entries, and the one way in and out of their bytes.

use serde::{Deserialize, Serialize};

use super::carrier::Carrier;
use super::envelope::{self, Stamp};
use super::etcd;
use crate::cluster::delta::{Command, Details};
use crate::prelude::*;
use crate::value::limits;
use crate::{Change, Cluster, ClusterId, Error, RequestId, Result};

/// The Raft library whose wire format the entries are in.
///
/// The two cannot be told apart: change type 2 is an update in etcd, and adds a learner in raft-rs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dialect {
    /// `go.etcd.io/raft`.
    Etcd,
    /// The `raft` crate.
    RaftRs,
}

/// Raft's type of a log entry, and whether the entry is ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    /// A normal entry that holds one of our proposals, or any normal entry of etcd's own log.
    Normal,
    /// A `ConfChange`.
    ConfChange,
    /// A `ConfChangeV2`.
    ConfChangeV2,
    /// A normal entry of the host's own. Its data is not read, and may be left empty.
    Foreign,
}

/// A committed entry of the Raft log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What it holds.
    pub kind: EntryKind,
    /// The term in which it was appended.
    pub term: u64,
    /// Its place in the log.
    pub index: u64,
    /// The entry's data, as proposed.
    pub data: Vec<u8>,
}

/// A change that passed its checks, ready for the host's Raft.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// The ID under which to ask how it ended.
    pub request_id: RequestId,
    /// The type of entry to propose.
    pub kind: EntryKind,
    /// The entry's data: a marshalled `ConfChange` or `ConfChangeV2`, or the bytes of a normal entry.
    pub data: Vec<u8>,
}

impl Proposal {
    /// The entry that it becomes at this place in the log.
    pub fn into_entry(self, term: u64, index: u64) -> Entry {
        Entry { kind: self.kind, term, index, data: self.data }
    }
}

/// What one of our entries says.
#[derive(Debug)]
pub(crate) struct Decoded {
    pub(crate) request_id: Option<RequestId>,
    /// An error here is one that etcd finds before it would stumble over the rest of the entry.
    pub(crate) change: Result<Change>,
    pub(crate) details: Details,
    /// Only under service rules, and absent from a leave-joint entry that Raft made itself.
    pub(crate) stamp: Option<Stamp>,
}

impl Decoded {
    pub(crate) fn new(request_id: u64, change: Result<Change>) -> Self {
        let request_id = (request_id != 0).then_some(RequestId(request_id));
        Self { request_id, change, details: Details::default(), stamp: None }
    }

    pub(crate) fn command(&self) -> Result<Command<'_>> {
        Ok(Command { change: self.change.as_ref().map_err(Clone::clone)?, details: self.details })
    }
}

impl Cluster {
    /// The entries that found this cluster: one for each member, at term 1, from index 1.
    ///
    /// Every founder starts with them in its log, already committed, and with an empty Raft
    /// configuration. So the founders are in the log, where later members can find them.
    pub fn bootstrap_entries(&self, dialect: Dialect) -> Result<Vec<Entry>> {
        self.voters().next().ok_or(Error::NoVoters {})?;
        let id = self.id.unwrap_or_else(|| ClusterId::derive(self.members.iter().map(|member| member.id)));
        let mut founded = Self::new(self.rules.clone());
        let entries = self.founding_changes().zip(0..).map(|(change, before)| {
            let stamp = Stamp { checked_at: before, founding: Some((id, self.rules.max_learners())), survivor: None };
            let (kind, data) = founded.encode(&change, None, stamp, dialect)?;
            founded.apply(&change)?;
            Ok(Entry { kind, term: 1, index: before + 1, data })
        });
        entries.collect()
    }

    pub(crate) fn encode(
        &self,
        change: &Change,
        request_id: Option<RequestId>,
        stamp: Stamp,
        dialect: Dialect,
    ) -> Result<(EntryKind, Vec<u8>)> {
        let carrier = Carrier::of(change, dialect);
        let is_raft_rs_update = carrier.is_none() && matches!(change, Change::UpdatePeerUrls { .. });
        let payload = match (&carrier, self.rules.is_etcd() && !is_raft_rs_update) {
            (Some(_), true) => etcd::encode_context(self, change),
            (None, true) => etcd::encode_request(&self.rules, change, request_id)?,
            (_, false) => envelope::encode(change, request_id, stamp),
        };
        let (kind, data) = match carrier {
            Some(carrier) => carrier.wrap(&payload, request_id, &self.rules),
            None => (EntryKind::Normal, payload),
        };
        limits::CHANGE_BYTES.check(data.len())?;
        Ok((kind, data))
    }

    /// `None` for an entry that has nothing to do with membership.
    pub(crate) fn decode(&self, kind: EntryKind, data: &[u8], dialect: Dialect) -> Result<Option<Decoded>> {
        match kind {
            EntryKind::Foreign => Ok(None),
            EntryKind::Normal if data.is_empty() => Ok(None),
            _ if !self.rules.is_etcd() => envelope::decode_entry(kind, data).map(Some),
            EntryKind::Normal if dialect == Dialect::RaftRs && envelope::is_envelope(data) => {
                let decoded = envelope::decode_entry(kind, data)?;
                Ok(Some(Decoded { stamp: None, ..decoded }))
            }
            EntryKind::Normal => etcd::decode_request(Some(&self.rules), data),
            EntryKind::ConfChange => etcd::decode_conf_change(self, data, dialect).map(Some),
            EntryKind::ConfChangeV2 => Err(Error::unsupported("ConfChangeV2 entries")),
        }
    }
}
