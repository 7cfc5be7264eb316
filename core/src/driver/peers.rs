//! Talking to the other members, and what that shows of them.

use std::collections::BTreeMap;

use raft::SnapshotStatus;
use raft::eraftpb::{Message, MessageType};

use super::packet::{Body, Packet};
use super::{Driver, Service};
use crate::value::sort::distinct;
use crate::{Error, MemberId, Observation, Observations, Result, Storage, Version};

/// A stranger is forgotten after this many election timeouts of silence.
const MEMORY: u64 = 100;

#[derive(Default)]
pub(super) struct Peers {
    ticks: u64,
    /// The tick at which this member last led, or heard from its leader.
    led_at: u64,
    /// For how many ticks it has led. Only a leader expects to hear from everyone.
    ticks_leading: u64,
    heard: BTreeMap<MemberId, Heard>,
}

/// What a member said in its last packet.
struct Heard {
    at: u64,
    /// The tick from which it has been heard without a break.
    since: u64,
    address: String,
    binary_version: Version,
    cluster_version: Option<Version>,
}

impl<D: Storage, S: Service> Driver<D, S> {
    /// Takes in a packet. An error means only that this packet was dropped, as being for another member or cluster.
    pub fn receive(&mut self, packet: Packet) -> Result<()> {
        let Packet { to, from, reply_address: address, cluster_id, binary_version, cluster_version, body, .. } = packet;
        if to != self.id() {
            return Err(Error::LocalIdMismatch { expected: self.id(), found: to });
        }
        if let Some((expected, found)) = self.cluster().id().zip(cluster_id).filter(|(own, theirs)| own != theirs) {
            return Err(Error::ClusterIdMismatch { expected, found });
        }
        let at = self.peers.ticks;
        let since = self.recently_heard(from).map_or(at, |heard| heard.since);
        self.peers.heard.insert(from, Heard { at, since, address, binary_version, cluster_version });
        match body {
            Body::Raft(message) => self.step(*message),
            Body::Hello => {}
            Body::Removed => self.is_removed = true,
        }
        if self.leader() == Some(from) {
            self.peers.led_at = at;
        }
        if !self.is_removed {
            self.tell_if_removed(from);
        }
        Ok(())
    }

    fn step(&mut self, message: Message) {
        let acknowledged = match message.get_msg_type() {
            _ if message.term < self.raft.raft.term => 0,
            MessageType::MsgHeartbeat => message.commit,
            // An append after an entry that the leader has dropped, and so knows this member to have.
            MessageType::MsgAppend if message.log_term == 0 => message.index,
            _ => 0,
        };
        match self.machine.check_log(self.raft.raft.raft_log.last_index(), acknowledged) {
            // Raft refuses answers from nodes that it no longer tracks, and proposals that it cannot pass on.
            Ok(()) if self.failure.is_none() => drop(self.raft.step(message)),
            Ok(()) => {}
            Err(lost) => drop(self.failure.get_or_insert(lost)),
        }
    }

    /// Raft sends a removed member nothing more, so without this it would never learn of its removal.
    pub(super) fn tell_if_removed(&mut self, id: MemberId) {
        if self.cluster().is_removed(id) && self.cluster().configuration().is_voter(self.id()) {
            self.outbox.extend(self.packet(id, Body::Removed));
        }
    }

    /// A member without a leader asks its peers whether it has been removed. A learner would otherwise send nothing.
    pub(super) fn tick_peers(&mut self) {
        let (timeout, is_leader) = (self.config.raft.election_tick as u64, self.is_leader());
        let peers = &mut self.peers;
        peers.ticks += 1;
        (peers.ticks_leading, peers.led_at) =
            if is_leader { (peers.ticks_leading + 1, peers.ticks) } else { (0, peers.led_at) };
        let (now, cluster) = (peers.ticks, self.machine.cluster());
        let is_lonely = now > peers.led_at && (now - peers.led_at).is_multiple_of(timeout);
        if now.is_multiple_of(timeout) {
            peers.heard.retain(|&id, heard| cluster.member(id).is_some() || now - heard.at < MEMORY * timeout);
        }
        if is_lonely || cluster.is_removed(self.id()) {
            let ids = distinct(cluster.voters().map(|voter| voter.id).chain(self.peers.heard.keys().copied()));
            let others = ids.into_iter().filter(|&id| id != self.id() && !cluster.is_removed(id));
            let hellos: Vec<Packet> = others.filter_map(|id| self.packet(id, Body::Hello)).collect();
            self.outbox.extend(hellos);
        }
    }

    /// A member's new peer URL outweighs the one from which it last spoke.
    pub(super) fn readdress(&mut self, id: MemberId, peer_urls: &[String]) {
        if let Some((heard, url)) = self.peers.heard.get_mut(&id).zip(peer_urls.first()) {
            heard.address.clone_from(url);
        }
    }

    pub(super) fn wrap(&mut self, message: Message) -> Option<Packet> {
        if message.has_snapshot() {
            // Raft waits for word from the transport. If the snapshot is lost, it finds out by probing.
            self.raft.report_snapshot(message.to, SnapshotStatus::Finish);
        }
        self.packet(MemberId(message.to), Body::Raft(Box::new(message)))
    }

    fn packet(&self, to: MemberId, body: Body) -> Option<Packet> {
        let cluster = self.cluster();
        let heard = self.peers.heard.get(&to).map(|heard| &heard.address);
        Some(Packet {
            address: heard.or_else(|| cluster.member(to)?.peer_urls.first())?.clone(),
            to,
            from: self.id(),
            reply_address: self.config.member.peer_urls.first()?.clone(),
            cluster_id: cluster.id(),
            binary_version: self.config.rules.binary_version().clone(),
            cluster_version: cluster.version().cloned(),
            body,
        })
    }

    fn recently_heard(&self, id: MemberId) -> Option<&Heard> {
        self.peers.heard.get(&id).filter(|heard| self.peers.ticks - heard.at <= self.config.patience())
    }

    /// What this member knows of the others, for guards, verdicts and plans. Only a leader hears from all of them.
    pub fn observations(&self) -> Observations {
        let raft = &self.raft.raft;
        let since_ms = |tick: u64| (self.peers.ticks - tick) * u64::from(self.config.tick_ms);
        let observe = |id: MemberId| {
            let mut seen = match self.recently_heard(id) {
                _ if id == self.id() => {
                    Observation::up(id).with_binary_version(self.config.rules.binary_version().clone())
                }
                Some(heard) => Observation {
                    cluster_version: heard.cluster_version.clone(),
                    ..Observation::up(id)
                        .with_connected_ms(since_ms(heard.since))
                        .with_binary_version(heard.binary_version.clone())
                },
                None if self.is_leader() && self.peers.ticks_leading > self.config.patience() => Observation::down(id),
                None => Observation::new(id),
            };
            seen.match_index = raft.prs().get(id.0).filter(|_| self.is_leader()).map(|progress| progress.matched);
            seen
        };
        let mut seen = Observations::new(self.cluster().members().iter().map(|member| observe(member.id)));
        (seen.asked, seen.leader) = (Some(self.id()), self.leader());
        seen.pending_index = (self.is_leader() && raft.has_pending_conf()).then_some(raft.pending_conf_index);
        seen
    }
}
