//! A simulated host: the driver, around a service that counts writes.

use std::collections::BTreeSet;

use super::disk::Disk;
use super::randomness::Randomness;
use crate::driver::{Committed, Config, Driver, Packet, Service};
use crate::{Outcome, Result, StorageError, Version};

pub(super) struct Process {
    pub(super) driver: Driver<Disk, Counter>,
    election_ticks: usize,
    shortest_election_ticks: usize,
}

/// The service's state: how many writes it has applied, and a checksum of which.
#[derive(Default)]
pub(super) struct Counter {
    pub(super) writes: u32,
    pub(super) checksum: u32,
    /// The writes that this process has taken and not yet applied.
    pub(super) unacknowledged: BTreeSet<u64>,
    pub(super) news: News,
}

/// What the process has done since the simulation last looked.
#[derive(Default)]
pub(super) struct News {
    pub(super) outcomes: Vec<Outcome>,
    pub(super) acknowledged: u32,
}

impl Process {
    pub(super) fn open(mut config: Config, disk: Disk) -> Result<Self> {
        // A narrow pipe, so that catching up takes long enough to watch.
        (config.raft.max_size_per_msg, config.raft.max_inflight_msgs) = (256, 4);
        // The log is compacted when an action says so.
        config.snapshot_entries = u64::MAX;
        config.keeps_log = config.rules.is_etcd();
        let ticks = config.raft.election_tick;
        let mut driver = Driver::open(config, disk, Counter::default())?;
        // What it recovered is no news.
        driver.service_mut().news = News::default();
        Ok(Self { driver, election_ticks: ticks, shortest_election_ticks: ticks })
    }

    pub(super) fn tick(&mut self, randomness: &mut Randomness) {
        let raft = &mut self.driver.raft.raft;
        if raft.election_elapsed == 0 {
            self.election_ticks =
                self.shortest_election_ticks + randomness.below(self.shortest_election_ticks as u32) as usize;
        }
        // raft-rs draws its own from the system, at many points.
        raft.set_randomized_election_timeout(self.election_ticks);
        self.driver.tick();
    }

    pub(super) fn write(&mut self, serial: u64) {
        if self.driver.submit(serial.to_be_bytes().into()).is_ok() {
            self.driver.service_mut().unacknowledged.insert(serial);
        }
    }

    pub(super) fn compact(&mut self) -> Result<()> {
        self.driver.take_snapshot(self.driver.raft.raft.raft_log.applied)
    }

    pub(super) fn work(&mut self, randomness: &mut Randomness) -> Result<Vec<Packet>> {
        std::mem::swap(&mut self.driver.disk.randomness, randomness);
        let packets = self.driver.process();
        std::mem::swap(&mut self.driver.disk.randomness, randomness);
        // The entry is committed whether or not its write landed, and this process may be the last to work it out.
        let in_doubt = self.driver.machine.outcome_in_doubt().cloned();
        self.driver.service_mut().news.outcomes.extend(in_doubt);
        packets
    }
}

impl Service for Counter {
    /// Every write is gated: its effect depends on the features that are enabled, so a wrong answer shows in the checksum.
    fn apply(&mut self, entry: Committed) -> Result<(), StorageError> {
        let features = entry.feature_version.map(Version::to_string).unwrap_or_default();
        self.writes += 1;
        self.checksum = entry.data.iter().copied().chain(features.bytes()).fold(self.checksum, fnv_step);
        self.news.acknowledged += u32::from(self.unacknowledged.remove(&u64::from_be_bytes(entry.data.try_into()?)));
        Ok(())
    }

    fn snapshot(&mut self) -> Result<Vec<u8>, StorageError> {
        Ok([self.writes.to_be_bytes(), self.checksum.to_be_bytes()].concat())
    }

    fn restore(&mut self, _index: u64, snapshot: &[u8]) -> Result<(), StorageError> {
        let both = u64::from_be_bytes(snapshot.try_into()?);
        (self.writes, self.checksum) = ((both >> 32) as u32, both as u32);
        Ok(())
    }

    fn notice(&mut self, outcome: &Outcome) {
        self.news.outcomes.push(outcome.clone());
    }
}

/// One byte of an FNV-1a hash.
fn fnv_step(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
}
