//! Whole clusters of raft-rs nodes, each on its own [`Driver`] and store, on a
//! simulated clock, network and disk.
//!
//! A [`Run`] is a [`Setup`] and a list of timed [`Action`]s. It plays out the same on every platform,
//! so going back in time is [replaying](Simulation::replay). How it plays out, tick by tick, may
//! change between releases.
//!
//! ```
//! use raft_roster::sim::{Action, Setup, Simulation};
//! use raft_roster::{Change, Rules};
//!
//! let mut sim = Simulation::new(Setup::new(Rules::etcd("3.6.14".parse()?)?, 1))?;
//! assert_eq!(sim.view().failure_tolerance, Some(0));
//!
//! // etcd lets a lone member add a voter that has not started.
//! sim.act(Change::Add { member: sim.next_member() }.into())?;
//! sim.advance_to(5_000)?;
//! assert_eq!((sim.view().leader, sim.view().failure_tolerance), (None, None));
//!
//! assert_eq!(Simulation::replay(sim.run().clone(), 5_000)?.view(), sim.view());
//! # Ok::<(), raft_roster::Error>(())
//! ```

mod act;
#[cfg(feature = "inspect")]
mod advice;
mod clock;
mod disk;
mod founding;
mod network;
mod node;
mod process;
mod randomness;
mod recovery;
mod run;
mod timeline;
mod tolerance;
mod view;

use std::fmt;

#[cfg(feature = "inspect")]
pub use advice::{Judgement, Outlook, Rehearsal, due_action, rehearse, with_node_names};
pub use run::{Action, Faults, GivenMember, Run, Setup, TimedAction};
pub use timeline::{Event, EventKind, Request};
pub use view::{Link, LogEntry, MessageKind, MessageView, NodeDetail, NodeState, NodeView, RecordView, Role, View};

use crate::driver::Driver;
use crate::{Cluster, Error, Member, MemberId, Observation, Observations, Outcome, Result};
use network::Network;
use node::Node;
use randomness::Randomness;
use timeline::Timeline;

/// A [`Run`] in progress.
pub struct Simulation {
    run: Run,
    /// How many of the run's actions have been taken.
    taken: usize,
    now_ms: u32,
    /// In the order in which they became members. None is ever dropped.
    nodes: Vec<Node>,
    network: Network,
    randomness: Randomness,
    /// The newest state that any node has reached, and its index.
    latest: (Cluster, u64),
    timeline: Timeline,
}

impl Simulation {
    /// A cluster at time 0, which has been up long enough to have a leader and a version if it can.
    pub fn new(setup: Setup) -> Result<Self> {
        Self::replay(Run { setup, actions: Vec::new() }, 0)
    }

    /// Plays a run up to a time. Its later actions are taken as time [advances](Self::advance_to).
    pub fn replay(run: Run, until_ms: u32) -> Result<Self> {
        run.check()?;
        let mut sim = Self::found(run)?;
        sim.advance_to(until_ms)?;
        Ok(sim)
    }

    /// The setup and every action, which is all that it takes to get here again.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The simulated time, which moves in steps of 10 ms.
    pub fn now_ms(&self) -> u32 {
        self.now_ms
    }

    /// What has happened so far, oldest first.
    pub fn events(&self) -> &[Event] {
        &self.timeline.events
    }

    /// The changes that actions have handed to Raft, and how each ended for the node that took it.
    pub fn requests(&self) -> &[Request] {
        &self.timeline.requests
    }

    /// What came of each committed membership entry, on the first node to apply it.
    pub fn history(&self) -> &[Outcome] {
        &self.timeline.history
    }

    /// The membership as the leader has it or, without a leader, the newest that any node has had.
    pub fn cluster(&self) -> &Cluster {
        self.leader().and_then(Node::cluster).unwrap_or(&self.latest.0)
    }

    /// What the leader sees of the members or, without a leader, what a running member does.
    pub fn observations(&self) -> Observations {
        match self.front() {
            Some(node) => self.observed_by(node),
            None => Observations::new(self.cluster().members().iter().map(|member| Observation::down(member.id))),
        }
    }

    /// A voter to add, with the lowest ID that this run has not used, and a name and URL to match.
    pub fn next_member(&self) -> Member {
        let is_free = |id: &MemberId| !self.timeline.knows(*id) && !self.latest.0.is_removed(*id);
        node::numbered((1..=u64::MAX).map(MemberId).find(is_free).unwrap_or(MemberId(0)))
    }

    fn position(&self, id: MemberId) -> Result<usize> {
        self.nodes.iter().position(|node| node.id() == id).ok_or(Error::IdNotFound { id })
    }

    /// A deposed leader may not know it yet, so this is the one of the highest term.
    fn leader(&self) -> Option<&Node> {
        self.nodes.iter().filter(|node| node.is_leader()).max_by_key(|node| node.log().hard_state.term)
    }

    /// The node that a client would end up talking to.
    fn front(&self) -> Option<&Node> {
        let voters = self.latest.0.configuration();
        let running = self.nodes.iter().rev().filter(|node| node.process().is_some());
        self.leader().or_else(|| running.max_by_key(|node| (voters.is_voter(node.id()), node.membership_index())))
    }

    /// The running nodes that `node` has a connection to, and itself.
    fn peers_of(&self, id: MemberId) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |peer| peer.process().is_some() && self.network.connects(id, peer.id()))
    }

    fn observed_by(&self, node: &Node) -> Observations {
        let raft = node.driver().map(|driver| &driver.raft.raft);
        let progress = raft.filter(|_| node.is_leader()).map(|raft| raft.prs());
        let observe = |other: &Node| {
            let mut seen = Observation::down(other.id());
            if let Some(ms) = self.network.connected_ms(node.id(), other.id(), self.now_ms) {
                seen = Observation::up(other.id()).with_connected_ms(ms);
                seen.binary_version = Some(other.rules.binary_version().clone());
                seen.cluster_version = other.cluster().and_then(Cluster::version).cloned();
            }
            seen.match_index = progress.and_then(|all| all.get(other.id().0)).map(|one| one.matched);
            seen
        };
        let is_member = |other: &&Node| {
            !self.latest.0.is_removed(other.id()) || node.cluster().is_some_and(|own| !own.is_removed(other.id()))
        };
        let mut seen = Observations::new(self.nodes.iter().filter(is_member).map(observe)).with_asked(node.id());
        seen.leader = node.driver().and_then(Driver::leader);
        seen.pending_index = raft.filter(|raft| raft.has_pending_conf()).map(|raft| raft.pending_conf_index);
        seen
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Simulation").field("run", &self.run).field("now_ms", &self.now_ms).finish_non_exhaustive()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/simulator.md")]
struct Guide;
