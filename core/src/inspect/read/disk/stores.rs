//! A member's three stores, read side by side: its log, its `.snap` files and its backend.

use super::backend::Backend;
use super::checkpoint::{Checkpoint, Witness, trusts_backend};
use super::files::{EtcdFile, Files, Kind, Source, read_settled};
use super::history::{EventStatus, History};
use super::judge::judge;
use super::log::Log;
use super::verdict::rules_at;
use super::wal::{Wal, sequence_number};
use super::{damaged, snap};
use crate::cluster::Downgrade;
use crate::inspect::read::evidence::{Alarm, Disk, Evidence, ListedMember, MemberList, Note, Origin};
use crate::{Change, Cluster, Error, Result, Rules, Version};

/// A `.snap` file is read whole. It has a few kB, unless it holds users' v2 data.
const MAX_SNAP_BYTES: usize = 256 << 20;
/// etcd keeps five by default.
const MAX_SNAP_FILES: usize = 64;

/// Reads what a member's files say about its cluster.
///
/// `files` is a file from `etcdctl snapshot save`, a `db`, a `.snap` file or a WAL file; or a data
/// directory, its `member`, or the `wal` or `snap` in that. `source` names it in the result and in errors.
///
/// The backend and the log each give a list of members. Both are as of the last committed entry, so
/// they differ only where the stores disagree. A store that cannot be brought there gives no list.
pub fn read_files(source: &str, files: &mut dyn Files) -> Result<Evidence> {
    read_settled(source, files, |files| evidence(source, Stores::open(files)?))
}

fn evidence(source: &str, mut stores: Stores) -> Result<Evidence> {
    let mut backend = stores.read_backend()?;
    let mut disk = Disk { source: source.into(), binary_version: stores.read_version_text()?, ..Disk::default() };
    if let Some(backend) = &backend {
        disk.consistent_index = Some(backend.index);
        disk.storage_version.clone_from(&backend.storage_version);
        disk.configuration.clone_from(&backend.configuration);
        disk.auth_enabled = Some(backend.auth_enabled);
    }
    let alarms = backend.iter().flat_map(|backend| &backend.alarms);
    let alarms = alarms.map(|&(kind, member_id)| Alarm { source: source.into(), kind, member_id }).collect();
    let newest_snap = stores.snaps.iter().max_by_key(|snap| snap.index);
    disk.has_v2_keys = newest_snap.map(|snap| matches!(snap.witness, Witness::Snap { has_v2_keys: true, .. }));

    let logged = match stores.log.take() {
        Some(log) => stores.compare(log, &mut backend, &mut disk)?,
        None => stores.newest_snap(backend.as_ref())?,
    };
    if let Some(cluster) = &logged {
        disk.configuration = Some(cluster.configuration.clone());
    }

    let views = [(Origin::Backend, backend.map(|backend| backend.cluster)), (Origin::Log, logged)];
    let views = views.into_iter().filter_map(|(origin, cluster)| Some((origin, cluster?)));
    let views = views.filter(|(_, cluster)| !cluster.members.is_empty());
    let lists = views.map(|(origin, cluster)| list(&disk, origin, &cluster)).collect();
    let notes = stores.notes.into_iter().map(|message| Note { source: source.into(), message }).collect();
    Ok(Evidence { lists, disks: vec![disk], alarms, notes, ..Evidence::default() })
}

/// Reads the history in a member's WAL, from any source that [`read_files`] takes and that has one.
///
/// It starts from entry 1 if it can, or else from the oldest `.snap` file that the log records, or
/// from the backend. `rules` are as for [`Replay::new`](super::Replay::new).
pub fn read_history(source: &str, files: &mut dyn Files, rules: Option<&Rules>) -> Result<History> {
    rules_at(rules, None)?;
    read_settled(source, files, |files| history(source, Stores::open(files)?, rules))
}

fn history(source: &str, mut stores: Stores, rules: Option<&Rules>) -> Result<History> {
    let backend = stores.read_backend();
    let backend = stores.set_aside(backend)?.flatten();
    let why = "it has no WAL file, and only the WAL holds a history; give a data directory";
    let mut log = stores.log.take().ok_or_else(|| damaged("source", source, why))?;
    let backend = backend.filter(|backend| stores.align(&mut log, backend));
    let mut history = stores.history(&log, backend.as_ref(), rules, true)?;
    history.notes.append(&mut stores.notes);
    Ok(history)
}

struct Stores<'f> {
    source: Source<'f>,
    /// `db`, until it is asked for.
    own_backend: Result<Option<Backend>>,
    log: Option<Log>,
    snaps: Vec<Checkpoint>,
    notes: Vec<String>,
    /// The first damage that was passed over. It is the error if the rest does not give the members.
    damage: Option<Error>,
}

impl<'f> Stores<'f> {
    fn open(source: Source<'f>) -> Result<Self> {
        let (snaps, notes) = Default::default();
        let mut stores = Self { source, own_backend: Ok(None), log: None, snaps, notes, damage: None };
        // A running member writes its log first, so a log that is read afterwards holds all that the backend does.
        stores.own_backend = match stores.backend_in(Kind::Backend) {
            Err(failure @ Error::Storage { .. }) => return Err(failure),
            read => read,
        };
        stores.read_log()?;
        for found in stores.source.all(Kind::Snap).iter().rev().take(MAX_SNAP_FILES) {
            let bytes = stores.source.file(found).read_all(MAX_SNAP_BYTES);
            let snap = bytes.and_then(|bytes| snap::read(&found.name, &bytes));
            let snap = stores.set_aside(snap)?;
            stores.snaps.extend(snap);
        }
        Ok(stores)
    }

    /// Goes on without a damaged file, as etcd does with one that it has no need of.
    fn set_aside<T>(&mut self, read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(damage @ Error::Malformed { .. }) => {
                self.notes.push(format!("Part of the source was not used: {damage}."));
                self.damage.get_or_insert(damage);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Reads the WAL files that run unbroken to the last.
    fn read_log(&mut self) -> Result<()> {
        let files = self.source.all(Kind::Wal);
        let numbers = |a: &EtcdFile, b: &EtcdFile| sequence_number(&a.name).zip(sequence_number(&b.name));
        let mut runs = files.chunk_by(|a, b| numbers(a, b).is_none_or(|(a, b)| b.saturating_sub(a) <= 1));
        let Some(run) = runs.next_back() else { return Ok(()) };
        if let (Some([.., before]), [after, ..]) = (runs.next_back(), run) {
            let why = format!("a file is missing between it and {:?}", after.name);
            self.set_aside::<()>(Err(damaged("WAL file", &before.name, why)))?;
        }
        let mut wal = Wal::default();
        for found in run {
            wal.begin_file(&found.name)?;
            let mut file = self.source.file(found);
            file.stream(file.length, |piece| wal.feed(piece))?;
        }
        self.log = Some(wal.finish()?);
        Ok(())
    }

    fn backend_in(&mut self, kind: Kind) -> Result<Option<Backend>> {
        let (found, is_alone) = (self.source.all(kind).pop(), self.source.is_one_file());
        found.map(|found| Backend::read(self.source.file(&found), is_alone, &mut self.notes)).transpose()
    }

    /// `db`, unless the member stopped before it had put a newer one from the leader in its place.
    fn read_backend(&mut self) -> Result<Option<Backend>> {
        let own = std::mem::replace(&mut self.own_backend, Ok(None))?;
        let newest = self.log.as_ref().and_then(|log| log.snapshots.iter().rfind(|&&(at, _)| at <= log.commit_index));
        match newest {
            Some(&(index, _)) if own.as_ref().is_none_or(|own| own.index < index) => {
                Ok(self.backend_in(Kind::ReceivedBackend(index))?.or(own))
            }
            _ => Ok(own),
        }
    }

    /// The release in the `version.txt` of Kubernetes' etcd image, which reads `3.5.12/etcd3`.
    fn read_version_text(&mut self) -> Result<Option<Version>> {
        let Some(found) = self.source.all(Kind::VersionText).pop() else { return Ok(None) };
        let bytes = self.source.file(&found).read_up_to(0, 256)?;
        let text = String::from_utf8_lossy(&bytes);
        let parts = text.trim().split_once('/').filter(|(_, storage)| ["etcd2", "etcd3"].contains(storage));
        let version = parts.and_then(|(version, _)| version.parse().ok());
        if version.is_none() {
            self.notes.push(format!("{:?} was not used: it is not of the form 3.5.12/etcd3.", found.name));
        }
        Ok(version)
    }

    /// Lets the log learn from the backend what was committed, which etcd does not sync to the WAL.
    fn align(&mut self, log: &mut Log, backend: &Backend) -> bool {
        let is_within = backend.is_within(log);
        if is_within {
            log.commit_index = log.commit_index.max(backend.index);
        } else {
            self.notes.push(format!(
                "The backend has applied entry {}, which the log does not hold. The log is cut short, belongs to \
                 another member, or was copied while etcd ran.",
                backend.index
            ));
        }
        is_within
    }

    fn history(
        &self,
        log: &Log,
        backend: Option<&Backend>,
        rules: Option<&Rules>,
        snaps_override: bool,
    ) -> Result<History> {
        let snaps = self.snaps.iter().map(|snap| Checkpoint { overrides: snaps_override, ..snap.clone() });
        let checkpoints: Vec<_> = snaps.chain(backend.map(Backend::checkpoint)).collect();
        let history = judge(log, &checkpoints, rules)?;
        self.damage.clone().filter(|_| history.cluster.is_none()).map_or(Ok(history), Err)
    }

    /// Brings the backend up to the log. Gives the log's own view.
    fn compare(&mut self, mut log: Log, stored: &mut Option<Backend>, disk: &mut Disk) -> Result<Option<Cluster>> {
        (disk.member_id, disk.cluster_id) = log.identity.unzip();
        (disk.commit_index, disk.last_index) = (Some(log.commit_index), Some(log.last_index));
        disk.last_term = log.last_term();
        disk.loads_backend = log.announces_as_v3();
        disk.has_v2_requests = Some(log.replays_v2_request());

        let log_lags = stored.as_ref().is_some_and(|backend| !self.align(&mut log, backend));
        let backend = stored.as_mut().filter(|_| !log_lags);
        // A `.snap` file that etcd 3.6 wrote only repeats the backend, and would hide where the log differs.
        let mut history = self.history(&log, backend.as_deref(), None, false)?;
        self.notes.append(&mut history.notes);
        let committed = history.events.iter().filter(|event| event.status != EventStatus::Overwritten);
        let versions = committed.filter_map(|event| match &event.change {
            Some(Change::SetVersion { version }) => Some(version),
            _ => None,
        });
        disk.highest_logged_version = versions.max().cloned();
        let mut is_comparable = !log_lags;

        if let Some(backend) = backend {
            // A log that was replayed on the backend is no second opinion.
            let is_own_base =
                |index| index != backend.index || index == 0 || self.snaps.iter().any(|s| s.index == index);
            is_comparable = history.base_index.is_some_and(is_own_base);
            if log.gaps.last().is_some_and(|gap| *gap.end() > backend.index) {
                let index = backend.index;
                self.notes.push(format!(
                    "The backend stops at entry {index}, and the log does not have the entries that follow it."
                ));
                *stored = None;
            } else if trusts_backend(&backend.cluster) {
                let base = Checkpoint { witness: Witness::Host, overrides: true, ..backend.checkpoint() };
                backend.catch_up(&judge(&log, &[base], None)?);
            } else {
                backend.catch_up(&history);
            }
        }
        Ok(history.cluster.filter(|_| is_comparable))
    }

    /// Without a log, a `.snap` file cannot be brought up to a backend that has moved on.
    fn newest_snap(&mut self, backend: Option<&Backend>) -> Result<Option<Cluster>> {
        let Some(snap) = self.snaps.iter().max_by_key(|snap| snap.index) else {
            return self.damage.clone().filter(|_| backend.is_none()).map_or(Ok(None), Err);
        };
        let is_comparable = backend.is_none_or(|backend| backend.index == snap.index);
        self.notes.push(match is_comparable {
            true => format!("Without the WAL, any change after entry {} is unknown.", snap.index),
            false => "Without the WAL, the .snap files cannot be compared with the backend.".into(),
        });
        Ok(is_comparable.then(|| snap.cluster.clone()))
    }
}

fn list(disk: &Disk, origin: Origin, cluster: &Cluster) -> MemberList {
    // The v2 store does not record a downgrade, so a log tells of one only by an entry.
    let knows_downgrade = origin == Origin::Backend || cluster.downgrade != Downgrade::Never;
    let members = cluster.members.iter().cloned().map(|member| ListedMember {
        id: member.id,
        name: member.name,
        peer_urls: member.peer_urls,
        client_urls: member.client_urls,
        is_learner: Some(member.is_learner),
    });
    MemberList {
        source: disk.source.clone(),
        origin,
        cluster_id: disk.cluster_id,
        reported_by: disk.member_id,
        members: members.collect(),
        removed_ids: Some(cluster.removed_ids().collect()),
        cluster_version: cluster.version.clone(),
        downgrade_enabled: knows_downgrade.then(|| cluster.downgrade_target().is_some()),
        downgrade_target: cluster.downgrade_target().cloned(),
    }
}
