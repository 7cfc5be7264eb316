//! One redb file for a node: the membership records, and Raft's log, hard state and snapshot.

use std::path::Path;

use protobuf::Message;
use raft::eraftpb::{ConfState, Entry, HardState, Snapshot};
use raft::{GetEntriesContext, RaftState, StorageError};
use raft_roster::{Record, Write};
use redb::{Database, ReadableTable, TableDefinition, WriteTransaction};

use crate::Result;

const ROSTER: TableDefinition<(&str, &str), &[u8]> = TableDefinition::new("roster");
const LOG: TableDefinition<u64, &[u8]> = TableDefinition::new("log");
const RAFT: TableDefinition<&str, &[u8]> = TableDefinition::new("raft");

/// Raft's part is read once, and written through. After an error, open it again.
pub struct Disk {
    db: Database,
    /// Never empty: the first entry stands for all that was compacted, and gives only its index and term.
    log: Vec<Entry>,
    hard_state: HardState,
    pub snapshot: Snapshot,
    /// What Raft starts with. The machine stores it, so we don't.
    pub initial_configuration: ConfState,
}

/// The storage callback.
impl raft_roster::Storage for Disk {
    fn load(&mut self) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for row in self.db.begin_read()?.open_table(ROSTER)?.iter()? {
            let (place, value) = row?;
            let (bucket, key) = place.value();
            records.push(Record { bucket: bucket.into(), key: key.into(), value: value.value().into() });
        }
        Ok(records)
    }

    fn write(&mut self, batch: &[Write]) -> Result<()> {
        self.transact(|transaction| {
            let mut table = transaction.open_table(ROSTER)?;
            for write in batch {
                match write.value() {
                    Some(value) => table.insert((write.bucket(), write.key()), value)?,
                    None => table.remove((write.bucket(), write.key()))?,
                };
            }
            Ok(())
        })
    }
}

impl Disk {
    pub fn open(path: &Path) -> Result<Self> {
        let db = Database::create(path)?;
        let transaction = db.begin_write()?;
        transaction.open_table(ROSTER)?;
        let mut log = Vec::new();
        for row in transaction.open_table(LOG)?.iter()? {
            log.push(Entry::parse_from_bytes(row?.1.value())?);
        }
        if log.is_empty() {
            transaction.open_table(LOG)?.insert(0, [].as_slice())?;
            log.push(Entry::default());
        }
        let (hard_state, snapshot) = (get(&transaction, "hard state")?, get(&transaction, "snapshot")?);
        transaction.commit()?;
        Ok(Self { db, log, hard_state, snapshot, initial_configuration: ConfState::default() })
    }

    /// Appends entries that count as committed: those that found a cluster, or force a new one.
    pub fn append_committed(&mut self, entries: Vec<raft_roster::Entry>) -> Result<()> {
        let entries: Vec<Entry> = entries.into_iter().map(Entry::from).collect();
        let Some(last) = entries.last() else { return Ok(()) };
        let term = last.term.max(self.hard_state.term);
        let hard_state = HardState { term, commit: last.index, ..self.hard_state.clone() };
        self.save(&Snapshot::default(), &entries, Some(&hard_state))
    }

    /// Stores a `Ready`. A snapshot replaces the whole log, and entries replace those from their index on.
    pub fn save(&mut self, snapshot: &Snapshot, entries: &[Entry], hard_state: Option<&HardState>) -> Result<()> {
        if snapshot.is_empty() && entries.is_empty() && hard_state.is_none() {
            return Ok(());
        }
        let mut from = entries.first().map_or(u64::MAX, |entry| entry.index);
        self.log.retain(|entry| entry.index < from);
        if !snapshot.is_empty() {
            let metadata = snapshot.get_metadata();
            self.log = vec![Entry { index: metadata.index, term: metadata.term, ..Entry::default() }];
            (self.snapshot, from) = (snapshot.clone(), 0);
        }
        self.log.extend_from_slice(entries);
        self.hard_state = hard_state.unwrap_or(&self.hard_state).clone();

        self.transact(|transaction| {
            let mut table = transaction.open_table(LOG)?;
            table.retain_in(from.., |_, _| false)?;
            for entry in self.log.iter().filter(|entry| entry.index >= from) {
                table.insert(entry.index, entry.write_to_bytes()?.as_slice())?;
            }
            if !snapshot.is_empty() {
                put(transaction, "snapshot", snapshot)?;
            }
            put(transaction, "hard state", &self.hard_state)
        })
    }

    pub fn save_commit(&mut self, commit: u64) -> Result<()> {
        self.hard_state.commit = commit;
        self.transact(|transaction| put(transaction, "hard state", &self.hard_state))
    }

    /// Stores a snapshot of our own state, and leaves the log as it is.
    pub fn save_snapshot(&mut self, snapshot: Snapshot) -> Result<()> {
        self.snapshot = snapshot;
        self.transact(|transaction| put(transaction, "snapshot", &self.snapshot))
    }

    /// Drops the entries that the snapshot covers.
    pub fn compact(&mut self) -> Result<()> {
        let index = self.snapshot.get_metadata().index;
        self.log.retain(|entry| entry.index >= index);
        self.transact(|transaction| Ok(transaction.open_table(LOG)?.retain_in(..index, |_, _| false)?))
    }

    fn transact(&self, work: impl FnOnce(&WriteTransaction) -> Result<()>) -> Result<()> {
        let transaction = self.db.begin_write()?;
        work(&transaction)?;
        Ok(transaction.commit()?)
    }

    fn position(&self, index: u64) -> raft::Result<usize> {
        Ok(index.checked_sub(self.log[0].index).ok_or(StorageError::Compacted)? as usize)
    }
}

fn get<M: Message>(transaction: &WriteTransaction, key: &str) -> Result<M> {
    let table = transaction.open_table(RAFT)?;
    Ok(table.get(key)?.map_or(Ok(M::new()), |value| M::parse_from_bytes(value.value()))?)
}

fn put(transaction: &WriteTransaction, key: &str, value: &impl Message) -> Result<()> {
    transaction.open_table(RAFT)?.insert(key, value.write_to_bytes()?.as_slice())?;
    Ok(())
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
        let range = self.position(low - 1)? + 1..self.position(high)?;
        let mut entries = self.log.get(range).ok_or(StorageError::Unavailable)?.to_vec();
        raft::util::limit_size(&mut entries, max_size.into());
        Ok(entries)
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        Ok(self.log.get(self.position(index)?).ok_or(StorageError::Unavailable)?.term)
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.log[0].index + 1)
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.log[self.log.len() - 1].index)
    }

    fn snapshot(&self, _request_index: u64, _to: u64) -> raft::Result<Snapshot> {
        Ok(self.snapshot.clone())
    }
}
