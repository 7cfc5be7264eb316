//! Storing and applying what Raft has ready, and doing what the outcomes ask.

use raft::eraftpb::{self, ConfChangeV2, Message, Snapshot};

use super::log::is_ours;
use super::{Committed, Driver, Packet, Service, raft_refused, snapshot};
use crate::machine::storage::failed;
use crate::value::sort::sort_by_key;
use crate::{Entry, EntryKind, Error, Machine, Outcome, Prepared, Result, Status, Storage};

/// How often a write of the machine's is tried before the driver gives up.
const ATTEMPTS: u32 = 3;

/// What outcomes have left to do once the committed entries are applied.
#[derive(Default)]
pub(super) struct Duties {
    /// A snapshot older than this may lack a newcomer.
    oldest_snapshot: u64,
    compact: bool,
    check_binary: bool,
    migrate: bool,
}

impl<D: Storage, S: Service> Driver<D, S> {
    /// Stores and applies all that is ready, and gives the packets to send.
    ///
    /// An error means that this member cannot go on, and every later call repeats it. After a failure of its storage,
    /// open it again.
    pub fn process(&mut self) -> Result<Vec<Packet>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let messages = self.work().inspect_err(|error| self.failure = Some(error.clone()))?;
        let mut packets: Vec<Packet> = messages.into_iter().filter_map(|message| self.wrap(message)).collect();
        packets.append(&mut self.outbox);
        // raft-rs goes through its peers in an order that depends on the platform.
        sort_by_key(&mut packets, |packet| packet.to);
        Ok(packets)
    }

    fn work(&mut self) -> Result<Vec<Message>> {
        let mut messages = Vec::new();
        while self.raft.has_ready() {
            let mut ready = self.raft.ready();
            let log = self.raft.mut_store();
            ready.hs().into_iter().for_each(|hard_state| log.hard_state.clone_from(hard_state));
            if !ready.snapshot().is_empty() {
                self.install(ready.snapshot())?;
            }
            self.raft.mut_store().append(ready.entries())?;
            if ready.must_sync() || self.raft.store().has_unsaved() {
                self.save()?;
            }
            messages.extend(ready.take_messages().into_iter().chain(ready.take_persisted_messages()));
            let mut committed = ready.take_committed_entries();

            // Advance before applying: raft-rs panics if a leader learns of its own removal first.
            let mut rest = self.raft.advance_append(ready);
            self.raft.mut_store().hard_state.commit = self.raft.raft.raft_log.committed;
            messages.append(&mut rest.take_messages());
            committed.append(&mut rest.take_committed_entries());
            // The machine must never be ahead of the stored commit index. The service's own entries need no such write.
            if committed.iter().any(|entry| entry.index > self.machine.applied_index() && is_ours(entry)) {
                self.save()?;
            }
            committed.iter().try_for_each(|entry| self.apply(entry))?;
            self.raft.advance_apply();
        }
        self.do_duties()?;
        Ok(messages)
    }

    pub(super) fn save(&mut self) -> Result<()> {
        self.disk.write(&self.raft.mut_store().take_batch()?).map_err(failed)
    }

    /// The log and the machine take a leader's snapshot in one batch, so that a crash cannot part them.
    fn install(&mut self, snapshot: &Snapshot) -> Result<()> {
        let (roster, state) = snapshot::split(snapshot)?;
        let prepared = self.machine.prepare_restore(roster)?;
        self.raft.mut_store().install(snapshot.clone())?;
        let batch = [self.raft.mut_store().take_batch()?.as_slice(), prepared.batch()].concat();
        self.disk.write(&batch).map_err(failed)?;
        let outcome = self.machine.commit(prepared)?;
        self.service.restore(snapshot.get_metadata().index, state).map_err(failed)?;
        self.obey(&outcome)
    }

    fn apply(&mut self, committed: &eraftpb::Entry) -> Result<()> {
        let entry = Entry::from(committed);
        self.persist(|machine| machine.prepare(&entry).map(Some))?;
        let (index, data) = (entry.index, committed.get_data());
        if entry.kind == EntryKind::Foreign && !data.is_empty() && index > self.service.applied_index() {
            let feature_version = self.machine.feature_version_at(index)?;
            self.service.apply(Committed { index, data, feature_version }).map_err(failed)?;
        }
        Ok(())
    }

    /// Stores a change and obeys its outcome. It gives whether there was a change to make.
    fn persist(&mut self, prepare: impl Fn(&Machine) -> Result<Option<Prepared>>) -> Result<bool> {
        for attempt in 1.. {
            let Some(prepared) = prepare(&self.machine)? else { break };
            match self.machine.persist(prepared, &mut self.disk) {
                Ok(outcome) => return self.obey(&outcome).map(|()| true),
                Err(failure) if attempt == ATTEMPTS => return Err(failure),
                // If the write landed after all, this gives its outcome, and the next attempt has nothing left to do.
                Err(failure) => match self.machine.reload(&mut self.disk) {
                    Ok(outcome) if outcome.status == Status::Restored => self.check_configuration()?,
                    Ok(outcome) => self.obey(&outcome)?,
                    Err(Error::Storage { .. }) => return Err(failure),
                    Err(refusal) => return Err(refusal),
                },
            }
        }
        Ok(false)
    }

    fn check_configuration(&self) -> Result<()> {
        self.machine.check_raft_configuration(&(&self.raft.raft.prs().conf().to_conf_state()).into())
    }

    pub(super) fn obey(&mut self, outcome: &Outcome) -> Result<()> {
        if outcome.change.is_some() || outcome.status == Status::Restored {
            self.service.notice(outcome);
        }
        if let Some(change) = &outcome.raft_change {
            self.raft.apply_conf_change(&ConfChangeV2::from(change)).map_err(raft_refused)?;
            self.check_configuration()?;
            // Each configuration stands for an election timeout, so that the members hear of it before the next.
            self.ticks_to_chores = self.config.raft.election_tick;
        }
        outcome.updated_peers.iter().for_each(|peer| self.readdress(peer.id, &peer.peer_urls));
        if self.is_leader() {
            outcome.removed_peers.iter().for_each(|&id| self.tell_if_removed(id));
        }
        if outcome.hand_over && self.is_leader() {
            if let Ok(Some(heir)) = self.cluster().leader_transferee(&self.observations()) {
                self.raft.transfer_leader(heir.0);
            }
            // It does not wait for the heir: raft-rs lets a removed leader lead on, and panics at its next commit.
            self.raft.raft.become_follower(self.raft.raft.term, raft::INVALID_ID);
        }
        if outcome.needs_snapshot {
            self.duties.oldest_snapshot = outcome.index;
        }
        self.duties.compact |= outcome.needs_compaction && !self.config.keeps_log;
        self.duties.check_binary |= outcome.binary_too_old;
        self.duties.migrate |= outcome.version.is_some();
        Ok(())
    }

    fn do_duties(&mut self) -> Result<()> {
        // A newcomer passes through every version in the log, so only the last one counts.
        if std::mem::take(&mut self.duties.check_binary) {
            self.cluster().check_binary()?;
        }
        if std::mem::take(&mut self.duties.migrate) {
            // As in etcd, a storage version that cannot follow stays where it is.
            while self.persist(|machine| Ok(machine.prepare_storage_version(None).ok().flatten()))? {}
        }
        let (applied, last_snapshot) = (self.raft.raft.raft_log.applied, self.raft.store().snapshot_index());
        if applied < self.service.applied_index() {
            // Its state is ahead of what this member knows to be committed, and fits no snapshot until that catches up.
            Ok(())
        } else if std::mem::take(&mut self.duties.compact) {
            self.take_snapshot(applied)
        } else if applied - last_snapshot >= self.config.snapshot_entries.max(1) {
            self.take_snapshot(last_snapshot)
        } else if last_snapshot < self.duties.oldest_snapshot {
            self.take_snapshot(0)
        } else {
            Ok(())
        }
    }

    /// Takes a snapshot of all that is applied, and drops the log up to `compact_to`.
    pub(crate) fn take_snapshot(&mut self, compact_to: u64) -> Result<()> {
        let log = &self.raft.raft.raft_log;
        let at = (log.applied, log.term(log.applied).map_err(raft_refused)?);
        let state = self.service.snapshot().map_err(failed)?;
        let snapshot = snapshot::join(&self.machine.snapshot()?, &state, self.cluster().configuration(), at);
        self.raft.mut_store().keep(snapshot)?;
        self.raft.mut_store().compact(compact_to)?;
        self.save()
    }
}
