//! Raft's log, hard state and snapshot: held in memory, and stored as records beside the machine's.

use std::collections::BTreeMap;

use protobuf::Message;
use raft::eraftpb::{ConfState, Entry, HardState, Snapshot};
use raft::{GetEntriesContext, RaftState, StorageError};

use crate::value::sort::sort_by_key;
use crate::{EntryKind, Error, Record, Result, Write};

/// Holds `format`, `hardState`, `snapshot` and `compacted`.
pub(crate) const STATE: &str = "raft";
/// Holds each entry under its index, as 16 hex digits.
pub(crate) const ENTRIES: &str = "raft_log";
const FORMAT: u64 = 1;

#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    pub(crate) hard_state: HardState,
    pub(crate) snapshot: Snapshot,
    /// The index and term of the entry before the first, and nothing else of it.
    compacted: Entry,
    pub(crate) entries: Vec<Entry>,
    /// What Raft starts with. It is the machine's, since replayed entries do not reach Raft again.
    pub(super) configuration: ConfState,
    /// The writes that storage has yet to get, the last for each record.
    unsaved: BTreeMap<(&'static str, String), Option<Vec<u8>>>,
}

impl Log {
    pub(crate) fn read(records: &[Record]) -> Result<Self> {
        let find = |key| records.iter().find(|record| record.place() == (STATE, key));
        let format = find("format").map(|record| String::from_utf8_lossy(&record.value).parse::<u64>());
        match format.transpose().map_err(|error| Error::malformed("format of the Raft log", error))? {
            Some(found) if found > FORMAT => {
                return Err(Error::NewerFormat { what: "Raft log".into(), found, supported: FORMAT });
            }
            _ => {}
        }
        let entries = records.iter().filter(|record| record.bucket == ENTRIES).map(|record| parse(Some(record)));
        let mut log = Self {
            hard_state: parse(find("hardState"))?,
            snapshot: parse(find("snapshot"))?,
            compacted: parse(find("compacted"))?,
            entries: entries.collect::<Result<_>>()?,
            ..Self::default()
        };
        sort_by_key(&mut log.entries, |entry| entry.index);
        let is_whole =
            log.entries.iter().zip(1..).all(|(entry, at)| entry.index.checked_sub(at) == Some(log.compacted.index));
        let in_order = [log.compacted.index, log.snapshot_index(), log.hard_state.commit, log.last()];
        if !is_whole || !in_order.is_sorted() {
            return Err(Error::malformed("Raft log", "some of its records are missing"));
        }
        Ok(log)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hard_state.term == 0
    }

    pub(crate) fn first(&self) -> u64 {
        self.compacted.index + 1
    }

    pub(crate) fn last(&self) -> u64 {
        self.compacted.index.saturating_add(self.entries.len() as u64)
    }

    pub(super) fn snapshot_index(&self) -> u64 {
        self.snapshot.get_metadata().index
    }

    /// The entries replace any from their first index on.
    pub(super) fn append(&mut self, entries: &[Entry]) -> Result<()> {
        if let Some(first) = entries.first() {
            self.discard(|entry| entry.index >= first.index);
        }
        self.entries.extend_from_slice(entries);
        entries.iter().try_for_each(|entry| self.put(ENTRIES, entry_key(entry), entry))
    }

    /// Commits the entries after the commit index. Clients may have been told of them, since a follower's commit index
    /// trails the leader's, and a stored one trails both.
    ///
    /// The machine's own entries among them are left empty, since a forced cluster is made from the membership as applied.
    pub(super) fn commit_tail(&mut self) -> Result<()> {
        let keep = |entry: &Entry| match is_ours(entry) {
            true => Entry { term: entry.term, index: entry.index, ..Entry::default() },
            false => entry.clone(),
        };
        let tail = Vec::from_iter(self.entries.iter().filter(|entry| entry.index > self.hard_state.commit).map(keep));
        self.append(&tail)?;
        self.hard_state.commit = self.last();
        Ok(())
    }

    /// Appends entries that need no vote: those that found a cluster, or force a new one.
    pub(crate) fn append_committed(&mut self, entries: Vec<crate::Entry>) -> Result<()> {
        self.append(&entries.into_iter().map(Entry::from).collect::<Vec<_>>())?;
        self.hard_state.term = self.hard_state.term.max(self.entries.last().map_or(0, |last| last.term));
        self.hard_state.commit = self.last();
        Ok(())
    }

    /// A leader's snapshot replaces the whole log.
    pub(crate) fn install(&mut self, snapshot: Snapshot) -> Result<()> {
        self.discard(|_| true);
        let metadata = snapshot.get_metadata();
        self.start_after(metadata.index, metadata.term)?;
        self.keep(snapshot)
    }

    /// A snapshot of our own leaves the log as it is.
    pub(super) fn keep(&mut self, snapshot: Snapshot) -> Result<()> {
        self.put(STATE, "snapshot".into(), &snapshot)?;
        self.snapshot = snapshot;
        Ok(())
    }

    /// Drops the entries up to this index, which the snapshot must cover.
    pub(super) fn compact(&mut self, index: u64) -> Result<()> {
        let Ok(term) = raft::Storage::term(self, index) else { return Ok(()) };
        self.discard(|entry| entry.index <= index);
        self.start_after(index, term)
    }

    pub(super) fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    /// The batch that brings storage up to date, which always has the hard state.
    pub(crate) fn take_batch(&mut self) -> Result<Vec<Write>> {
        self.put(STATE, "hardState".into(), &self.hard_state.clone())?;
        self.unsaved.insert((STATE, "format".into()), Some(FORMAT.to_string().into()));
        let write = |((bucket, key), value): ((_, String), Option<Vec<u8>>)| Write {
            bucket,
            key: key.into(),
            value: value.map(Into::into),
        };
        Ok(std::mem::take(&mut self.unsaved).into_iter().map(write).collect())
    }

    fn start_after(&mut self, index: u64, term: u64) -> Result<()> {
        self.compacted = Entry { index, term, ..Entry::default() };
        self.put(STATE, "compacted".into(), &self.compacted.clone())
    }

    /// `is_dropped` must hold for the start or the end of the log, or for all of it.
    fn discard(&mut self, is_dropped: impl Fn(&Entry) -> bool) {
        let range = match self.entries.first().is_some_and(&is_dropped) {
            true => 0..self.entries.partition_point(is_dropped),
            false => self.entries.partition_point(|entry| !is_dropped(entry))..self.entries.len(),
        };
        self.unsaved.extend(self.entries.drain(range).map(|entry| ((ENTRIES, entry_key(&entry)), None)));
    }

    fn put(&mut self, bucket: &'static str, key: String, value: &impl Message) -> Result<()> {
        let bytes = value.write_to_bytes().map_err(|error| Error::malformed("Raft record", error))?;
        self.unsaved.insert((bucket, key), Some(bytes));
        Ok(())
    }

    fn position(&self, index: u64) -> raft::Result<usize> {
        Ok(index.checked_sub(self.first()).ok_or(StorageError::Compacted)? as usize)
    }
}

/// Whether an entry is the machine's, rather than the service's or Raft's.
pub(super) fn is_ours(entry: &Entry) -> bool {
    crate::Entry::from(entry).kind != EntryKind::Foreign
}

fn entry_key(entry: &Entry) -> String {
    format!("{:016x}", entry.index)
}

fn parse<M: Message>(record: Option<&Record>) -> Result<M> {
    let Some(Record { bucket, key, value }) = record else { return Ok(M::new()) };
    M::parse_from_bytes(value).map_err(|error| Error::malformed(&format!("record {key:?} in bucket {bucket:?}"), error))
}

impl raft::Storage for Log {
    fn initial_state(&self) -> raft::Result<RaftState> {
        Ok(RaftState::new(self.hard_state.clone(), self.configuration.clone()))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        max_size: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<Entry>> {
        let entries = self.entries.get(self.position(low)?..self.position(high)?).ok_or(StorageError::Unavailable)?;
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
        if index == self.compacted.index {
            return Ok(self.compacted.term);
        }
        Ok(self.entries.get(self.position(index)?).ok_or(StorageError::Unavailable)?.term)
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
