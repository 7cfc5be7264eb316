//! The host's loop, as `docs/raft.md` describes it, around one raft-rs node.

use std::collections::BTreeSet;

use raft::eraftpb::{self, ConfChangeV2, Message, MessageType, Snapshot};
use raft::{Config, RawNode, SnapshotStatus, StateRole};

use super::disk::{Disk, Faulty};
use super::node::Stop;
use super::randomness::Randomness;
use crate::cluster::Downgrade;
use crate::{
    Change, Cluster, Entry, EntryKind, Error, Machine, MemberId, Observations, Outcome, Prepared, RequestId, Settings,
    Status,
};

/// With a tick of 100 ms, these are etcd's defaults.
const HEARTBEAT_TICKS: usize = 1;
const ELECTION_TICKS: usize = 10;
/// Chores wait this long after each change, so that a person can see every state.
const CHORE_TICKS: u32 = 10;
/// How many failed writes end the process. After the others it reloads.
const EXIT_PERCENT: u32 = 30;

pub(super) struct Process {
    pub(super) raft: RawNode<Disk>,
    pub(super) machine: Machine,
    pub(super) service: Service,
    pub(super) report: Report,
    /// The writes that it has taken and not yet applied.
    pub(super) unacknowledged: BTreeSet<u64>,
    pub(super) has_published: bool,
    ticks_to_chores: u32,
    election_ticks: usize,
    duties: Duties,
}

/// The service's own state: how many writes it has applied, and a checksum of which.
#[derive(Clone, Copy, Default)]
pub(super) struct Service {
    pub(super) writes: u32,
    pub(super) checksum: u32,
}

/// What the process has done since the simulation last looked.
#[derive(Default)]
pub(super) struct Report {
    pub(super) messages: Vec<Message>,
    pub(super) outcomes: Vec<Outcome>,
    pub(super) has_applied: bool,
    pub(super) acknowledged: u32,
    pub(super) failed_writes: Vec<Error>,
    pub(super) must_hand_over: bool,
}

/// What outcomes have left to do once the committed entries are applied.
#[derive(Default)]
struct Duties {
    oldest_snapshot: u64,
    compact: bool,
    check_binary: bool,
    migrate: bool,
}

impl Process {
    pub(super) fn open(settings: Settings, mut disk: Disk) -> Result<Self, Stop> {
        let mut machine = Machine::open(settings, &mut disk.records)?;
        let id = machine.cluster().local_id().ok_or(Error::NoLocalId {})?;
        let (service, roster) = split(&disk.snapshot);
        let applied = disk.snapshot.get_metadata().index;
        if machine.applied_index() < applied {
            match machine.restore(roster, &mut disk.records) {
                Ok(_) | Err(Error::OlderSnapshot { .. }) => machine.cluster().check_binary()?,
                Err(error) => return Err(error.into()),
            }
        }
        disk.initial_configuration = machine.cluster().configuration().into();
        let config = Config {
            applied,
            heartbeat_tick: HEARTBEAT_TICKS,
            election_tick: ELECTION_TICKS,
            pre_vote: true,
            check_quorum: true,
            // A narrow pipe, so that catching up takes long enough to watch.
            max_size_per_msg: 256,
            max_inflight_msgs: 4,
            ..Config::new(id.0)
        };
        let mut process = Self {
            raft: RawNode::new(&config, disk, &slog::Logger::root(slog::Discard, slog::o!()))?,
            machine,
            service,
            report: Report::default(),
            unacknowledged: BTreeSet::new(),
            has_published: false,
            ticks_to_chores: CHORE_TICKS,
            election_ticks: ELECTION_TICKS,
            duties: Duties::default(),
        };
        process.obey(&process.machine.recovered())?;
        Ok(process)
    }

    pub(super) fn is_leader(&self) -> bool {
        self.raft.raft.state == StateRole::Leader
    }

    pub(super) fn leader(&self) -> Option<MemberId> {
        Some(MemberId(self.raft.raft.leader_id)).filter(|id| id.0 != raft::INVALID_ID)
    }

    /// Whether it is time for chores.
    pub(super) fn tick(&mut self, randomness: &mut Randomness) -> bool {
        if self.raft.raft.election_elapsed == 0 {
            self.election_ticks = ELECTION_TICKS + randomness.below(ELECTION_TICKS as u32) as usize;
        }
        // raft-rs draws its own from the system, at many points.
        self.raft.raft.set_randomized_election_timeout(self.election_ticks);
        self.raft.tick();
        self.ticks_to_chores = self.ticks_to_chores.checked_sub(1).unwrap_or(CHORE_TICKS - 1);
        self.ticks_to_chores == 0
    }

    pub(super) fn receive(&mut self, message: Message) -> Result<(), Stop> {
        // Only a lost disk can bring this about, and raft-rs would panic.
        let presumed = match message.get_msg_type() {
            MessageType::MsgHeartbeat => message.commit,
            MessageType::MsgAppend if message.log_term == 0 => message.index,
            _ => 0,
        };
        if presumed > self.raft.store().last() && message.term >= self.raft.raft.term {
            return Err(Stop::LostLog);
        }
        // Raft refuses answers from nodes that it no longer tracks, and proposals that it cannot pass on.
        let _ = self.raft.step(message);
        Ok(())
    }

    /// Whether Raft would take a proposal now.
    pub(super) fn check_leader(&self) -> Result<(), Error> {
        self.leader().filter(|_| self.raft.raft.lead_transferee.is_none()).map(drop).ok_or(Error::NotLeader {})
    }

    /// The guards are the caller's business.
    pub(super) fn propose(&mut self, change: &Change, request_id: RequestId) -> Result<(), Error> {
        self.check_leader()?;
        let proposal = self.machine.propose_unchecked(change, request_id)?;
        self.raft.step(proposal.into()).map_err(|_| Error::NotLeader {})?;
        if self.is_leader() {
            self.machine.appended(request_id, self.raft.raft.term, self.raft.raft.raft_log.last_index());
        }
        Ok(())
    }

    pub(super) fn write(&mut self, serial: u64) {
        if self.raft.propose(Vec::new(), serial.to_be_bytes().into()).is_ok() {
            self.unacknowledged.insert(serial);
        }
    }

    /// raft-rs lets a removed leader lead on, and panics at its next commit.
    pub(super) fn hand_over(&mut self, seen: &Observations) {
        if let Ok(Some(heir)) = self.machine.cluster().leader_transferee(seen) {
            self.raft.transfer_leader(heir.0);
        }
        self.raft.raft.become_follower(self.raft.raft.term, raft::INVALID_ID);
    }

    /// Stores and applies all that Raft has ready.
    pub(super) fn work(&mut self, randomness: &mut Randomness) -> Result<(), Stop> {
        while self.raft.has_ready() {
            let mut ready = self.raft.ready();
            let disk = self.raft.mut_store();
            let snapshot = (!ready.snapshot().is_empty()).then(|| ready.snapshot().clone());
            snapshot.iter().for_each(|snapshot| disk.install(snapshot.clone()));
            disk.append(ready.entries());
            ready.hs().into_iter().for_each(|hard_state| disk.hard_state.clone_from(hard_state));
            self.report.messages.append(&mut ready.take_messages());
            self.report.messages.append(&mut ready.take_persisted_messages());
            let mut committed = ready.take_committed_entries();

            let mut rest = self.raft.advance_append(ready);
            self.raft.mut_store().hard_state.commit = self.raft.raft.raft_log.committed;
            self.report.messages.append(&mut rest.take_messages());
            committed.append(&mut rest.take_committed_entries());

            if let Some(snapshot) = &snapshot {
                let (service, roster) = split(snapshot);
                self.persist(randomness, |machine| machine.prepare_restore(roster).map(Some))?;
                self.service = service;
            }
            committed.iter().try_for_each(|entry| self.apply(entry, randomness))?;
            self.raft.advance_apply();
        }
        for message in self.report.messages.iter().filter(|message| message.has_snapshot()) {
            self.raft.report_snapshot(message.to, SnapshotStatus::Finish);
        }
        self.do_duties(randomness)
    }

    fn apply(&mut self, committed: &eraftpb::Entry, randomness: &mut Randomness) -> Result<(), Stop> {
        let entry = Entry::from(committed);
        self.persist(randomness, |machine| machine.prepare(&entry).map(Some))?;
        if let (EntryKind::Foreign, Ok(serial)) = (entry.kind, <[u8; 8]>::try_from(committed.get_data())) {
            self.service.writes += 1;
            self.service.checksum = serial.into_iter().fold(self.service.checksum, fnv_step);
            self.report.acknowledged += u32::from(self.unacknowledged.remove(&u64::from_be_bytes(serial)));
        }
        Ok(())
    }

    /// Tries until the change is stored, or the process gives up.
    fn persist(
        &mut self,
        randomness: &mut Randomness,
        prepare: impl Fn(&Machine) -> Result<Option<Prepared>, Error>,
    ) -> Result<(), Stop> {
        self.report.has_applied = true;
        let mut next = prepare(&self.machine)?;
        let outcome = next.as_ref().map(Prepared::outcome);
        let is_news = |outcome: &&Outcome| outcome.change.is_some() || outcome.status == Status::Restored;
        self.report.outcomes.extend(outcome.filter(is_news).cloned());

        while let Some(prepared) = next {
            let mut storage = Faulty(&mut self.raft.mut_store().records, randomness);
            let failure = match self.machine.persist(prepared, &mut storage) {
                Ok(outcome) => return self.obey(&outcome),
                Err(failure) => failure,
            };
            if randomness.happens(EXIT_PERCENT) {
                return Err(failure.into());
            }
            self.report.failed_writes.push(failure);
            let outcome = self.machine.reload(&mut self.raft.mut_store().records)?;
            self.obey(&outcome)?;
            next = prepare(&self.machine)?;
        }
        Ok(())
    }

    /// The simulated network finds nodes by ID, so there are no peers to keep track of.
    fn obey(&mut self, outcome: &Outcome) -> Result<(), Stop> {
        if let Some(change) = &outcome.raft_change {
            self.raft.apply_conf_change(&ConfChangeV2::from(change))?;
            self.ticks_to_chores = CHORE_TICKS;
        }
        self.report.must_hand_over |= outcome.hand_over && self.is_leader();
        if outcome.needs_snapshot {
            self.duties.oldest_snapshot = outcome.index;
        }
        // The log has a version that a newcomer with the older binary could not get past. etcd keeps it.
        // A start says so too, since the last process may have ended between storing the fall and compacting.
        let cluster = self.machine.cluster();
        let may_have_fallen =
            outcome.needs_snapshot && outcome.version.is_some() && cluster.downgrade != Downgrade::Never;
        self.duties.compact |= may_have_fallen && !cluster.rules().is_etcd();
        self.duties.check_binary |= outcome.binary_too_old;
        self.duties.migrate |= outcome.version.is_some();
        Ok(())
    }

    fn do_duties(&mut self, randomness: &mut Randomness) -> Result<(), Stop> {
        if std::mem::take(&mut self.duties.check_binary) {
            self.machine.cluster().check_binary()?;
        }
        if std::mem::take(&mut self.duties.migrate) {
            // etcd carries on when it cannot migrate. Each step is one minor, and it knows only a few.
            let step = |machine: &Machine| machine.prepare_storage_version(None).ok().flatten();
            while step(&self.machine).is_some() {
                self.persist(randomness, |machine| Ok(step(machine)))?;
            }
        }
        if std::mem::take(&mut self.duties.compact) {
            self.compact()?;
        } else if self.raft.store().snapshot.get_metadata().index < self.duties.oldest_snapshot {
            self.take_snapshot()?;
        }
        Ok(())
    }

    pub(super) fn compact(&mut self) -> Result<(), Stop> {
        self.take_snapshot()?;
        self.raft.mut_store().compact();
        Ok(())
    }

    fn take_snapshot(&mut self) -> Result<(), Stop> {
        let log = &self.raft.raft.raft_log;
        let at = (log.applied, log.term(log.applied)?);
        self.raft.mut_store().snapshot = join(self.service, &self.machine.snapshot()?, self.machine.cluster(), at);
        Ok(())
    }
}

/// A snapshot holds the service's state, and then the machine's.
pub(super) fn join(service: Service, roster: &[u8], cluster: &Cluster, (index, term): (u64, u64)) -> Snapshot {
    let mut snapshot = Snapshot::default();
    snapshot.set_data([&service.writes.to_be_bytes(), &service.checksum.to_be_bytes(), roster].concat().into());
    let metadata = snapshot.mut_metadata();
    (metadata.index, metadata.term) = (index, term);
    metadata.set_conf_state(cluster.configuration().into());
    snapshot
}

fn split(snapshot: &Snapshot) -> (Service, &[u8]) {
    let Some((head, roster)) = snapshot.get_data().split_first_chunk() else { return Default::default() };
    let head = u64::from_be_bytes(*head);
    (Service { writes: (head >> 32) as u32, checksum: head as u32 }, roster)
}

/// One byte of an FNV-1a hash.
fn fnv_step(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
}
