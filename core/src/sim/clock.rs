//! The passing of time: ticks, deliveries, and what nodes do by themselves.

use super::node::{Life, Node, Stop};
use super::process::{Process, Report};
use super::run::{DURATION_MS, invalid};
use super::{EventKind, Simulation};
use crate::{Change, Cluster, Error, Member, MemberId, Result, Rules, Status};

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
        while let Some(message) = self.network.receive(self.now_ms) {
            if let Ok(at) = self.position(MemberId(message.to)) {
                self.drive(at, |process| process.receive(message));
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
        let id = self.nodes[at].id();
        let Some(process) = self.nodes[at].process_mut() else { return };
        let has_chores = process.tick(&mut self.randomness);
        self.follow_up(at, Ok(()));
        if has_chores {
            self.do_chores(at);
        }
        // A removed member runs on until a remaining voter knows, since the rest may need its vote to find out.
        let turns_away = |peer: &Node| {
            peer.cluster().is_some_and(|cluster| cluster.is_removed(id) && cluster.configuration().is_voter(peer.id()))
        };
        if self.latest.0.is_removed(id) && self.peers_of(id).any(turns_away) {
            self.follow_up(at, Err(Stop::Removed));
        }
    }

    /// Each process publishes its attributes once, and a leader makes whatever change is due.
    fn do_chores(&mut self, at: usize) {
        let node = &self.nodes[at];
        let Some(process) = node.process() else { return };
        let Member { id, name, client_urls, .. } = &node.identity;
        let cluster = process.machine.cluster();
        let is_listed = cluster.member(*id).map(|own| (&own.name, &own.client_urls) == (name, client_urls));
        let publish = (is_listed == Some(false) && !process.has_published).then(|| Change::UpdateAttributes {
            id: *id,
            name: name.clone(),
            client_urls: client_urls.clone(),
        });
        let due = process.is_leader().then(|| cluster.due_change(&self.observed_by(node))).flatten();
        self.nodes[at].process_mut().into_iter().for_each(|process| process.has_published |= is_listed == Some(true));
        for change in publish.into_iter().chain(due) {
            let Ok(change) = self.admit(at, change) else { continue };
            let request_id = self.timeline.next_serial().into();
            self.drive(at, |process| {
                // What Raft does not take now is due again later.
                let _ = process.propose(&change, request_id);
                Ok(())
            });
        }
    }

    /// Gives a node's process an input, if it runs, and sees to all that follows from it.
    pub(super) fn drive(&mut self, at: usize, input: impl FnOnce(&mut Process) -> Result<(), Stop>) {
        if let Some(taken) = self.nodes[at].process_mut().map(input) {
            self.follow_up(at, taken);
        }
    }

    fn follow_up(&mut self, at: usize, input: Result<(), Stop>) {
        let id = self.nodes[at].id();
        let Some(process) = self.nodes[at].process_mut() else { return };
        let ending = input.and_then(|()| process.work(&mut self.randomness));
        let mut report = std::mem::take(&mut process.report);
        let leads = process.is_leader().then_some(process.raft.raft.term);

        // raft-rs goes through its peers in an order that depends on the platform.
        report.messages.sort_by_key(|message| message.to);
        for message in report.messages.drain(..) {
            self.network.send(message, self.now_ms, &mut self.randomness);
        }
        self.timeline.note_leadership(self.now_ms, id, leads);
        if report.has_applied {
            self.note_progress(at, &report);
        }

        match ending {
            Ok(()) if report.must_hand_over => {
                let seen = self.observed_by(&self.nodes[at]);
                self.drive(at, |process| {
                    process.hand_over(&seen);
                    Ok(())
                });
            }
            Ok(()) => {}
            Err(why) => self.give_up(at, why),
        }
    }

    fn note_progress(&mut self, at: usize, report: &Report) {
        let (id, now_ms) = (self.nodes[at].id(), self.now_ms);
        for error in &report.failed_writes {
            self.tell(EventKind::StorageFailed, id, format!("reloads, as {error}"));
        }
        for outcome in &report.outcomes {
            match outcome.status {
                Status::Restored => self.tell(EventKind::Snapshot, id, "catches up from a snapshot"),
                _ => self.timeline.note_outcome(now_ms, outcome),
            }
        }
        let Some(process) = self.nodes[at].process() else { return };
        self.timeline.note_writes(now_ms, id, report.acknowledged, process.unacknowledged.is_empty());
        self.timeline.note_fates(now_ms, id, Some(&process.machine));
        if process.machine.applied_index() > self.latest.1 {
            self.latest = (process.machine.cluster().clone(), process.machine.applied_index());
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
        if !node.disk().is_empty() {
            let settings = node.settings(rules.clone(), self.latest.0.id());
            return crate::Machine::from_records(settings, &node.disk().records.records()).map(drop);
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
        let settings = node.settings(node.rules.clone(), self.latest.0.id());
        let may_join = if node.disk().is_empty() { self.check_process(node, &node.rules) } else { Ok(()) };
        match may_join.map_err(Stop::from).and_then(|()| Process::open(settings, node.disk().clone())) {
            Ok(process) => {
                self.nodes[at].life = Life::Running(Box::new(process));
                self.refresh();
                self.follow_up(at, Ok(()));
            }
            Err(why) => self.give_up(at, why),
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
        self.timeline.note_quorum(self.now_ms, self.failure_tolerance().is_some());
    }

    fn reconnect(&mut self) {
        let running: Vec<MemberId> = self.nodes.iter().filter(|node| node.process().is_some()).map(Node::id).collect();
        self.network.reconnect(&running, self.now_ms);
    }
}
