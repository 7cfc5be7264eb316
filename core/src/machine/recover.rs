//! The state as a whole: opening, reloading, snapshots, and the version of the storage.

use super::prepared::Update;
use super::storage::failed;
use crate::cluster::Downgrade;
use crate::codec::snapshot;
use crate::codec::stored::{Scan, Stored, storage_version_write};
use crate::prelude::*;
use crate::value::release::FIRST_STORAGE_VERSION;
use crate::{
    Cluster, ClusterId, Error, Machine, Outcome, Prepared, Record, Result, Settings, Status, Storage, Version, Write,
};

impl Machine {
    /// Opens the replica in `storage`, or an empty one if there is none. It writes nothing.
    ///
    /// It fails if the storage is another member's or cluster's, or if this binary must not run on it.
    pub fn open(settings: Settings, storage: &mut (impl Storage + ?Sized)) -> Result<Self> {
        let mut scan = Scan::default();
        storage.scan(&mut |record| scan.add(record)).map_err(failed)?;
        let mut machine = Self::from_records(settings, &scan.records)?;
        machine.state.cluster.removed.append(&mut scan.removed);
        Ok(machine)
    }

    /// Like [`open`](Self::open), for a host that has loaded the records itself.
    pub fn from_records(settings: Settings, records: &[Record]) -> Result<Self> {
        let mut state = Stored::read_in(settings.dialect, settings.rules.clone(), records)?;
        let cluster = &mut state.cluster;
        if let (Some(expected), Some(found)) = (settings.local_id, cluster.local_id)
            && expected != found
        {
            return Err(Error::LocalIdMismatch { expected, found });
        }
        settings.require_cluster(cluster.id)?;
        cluster.local_id = cluster.local_id.or(settings.local_id);
        // A service's ID is replicated, so it must come from the log.
        cluster.id = cluster.id.or(settings.cluster_id.filter(|_| settings.rules.is_etcd()));
        cluster.check_binary()?;
        if let Some(version) = &state.storage_version {
            state.cluster.check_storage_version(version)?;
        }
        let identified = state.identity_writes().iter().all(|write| records.iter().any(|record| write.stores(record)));
        Ok(Self::new(settings, state, identified))
    }

    /// The whole state as one outcome, for the host to act on after opening: the peers to connect
    /// to, the cluster version, the oldest snapshot fit to send, and whether this member has been removed.
    pub fn recovered(&self) -> Outcome {
        let nothing = Cluster { local_id: self.cluster().local_id, ..Cluster::new(self.cluster().rules.clone()) };
        // The last run may have ended between storing a newcomer and taking the snapshot for it.
        let needs_snapshot = self.applied_index() > 0;
        // Or between storing a fall of the version and compacting the log.
        let needs_compaction = needs_snapshot && self.cluster().downgrade != Downgrade::Never;
        Outcome {
            needs_snapshot,
            needs_compaction,
            ..Outcome::of_restore(self.applied_index(), &nothing, self.cluster())
        }
    }

    /// Reads the state from storage again, as is needed after a failed write.
    ///
    /// If that write landed after all, this gives its outcome, and the host acts on it as usual.
    /// Either way the host then applies the entry again, so that it takes effect exactly once.
    /// Storage that has lost earlier writes is refused, and then so is every change until a reload
    /// succeeds. If no write is in doubt, [`push`](Self::push) repairs such a store.
    pub fn reload(&mut self, storage: &mut (impl Storage + ?Sized)) -> Result<Outcome> {
        self.reload_from_records(&storage.load().map_err(failed)?)
    }

    /// Like [`reload`](Self::reload), for a host that has loaded the records itself.
    pub fn reload_from_records(&mut self, records: &[Record]) -> Result<Outcome> {
        self.store_refused = true;
        let known = Settings { local_id: self.cluster().local_id, ..self.settings.clone() };
        let Self { state, identified, .. } = Self::from_records(known, records)?;
        if state.progress.index < self.applied_index() {
            let (stored, applied) = (state.progress.index, self.applied_index());
            let reason = format!("it is at index {stored}, although index {applied} was written to it");
            return Err(Error::StorageContract { reason });
        }
        let landed = self.in_doubt.take().filter(|prepared| self.is_basis_of(prepared) && prepared.is_in(records));
        let outcome = match landed {
            Some(prepared) => self.adopt(prepared),
            None => Outcome::of_restore(state.progress.index, self.cluster(), &state.cluster),
        };
        self.replace(state);
        (self.identified, self.store_refused) = (identified, false);
        self.revision += 1;
        Ok(outcome)
    }

    /// The replicated state as bytes, to go inside the host's Raft snapshot. Replicas at the same
    /// index give the same bytes.
    pub fn snapshot(&self) -> Result<Vec<u8>> {
        self.require_loaded()?;
        Ok(snapshot::encode(&self.state.replicated_records()))
    }

    /// Adopts a snapshot: [`prepare_restore`](Self::prepare_restore), then [`persist`](Self::persist).
    pub fn restore(&mut self, snapshot: &[u8], storage: &mut (impl Storage + ?Sized)) -> Result<Outcome> {
        let prepared = self.prepare_restore(snapshot)?;
        self.persist(prepared, storage)
    }

    /// Works out how to replace the replicated state with a snapshot's. The local ID and the
    /// storage version stay. A snapshot older than the state, or of another cluster, is refused.
    pub fn prepare_restore(&self, snapshot: &[u8]) -> Result<Prepared> {
        self.require_loaded()?;
        let mut state =
            Stored::read_in(self.settings.dialect, self.settings.rules.clone(), &snapshot::decode(snapshot)?)?;
        let cluster_id = self.cluster().id.or(self.settings.cluster_id);
        Settings { cluster_id, ..self.settings.clone() }.require_cluster(state.cluster.id)?;
        let (index, applied_index) = (state.progress.index, self.applied_index());
        if index < applied_index {
            return Err(Error::OlderSnapshot { index, applied_index });
        }
        if state.cluster.rules.is_etcd() {
            state.cluster.check_binary()?;
        }
        state.cluster.id = state.cluster.id.or(self.cluster().id);
        state.cluster.local_id = self.cluster().local_id;
        state.storage_version.clone_from(&self.state.storage_version);

        let batch = state.writes_over(&self.state.records());
        let outcome = Outcome::of_restore(index, self.cluster(), &state.cluster);
        Ok(self.prepared(batch, outcome, Update::Whole(Box::new(state))))
    }

    /// Makes `storage` hold exactly this replica's state, in one batch: to fill a new store, or to
    /// clear stale members out of an old one. Records that aren't ours are left alone.
    pub fn push(&self, storage: &mut (impl Storage + ?Sized)) -> Result<()> {
        let batch = self.writes_over(&storage.load().map_err(failed)?)?;
        if batch.is_empty() { Ok(()) } else { storage.write(&batch).map_err(failed) }
    }

    /// The batch that [`push`](Self::push) would write to a store with these records.
    pub fn writes_over(&self, records: &[Record]) -> Result<Vec<Write>> {
        if self.in_doubt.is_some() { Err(Error::NeedsReload {}) } else { Ok(self.state.writes_over(records)) }
    }

    /// The version of the format of this member's own data, if it has one.
    pub fn storage_version(&self) -> Option<Version> {
        // etcd 3.5 has no record for it, and is known by the term that it stores.
        let implied = self.cluster().rules.is_etcd() && self.applied_term() != 0;
        self.state.storage_version.clone().or(implied.then_some(FIRST_STORAGE_VERSION))
    }

    /// Works out the [next step](Cluster::next_storage_version) of the storage version towards the
    /// cluster version, if one is due. The host migrates its own data in the same transaction.
    pub fn prepare_storage_version(&self, log_needs: Option<&Version>) -> Result<Option<Prepared>> {
        self.require_loaded()?;
        let next = self.cluster().next_storage_version(self.storage_version().as_ref(), log_needs)?;
        Ok(next.map(|version| {
            let recorded = Some(version).filter(|v| !self.cluster().rules.is_etcd() || *v != FIRST_STORAGE_VERSION);
            let (batch, outcome) =
                (vec![storage_version_write(recorded.as_ref())], Outcome::new(self.applied_index(), Status::Applied));
            self.prepared(batch, outcome, Update::StorageVersion(recorded))
        }))
    }
}

impl Settings {
    pub(super) fn require_cluster(&self, found: Option<ClusterId>) -> Result<()> {
        match (self.cluster_id, found) {
            (Some(expected), Some(found)) if expected != found => Err(Error::ClusterIdMismatch { expected, found }),
            _ => Ok(()),
        }
    }
}
