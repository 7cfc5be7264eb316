//! A cluster of drivers in one process, whose packets all go through their bytes.

use std::collections::BTreeMap;

use raft_roster::driver::{Committed, Config, Driver, Packet, Service};
use raft_roster::{Change, Configuration, Error, Fate, Member, MemberId, MemoryStorage, Outcome, Rules, Version};

use crate::Result;

pub const V1: Version = Version::new(1, 0, 0);
pub const V2: Version = Version::new(1, 1, 0);
const PATIENCE_STEPS: usize = 5000;

pub type Node = Driver<MemoryStorage, Sum>;

/// Adds up one-byte amounts. From 1.1 on, each counts a thousand times.
#[derive(Default)]
pub struct Sum {
    pub total: u64,
    pub index: u64,
    /// Whether it stands for a service that stores its own state.
    pub is_durable: bool,
    pub restores: u32,
    pub outcomes: Vec<Outcome>,
}

impl Service for Sum {
    fn apply(&mut self, entry: Committed) -> Result<()> {
        self.total += u64::from(entry.data[0]) * if entry.is_feature_enabled(&V2) { 1000 } else { 1 };
        self.index = entry.index;
        Ok(())
    }

    fn snapshot(&mut self) -> Result<Vec<u8>> {
        Ok(self.total.to_be_bytes().into())
    }

    fn restore(&mut self, index: u64, snapshot: &[u8]) -> Result<()> {
        (self.total, self.index) = (u64::from_be_bytes(snapshot.try_into()?), index);
        self.restores += 1;
        Ok(())
    }

    fn applied_index(&self) -> u64 {
        if self.is_durable { self.index } else { 0 }
    }

    fn notice(&mut self, outcome: &Outcome) {
        self.outcomes.push(outcome.clone());
    }
}

pub struct Network {
    /// The nodes that are running.
    pub nodes: BTreeMap<u64, Node>,
    /// What the others have stored.
    pub disks: BTreeMap<u64, MemoryStorage>,
    pub in_flight: Vec<Packet>,
    pub snapshot_entries: u64,
}

pub fn member(id: u64) -> Member {
    Member::new(id, [format!("http://node{id}:7000")]).named(format!("node{id}"))
}

pub fn rules(version: Version) -> Rules {
    Rules::service(version).with_max_learners(3)
}

pub fn promote(id: u64) -> Change {
    Change::Promote { id: MemberId(id) }
}

pub fn remove(id: u64) -> Change {
    Change::Remove { id: MemberId(id) }
}

pub fn refusal<T>(answer: Result<T>) -> Error {
    *answer.err().expect("a refusal").downcast().expect("one of our errors")
}

impl Network {
    /// A settled cluster that node 1 leads.
    pub fn founded(founders: &[u64]) -> Result<Self> {
        Self::founded_with(rules(V1), founders, 10_000)
    }

    pub fn founded_with(rules: Rules, founders: &[u64], snapshot_entries: u64) -> Result<Self> {
        let mut network =
            Self { nodes: BTreeMap::new(), disks: BTreeMap::new(), in_flight: Vec::new(), snapshot_entries };
        for &id in founders {
            let mut config = network.config(id, rules.clone());
            config.founders = founders.iter().copied().map(member).collect();
            network.nodes.insert(id, Driver::open(config, MemoryStorage::new(), Sum::default())?);
        }
        network.step()?;
        network.node(1).raft_mut().campaign()?;
        network.settle()?;
        assert_eq!(network.leader_id(), Some(1));
        Ok(network)
    }

    pub fn config(&self, id: u64, rules: Rules) -> Config {
        let mut config = Config::new(member(id), rules);
        config.snapshot_entries = self.snapshot_entries;
        config
    }

    /// Starts a node with this binary, stopping it first if it is running.
    pub fn start(&mut self, id: u64, version: Version) -> Result<()> {
        self.stop(id);
        let disk = self.disks.get(&id).cloned().unwrap_or_default();
        self.nodes.insert(id, Driver::open(self.config(id, rules(version)), disk, Sum::default())?);
        Ok(())
    }

    pub fn stop(&mut self, id: u64) {
        self.disks.extend(self.nodes.remove(&id).map(|node| (id, node.into_parts().0)));
    }

    pub fn join_as_learner(&mut self, id: u64) -> Result<()> {
        self.change(Change::Add { member: member(id).learner() })?;
        self.start(id, V1)?;
        self.settle()
    }

    pub fn node(&mut self, id: u64) -> &mut Node {
        self.nodes.get_mut(&id).expect("the node is running")
    }

    pub fn configuration(&self, id: u64) -> Configuration {
        self.nodes[&id].cluster().configuration().clone()
    }

    pub fn last_index(&mut self, id: u64) -> u64 {
        self.node(id).raft_mut().raft.raft_log.last_index()
    }

    pub fn totals(&self) -> Vec<u64> {
        self.nodes.values().map(|node| node.service().total).collect()
    }

    pub fn leader_id(&self) -> Option<u64> {
        self.nodes.iter().find(|(_, node)| node.is_leader()).map(|(&id, _)| id)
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
            if let Some((_, node)) = self.nodes.iter_mut().find(|(id, _)| member(**id).peer_urls[0] == packet.address())
            {
                node.receive(Packet::decode(&packet.encode()?)?)?;
            }
        }
        for node in self.nodes.values_mut() {
            self.in_flight.append(&mut node.process()?);
        }
        Ok(())
    }

    pub fn run_until(&mut self, what: &str, mut done: impl FnMut(&mut Self) -> bool) -> Result<()> {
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
                let Some(leader) = network.leader_id() else { return false };
                let (last, configuration) = (network.last_index(leader), network.configuration(leader));
                let mut members = network.nodes.values_mut().filter(|node| configuration.contains(node.id()));
                members.all(|node| node.raft_mut().raft.raft_log.applied == last)
            })?;
        }
        Ok(())
    }

    /// Has the leader make a change, and gives the index at which it took effect.
    pub fn change(&mut self, change: Change) -> Result<u64> {
        let leader = self.leader_id().ok_or("there is no leader")?;
        let request = self.node(leader).propose(change)?;
        self.settle()?;
        match self.nodes[&leader].machine().fate(request) {
            Fate::Applied { index } => Ok(index),
            fate => Err(format!("the change ended as {fate:?}").into()),
        }
    }

    pub fn add(&mut self, amount: u8) -> Result<()> {
        self.leader().submit(vec![amount])?;
        self.settle()
    }

    /// Restarts each node in turn with this binary.
    pub fn roll(&mut self, version: &Version) -> Result<()> {
        for id in Vec::from_iter(self.nodes.keys().copied()) {
            self.start(id, version.clone())?;
            self.settle()?;
        }
        Ok(())
    }
}
