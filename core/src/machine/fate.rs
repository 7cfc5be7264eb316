//! How this member's proposals ended.
//!
//! Raft says nothing when it drops a proposal, or blanks one that came while another was pending.

use alloc::collections::VecDeque;

use serde::Serialize;

use super::apply::Scope;
use crate::{Error, RequestId};

/// How many proposals are remembered.
const REMEMBERED: usize = 1024;

/// How a proposal ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    /// It has not been seen in the log yet, and may still be.
    Pending {},
    /// It was committed and took effect.
    Applied {
        /// Its entry.
        index: u64,
    },
    /// It was committed and failed validation.
    Rejected {
        /// Its entry.
        index: u64,
        /// Why.
        error: Error,
    },
    /// It has had no effect and never will, so it is safe to propose again.
    Lost {},
    /// It may have taken effect, perhaps inside a snapshot. Look at the cluster.
    Unknown {},
}

/// A place in the log.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub(super) term: u64,
    pub(super) index: u64,
}

#[derive(Debug)]
pub(super) struct Tracked {
    pub(super) id: RequestId,
    /// Tells ours from another member's proposal with the same ID.
    pub(super) checksum: u32,
    /// The state that its guards saw.
    pub(super) checked_at: u64,
    pub(super) scope: Scope,
    pub(super) appended: Option<Position>,
}

/// The most recent proposals, oldest first.
#[derive(Debug, Default)]
pub(super) struct Fates {
    pending: VecDeque<Tracked>,
    settled: VecDeque<(RequestId, u32, Fate)>,
}

impl Fates {
    pub(super) fn of(&self, id: RequestId) -> Fate {
        if self.is_pending(id) {
            return Fate::Pending {};
        }
        let settled = self.settled.iter().rev().find(|(known, ..)| *known == id);
        settled.map_or(Fate::Unknown {}, |(.., fate)| fate.clone())
    }

    pub(super) fn knows(&self, id: RequestId) -> bool {
        self.is_pending(id) || self.settled.iter().any(|(known, ..)| *known == id)
    }

    pub(super) fn is_pending(&self, id: RequestId) -> bool {
        self.pending.iter().any(|proposal| proposal.id == id)
    }

    /// The index of a change of configuration that Raft has appended for us, and we have not seen since.
    pub(super) fn pending_index(&self) -> Option<u64> {
        self.pending
            .iter()
            .filter(|proposal| proposal.scope == Scope::Configuration)
            .find_map(|p| p.appended.map(|at| at.index))
    }

    pub(super) fn track(&mut self, proposal: Tracked) {
        if self.pending.len() == REMEMBERED {
            self.pending.pop_front();
        }
        self.settled.retain(|(id, ..)| *id != proposal.id);
        self.pending.push_back(proposal);
    }

    pub(super) fn appended(&mut self, id: RequestId, at: Position) {
        self.pending.iter_mut().filter(|proposal| proposal.id == id).for_each(|proposal| proposal.appended = Some(at));
    }

    /// A doubled proposal keeps the fate of its first entry.
    pub(super) fn committed(&mut self, id: RequestId, checksum: u32, fate: Fate) {
        let lost = self
            .settled
            .iter_mut()
            .find(|known| (known.0, known.1) == (id, checksum) && matches!(known.2, Fate::Lost {}));
        match lost {
            Some((.., known)) => *known = fate,
            None => self.settle(&fate, |proposal| (proposal.id, proposal.checksum) == (id, checksum)),
        }
    }

    /// Terms never fall along the log, so an entry of a later term rules out all after it of an earlier one.
    pub(super) fn passed(&mut self, entry: Position) {
        let overtaken = |at: Position| at.index <= entry.index || at.term < entry.term;
        self.settle(&Fate::Lost {}, |proposal| proposal.appended.is_some_and(overtaken));
    }

    pub(super) fn settle(&mut self, fate: &Fate, ended: impl Fn(&Tracked) -> bool) {
        self.pending.retain(|proposal| {
            let ended = ended(proposal);
            if ended {
                self.settled.push_back((proposal.id, proposal.checksum, fate.clone()));
            }
            !ended
        });
        while self.settled.len() > REMEMBERED {
            self.settled.pop_front();
        }
    }
}
