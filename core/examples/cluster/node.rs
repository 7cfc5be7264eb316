//! The host's loop: one raft-rs node, its membership machine, and a service that adds up numbers.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use raft::eraftpb::{self, ConfChangeV2, Message, MessageType, Snapshot};
use raft::{Config, RawNode, SnapshotStatus, StateRole};
use raft_roster::{
    Change, Entry, EntryKind, Machine, MemberId, Observation, Observations, Outcome, RequestId, Settings, Version,
};

use crate::Result;
use crate::disk::Disk;

/// A peer that has been silent for longer counts as down.
const SILENT_TICKS: u64 = 5;

/// A Raft message on the wire. A newcomer knows no addresses yet, so the sender gives its own.
pub struct Packet {
    pub to: String,
    pub from: String,
    pub binary_version: Version,
    pub message: Message,
}

pub struct Node {
    pub raft: RawNode<Disk>,
    pub machine: Machine,
    /// The service's own state.
    pub total: u64,
    /// Whether this member has been removed. Shut it down once a remaining voter knows that too.
    pub removed: bool,
    address: String,
    peers: BTreeMap<MemberId, String>,
    /// The tick at which each peer last spoke, and the binary that it ran.
    heard: BTreeMap<MemberId, (u64, Version)>,
    ticks: u64,
    last_request: u64,
    /// A snapshot older than this may lack a newcomer.
    oldest_snapshot: u64,
    /// The log holds a version that is no longer the cluster's, at which an older binary would stop.
    must_compact: bool,
}

impl Node {
    /// Starts from whatever is on disk: bootstrap entries, an earlier run's state, or nothing at all.
    pub fn open(settings: Settings, address: String, mut disk: Disk) -> Result<Self> {
        let mut machine = Machine::open(settings, &mut disk)?;
        let id = machine.cluster().local_id().ok_or("the settings name no member")?;

        // Finish installing a snapshot, in case the last run ended halfway.
        let (total, roster) = split(&disk.snapshot);
        let applied = disk.snapshot.get_metadata().index;
        if machine.applied_index() < applied {
            match machine.restore(&roster, &mut disk) {
                Ok(_) | Err(raft_roster::Error::OlderSnapshot { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }

        // Raft gets the machine's configuration, not the snapshot's: replayed entries won't reach it again.
        disk.initial_configuration = machine.cluster().configuration().into();
        let config =
            Config { applied, pre_vote: true, check_quorum: true, max_size_per_msg: 1 << 20, ..Config::new(id.0) };
        let raft = RawNode::new(&config, disk, &slog::Logger::root(slog::Discard, slog::o!()))?;

        let last_request = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos() as u64;
        let (peers, heard) = Default::default();
        let mut node = Self {
            raft,
            machine,
            total,
            removed: false,
            address,
            peers,
            heard,
            ticks: 0,
            last_request,
            oldest_snapshot: 0,
            must_compact: false,
        };
        node.obey(node.machine.recovered())?;
        Ok(node)
    }

    pub fn is_leader(&self) -> bool {
        self.raft.raft.state == StateRole::Leader
    }

    /// Asks the leader for a change. `machine.fate` tells how it ends.
    pub fn propose(&mut self, change: Change) -> Result<RequestId> {
        if !self.is_leader() {
            return Err(raft_roster::Error::NotLeader {}.into());
        }
        self.last_request += 1;
        let request = RequestId(self.last_request);
        let proposal = self.machine.propose(change, &self.observations(), request)?;
        self.raft.step(proposal.into())?;
        self.machine.appended(request, self.raft.raft.term, self.raft.raft.raft_log.last_index());
        Ok(request)
    }

    /// The service's own request.
    pub fn add(&mut self, amount: u64) -> Result<()> {
        Ok(self.raft.propose(Vec::new(), amount.to_be_bytes().into())?)
    }

    pub fn receive(&mut self, Packet { from, binary_version, message, .. }: Packet) {
        self.peers.entry(MemberId(message.from)).or_insert(from);
        self.heard.insert(MemberId(message.from), (self.ticks, binary_version));
        // Raft refuses answers from nodes that it no longer tracks.
        let _ = self.raft.step(message);
    }

    /// Moves the clock, and makes any change that is due. One that fails now is due again later.
    pub fn tick(&mut self) {
        self.raft.tick();
        self.ticks += 1;
        if self.ticks.is_multiple_of(SILENT_TICKS)
            && let Some(change) = self.machine.cluster().due_change(&self.observations())
        {
            let _ = self.propose(change);
        }
    }

    /// Stores and applies what Raft has ready, and gives the packets to send.
    pub fn process(&mut self) -> Result<Vec<Packet>> {
        let mut messages = Vec::new();
        while self.raft.has_ready() {
            let mut ready = self.raft.ready();
            self.raft.mut_store().save(ready.snapshot(), ready.entries(), ready.hs())?;
            if !ready.snapshot().is_empty() {
                let (total, roster) = split(ready.snapshot());
                let outcome = self.machine.restore(&roster, self.raft.mut_store())?;
                self.total = total;
                self.obey(outcome)?;
            }
            messages.extend(ready.take_messages().into_iter().chain(ready.take_persisted_messages()));
            let mut committed = ready.take_committed_entries();

            // Advance before applying: raft-rs panics if a leader learns of its own removal first.
            let mut rest = self.raft.advance_append(ready);
            if let Some(index) = rest.commit_index() {
                self.raft.mut_store().save_commit(index)?;
            }
            messages.append(&mut rest.take_messages());
            committed.append(&mut rest.take_committed_entries());
            committed.iter().try_for_each(|entry| self.apply(entry))?;
            self.raft.advance_apply();
        }
        // A newcomer passes through every version in the log, so only the last one counts.
        self.machine.cluster().check_binary()?;
        if self.raft.store().snapshot.get_metadata().index < self.oldest_snapshot {
            self.take_snapshot()?;
        }
        if std::mem::take(&mut self.must_compact) {
            self.raft.mut_store().compact()?;
        }
        Ok(messages.into_iter().filter_map(|message| self.address(message)).collect())
    }

    fn apply(&mut self, committed: &eraftpb::Entry) -> Result<()> {
        let entry = Entry::from(committed);
        let outcome = self.machine.apply(&entry, self.raft.mut_store())?;
        if let (EntryKind::Foreign, Ok(amount)) = (entry.kind, committed.get_data().try_into()) {
            self.total = self.total.wrapping_add(u64::from_be_bytes(amount));
        }
        self.obey(outcome)
    }

    fn obey(&mut self, outcome: Outcome) -> Result<()> {
        if let Some(change) = &outcome.raft_change {
            self.raft.apply_conf_change(&ConfChangeV2::from(change))?;
        }
        for peer in outcome.added_peers.into_iter().chain(outcome.updated_peers) {
            self.peers.insert(peer.id, peer.peer_urls[0].clone());
        }
        self.peers.retain(|id, _| !outcome.removed_peers.contains(id));
        if outcome.hand_over && self.is_leader() {
            if let Ok(Some(heir)) = self.machine.cluster().leader_transferee(&self.observations()) {
                self.raft.transfer_leader(heir.0);
            }
            // Don't wait for the heir: raft-rs lets a removed leader lead on, and panics at its next commit.
            self.raft.raft.become_follower(self.raft.raft.term, raft::INVALID_ID);
        }
        self.removed |= outcome.removed_self;
        if outcome.needs_snapshot {
            self.oldest_snapshot = outcome.index;
            self.must_compact |= outcome.version.is_some();
        }
        Ok(())
    }

    pub fn take_snapshot(&mut self) -> Result<()> {
        let log = &self.raft.raft.raft_log;
        let mut snapshot = Snapshot::default();
        snapshot.set_data([&self.total.to_be_bytes(), self.machine.snapshot()?.as_slice()].concat().into());
        let metadata = snapshot.mut_metadata();
        (metadata.index, metadata.term) = (log.applied, log.term(log.applied)?);
        metadata.set_conf_state(self.machine.cluster().configuration().into());
        self.raft.mut_store().save_snapshot(snapshot)
    }

    /// What a leader knows of its members, for the guards.
    pub fn observations(&self) -> Observations {
        let raft = &self.raft.raft;
        let mut seen = Observations::new(raft.prs().iter().map(|(&id, progress)| {
            match self.heard.get(&MemberId(id)).filter(|(at, _)| self.ticks - at <= SILENT_TICKS) {
                Some((_, version)) => Observation::up(id).with_binary_version(version.clone()),
                None => Observation::down(id),
            }
            .with_match_index(progress.matched)
        }));
        seen.leader = (raft.leader_id != 0).then_some(MemberId(raft.leader_id));
        seen.pending_index = raft.has_pending_conf().then_some(raft.pending_conf_index);
        seen
    }

    fn address(&mut self, message: Message) -> Option<Packet> {
        if message.get_msg_type() == MessageType::MsgSnapshot {
            // Raft waits for word from the transport. If the snapshot is lost, it finds out by probing.
            self.raft.report_snapshot(message.to, SnapshotStatus::Finish);
        }
        let to = self.peers.get(&MemberId(message.to))?.clone();
        let binary_version = self.machine.cluster().rules().binary_version().clone();
        Some(Packet { to, from: self.address.clone(), binary_version, message })
    }
}

/// A snapshot holds the service's state, and then the machine's.
fn split(snapshot: &Snapshot) -> (u64, Vec<u8>) {
    let parts = snapshot.get_data().split_first_chunk();
    parts.map_or((0, Vec::new()), |(total, roster)| (u64::from_be_bytes(*total), roster.into()))
}
