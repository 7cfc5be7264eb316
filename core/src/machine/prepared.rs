//! A change that is worked out and not yet adopted: the one path by which a machine changes.

use super::fate::Position;
use super::gates::Gates;
use super::storage::failed;
use crate::cluster::delta::Delta;
use crate::codec::stored::{Progress, Stored};
use crate::prelude::*;
use crate::value::release::FIRST_STORAGE_VERSION;
use crate::value::sort::sorted;
use crate::{ClusterId, Entry, Error, Fate, Machine, MemberId, Outcome, Record, Result, Storage, Version, Write};

/// A batch to store, and the outcome that holds once it is stored and committed.
///
/// Dropping it unwritten is harmless.
#[derive(Clone, Debug)]
#[must_use = "nothing changes until this is stored and committed"]
pub struct Prepared {
    basis: Basis,
    batch: Vec<Write>,
    /// Large, and handed on several times.
    effect: Box<Effect>,
}

#[derive(Clone, Debug)]
struct Effect {
    outcome: Outcome,
    update: Update,
}

/// The state that a change was prepared on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Basis {
    revision: u64,
    progress: Progress,
    ids: (Option<ClusterId>, Option<MemberId>),
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "the large variant is the common one")]
pub(super) enum Update {
    Nothing,
    /// An entry that was applied before, and tells which features were enabled then.
    Replayed(Entry),
    /// An entry that is not ours.
    Passed(Position),
    /// An entry that is, with the checksum of its data if it may be a proposal of this machine.
    Entry {
        delta: Delta,
        progress: Progress,
        checksum: Option<u32>,
    },
    Whole(Box<Stored>),
    StorageVersion(Option<Version>),
}

impl Prepared {
    /// The writes to store atomically. If there are none, storage need not be touched.
    pub fn batch(&self) -> &[Write] {
        &self.batch
    }

    /// What [`Machine::commit`] will return.
    pub fn outcome(&self) -> &Outcome {
        &self.effect.outcome
    }

    /// The storage version that it moves to, if it is from [`Machine::prepare_storage_version`].
    pub fn storage_version(&self) -> Option<Version> {
        let Update::StorageVersion(recorded) = &self.effect.update else { return None };
        Some(recorded.clone().unwrap_or(FIRST_STORAGE_VERSION))
    }

    /// Whether the batch has landed in these records.
    pub(super) fn is_in(&self, records: &[Record]) -> bool {
        let records = sorted(records);
        self.batch.iter().all(|write| {
            let at = records.binary_search_by_key(&write.place(), |record| record.place());
            at.ok().map(|at| records[at].value.as_slice()) == write.value()
        })
    }
}

impl Machine {
    /// Adopts a prepared change, once its batch is in storage.
    pub fn commit(&mut self, prepared: Prepared) -> Result<Outcome> {
        self.check_prepared(&prepared)?;
        Ok(self.adopt(prepared))
    }

    /// Writes a prepared change through `storage`, and commits it.
    ///
    /// If the write fails, the machine refuses every change until it is [reloaded](Self::reload).
    pub fn persist(&mut self, prepared: Prepared, storage: &mut (impl Storage + ?Sized)) -> Result<Outcome> {
        self.check_prepared(&prepared)?;
        if prepared.batch.is_empty() {
            return Ok(self.adopt(prepared));
        }
        // In doubt from the start, in case the callback unwinds.
        let prepared = self.in_doubt.insert(prepared);
        storage.write(&prepared.batch).map_err(failed)?;
        let prepared = self.in_doubt.take().ok_or(Error::NeedsReload {})?;
        Ok(self.adopt(prepared))
    }

    /// Reports that the host's own write of a batch failed, and so may or may not have landed.
    ///
    /// The machine refuses every change until it is [reloaded](Self::reload).
    pub fn write_failed(&mut self, prepared: Prepared) {
        self.in_doubt.get_or_insert(prepared);
    }

    /// Whether a write has failed, or a reload was refused, since the last good reload.
    pub fn needs_reload(&self) -> bool {
        self.in_doubt.is_some() || self.store_refused
    }

    /// What would come of the change whose write failed.
    #[cfg(feature = "sim")]
    pub(crate) fn outcome_in_doubt(&self) -> Option<&Outcome> {
        self.in_doubt.as_ref().map(Prepared::outcome)
    }

    pub(super) fn require_loaded(&self) -> Result<()> {
        if self.needs_reload() { Err(Error::NeedsReload {}) } else { Ok(()) }
    }

    /// Whether [`commit`](Self::commit) would accept this. A host that has kept a prepared change
    /// while other things happened asks before it writes the batch.
    pub fn check_prepared(&self, prepared: &Prepared) -> Result<()> {
        self.require_loaded()?;
        if self.is_basis_of(prepared) { Ok(()) } else { Err(Error::StalePrepared {}) }
    }

    pub(super) fn is_basis_of(&self, prepared: &Prepared) -> bool {
        prepared.basis == self.basis()
    }

    fn basis(&self) -> Basis {
        let Stored { cluster, progress, .. } = &self.state;
        Basis { revision: self.revision, progress: *progress, ids: (cluster.id, cluster.local_id) }
    }

    #[inline]
    pub(super) fn prepared(&self, mut batch: Vec<Write>, outcome: Outcome, update: Update) -> Prepared {
        if !self.identified && !batch.is_empty() {
            for write in self.state.identity_writes() {
                if !batch.iter().any(|other| other.place() == write.place()) {
                    batch.push(write);
                }
            }
        }
        Prepared { basis: self.basis(), batch, effect: Box::new(Effect { outcome, update }) }
    }

    pub(super) fn adopt(&mut self, Prepared { batch, effect, .. }: Prepared) -> Outcome {
        if !batch.is_empty() {
            self.identified = true;
            self.revision += 1;
        }
        match effect.update {
            Update::Nothing => {}
            Update::Replayed(entry) => self.follow_replay(&entry),
            Update::Passed(position) => self.fates.passed(position),
            Update::Entry { delta, progress, checksum } => {
                self.state.cluster.adopt(delta);
                self.state.progress = progress;
                self.gates.note(progress.index, self.state.cluster.feature_version());
                self.settle_fates(&effect.outcome, checksum);
            }
            Update::Whole(state) => self.replace(*state),
            Update::StorageVersion(version) => self.state.storage_version = version,
        }
        effect.outcome
    }

    pub(super) fn replace(&mut self, state: Stored) {
        if state.progress != self.state.progress {
            self.fates.settle(&Fate::Unknown {}, |_| true);
            self.gates = Gates::new(&state);
        }
        self.state = state;
    }

    fn settle_fates(&mut self, outcome: &Outcome, checksum: Option<u32>) {
        let progress @ Progress { index, term, .. } = self.state.progress;
        if let Some((id, checksum)) = outcome.request_id.zip(checksum) {
            let fate =
                outcome.rejection.clone().map_or(Fate::Applied { index }, |error| Fate::Rejected { index, error });
            self.fates.committed(id, checksum, fate);
        }
        self.fates.passed(Position { term, index });
        self.fates.settle(&Fate::Lost {}, |proposal| progress.changed_at(proposal.scope) > proposal.checked_at);
    }
}
