//! Conversions to and from the types of `raft-proto`. They are for [`Dialect::RaftRs`](crate::Dialect::RaftRs).

use raft_proto::eraftpb::{self, ConfChangeTransition, ConfChangeType, EntryType, MessageType};

use crate::{Configuration, Entry, EntryKind, MemberId, Proposal, RaftAction, RaftChange, RaftStep, Transition};

impl Entry {
    /// The `context` that marks a normal raft-rs entry as ours. The host's own entries may have any other.
    pub const RAFT_RS_CONTEXT: &'static [u8] = b"\0roster";
}

/// For [`Machine::apply`](crate::Machine::apply). The data of a host's own entry is not copied.
impl From<&eraftpb::Entry> for Entry {
    fn from(entry: &eraftpb::Entry) -> Self {
        let kind = match entry.get_entry_type() {
            EntryType::EntryNormal if entry.get_context() == Self::RAFT_RS_CONTEXT => EntryKind::Normal,
            EntryType::EntryNormal => EntryKind::Foreign,
            EntryType::EntryConfChange => EntryKind::ConfChange,
            EntryType::EntryConfChangeV2 => EntryKind::ConfChangeV2,
        };
        let data = if kind == EntryKind::Foreign { Vec::new() } else { entry.get_data().to_vec() };
        Self { kind, term: entry.term, index: entry.index, data }
    }
}

/// For the entries that a host appends itself: those that found a cluster, or force a new one.
impl From<Entry> for eraftpb::Entry {
    fn from(Entry { kind, term, index, data }: Entry) -> Self {
        let mut entry = Self { term, index, data: data.into(), ..Self::default() };
        match kind {
            EntryKind::Foreign => {}
            EntryKind::Normal => entry.set_context(Entry::RAFT_RS_CONTEXT.into()),
            EntryKind::ConfChange => entry.set_entry_type(EntryType::EntryConfChange),
            EntryKind::ConfChangeV2 => entry.set_entry_type(EntryType::EntryConfChangeV2),
        }
        entry
    }
}

/// For `RawNode::step`, which then does what `propose` and `propose_conf_change` do.
///
/// `propose_conf_change` would encode the change again, and a proposal is recognised by its exact bytes.
impl From<Proposal> for eraftpb::Message {
    fn from(proposal: Proposal) -> Self {
        let mut message = Self::default();
        message.set_msg_type(MessageType::MsgPropose);
        message.mut_entries().push(proposal.into_entry(0, 0).into());
        message
    }
}

/// For `RawNode::apply_conf_change`.
impl From<&RaftChange> for eraftpb::ConfChangeV2 {
    fn from(change: &RaftChange) -> Self {
        let single = |&RaftStep { action, id }| {
            let change_type = match action {
                RaftAction::AddVoter => ConfChangeType::AddNode,
                RaftAction::AddLearner => ConfChangeType::AddLearnerNode,
                RaftAction::Remove => ConfChangeType::RemoveNode,
            };
            raft_proto::new_conf_change_single(id.0, change_type)
        };
        let mut converted = Self { changes: change.steps.iter().map(single).collect(), ..Self::default() };
        if change.transition == Transition::EnterJoint {
            converted.set_transition(ConfChangeTransition::Explicit);
        }
        converted
    }
}

/// For `Storage::initial_state`, and the metadata of a snapshot.
impl From<&Configuration> for eraftpb::ConfState {
    fn from(configuration: &Configuration) -> Self {
        let numbers = |ids: &[MemberId]| ids.iter().map(|id| id.0).collect();
        Self {
            voters: numbers(&configuration.voters),
            learners: numbers(&configuration.learners),
            voters_outgoing: numbers(&configuration.voters_outgoing),
            learners_next: numbers(&configuration.learners_next),
            ..Self::default()
        }
    }
}

/// For comparing Raft's configuration with ours, as raft-rs lists nodes in no fixed order.
impl From<&eraftpb::ConfState> for Configuration {
    fn from(state: &eraftpb::ConfState) -> Self {
        let lists = [&state.voters, &state.learners, &state.voters_outgoing, &state.learners_next];
        Self::from_lists(lists.map(Vec::clone))
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/raft.md")]
struct Guide;
