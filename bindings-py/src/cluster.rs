//! The handle of a cluster.

use std::sync::Arc;

use pyo3::prelude::*;
use raft_roster::{
    Addresses, Change, Cluster as Core, ClusterId, Configuration, Dialect, Error, Machine, Member, MemberId,
    Observations, Result, Rules, Version,
};

use crate::boundary::{Shared, call, exception};
use crate::convert::{EntryRow, Json, RecordArguments, RecordRow, entry_rows, ids, record_rows, records};

#[pyclass(frozen, module = "raft_roster._native")]
pub struct Cluster(Source);

enum Source {
    Own(Box<Shared<Core>>),
    Live(Arc<Shared<Machine>>),
}

impl From<Core> for Cluster {
    fn from(cluster: Core) -> Self {
        Self(Source::Own(Box::new(Shared::new(cluster))))
    }
}

/// A `Cluster` argument, as it was at the call.
pub struct Copied(pub Core);

impl FromPyObject<'_, '_> for Copied {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        value.cast::<Cluster>()?.get().cloned().map(Self)
    }
}

impl Cluster {
    pub fn view_of(machine: Arc<Shared<Machine>>) -> Self {
        Self(Source::Live(machine))
    }

    fn read<R>(&self, work: impl FnOnce(&Core) -> Result<R>) -> PyResult<R> {
        match &self.0 {
            Source::Own(cluster) => cluster.with(|cluster| work(cluster)),
            Source::Live(machine) => machine.with(|machine| work(machine.cluster())),
        }
    }

    fn change(&self, work: impl FnOnce(&mut Core) -> Result<()>) -> PyResult<()> {
        match &self.0 {
            Source::Own(cluster) => cluster.with(work),
            Source::Live(_) => Err(exception(Error::InvalidArgument { reason: "a view is read-only".into() })),
        }
    }

    /// A call on two clusters copies one, so that it never holds two locks.
    pub fn cloned(&self) -> PyResult<Core> {
        self.read(|cluster| Ok(cluster.clone()))
    }
}

#[pymethods]
impl Cluster {
    #[staticmethod]
    fn from_members(rules: Json<Rules>, members: Vec<Json<Member>>) -> PyResult<Self> {
        call(|| Core::from_members(rules.0, members.into_iter().map(|member| member.0))).map(Self::from)
    }

    #[staticmethod]
    fn from_initial_cluster(rules: Json<Rules>, initial_cluster: &str, token: &str) -> PyResult<Self> {
        call(|| Core::from_initial_cluster(rules.0, initial_cluster, token)).map(Self::from)
    }

    #[staticmethod]
    fn from_records(rules: Json<Rules>, rows: RecordArguments) -> PyResult<Self> {
        call(|| Core::from_records(rules.0, &records(rows))).map(Self::from)
    }

    #[staticmethod]
    fn from_v2_store(rules: Json<Rules>, json: &[u8]) -> PyResult<Self> {
        call(|| Core::from_v2_store(rules.0, json)).map(Self::from)
    }

    fn copy(&self) -> PyResult<Self> {
        self.cloned().map(Self::from)
    }

    fn equals(&self, other: &Self) -> PyResult<bool> {
        let other = other.cloned()?;
        self.read(|cluster| Ok(*cluster == other))
    }

    fn text(&self) -> PyResult<String> {
        self.read(|cluster| Ok(cluster.to_string()))
    }

    fn with_id(&self, id: u64) -> PyResult<Self> {
        Ok(self.cloned()?.with_id(ClusterId(id)).into())
    }

    fn with_local_id(&self, id: u64) -> PyResult<Self> {
        Ok(self.cloned()?.with_local_id(MemberId(id)).into())
    }

    fn with_removed_ids(&self, removed: Vec<u64>) -> PyResult<Self> {
        Ok(self.cloned()?.with_removed_ids(ids(removed)).into())
    }

    fn with_version(&self, version: Json<Version>) -> PyResult<Self> {
        Ok(self.cloned()?.with_version(version.0).into())
    }

    fn with_downgrade_target(&self, target: Json<Version>) -> PyResult<Self> {
        Ok(self.cloned()?.with_downgrade_target(target.0).into())
    }

    fn with_rules(&self, rules: Json<Rules>) -> PyResult<Self> {
        Ok(self.cloned()?.with_rules(rules.0).into())
    }

    fn rules(&self) -> PyResult<Json<Rules>> {
        self.read(|cluster| Ok(Json(cluster.rules().clone())))
    }

    fn id(&self) -> PyResult<Option<u64>> {
        self.read(|cluster| Ok(cluster.id().map(u64::from)))
    }

    fn local_id(&self) -> PyResult<Option<u64>> {
        self.read(|cluster| Ok(cluster.local_id().map(u64::from)))
    }

    fn members(&self) -> PyResult<Json<Vec<Member>>> {
        self.read(|cluster| Ok(Json(cluster.members().to_vec())))
    }

    fn voters(&self) -> PyResult<Json<Vec<Member>>> {
        self.read(|cluster| Ok(Json(cluster.voters().cloned().collect())))
    }

    fn learners(&self) -> PyResult<Json<Vec<Member>>> {
        self.read(|cluster| Ok(Json(cluster.learners().cloned().collect())))
    }

    fn member(&self, id: u64) -> PyResult<Json<Option<Member>>> {
        self.read(|cluster| Ok(Json(cluster.member(MemberId(id)).cloned())))
    }

    fn member_by_name(&self, name: &str) -> PyResult<Json<Option<Member>>> {
        self.read(|cluster| Ok(Json(cluster.member_by_name(name)?.cloned())))
    }

    fn local_member(&self) -> PyResult<Json<Member>> {
        self.read(|cluster| Ok(Json(cluster.local_member()?.clone())))
    }

    fn is_removed(&self, id: u64) -> PyResult<bool> {
        self.read(|cluster| Ok(cluster.is_removed(MemberId(id))))
    }

    fn removed_ids(&self) -> PyResult<Vec<u64>> {
        self.read(|cluster| Ok(cluster.removed_ids().map(u64::from).collect()))
    }

    fn peer_urls(&self) -> PyResult<Vec<String>> {
        self.read(|cluster| Ok(cluster.peer_urls().into_iter().map(String::from).collect()))
    }

    fn client_urls(&self) -> PyResult<Vec<String>> {
        self.read(|cluster| Ok(cluster.client_urls().into_iter().map(String::from).collect()))
    }

    fn initial_cluster(&self) -> PyResult<String> {
        self.read(|cluster| Ok(cluster.initial_cluster()))
    }

    fn configuration(&self) -> PyResult<Json<Configuration>> {
        self.read(|cluster| Ok(Json(cluster.configuration().clone())))
    }

    fn role_conflicts(&self) -> PyResult<Vec<u64>> {
        self.read(|cluster| Ok(cluster.role_conflicts().into_iter().map(u64::from).collect()))
    }

    fn version(&self) -> PyResult<Json<Option<Version>>> {
        self.read(|cluster| Ok(Json(cluster.version().cloned())))
    }

    fn downgrade_target(&self) -> PyResult<Json<Option<Version>>> {
        self.read(|cluster| Ok(Json(cluster.downgrade_target().cloned())))
    }

    fn is_ready_to_add_voter(&self) -> PyResult<bool> {
        self.read(|cluster| Ok(cluster.is_ready_to_add_voter()))
    }

    fn is_ready_to_remove_voter(&self, id: u64) -> PyResult<bool> {
        self.read(|cluster| Ok(cluster.is_ready_to_remove_voter(MemberId(id))))
    }

    fn is_ready_to_promote(&self) -> PyResult<bool> {
        self.read(|cluster| Ok(cluster.is_ready_to_promote()))
    }

    fn new_member(&self, peer_urls: Vec<String>, unix_seconds: i64) -> PyResult<Json<Member>> {
        self.read(|cluster| cluster.new_member(peer_urls, unix_seconds).map(Json))
    }

    fn validate(&self, change: Json<Change>) -> PyResult<()> {
        self.read(|cluster| cluster.validate(&change.0))
    }

    fn check(&self, change: Json<Change>, observations: Json<Observations>) -> PyResult<()> {
        self.read(|cluster| cluster.check(&change.0, &observations.0))
    }

    fn due_change(&self, observations: Json<Observations>) -> PyResult<Json<Option<Change>>> {
        self.read(|cluster| Ok(Json(cluster.due_change(&observations.0))))
    }

    fn leader_transferee(&self, observations: Json<Observations>) -> PyResult<Option<u64>> {
        self.read(|cluster| Ok(cluster.leader_transferee(&observations.0)?.map(u64::from)))
    }

    fn check_move_leader(&self, id: u64, observations: Json<Observations>) -> PyResult<()> {
        self.read(|cluster| cluster.check_move_leader(MemberId(id), &observations.0))
    }

    fn decide_version(&self, observations: Json<Observations>) -> PyResult<Json<Option<Version>>> {
        self.read(|cluster| Ok(Json(cluster.decide_version(&observations.0))))
    }

    fn is_downgrade_finished(&self, observations: Json<Observations>) -> PyResult<bool> {
        self.read(|cluster| Ok(cluster.is_downgrade_finished(&observations.0)))
    }

    fn is_feature_enabled(&self, since: Json<Version>) -> PyResult<bool> {
        self.read(|cluster| Ok(cluster.is_feature_enabled(&since.0)))
    }

    fn etcd_capabilities(&self) -> PyResult<Vec<&'static str>> {
        self.read(|cluster| Ok(cluster.etcd_capabilities().to_vec()))
    }

    fn check_binary(&self) -> PyResult<()> {
        self.read(|cluster| cluster.check_binary())
    }

    fn check_join(&self, observations: Json<Observations>) -> PyResult<()> {
        self.read(|cluster| cluster.check_join(&observations.0))
    }

    fn next_storage_version(
        &self,
        current: Json<Option<Version>>,
        log_needs: Json<Option<Version>>,
    ) -> PyResult<Json<Option<Version>>> {
        self.read(|cluster| cluster.next_storage_version(current.0.as_ref(), log_needs.0.as_ref()).map(Json))
    }

    fn records(&self) -> PyResult<Vec<RecordRow>> {
        self.read(|cluster| Ok(record_rows(cluster.records())))
    }

    fn to_v2_store(&self) -> PyResult<Vec<u8>> {
        self.read(|cluster| Ok(cluster.to_v2_store()))
    }

    fn bootstrap_entries(&self, dialect: Json<Dialect>) -> PyResult<Vec<EntryRow>> {
        self.read(|cluster| cluster.bootstrap_entries(dialect.0).map(entry_rows))
    }

    fn apply(&self, change: Json<Change>) -> PyResult<()> {
        self.change(|cluster| cluster.apply(&change.0))
    }

    fn assign_ids(&self, existing: &Self, addresses: Json<Addresses>) -> PyResult<()> {
        let existing = existing.cloned()?;
        self.change(|cluster| cluster.assign_ids(&existing, &addresses.0))
    }
}
