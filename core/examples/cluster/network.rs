//! Stands in for the machines, the wires and the clock, so that a whole cluster fits in one process.

use std::collections::BTreeMap;
use std::path::PathBuf;

use raft_roster::{Change, Cluster, Dialect, Fate, Member, MemberId, Rules, Settings, Version};

use crate::Result;
use crate::disk::Disk;
use crate::node::{Node, Packet};

const PATIENCE_STEPS: usize = 5000;

pub struct Network {
    /// The nodes that are running.
    pub nodes: BTreeMap<u64, Node>,
    pub in_flight: Vec<Packet>,
    folder: PathBuf,
}

pub fn member(id: u64) -> Member {
    Member::new(id, [address(id)]).named(format!("node{id}"))
}

fn address(id: u64) -> String {
    format!("node{id}:7000")
}

impl Network {
    /// The nodes keep their files in a temporary folder with this name in it.
    pub fn new(name: &str) -> Result<Self> {
        let folder = std::env::temp_dir().join(format!("raft-roster-{name}-{}", std::process::id()));
        std::fs::create_dir(&folder)?;
        Ok(Self { nodes: BTreeMap::new(), in_flight: Vec::new(), folder })
    }

    /// Gives each founder the same first entries, and starts it.
    pub fn found(&mut self, founders: &Cluster) -> Result<()> {
        for member in founders.members() {
            self.disk(member.id.0)?.append_committed(founders.bootstrap_entries(Dialect::RaftRs)?)?;
            self.start_with(member.id.0, founders.rules().clone())?;
        }
        Ok(())
    }

    pub fn disk(&self, id: u64) -> Result<Disk> {
        Disk::open(&self.folder.join(format!("node{id}.redb")))
    }

    /// Starts a node with this binary, stopping it first if it is running.
    pub fn start(&mut self, id: u64, binary_version: Version) -> Result<()> {
        self.start_with(id, Rules::service(binary_version))
    }

    pub fn start_with(&mut self, id: u64, rules: Rules) -> Result<()> {
        self.stop(id);
        let settings = Settings::new(rules, Dialect::RaftRs).with_local_id(MemberId(id));
        self.nodes.insert(id, Node::open(settings, address(id), self.disk(id)?)?);
        Ok(())
    }

    pub fn stop(&mut self, id: u64) {
        self.nodes.remove(&id);
    }

    pub fn node(&mut self, id: u64) -> &mut Node {
        self.nodes.get_mut(&id).expect("the node is running")
    }

    pub fn ids(&self) -> Vec<u64> {
        self.nodes.keys().copied().collect()
    }

    pub fn leader_id(&self) -> Option<u64> {
        let leaders = self.nodes.iter().filter(|(_, node)| node.is_leader());
        leaders.max_by_key(|(_, node)| node.raft.raft.term).map(|(&id, _)| id)
    }

    pub fn leader(&mut self) -> &mut Node {
        self.node(self.leader_id().expect("there is a leader"))
    }

    /// Delivers the packets in flight or, if there are none, lets a tick pass.
    pub fn step(&mut self) -> Result<()> {
        if self.in_flight.is_empty() {
            self.nodes.values_mut().for_each(Node::tick);
        }
        for packet in std::mem::take(&mut self.in_flight) {
            if let Some((_, node)) = self.nodes.iter_mut().find(|(id, _)| address(**id) == packet.to) {
                node.receive(packet);
            }
        }
        for node in self.nodes.values_mut() {
            self.in_flight.append(&mut node.process()?);
        }
        Ok(())
    }

    pub fn run_until(&mut self, what: &str, done: impl Fn(&Self) -> bool) -> Result<()> {
        for _ in 0..PATIENCE_STEPS {
            if done(self) {
                return Ok(());
            }
            self.step()?;
        }
        Err(format!("gave up waiting until {what}").into())
    }

    /// Runs long enough for an election and the leader's chores, and until every member has caught up.
    pub fn settle(&mut self) -> Result<()> {
        for _ in 0..2 {
            (0..100).try_for_each(|_| self.step())?;
            self.run_until("the members agree", |network| {
                let Some(leader) = network.leader_id().map(|id| &network.nodes[&id]) else { return false };
                let is_member = |id: u64| leader.machine.cluster().member(MemberId(id)).is_some();
                let mut members = network.nodes.iter().filter(|(id, _)| is_member(**id));
                members.all(|(_, node)| node.raft.raft.raft_log.applied == leader.raft.raft.raft_log.last_index())
            })?;
        }
        Ok(())
    }

    /// Has the leader make a change, and gives the index at which it took effect.
    pub fn change(&mut self, change: Change) -> Result<u64> {
        let leader = self.leader_id().ok_or("there is no leader")?;
        let request = self.node(leader).propose(change)?;
        self.settle()?;
        match self.nodes[&leader].machine.fate(request) {
            Fate::Applied { index } => Ok(index),
            fate => Err(format!("the change ended as {fate:?}").into()),
        }
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.nodes.clear();
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
