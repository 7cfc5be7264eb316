//! The handles of a machine and of its prepared changes.

use std::sync::Arc;

use pyo3::prelude::*;
use raft_roster::{Change, EntryKind, Fate, Machine as Core, Observations, Outcome, RequestId, Settings, Version};

use crate::boundary::{Shared, call};
use crate::cluster::Cluster;
use crate::convert::{EntryArgument, EntryRow, Json, RecordArguments, WriteRow, entry_rows, records, write_rows};
use crate::storage::HostStorage;

/// It holds no Python object, so the garbage collector sees every cycle through the host's storage.
#[pyclass(frozen, module = "raft_roster._native")]
pub struct Machine(Arc<Shared<Core>>);

impl From<Core> for Machine {
    fn from(machine: Core) -> Self {
        Self(Arc::new(Shared::new(machine)))
    }
}

#[pymethods]
impl Machine {
    #[staticmethod]
    fn open(settings: Json<Settings>, mut storage: HostStorage) -> PyResult<Self> {
        call(|| Core::open(settings.0, &mut storage)).map(Self::from)
    }

    #[staticmethod]
    fn from_records(settings: Json<Settings>, rows: RecordArguments) -> PyResult<Self> {
        call(|| Core::from_records(settings.0, &records(rows))).map(Self::from)
    }

    fn cluster(&self) -> Cluster {
        Cluster::view_of(Arc::clone(&self.0))
    }

    fn settings(&self) -> PyResult<Json<Settings>> {
        self.0.with(|machine| Ok(Json(machine.settings().clone())))
    }

    fn applied_index(&self) -> PyResult<u64> {
        self.0.with(|machine| Ok(machine.applied_index()))
    }

    fn applied_term(&self) -> PyResult<u64> {
        self.0.with(|machine| Ok(machine.applied_term()))
    }

    fn needs_reload(&self) -> PyResult<bool> {
        self.0.with(|machine| Ok(machine.needs_reload()))
    }

    fn storage_version(&self) -> PyResult<Json<Option<Version>>> {
        self.0.with(|machine| Ok(Json(machine.storage_version())))
    }

    fn recovered(&self) -> PyResult<Json<Outcome>> {
        self.0.with(|machine| Ok(Json(machine.recovered())))
    }

    fn propose(
        &self,
        change: Json<Change>,
        observations: Json<Observations>,
        request_id: u64,
    ) -> PyResult<(Json<EntryKind>, Vec<u8>)> {
        let proposal = self.0.with(|machine| machine.propose(change.0, &observations.0, RequestId(request_id)))?;
        Ok((Json(proposal.kind), proposal.data))
    }

    fn appended(&self, request_id: u64, term: u64, index: u64) -> PyResult<()> {
        self.0.with(|machine| {
            machine.appended(RequestId(request_id), term, index);
            Ok(())
        })
    }

    fn fate(&self, request_id: u64) -> PyResult<Json<Fate>> {
        self.0.with(|machine| Ok(Json(machine.fate(RequestId(request_id)))))
    }

    fn validate(&self, entry: EntryArgument) -> PyResult<()> {
        self.0.with(|machine| machine.validate(&entry.into()))
    }

    fn apply(&self, entry: EntryArgument, mut storage: HostStorage) -> PyResult<Json<Outcome>> {
        self.0.with(|machine| machine.apply(&entry.into(), &mut storage).map(Json))
    }

    fn prepare(&self, entry: EntryArgument) -> PyResult<Prepared> {
        self.0.with(|machine| machine.prepare(&entry.into()).map(Prepared))
    }

    fn check_prepared(&self, prepared: &Prepared) -> PyResult<()> {
        self.0.with(|machine| machine.check_prepared(&prepared.0))
    }

    fn commit(&self, prepared: &Prepared) -> PyResult<Json<Outcome>> {
        self.0.with(|machine| machine.commit(prepared.0.clone()).map(Json))
    }

    fn persist(&self, prepared: &Prepared, mut storage: HostStorage) -> PyResult<Json<Outcome>> {
        self.0.with(|machine| machine.persist(prepared.0.clone(), &mut storage).map(Json))
    }

    fn write_failed(&self, prepared: &Prepared) -> PyResult<()> {
        self.0.with(|machine| {
            machine.write_failed(prepared.0.clone());
            Ok(())
        })
    }

    fn reload(&self, mut storage: HostStorage) -> PyResult<Json<Outcome>> {
        self.0.with(|machine| machine.reload(&mut storage).map(Json))
    }

    fn reload_from_records(&self, rows: RecordArguments) -> PyResult<Json<Outcome>> {
        self.0.with(|machine| machine.reload_from_records(&records(rows)).map(Json))
    }

    fn snapshot(&self) -> PyResult<Vec<u8>> {
        self.0.with(|machine| machine.snapshot())
    }

    fn restore(&self, snapshot: &[u8], mut storage: HostStorage) -> PyResult<Json<Outcome>> {
        self.0.with(|machine| machine.restore(snapshot, &mut storage).map(Json))
    }

    fn prepare_restore(&self, snapshot: &[u8]) -> PyResult<Prepared> {
        self.0.with(|machine| machine.prepare_restore(snapshot).map(Prepared))
    }

    fn force_new_cluster(&self, term: u64, next_index: u64) -> PyResult<Vec<EntryRow>> {
        self.0.with(|machine| machine.force_new_cluster(term, next_index).map(entry_rows))
    }

    fn push(&self, mut storage: HostStorage) -> PyResult<()> {
        self.0.with(|machine| machine.push(&mut storage))
    }

    fn writes_over(&self, rows: RecordArguments) -> PyResult<Vec<WriteRow>> {
        self.0.with(|machine| Ok(write_rows(&machine.writes_over(&records(rows))?)))
    }

    fn prepare_storage_version(&self, log_needs: Json<Option<Version>>) -> PyResult<Option<Prepared>> {
        let step = self.0.with(|machine| machine.prepare_storage_version(log_needs.0.as_ref()))?;
        Ok(step.map(Prepared))
    }
}

#[pyclass(frozen, module = "raft_roster._native")]
pub struct Prepared(raft_roster::Prepared);

#[pymethods]
impl Prepared {
    fn batch(&self) -> Vec<WriteRow> {
        write_rows(self.0.batch())
    }

    fn outcome(&self) -> Json<Outcome> {
        Json(self.0.outcome().clone())
    }

    fn storage_version(&self) -> Json<Option<Version>> {
        Json(self.0.storage_version())
    }
}
