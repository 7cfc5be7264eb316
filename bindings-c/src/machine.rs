//! The replica that a host drives.

use std::ffi::c_void;
use std::sync::Arc;

use raft_roster::{Machine, Outcome, Prepared, RequestId, Result, Settings};

use crate::change::roster_change;
use crate::cluster::roster_cluster;
use crate::convert::{
    Export, Guarded, Import, invalid, number_of, numbered, optional_id, require_unused, roster_id, roster_json,
};
use crate::entry::{DIALECTS, roster_dialect, roster_entry, roster_proposal};
use crate::error::roster_error;
use crate::ffi::{Arena, List, Mut, Out, Owned, Ref, answer, attempt, roster_bytes, roster_str};
use crate::outcome::{roster_fate, roster_outcome};
use crate::rules::roster_rules;
use crate::storage::{roster_record, roster_storage, roster_write};

/// What a process tells its machine on opening.
#[repr(C)]
pub struct roster_settings {
    rules: roster_rules,
    dialect: roster_dialect,
    /// The member that this replica is, or 0. It is stored, so it is needed only the first time.
    local_id: roster_id,
    /// The cluster that this replica belongs to, or 0. Another's storage and snapshots are refused.
    cluster_id: roster_id,
    reserved: Ref<c_void>,
}

/// One replica of the membership: a cluster, its place in the Raft log, and its storage.
pub struct roster_machine {
    state: Arc<Guarded<Machine>>,
    view: roster_cluster,
    storage: Option<roster_storage>,
}

/// A batch to store, and the outcome that holds once it is stored and committed. Freeing it
/// unwritten is harmless.
pub struct roster_prepared(Prepared);

impl Export for Settings {
    type C = roster_settings;

    fn export(&self, arena: &Arena) -> roster_settings {
        roster_settings {
            rules: self.rules.export(arena),
            dialect: number_of(DIALECTS, &self.dialect),
            local_id: self.local_id.map_or(0, u64::from),
            cluster_id: self.cluster_id.map_or(0, u64::from),
            reserved: Ref::NULL,
        }
    }
}

impl Import for roster_settings {
    type Core = Settings;

    fn import(&self, what: &str) -> Result<Settings> {
        require_unused(&self.reserved, what)?;
        let mut settings = Settings::new(self.rules.import("rules")?, numbered(DIALECTS, self.dialect, "dialect")?);
        (settings.local_id, settings.cluster_id) = (optional_id(self.local_id), optional_id(self.cluster_id));
        Ok(settings)
    }
}

impl Import for roster_prepared {
    type Core = Prepared;

    fn import(&self, _: &str) -> Result<Prepared> {
        Ok(self.0.clone())
    }
}

impl roster_prepared {
    fn owned(change: Prepared) -> Owned<Self> {
        Owned::handle(Self(change))
    }
}

impl roster_machine {
    fn owned(machine: Machine, storage: Option<roster_storage>) -> Owned<Self> {
        let state = Arc::new(Guarded::new(machine));
        Owned::handle(Self { view: roster_cluster::View(state.clone()), state, storage })
    }
}

impl Ref<roster_machine> {
    fn ask<T>(&self, out: Out<T>, body: impl FnOnce(&Machine) -> Result<T>) -> Owned<roster_error> {
        answer(out, || self.get("machine")?.state.read(body))
    }
}

impl Mut<roster_machine> {
    fn write<T>(&self, body: impl FnOnce(&mut Machine) -> Result<T>) -> Result<T> {
        self.get("machine")?.state.write(body)
    }

    fn advance(
        &self,
        out: Out<Owned<roster_outcome>>,
        body: impl FnOnce(&mut Machine) -> Result<Outcome>,
    ) -> Owned<roster_error> {
        answer(out, || Ok(Owned::of(&self.write(body)?)))
    }

    fn storage(&self) -> Result<roster_storage> {
        let storage = self.get("machine")?.storage;
        storage.ok_or_else(|| invalid("a machine made from records has no storage; prepare and commit instead"))
    }
}

/// Opens the replica in `storage`, or an empty one if there is none. It writes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_open(
    settings: Ref<roster_settings>,
    storage: Ref<roster_storage>,
    out: Out<Owned<roster_machine>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (settings, mut storage) = (settings.import("settings")?, storage.import("storage")?);
        Ok(roster_machine::owned(Machine::open(settings, &mut storage)?, Some(storage)))
    })
}

/// Opens a replica that has no storage, for a host that loads and writes the records itself.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_from_records(
    settings: Ref<roster_settings>,
    records: List<roster_record>,
    out: Out<Owned<roster_machine>>,
) -> Owned<roster_error> {
    answer(out, || {
        Ok(roster_machine::owned(
            Machine::from_records(settings.import("settings")?, &records.import("records")?)?,
            None,
        ))
    })
}

/// A live view of the membership, which lasts as long as the machine. It is NULL if the machine is.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_cluster(machine: Ref<roster_machine>) -> Ref<roster_cluster> {
    machine.optional().map_or(Ref::NULL, |machine| Ref::to(&machine.view))
}

/// The settings that it was opened with.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_settings(
    machine: Ref<roster_machine>,
    out: Out<Owned<roster_settings>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(Owned::of(machine.settings())))
}

/// The index of the last entry that was ours. The host's own applied index may be higher.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_applied_index(machine: Ref<roster_machine>, out: Out<u64>) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(machine.applied_index()))
}

/// The term of that entry.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_applied_term(machine: Ref<roster_machine>, out: Out<u64>) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(machine.applied_term()))
}

/// The whole state as one outcome, for the host to act on after opening.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_recovered(
    machine: Ref<roster_machine>,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(Owned::of(&machine.recovered())))
}

/// Checks a change and encodes it for Raft. Neither state nor storage changes.
/// The request ID must not be 0, and this member must never have used it before.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_propose(
    machine: Mut<roster_machine>,
    change: Ref<roster_change>,
    observations: roster_json,
    request_id: roster_id,
    out: Out<Owned<roster_proposal>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (change, observations) = (change.import("change")?, observations.read_or_default("observations")?);
        Ok(Owned::of(&machine.write(|machine| machine.propose(change, &observations, RequestId(request_id)))?))
    })
}

/// Tells where this member's Raft, as leader, put a proposal, so that it can be known to be lost.
/// Call it before applying more entries, or not at all.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_appended(
    machine: Mut<roster_machine>,
    request_id: roster_id,
    term: u64,
    index: u64,
) -> Owned<roster_error> {
    attempt(|| {
        machine.write(|machine| {
            machine.appended(RequestId(request_id), term, index);
            Ok(())
        })
    })
}

/// How a proposal of this machine ended. The last 1024 are remembered.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_fate(
    machine: Ref<roster_machine>,
    request_id: roster_id,
    out: Out<Owned<roster_fate>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(Owned::of(&machine.fate(RequestId(request_id)))))
}

/// Whether the entry would take effect if it were the next one committed.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_validate(
    machine: Ref<roster_machine>,
    entry: Ref<roster_entry>,
) -> Owned<roster_error> {
    attempt(|| machine.get("machine")?.state.read(|machine| machine.validate(&entry.import("entry")?)))
}

/// Applies a committed entry through the machine's storage. An entry that fails validation is a
/// rejected outcome, and not an error. After a failed write, reload and apply it again.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_apply(
    machine: Mut<roster_machine>,
    entry: Ref<roster_entry>,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    machine.advance(out, |state| state.apply(&entry.import("entry")?, &mut machine.storage()?))
}

/// Works out what a committed entry does, and changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_prepare(
    machine: Ref<roster_machine>,
    entry: Ref<roster_entry>,
    out: Out<Owned<roster_prepared>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| machine.prepare(&entry.import("entry")?).map(roster_prepared::owned))
}

/// The writes to store atomically. If there are none, storage need not be touched.
#[unsafe(no_mangle)]
pub extern "C" fn roster_prepared_batch(
    prepared: Ref<roster_prepared>,
    out: Out<Owned<List<roster_write>>>,
) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(prepared.get("prepared")?.0.batch())))
}

/// What committing it will give.
#[unsafe(no_mangle)]
pub extern "C" fn roster_prepared_outcome(
    prepared: Ref<roster_prepared>,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(prepared.get("prepared")?.0.outcome())))
}

/// The storage version that it moves to, or NULL unless it is from `roster_machine_prepare_storage_version`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_prepared_storage_version(
    prepared: Ref<roster_prepared>,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    answer(out, || Ok(Owned::maybe(prepared.get("prepared")?.0.storage_version().as_ref())))
}

/// Whether a commit would accept it. If you have kept it while other things happened, ask before you write.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_check_prepared(
    machine: Ref<roster_machine>,
    prepared: Ref<roster_prepared>,
) -> Owned<roster_error> {
    attempt(|| machine.get("machine")?.state.read(|machine| machine.check_prepared(&prepared.get("prepared")?.0)))
}

/// Adopts a prepared change, once its batch is in storage.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_commit(
    machine: Mut<roster_machine>,
    prepared: Ref<roster_prepared>,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    machine.advance(out, |state| state.commit(prepared.import("prepared")?))
}

/// Writes a prepared change through the machine's storage, and commits it.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_persist(
    machine: Mut<roster_machine>,
    prepared: Ref<roster_prepared>,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    machine.advance(out, |state| state.persist(prepared.import("prepared")?, &mut machine.storage()?))
}

/// Reports that the host's own write of a batch failed, and so may or may not have landed.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_write_failed(
    machine: Mut<roster_machine>,
    prepared: Ref<roster_prepared>,
) -> Owned<roster_error> {
    attempt(|| machine.write(|machine| prepared.import("prepared").map(|prepared| machine.write_failed(prepared))))
}

/// Whether a write or a reload has failed since the last good reload. If so, every change is refused.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_needs_reload(machine: Ref<roster_machine>, out: Out<bool>) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(machine.needs_reload()))
}

/// Reads the state from storage again. If a failed write landed after all, this gives its outcome.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_reload(
    machine: Mut<roster_machine>,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    machine.advance(out, |state| state.reload(&mut machine.storage()?))
}

/// Like `roster_machine_reload`, for a host that has loaded the records itself.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_reload_from_records(
    machine: Mut<roster_machine>,
    records: List<roster_record>,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    machine.advance(out, |state| state.reload_from_records(&records.import("records")?))
}

/// The replicated state, to go inside the host's Raft snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_snapshot(
    machine: Ref<roster_machine>,
    out: Out<Owned<roster_bytes>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(Owned::of(&*machine.snapshot()?)))
}

/// Adopts a snapshot through the machine's storage. An older one, or another cluster's, is refused.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_restore(
    machine: Mut<roster_machine>,
    snapshot: roster_bytes,
    out: Out<Owned<roster_outcome>>,
) -> Owned<roster_error> {
    machine.advance(out, |state| state.restore(snapshot.get("snapshot")?, &mut machine.storage()?))
}

/// Works out how to adopt a snapshot, and changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_prepare_restore(
    machine: Ref<roster_machine>,
    snapshot: roster_bytes,
    out: Out<Owned<roster_prepared>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| machine.prepare_restore(snapshot.get("snapshot")?).map(roster_prepared::owned))
}

/// The entries that make the local member the only one, like etcd's `--force-new-cluster`.
///
/// It loses whatever only the others had. With Raft stopped and all committed entries applied,
/// drop the rest of the log, append these from `next_index`, and mark them committed.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_force_new_cluster(
    machine: Ref<roster_machine>,
    term: u64,
    next_index: u64,
    out: Out<Owned<List<roster_entry>>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(Owned::of(&*machine.force_new_cluster(term, next_index)?)))
}

/// Makes `storage` hold exactly this replica's state, in one batch. Records that aren't ours stay.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_push(
    machine: Mut<roster_machine>,
    storage: Ref<roster_storage>,
) -> Owned<roster_error> {
    attempt(|| machine.write(|machine| machine.push(&mut storage.import("storage")?)))
}

/// The batch that `roster_machine_push` would write to a store with these records.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_writes_over(
    machine: Ref<roster_machine>,
    records: List<roster_record>,
    out: Out<Owned<List<roster_write>>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(Owned::of(&*machine.writes_over(&records.import("records")?)?)))
}

/// The version of the format of this member's own data, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_storage_version(
    machine: Ref<roster_machine>,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| Ok(Owned::maybe(machine.storage_version().as_ref())))
}

/// Works out the next step of the storage version, or gives NULL if none is due. The host migrates
/// its own data in the same transaction. `log_needs` may be absent.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_prepare_storage_version(
    machine: Ref<roster_machine>,
    log_needs: roster_str,
    out: Out<Owned<roster_prepared>>,
) -> Owned<roster_error> {
    machine.ask(out, |machine| {
        let step = machine.prepare_storage_version(log_needs.optional_version("log_needs")?.as_ref())?;
        Ok(step.map_or(Owned::NULL, roster_prepared::owned))
    })
}
