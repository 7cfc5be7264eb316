//! The host's loop around a raft-rs node, without I/O.
//!
//! A [`Driver`] holds a `RawNode` and a [`Machine`]. The host gives it a [`Storage`], its own [`Service`], the ticks of a
//! clock and the [`Packet`]s that arrive, and sends the packets that it gives back.
//! `docs/driver.md` builds a service on it.

mod config;
pub(crate) mod log;
mod open;
pub(crate) mod packet;
mod peers;
mod ready;
mod requests;
mod service;
pub(crate) mod snapshot;

pub use config::Config;
pub use packet::Packet;
use raft::{RawNode, StateRole};
pub use service::{Committed, Service};

use self::log::Log;
use self::peers::Peers;
use self::ready::Duties;
use crate::{Cluster, Error, Machine, MemberId, Storage};

/// One member of a cluster on raft-rs.
///
/// The host's loop is:
///
/// 1. Call [`tick`](Self::tick) at a steady pace, and [`receive`](Self::receive) with each packet that arrives.
/// 2. Ask for what clients want, with [`submit`](Self::submit) and [`propose`](Self::propose).
/// 3. After any of those, call [`process`](Self::process) and send the packets that it gives.
/// 4. Stop for good once it [`is_removed`](Self::is_removed).
pub struct Driver<D, S> {
    pub(crate) raft: RawNode<Log>,
    pub(crate) machine: Machine,
    pub(crate) disk: D,
    service: S,
    config: Config,
    peers: Peers,
    duties: Duties,
    /// The packets of our own that wait for the next [`process`](Self::process).
    outbox: Vec<Packet>,
    /// Why it cannot go on.
    failure: Option<Error>,
    is_removed: bool,
    /// Whether the cluster has listed this member's name and client URLs since it opened.
    has_published: bool,
    ticks_to_chores: usize,
    requests: u32,
}

impl<D: Storage, S: Service> Driver<D, S> {
    /// This member's ID.
    pub fn id(&self) -> MemberId {
        self.config.member.id
    }

    /// The membership as this member has applied it.
    pub fn cluster(&self) -> &Cluster {
        self.machine.cluster()
    }

    /// The machine, which also knows the [fate](Machine::fate) of each proposal.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The host's state machine.
    pub fn service(&self) -> &S {
        &self.service
    }

    /// The same, for what is not replicated, such as the clients that wait for an answer.
    pub fn service_mut(&mut self) -> &mut S {
        &mut self.service
    }

    /// The Raft node, for its status and for calls such as `campaign`. Leave its `Ready` and its configuration alone.
    pub fn raft_mut(&mut self) -> &mut RawNode<impl raft::Storage + use<D, S>> {
        &mut self.raft
    }

    /// The leader that this member follows, or itself.
    pub fn leader(&self) -> Option<MemberId> {
        Some(MemberId(self.raft.raft.leader_id)).filter(|id| id.0 != raft::INVALID_ID)
    }

    /// Whether this member leads.
    pub fn is_leader(&self) -> bool {
        self.raft.raft.state == StateRole::Leader
    }

    /// Whether this member has been removed and may stop for good.
    ///
    /// That takes the word of a voter that remains. Until one knows, the others may need this member's vote to find out.
    pub fn is_removed(&self) -> bool {
        self.is_removed
    }

    /// Stops the member, and gives back its storage and its service.
    pub fn into_parts(self) -> (D, S) {
        (self.disk, self.service)
    }
}

impl<D, S> std::fmt::Debug for Driver<D, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Driver").field("machine", &self.machine).finish_non_exhaustive()
    }
}

pub(crate) fn raft_refused(error: raft::Error) -> Error {
    Error::InvalidArgument { reason: format!("Raft refused: {error}") }
}

#[cfg(all(doctest, feature = "inspect"))]
#[doc = include_str!("../../../docs/driver.md")]
struct Guide;
