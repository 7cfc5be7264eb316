//! What a node keeps through a crash.

use raft::eraftpb::{ConfState, Entry, HardState, Snapshot};
use raft::{GetEntriesContext, RaftState, StorageError};

use super::randomness::Randomness;
use crate::{MemoryStorage, Record, Write};

#[derive(Clone, Default)]
pub(super) struct Disk {
    pub(super) records: MemoryStorage,
    pub(super) hard_state: HardState,
    pub(super) snapshot: Snapshot,
    /// The index and term of the entry before the first.
    compacted: (u64, u64),
    pub(super) log: Vec<Entry>,
    /// What Raft starts with, which comes from the records.
    pub(super) initial_configuration: ConfState,
}

impl Disk {
    pub(super) fn is_empty(&self) -> bool {
        self.hard_state.term == 0
    }

    pub(super) fn first(&self) -> u64 {
        self.compacted.0 + 1
    }

    pub(super) fn last(&self) -> u64 {
        self.compacted.0 + self.log.len() as u64
    }

    pub(super) fn append(&mut self, entries: &[Entry]) {
        if let Some(first) = entries.first() {
            self.log.truncate(first.index.saturating_sub(self.first()) as usize);
            self.log.extend_from_slice(entries);
        }
    }

    pub(super) fn install(&mut self, snapshot: Snapshot) {
        self.log.clear();
        self.snapshot = snapshot;
        self.compact();
    }

    /// Drops the entries that the snapshot covers.
    pub(super) fn compact(&mut self) {
        let metadata = self.snapshot.get_metadata();
        self.compacted = (metadata.index, metadata.term);
        self.log.retain(|entry| entry.index > metadata.index);
    }

    fn position(&self, index: u64) -> raft::Result<usize> {
        Ok(index.checked_sub(self.first()).ok_or(StorageError::Compacted)? as usize)
    }
}

impl raft::Storage for Disk {
    fn initial_state(&self) -> raft::Result<RaftState> {
        Ok(RaftState::new(self.hard_state.clone(), self.initial_configuration.clone()))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        max_size: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<Entry>> {
        let entries = self.log.get(self.position(low)?..self.position(high)?).ok_or(StorageError::Unavailable)?;
        // Raft asks for the whole tail, to send a few entries of it.
        let mut room = max_size.into().unwrap_or(u64::MAX);
        let fits = |entry: &&Entry| {
            let had_room = room > 0;
            room = room.saturating_sub(entry.data.len() as u64 + 8);
            had_room
        };
        Ok(entries[..entries.iter().take_while(fits).count().max(1).min(entries.len())].to_vec())
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        if index == self.compacted.0 {
            return Ok(self.compacted.1);
        }
        Ok(self.log.get(self.position(index)?).ok_or(StorageError::Unavailable)?.term)
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.first())
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.last())
    }

    fn snapshot(&self, _request_index: u64, _to: u64) -> raft::Result<Snapshot> {
        if self.snapshot.is_empty() {
            return Err(StorageError::SnapshotTemporarilyUnavailable.into());
        }
        Ok(self.snapshot.clone())
    }
}

/// The storage callback, with the run's faults.
pub(super) struct Faulty<'a>(pub(super) &'a mut MemoryStorage, pub(super) &'a mut Randomness);

impl crate::Storage for Faulty<'_> {
    fn load(&mut self) -> Result<Vec<Record>, crate::StorageError> {
        self.0.load()
    }

    fn write(&mut self, batch: &[Write]) -> Result<(), crate::StorageError> {
        let Self(records, randomness) = self;
        if randomness.happens(randomness.faults.fail_before_write_percent) {
            return Err("the write did not land".into());
        }
        records.write(batch)?;
        if randomness.happens(randomness.faults.fail_after_write_percent) {
            return Err("the write landed all the same".into());
        }
        Ok(())
    }
}
