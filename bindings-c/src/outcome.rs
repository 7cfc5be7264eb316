//! What came of an entry or a proposal.

use std::ffi::c_void;

use raft_roster::{Fate, Outcome, Peer, Status};

use crate::change::roster_change;
use crate::convert::{Export, number_of, roster_id};
use crate::entry::roster_raft_change;
use crate::error::roster_error;
use crate::ffi::{Arena, List, Ref, roster_str};

/// Whether an entry had an effect.
pub type roster_status = u32;
/// The change was made.
pub const ROSTER_STATUS_APPLIED: roster_status = 1;
/// The change failed validation, as it does on every replica. Only the index moved.
pub const ROSTER_STATUS_REJECTED: roster_status = 2;
/// The entry is at or below the applied index.
pub const ROSTER_STATUS_REPLAYED: roster_status = 3;
/// There was nothing for us in it.
pub const ROSTER_STATUS_IGNORED: roster_status = 4;
/// The whole state came from a snapshot or from storage.
pub const ROSTER_STATUS_RESTORED: roster_status = 5;

const STATUSES: &[(u32, Status)] = &[
    (ROSTER_STATUS_APPLIED, Status::Applied),
    (ROSTER_STATUS_REJECTED, Status::Rejected),
    (ROSTER_STATUS_REPLAYED, Status::Replayed),
    (ROSTER_STATUS_IGNORED, Status::Ignored),
    (ROSTER_STATUS_RESTORED, Status::Restored),
];

/// How a proposal ended.
pub type roster_fate_kind = u32;
/// It has not been seen in the log yet, and may still be.
pub const ROSTER_FATE_PENDING: roster_fate_kind = 1;
/// It was committed and took effect.
pub const ROSTER_FATE_APPLIED: roster_fate_kind = 2;
/// It was committed and failed validation.
pub const ROSTER_FATE_REJECTED: roster_fate_kind = 3;
/// It has had no effect and never will, so it is safe to propose again.
pub const ROSTER_FATE_LOST: roster_fate_kind = 4;
/// It may have taken effect, perhaps inside a snapshot. Look at the cluster.
pub const ROSTER_FATE_UNKNOWN: roster_fate_kind = 5;

/// Another member, and where to reach it.
#[repr(C)]
pub struct roster_peer {
    id: roster_id,
    peer_urls: List<roster_str>,
    reserved: Ref<c_void>,
}

/// What came of an entry, a snapshot or a recovery, and all that the host must do about it.
#[repr(C)]
pub struct roster_outcome {
    /// The index of the entry, or of the restored state.
    index: u64,
    status: roster_status,
    /// The change in the entry, or NULL if there was none that could be read.
    change: Ref<roster_change>,
    /// The ID that its proposer gave it, or 0.
    request_id: roster_id,
    /// Why it was rejected, or NULL.
    rejection: Ref<roster_error>,
    /// Hand this to Raft. If it is NULL hand Raft nothing, whatever the entry's type.
    raft_change: Ref<roster_raft_change>,
    /// Start talking to these members.
    added_peers: List<roster_peer>,
    /// Reach these members at their new addresses.
    updated_peers: List<roster_peer>,
    /// Stop talking to these members.
    removed_peers: List<roster_id>,
    /// The local member has lost its vote. If it leads, transfer leadership.
    hand_over: bool,
    /// The local member was removed. Stop, once any leadership is handed over.
    removed_self: bool,
    /// The cluster version is now this. It is absent if the version did not move.
    version: roster_str,
    /// This binary is too old for that version. Stop, unless a later committed entry lowers it again.
    binary_too_old: bool,
    /// Any Raft snapshot sent from now on must be of this index or later.
    needs_snapshot: bool,
}

/// How a proposal ended.
#[repr(C)]
pub struct roster_fate {
    kind: roster_fate_kind,
    /// Its entry, if it was applied or rejected.
    index: u64,
    /// Why it was rejected, or NULL.
    error: Ref<roster_error>,
}

impl Export for Peer {
    type C = roster_peer;

    fn export(&self, arena: &Arena) -> roster_peer {
        roster_peer { id: self.id.0, peer_urls: self.peer_urls.export(arena), reserved: Ref::NULL }
    }
}

impl Export for Outcome {
    type C = roster_outcome;

    fn export(&self, arena: &Arena) -> roster_outcome {
        roster_outcome {
            index: self.index,
            status: number_of(STATUSES, &self.status),
            change: arena.maybe(self.change.as_ref()),
            request_id: self.request_id.map_or(0, u64::from),
            rejection: arena.maybe(self.rejection.as_ref()),
            raft_change: arena.maybe(self.raft_change.as_ref()),
            added_peers: self.added_peers.export(arena),
            updated_peers: self.updated_peers.export(arena),
            removed_peers: self.removed_peers.export(arena),
            hand_over: self.hand_over,
            removed_self: self.removed_self,
            version: self.version.as_ref().map_or(roster_str::ABSENT, |version| version.export(arena)),
            binary_too_old: self.binary_too_old,
            needs_snapshot: self.needs_snapshot,
        }
    }
}

impl Export for Fate {
    type C = roster_fate;

    fn export(&self, arena: &Arena) -> roster_fate {
        let (kind, index, error) = match self {
            Self::Pending {} => (ROSTER_FATE_PENDING, 0, None),
            Self::Applied { index } => (ROSTER_FATE_APPLIED, *index, None),
            Self::Rejected { index, error } => (ROSTER_FATE_REJECTED, *index, Some(error)),
            Self::Lost {} => (ROSTER_FATE_LOST, 0, None),
            _ => (ROSTER_FATE_UNKNOWN, 0, None),
        };
        roster_fate { kind, index, error: arena.maybe(error) }
    }
}
