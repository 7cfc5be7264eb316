//! Which features were enabled as of each entry.
//!
//! After a restart the machine stands at its last entry, while the host replays its own from an older snapshot. Stored
//! records hold no history, so the entries that are replayed rebuild it on a copy in memory.

use crate::codec::snapshot;
use crate::codec::stored::Stored;
use crate::prelude::*;
use crate::{Entry, Error, Machine, Record, Result, Version};

/// The feature version from some index on.
#[derive(Debug)]
pub(super) struct Gates {
    /// Each index at which it changed, in order. The first is the earliest that is known.
    changes: Vec<(u64, Option<Version>)>,
    replay: Option<Replay>,
}

/// The machine as it was, following the entries that are replayed.
#[derive(Debug)]
struct Replay {
    machine: Box<Machine>,
    /// The last entry that it has seen. It stops at a gap, since that may hide a change.
    index: u64,
}

impl Gates {
    pub(super) fn new(Stored { cluster, progress, .. }: &Stored) -> Self {
        let since = if cluster.rules.is_etcd() { progress.index } else { progress.version_index };
        Self { changes: vec![(since, cluster.feature_version().cloned())], replay: None }
    }

    pub(super) fn note(&mut self, index: u64, version: Option<&Version>) {
        if self.changes.last().is_none_or(|(_, last)| last.as_ref() != version) {
            self.changes.push((index, version.cloned()));
        }
    }

    fn covers(&self, index: u64) -> bool {
        self.changes.first().is_some_and(|&(since, _)| since <= index)
    }

    /// Whether it has a use for this replayed entry. A replay from the start of the log needs no snapshot.
    pub(super) fn awaits(&self, index: u64) -> bool {
        !self.covers(index) && (index == 1 || self.replay.as_ref().is_some_and(|replay| replay.index + 1 == index))
    }

    fn at(&self, index: u64) -> Option<Option<&Version>> {
        let own = self.changes.iter().rfind(|&&(since, _)| since <= index).map(|(_, version)| version.as_ref());
        own.or_else(|| self.replay.as_ref().filter(|replay| index <= replay.index)?.machine.gates.at(index))
    }
}

impl Machine {
    /// Whether a feature that arrived in version `since` was enabled as of the entry at `index`.
    ///
    /// A host asks this for each entry of its own that depends on a feature, once it has passed that entry to
    /// [`apply`](Self::apply). Every replica gets the same answer, also when it replays its log after a restart. It fails
    /// with [`Error::NotReplayed`] rather than guess, if the host skipped [`replay_from`](Self::replay_from).
    pub fn is_feature_enabled_at(&self, since: &Version, index: u64) -> Result<bool> {
        Ok(self.feature_version_at(index)? >= Some(since))
    }

    pub(crate) fn feature_version_at(&self, index: u64) -> Result<Option<&Version>> {
        self.gates.at(index).ok_or(Error::NotReplayed { index, applied_index: self.applied_index() })
    }

    /// Tells a machine that was just opened that the host replays the log from a Raft snapshot.
    ///
    /// `snapshot` is this machine's part of it, and `index` is that of the Raft snapshot. Every later entry must then go to
    /// [`apply`](Self::apply), in order. Nothing is stored, and the machine's state does not change.
    pub fn replay_from(&mut self, snapshot: &[u8], index: u64) -> Result<()> {
        if !self.gates.covers(index) {
            self.start_replay(&snapshot::decode(snapshot)?, index)?;
        }
        Ok(())
    }

    fn start_replay(&mut self, records: &[Record], index: u64) -> Result<()> {
        let state = Stored::read_in(self.settings.dialect, self.settings.rules.clone(), records)?;
        let machine = Box::new(Self { is_replay: true, ..Self::new(self.settings.clone(), state, true) });
        self.gates.replay = Some(Replay { machine, index });
        Ok(())
    }

    /// The copy stops at an entry that it cannot apply, and then answers for none from there on.
    pub(super) fn follow_replay(&mut self, entry: &Entry) {
        if entry.index == 1 && self.start_replay(&[], 0).is_err() {
            return;
        }
        if let Some(Replay { machine, index }) = &mut self.gates.replay
            && let Ok(prepared) = machine.prepare(entry)
        {
            let _ = machine.adopt(prepared);
            *index = entry.index;
        }
    }
}
