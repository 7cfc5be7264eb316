//! The passing of time: ticks, deliveries, and what nodes do by themselves.

use super::node::{Life, Node, Stop};
use super::process::{News, Process};
use super::run::{DURATION_MS, invalid};
use super::{EventKind, Simulation};
use crate::{Cluster, Dialect, Error, Machine, MemberId, Result, Rules, Settings, Status};

const STEP_MS: u32 = 10;
/// Each node ticks at one of these steps, so at 100 ms.
const STEPS_IN_TICK: usize = 10;

impl Simulation {
    /// Lets time pass, and takes the run's actions as they fall due. To go back, [`replay`](Self::replay).
    pub fn advance_to(&mut self, until_ms: u32) -> Result<()> {
        DURATION_MS.check(until_ms as usize)?;
        if until_ms < self.now_ms {
            return invalid(format!("it is {} ms already; replay the run to go back", self.now_ms));
        }
        loop {
            while self.run.actions.get(self.taken).is_some_and(|next| next.at_ms <= self.now_ms) {
                // A refusal is in the timeline, and is as much a part of the run as anything else.
                let _ = self.take_next_action();
            }
            if self.now_ms + STEP_MS > until_ms {
                return Ok(());
            }
            self.step();
        }
    }

    pub(super) fn step(&mut self) {
        self.now_ms += STEP_MS;
        while let Some(packet) = self.network.receive(self.now_ms) {
            if let Ok(at) = self.position(packet.to) {
                self.drive(at, |process| process.driver.receive(packet));
            }
        }
        let phase = (self.now_ms / STEP_MS) as usize % STEPS_IN_TICK;
        (phase..self.nodes.len()).step_by(STEPS_IN_TICK).for_each(|at| self.tick(at));
    }

    fn tick(&mut self, at: usize) {
        // A supervisor brings back a process that exited over a failed write.
        if matches!(self.nodes[at].life, Life::Stopped(_, Some(Stop::Failed(Error::Storage { .. })))) {
            self.tell(EventKind::StorageFailed, self.nodes[at].id(), "is restarted after its failed write");
            self.start(at);
        }
        let Some(process) = self.nodes[at].process_mut() else { return };
        process.tick(&mut self.randomness);
        self.follow_up(at, Ok(()));
    }

    /// Gives a node's process an input, if it runs, and sees to all that follows from it.
    pub(super) fn drive(&mut self, at: usize, input: impl FnOnce(&mut Process) -> Result<()>) {
        if let Some(taken) = self.nodes[at].process_mut().map(input) {
            self.follow_up(at, taken);
        }
    }

    fn follow_up(&mut self, at: usize, input: Result<()>) {
        let id = self.nodes[at].id();
        let Some(process) = self.nodes[at].process_mut() else { return };
        let applied_before = process.driver.raft.raft.raft_log.applied;
        let packets = input.and_then(|()| process.work(&mut self.randomness));
        let driver = &mut process.driver;
        let (news, failures) =
            (std::mem::take(&mut driver.service_mut().news), std::mem::take(&mut driver.disk.failures));
        let (leads, is_removed) = (driver.is_leader().then_some(driver.raft.raft.term), driver.is_removed());
        let has_progressed = packets.is_err() || driver.raft.raft.raft_log.applied != applied_before;

        self.timeline.note_leadership(self.now_ms, id, leads);
        for why in failures {
            self.tell(EventKind::StorageFailed, id, format!("reloads, as storage failed: {why}"));
        }
        if has_progressed {
            self.note_progress(at, &news);
        }
        match packets {
            Ok(_) if is_removed => self.give_up(at, Stop::Removed),
            Ok(packets) => {
                packets.into_iter().for_each(|packet| self.network.send(packet, self.now_ms, &mut self.randomness))
            }
            Err(error) => self.give_up(at, Stop::Failed(error)),
        }
    }

    fn note_progress(&mut self, at: usize, news: &News) {
        let (id, now_ms) = (self.nodes[at].id(), self.now_ms);
        for outcome in &news.outcomes {
            match outcome.status {
                Status::Restored => self.tell(EventKind::Snapshot, id, "catches up from a snapshot"),
                _ => self.timeline.note_outcome(now_ms, outcome),
            }
        }
        let Some(driver) = self.nodes[at].driver() else { return };
        self.timeline.note_writes(now_ms, id, news.acknowledged, driver.service().unacknowledged.is_empty());
        self.timeline.note_fates(now_ms, id, Some(&driver.machine));
        if driver.machine.applied_index() > self.latest.1 {
            self.latest = (Cluster { local_id: None, ..driver.cluster().clone() }, driver.machine.applied_index());
            self.provide_nodes(&self.nodes[at].rules.clone());
            self.refresh();
        }
    }

    /// Each newcomer gets a node, with the binary of the one that first learnt of it.
    fn provide_nodes(&mut self, rules: &Rules) {
        for member in self.latest.0.members() {
            if self.position(member.id).is_err() {
                let identity = member.clone().named(self.timeline.name(member.id));
                self.nodes.push(Node::new(identity, rules.clone(), Default::default(), None));
            }
        }
    }

    /// What a process with these rules would find on starting. With an empty disk it asks its peers.
    pub(super) fn check_process(&self, node: &Node, rules: &Rules) -> Result<()> {
        if !node.log().is_empty() {
            return Machine::from_records(
                Settings::new(rules.clone(), Dialect::RaftRs),
                &node.disk().membership.records(),
            )
            .map(drop);
        }
        let peers = || self.peers_of(node.id()).filter(|peer| peer.id() != node.id());
        let Some(peer) = peers().max_by_key(|peer| peer.membership_index()) else {
            return Err(Error::IncompatibleCluster { reason: "no member answers".into() });
        };
        let listed = peer.cluster().cloned().unwrap_or_else(|| Cluster::new(rules.clone()));
        listed.existing(node.id())?;
        listed.with_rules(rules.clone()).check_join(&self.observed_by(peer).with_asked(node.id()))
    }

    pub(super) fn start(&mut self, at: usize) {
        let node = &self.nodes[at];
        let config = node.config(node.rules.clone(), self.latest.0.id());
        let may_join = if node.log().is_empty() { self.check_process(node, &node.rules) } else { Ok(()) };
        match may_join.and_then(|()| Process::open(config, node.disk().clone())) {
            Ok(process) => {
                self.nodes[at].life = Life::Running(Box::new(process));
                self.refresh();
                self.follow_up(at, Ok(()));
            }
            Err(error) => self.give_up(at, Stop::Failed(error)),
        }
    }

    fn give_up(&mut self, at: usize, why: Stop) {
        self.tell(EventKind::Stopped, self.nodes[at].id(), format!("stops: {}", why.reason()));
        self.stop(at, why);
        self.refresh();
    }

    /// The caller then [refreshes](Self::refresh), so that a restart does not count as a loss of quorum.
    pub(super) fn stop(&mut self, at: usize, why: Stop) {
        let id = self.nodes[at].id();
        self.nodes[at].stop(why);
        self.timeline.forget_process(self.now_ms, id);
        self.reconnect();
    }

    /// Follows up a change in who runs, who reaches whom, or who votes.
    pub(super) fn refresh(&mut self) {
        self.reconnect();
        self.timeline.note_quorum(self.now_ms, self.most_spare_votes().is_some());
    }

    fn reconnect(&mut self) {
        let running: Vec<MemberId> = self.nodes.iter().filter(|node| node.process().is_some()).map(Node::id).collect();
        self.network.reconnect(&running, self.now_ms);
    }
}
