//! What goes to Raft, and what comes from it.

use std::ffi::c_void;

use raft_roster::{
    Dialect, Entry, EntryKind, MemberId, Proposal, RaftAction, RaftChange, RaftStep, Result, Transition,
};
use serde_json::json;

use crate::convert::{Export, Import, invalid, number_of, numbered, require_unused, roster_id};
use crate::error::roster_error;
use crate::ffi::{Arena, List, Out, Owned, Ref, answer, roster_bytes};

/// The Raft library whose wire format the entries are in. The two cannot be told apart.
pub type roster_dialect = u32;
/// go.etcd.io/raft.
pub const ROSTER_DIALECT_ETCD: roster_dialect = 1;
/// The `raft` crate.
pub const ROSTER_DIALECT_RAFT_RS: roster_dialect = 2;

/// Raft's type of a log entry, and whether the entry is ours. These are not Raft's numbers.
pub type roster_entry_kind = u32;
/// A normal entry that holds one of our proposals, or any normal entry of etcd's own log.
pub const ROSTER_ENTRY_NORMAL: roster_entry_kind = 11;
/// A `ConfChange`.
pub const ROSTER_ENTRY_CONF_CHANGE: roster_entry_kind = 12;
/// A `ConfChangeV2`.
pub const ROSTER_ENTRY_CONF_CHANGE_V2: roster_entry_kind = 13;
/// A normal entry of the host's own. Its data is not read, and may be left empty.
pub const ROSTER_ENTRY_FOREIGN: roster_entry_kind = 14;

/// How Raft gets from one configuration to the next.
pub type roster_transition = u32;
/// At once.
pub const ROSTER_TRANSITION_SIMPLE: roster_transition = 1;
/// Into a joint configuration that Raft does not leave by itself.
pub const ROSTER_TRANSITION_ENTER_JOINT: roster_transition = 2;
/// Out of the joint configuration.
pub const ROSTER_TRANSITION_LEAVE_JOINT: roster_transition = 3;

/// Raft's three operations on a node. These are not Raft's numbers.
pub type roster_raft_action = u32;
/// Adds a voter, or promotes a learner.
pub const ROSTER_RAFT_ADD_VOTER: roster_raft_action = 11;
/// Adds a learner, or demotes a voter.
pub const ROSTER_RAFT_ADD_LEARNER: roster_raft_action = 12;
/// Removes the node.
pub const ROSTER_RAFT_REMOVE: roster_raft_action = 13;

pub(crate) const DIALECTS: &[(u32, Dialect)] =
    &[(ROSTER_DIALECT_ETCD, Dialect::Etcd), (ROSTER_DIALECT_RAFT_RS, Dialect::RaftRs)];
// Kinds and actions start at 11, so that one of Raft's own numbers is refused and not misread.
const KINDS: &[(u32, EntryKind)] = &[
    (ROSTER_ENTRY_NORMAL, EntryKind::Normal),
    (ROSTER_ENTRY_CONF_CHANGE, EntryKind::ConfChange),
    (ROSTER_ENTRY_CONF_CHANGE_V2, EntryKind::ConfChangeV2),
    (ROSTER_ENTRY_FOREIGN, EntryKind::Foreign),
];
const ACTIONS: &[(u32, RaftAction)] = &[
    (ROSTER_RAFT_ADD_VOTER, RaftAction::AddVoter),
    (ROSTER_RAFT_ADD_LEARNER, RaftAction::AddLearner),
    (ROSTER_RAFT_REMOVE, RaftAction::Remove),
];
const TRANSITIONS: &[(u32, Transition)] = &[
    (ROSTER_TRANSITION_SIMPLE, Transition::Simple),
    (ROSTER_TRANSITION_ENTER_JOINT, Transition::EnterJoint),
    (ROSTER_TRANSITION_LEAVE_JOINT, Transition::LeaveJoint),
];

/// A committed entry of the Raft log.
#[repr(C)]
pub struct roster_entry {
    kind: roster_entry_kind,
    term: u64,
    index: u64,
    /// The entry's data, as proposed.
    data: roster_bytes,
}

/// A change that passed its checks, ready for the host's Raft.
#[repr(C)]
pub struct roster_proposal {
    /// The ID under which to ask how it ended.
    request_id: roster_id,
    /// The type of entry to propose.
    kind: roster_entry_kind,
    /// A marshalled `ConfChange` or `ConfChangeV2`, or the bytes of a normal entry.
    data: roster_bytes,
}

/// What Raft does to one node.
#[repr(C)]
pub struct roster_raft_step {
    action: roster_raft_action,
    id: roster_id,
}

/// A change for the host to hand to Raft's `ApplyConfChange`.
#[repr(C)]
pub struct roster_raft_change {
    transition: roster_transition,
    /// One step if simple, none when leaving.
    steps: List<roster_raft_step>,
    reserved: Ref<c_void>,
}

impl Export for Entry {
    type C = roster_entry;

    fn export(&self, arena: &Arena) -> roster_entry {
        roster_entry {
            kind: number_of(KINDS, &self.kind),
            term: self.term,
            index: self.index,
            data: arena.bytes(&self.data),
        }
    }
}

impl Import for roster_entry {
    type Core = Entry;

    fn import(&self, _: &str) -> Result<Entry> {
        let kind = numbered(KINDS, self.kind, "the kind of entry")?;
        Ok(Entry { kind, term: self.term, index: self.index, data: self.data.get("the entry's data")?.into() })
    }
}

impl Export for Proposal {
    type C = roster_proposal;

    fn export(&self, arena: &Arena) -> roster_proposal {
        roster_proposal {
            request_id: self.request_id.0,
            kind: number_of(KINDS, &self.kind),
            data: arena.bytes(&self.data),
        }
    }
}

impl Export for RaftChange {
    type C = roster_raft_change;

    fn export(&self, arena: &Arena) -> roster_raft_change {
        let step = |step: &RaftStep| roster_raft_step { action: number_of(ACTIONS, &step.action), id: step.id.0 };
        roster_raft_change {
            transition: number_of(TRANSITIONS, &self.transition),
            steps: arena.list(self.steps.iter().map(step)),
            reserved: Ref::NULL,
        }
    }
}

impl Import for roster_raft_step {
    type Core = RaftStep;

    fn import(&self, _: &str) -> Result<RaftStep> {
        Ok(RaftStep { action: numbered(ACTIONS, self.action, "action")?, id: MemberId(self.id) })
    }
}

impl Import for roster_raft_change {
    type Core = RaftChange;

    fn import(&self, what: &str) -> Result<RaftChange> {
        require_unused(&self.reserved, what)?;
        let (transition, steps) = (numbered(TRANSITIONS, self.transition, "transition")?, self.steps.import("steps")?);
        // The core gives it no constructor.
        serde_json::from_value(json!({ "transition": transition, "steps": steps }))
            .map_err(|error| invalid(error.to_string()))
    }
}

/// The change as a marshalled `ConfChangeV2`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_raft_change_encode(
    change: Ref<roster_raft_change>,
    dialect: roster_dialect,
    out: Out<Owned<roster_bytes>>,
) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(&*change.import("change")?.encode(numbered(DIALECTS, dialect, "dialect")?))))
}
