//! The host's own state machine.

use crate::{Outcome, StorageError, Version};

/// The state that the host replicates. An error from any of these stops the driver.
pub trait Service {
    /// Applies an entry that a member [submitted](super::Driver::submit). What it does must follow from the entry and
    /// the state alone.
    fn apply(&mut self, entry: Committed) -> Result<(), StorageError>;

    /// The whole state, as of the last entry applied.
    fn snapshot(&mut self) -> Result<Vec<u8>, StorageError>;

    /// Replaces the whole state with a snapshot, which covers the log up to `index`.
    fn restore(&mut self, index: u64, snapshot: &[u8]) -> Result<(), StorageError>;

    /// How much of the log the state covers, if the service stores it itself. Entries up to there are not applied again.
    ///
    /// One that keeps its state in memory leaves this at 0, and gets the last snapshot and the later entries at each start.
    fn applied_index(&self) -> u64 {
        0
    }

    /// Hears of each membership entry, and of the state that a start or a snapshot brings. The driver does all that the
    /// outcome asks, so this is only for logs and for waking those who wait.
    fn notice(&mut self, _outcome: &Outcome) {}
}

/// One of the service's own entries, committed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Committed<'a> {
    /// Its place in the log.
    pub index: u64,
    /// What was submitted.
    pub data: &'a [u8],
    pub(crate) feature_version: Option<&'a Version>,
}

impl Committed<'_> {
    /// Whether a feature that arrived in version `since` was enabled as of this entry. Every replica gets the same
    /// answer, however much later it applies or replays the entry.
    pub fn is_feature_enabled(&self, since: &Version) -> bool {
        self.feature_version >= Some(since)
    }
}
