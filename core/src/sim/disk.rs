//! What survives a crash, and how it fails.

use super::randomness::Randomness;
use crate::driver::log::{ENTRIES, Log, STATE};
use crate::machine::storage::failed;
use crate::{MemoryStorage, Record, Result, Storage, StorageError, Write};

/// How many failed writes take the disk with them until the next start. After the others the driver reloads.
const BREAKDOWN_PERCENT: u32 = 30;

#[derive(Clone, Default)]
pub(super) struct Disk {
    /// The machine's records, apart from the log's, since they are what a view shows.
    pub(super) membership: MemoryStorage,
    log: MemoryStorage,
    /// The run's own, lent while the process works.
    pub(super) randomness: Randomness,
    /// What the writes that failed since the simulation last looked said.
    pub(super) failures: Vec<&'static str>,
    is_broken: bool,
}

impl Disk {
    pub(super) fn new(membership: MemoryStorage, mut log: Log) -> Result<Self> {
        let mut disk = Self { membership, ..Self::default() };
        disk.store(&log.take_batch()?).map_err(failed)?;
        Ok(disk)
    }

    /// The disk as the next process finds it.
    pub(super) fn remounted(&self) -> Self {
        Self { membership: self.membership.clone(), log: self.log.clone(), ..Self::default() }
    }

    pub(super) fn read_log(&self) -> Log {
        Log::read(&self.log.records()).unwrap_or_default()
    }

    fn store(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        let (log, membership): (Vec<Write>, Vec<Write>) = batch.iter().cloned().partition(is_of_log);
        self.membership.write(&membership)?;
        self.log.write(&log)
    }

    fn fail(&mut self, why: &'static str) -> Result<(), StorageError> {
        self.is_broken = self.randomness.happens(BREAKDOWN_PERCENT);
        self.failures.extend((!self.is_broken).then_some(why));
        Err(why.into())
    }
}

fn is_of_log(write: &Write) -> bool {
    [STATE, ENTRIES].contains(&write.bucket())
}

impl Storage for Disk {
    fn load(&mut self) -> Result<Vec<Record>, StorageError> {
        if self.is_broken {
            return Err("the disk does not answer".into());
        }
        Ok([self.membership.load()?, self.log.load()?].concat())
    }

    /// The run's faults strike the batches that change the membership.
    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        if batch.iter().all(is_of_log) {
            return self.log.write(batch);
        }
        if self.randomness.happens(self.randomness.faults.fail_before_write_percent) {
            return self.fail("the write did not land");
        }
        self.store(batch)?;
        if self.randomness.happens(self.randomness.faults.fail_after_write_percent) {
            return self.fail("the write landed all the same");
        }
        Ok(())
    }
}
