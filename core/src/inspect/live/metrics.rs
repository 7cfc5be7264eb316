//! What only a member's `/metrics` page says: its quota before 3.6, when it started, and whom the leader hears from.
//!
//! A member answers each heartbeat, so the leader's count of the bytes that it has received from one keeps rising.
//! `etcd_network_active_peers` would take one look instead of two, but it cannot be trusted. A member that has joined
//! a running cluster counts its first connection to the leader for good, even after that leader has died.

use std::collections::BTreeMap;

use super::rpc::Answer;
use crate::MemberId;
use crate::inspect::read::evidence::EndpointReport;
use crate::inspect::read::text::Response;

/// Several heartbeats, even where they are half a second apart.
const SILENCE_MS: u64 = 2_000;

/// A page in Prometheus's text format.
pub(super) struct Page<'a>(&'a str);

impl<'a> Page<'a> {
    /// The answer, if it is this member's page. Its ID comes after the counts, so none of those is cut off.
    pub(super) fn of(id: MemberId, answer: &'a Answer) -> Option<Self> {
        let Response::Http { status: 200, body, .. } = &answer.0 else { return None };
        let page = Self(&body[..body.rfind('\n')?]);
        page.value(&format!("etcd_server_id{{server_id=\"{id}\"}}")).map(|_| page)
    }

    pub(super) fn quota(&self) -> Option<u64> {
        self.value("etcd_server_quota_backend_bytes").filter(|&bytes| bytes > 0)
    }

    pub(super) fn started_at_ms(&self) -> Option<u64> {
        self.number("process_start_time_seconds").map(|seconds| (seconds * 1000.0).round() as u64).filter(|&ms| ms > 0)
    }

    pub(super) fn defrag_count(&self) -> Option<u64> {
        self.value("etcd_disk_backend_defrag_duration_seconds_count")
    }

    /// There is no such series until the first message.
    fn received_from(&self, peer: MemberId) -> u64 {
        self.value(&format!("etcd_network_peer_received_bytes_total{{From=\"{peer}\"}}")).unwrap_or(0)
    }

    fn value(&self, series: &str) -> Option<u64> {
        self.number(series).map(|value| value as u64)
    }

    fn number(&self, series: &str) -> Option<f64> {
        let text = self.0.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '))?;
        text.trim().parse().ok()
    }
}

/// The leader's counts of received bytes, from one look to the next.
#[derive(Clone, Default)]
pub(super) struct Hearing {
    /// The leader and its term.
    reign: (Option<MemberId>, Option<u64>),
    peers: BTreeMap<MemberId, Count>,
}

#[derive(Clone, Copy)]
struct Count {
    bytes: u64,
    /// When a page first had this many.
    since_ms: u64,
    is_heard: Option<bool>,
}

impl Hearing {
    /// Takes in the leader's page, which was made at some time between these two.
    pub(super) fn note(
        &mut self,
        leader: &EndpointReport,
        page: &Page,
        peers: &[MemberId],
        (from_ms, to_ms): (u64, u64),
    ) {
        let reign = (leader.member_id, leader.raft_term);
        let count = |&peer: &MemberId| {
            let first = Count { bytes: page.received_from(peer), since_ms: to_ms, is_heard: None };
            let count = match self.peers.get(&peer).filter(|_| self.reign == reign) {
                None => first,
                Some(last) if last.bytes != first.bytes => Count { is_heard: Some(true), ..first },
                Some(&last) => {
                    Count { is_heard: (from_ms.saturating_sub(last.since_ms) >= SILENCE_MS).then_some(false), ..last }
                }
            };
            (peer, count)
        };
        *self = Self { reign, peers: peers.iter().map(count).collect() };
    }

    /// The peers that the last page showed to be heard, or to be silent.
    pub(super) fn peers(&self, is_heard: bool) -> Vec<MemberId> {
        self.peers.iter().filter(|(_, count)| count.is_heard == Some(is_heard)).map(|(&peer, _)| peer).collect()
    }
}
