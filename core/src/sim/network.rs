//! The wires: who reaches whom, and what is on its way.

use std::collections::{BTreeMap, BTreeSet};

use raft::eraftpb::Message;

use super::randomness::Randomness;
use crate::MemberId;
use crate::driver::Packet;
use crate::driver::packet::Body;

/// A message takes this long, and up to 20 ms more on some links, but never overtakes another unless it is held.
const LATENCY_MS: u32 = 20;
const LONGEST_HOLD_MS: u32 = 2000;
/// The age at time 0 of the connections that exist then.
const ESTABLISHED_MS: i64 = 60_000;

#[derive(Clone, Default)]
pub(super) struct Network {
    /// By time of arrival and serial number, with the time of sending.
    in_flight: BTreeMap<(u32, u32), (u32, Packet)>,
    sent: u32,
    groups: BTreeMap<MemberId, usize>,
    cuts: BTreeSet<(MemberId, MemberId)>,
    /// For each two running nodes that reach each other, since when they do.
    connections: BTreeMap<(MemberId, MemberId), i64>,
}

impl Network {
    pub(super) fn partition(&mut self, groups: &[Vec<MemberId>]) {
        self.groups = groups.iter().enumerate().flat_map(|(at, ids)| ids.iter().map(move |&id| (id, at))).collect();
    }

    pub(super) fn cut(&mut self, from: MemberId, to: MemberId) {
        self.cuts.insert((from, to));
    }

    pub(super) fn heal(&mut self) {
        self.groups.clear();
        self.cuts.clear();
    }

    pub(super) fn carries(&self, from: MemberId, to: MemberId) -> bool {
        self.groups.get(&from) == self.groups.get(&to) && !self.cuts.contains(&(from, to))
    }

    pub(super) fn connects(&self, a: MemberId, b: MemberId) -> bool {
        self.carries(a, b) && self.carries(b, a)
    }

    pub(super) fn connected_ms(&self, a: MemberId, b: MemberId, now_ms: u32) -> Option<u64> {
        self.connections.get(&(a, b)).map(|since| i64::from(now_ms).abs_diff(*since))
    }

    /// Makes and breaks connections, after a node or a link has come or gone.
    pub(super) fn reconnect(&mut self, running: &[MemberId], now_ms: u32) {
        let pairs = running.iter().flat_map(|&a| running.iter().map(move |&b| (a, b)));
        let since = |pair| self.connections.get(&pair).copied().unwrap_or(now_ms.into());
        self.connections = pairs.filter(|&(a, b)| self.connects(a, b)).map(|pair| (pair, since(pair))).collect();
    }

    pub(super) fn drop_messages(&mut self) {
        self.in_flight.clear();
    }

    pub(super) fn restart_clock(&mut self) {
        self.drop_messages();
        self.connections.values_mut().for_each(|since| *since = -ESTABLISHED_MS);
    }

    /// Raft's messages that are on their way, each with its time of arrival, its serial number and its time of sending.
    pub(super) fn messages(&self) -> impl Iterator<Item = ((u32, u32), u32, &Message)> {
        self.in_flight.iter().filter_map(|(&key, (sent_ms, packet))| match &packet.body {
            Body::Raft(message) => Some((key, *sent_ms, &**message)),
            Body::Hello | Body::Removed => None,
        })
    }

    pub(super) fn send(&mut self, packet: Packet, now_ms: u32, randomness: &mut Randomness) {
        let faults = randomness.faults;
        if !self.carries(packet.from, packet.to) || randomness.happens(faults.lost_percent) {
            return;
        }
        let mut arrival = now_ms + LATENCY_MS + 10 * ((packet.from.0 ^ packet.to.0) % 3) as u32;
        if randomness.happens(faults.reordered_percent) {
            arrival += randomness.below(LONGEST_HOLD_MS);
        }
        if randomness.happens(faults.doubled_percent) {
            self.launch(packet.clone(), now_ms, arrival + randomness.below(LONGEST_HOLD_MS));
        }
        self.launch(packet, now_ms, arrival);
    }

    fn launch(&mut self, packet: Packet, now_ms: u32, arrival_ms: u32) {
        self.sent = self.sent.wrapping_add(1);
        self.in_flight.insert((arrival_ms, self.sent), (now_ms, packet));
    }

    /// The next packet that has arrived. One whose link was cut meanwhile is lost.
    pub(super) fn receive(&mut self, now_ms: u32) -> Option<Packet> {
        loop {
            let (_, packet) = self.in_flight.first_entry().filter(|next| next.key().0 <= now_ms)?.remove();
            if self.carries(packet.from, packet.to) {
                return Some(packet);
            }
        }
    }
}
