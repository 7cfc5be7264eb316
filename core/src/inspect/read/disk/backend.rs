//! etcd's backend: a member's `db`, or what `etcdctl snapshot save` wrote.

use sha2::{Digest, Sha256};

use super::bolt::Bolt;
use super::checkpoint::{Checkpoint, Witness};
use super::files::File;
use super::history::{EventStatus, History};
use super::log::Log;
use super::verdict::rules_at;
use crate::cluster::delta::Command;
use crate::codec::proto::{Message, message};
use crate::codec::stored::Stored;
use crate::inspect::read::evidence::AlarmKind;
use crate::{Change, Cluster, Configuration, MemberId, Result, Version};

/// A saved snapshot is a backend followed by its SHA-256.
const HASH_BYTES: u64 = 32;

message! {
    /// A key of the bucket `alarm`.
    struct AlarmMember {
        1 member_id: u64,
        2 kind: u64,
    }
}

pub(super) struct Backend {
    pub(super) cluster: Cluster,
    /// The last entry applied. etcd 3.4 applies membership changes without recording it.
    pub(super) index: u64,
    /// Its term, which 3.4 does not store.
    term: Option<u64>,
    pub(super) storage_version: Option<Version>,
    /// Raft's configuration, unless none is stored or it is plainly from before a restore.
    pub(super) configuration: Option<Configuration>,
    pub(super) alarms: Vec<(AlarmKind, Option<MemberId>)>,
    pub(super) auth_enabled: bool,
}

impl Backend {
    /// `is_alone` says that it comes without the rest of a data directory, as a backup does.
    pub(super) fn read(mut file: File, is_alone: bool, notes: &mut Vec<String>) -> Result<Self> {
        let (records, alarms, auth, lost_a_meta_page) = Bolt::view(&mut file, |mut bolt| {
            let records = bolt.records(&["members", "members_removed", "cluster", "meta"])?;
            let (alarms, auth) = (bolt.bucket("alarm")?, bolt.bucket("auth")?);
            Ok((records, alarms.unwrap_or_default(), auth.unwrap_or_default(), bolt.lost_a_meta_page))
        })?;
        let auth_enabled = auth.iter().any(|item| item.key == b"authEnabled" && item.value == [1]);
        if lost_a_meta_page {
            notes.push(format!("A meta page of {:?} is damaged, so its last transaction may be lost.", file.name()));
        }
        check_hash(&mut file, is_alone, notes)?;

        let Stored { cluster, progress, storage_version, .. } =
            Stored::read(rules_at(None, None)?, &records).map_err(|why| file.damaged(why))?;
        if cluster.members.is_empty() {
            notes.push(format!("{:?} holds no members.", file.name()));
        }
        let has_configuration = records.iter().any(|record| record.key == "confState")
            && cluster.configuration.ids().all(|id| cluster.member(id).is_some());
        let configuration = has_configuration.then(|| cluster.configuration.clone());
        let term = Some(progress.term).filter(|&term| term != 0);
        let alarms = alarms.iter().filter_map(|item| read_alarm(&item.key).transpose()).collect::<Result<_>>();
        let alarms = alarms.map_err(|why| file.damaged(why))?;
        Ok(Self { cluster, index: progress.index, term, storage_version, configuration, alarms, auth_enabled })
    }

    /// Whether the log holds the last entry that was applied here.
    pub(super) fn is_within(&self, log: &Log) -> bool {
        let terms = self.term.zip(log.term_at(self.index));
        self.index <= log.commit_index || self.index <= log.last_index && terms.is_none_or(|(ours, its)| ours == its)
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { cluster: self.cluster.clone(), index: self.index, witness: Witness::Backend, overrides: false }
    }

    /// Makes the later changes that `history` found applied, as the member would on starting.
    pub(super) fn catch_up(&mut self, history: &History) {
        let conflicts = history.cluster.as_ref().map(Cluster::role_conflicts).unwrap_or_default();
        let later = history.events.iter().filter(|event| event.index > self.index);
        for change in later.filter(|event| event.status == EventStatus::Applied).flat_map(|event| &event.change) {
            self.cluster.adopt(self.cluster.effect(Command::requested(change)));
            // A release that takes the role from an update does so in both of its stores.
            if let &Change::UpdatePeerUrls { id, .. } = change
                && conflicts.contains(&id)
            {
                self.cluster.adopt(self.cluster.effect(Command::requested(&Change::Promote { id })));
            }
        }
    }
}

fn read_alarm(key: &[u8]) -> Result<Option<(AlarmKind, Option<MemberId>)>> {
    let AlarmMember { member_id, kind } = Message::decode("alarm", key)?;
    let kind = match kind {
        1 => AlarmKind::Nospace,
        2 => AlarmKind::Corrupt,
        _ => return Ok(None),
    };
    Ok(Some((kind, (member_id != 0).then_some(MemberId(member_id)))))
}

fn check_hash(file: &mut File, is_alone: bool, notes: &mut Vec<String>) -> Result<()> {
    match file.length % 512 {
        0 => {
            let note = format!(
                "{:?} has no hash at its end, so damage to it can go unseen. It is a copy of a member's db, and not \
                from `etcdctl snapshot save`; restoring it takes --skip-hash-check.",
                file.name()
            );
            notes.extend(is_alone.then_some(note));
            Ok(())
        }
        HASH_BYTES if !file.checks_hash() => {
            notes.push(format!(
                "Only the membership pages of {:?} were read, so its hash was not checked.",
                file.name()
            ));
            Ok(())
        }
        HASH_BYTES => {
            let (end, mut hash) = (file.length - HASH_BYTES, Sha256::new());
            file.stream(end, |piece| {
                hash.update(piece);
                Ok(())
            })?;
            let is_sound = file.read_up_to(end, HASH_BYTES as usize)? == hash.finalize()[..];
            if is_sound { Ok(()) } else { Err(file.damaged("it does not match the SHA-256 at its end")) }
        }
        _ => Err(file.damaged(
            "its length fits neither a backend nor a snapshot, so it was cut short or something was appended",
        )),
    }
}
