//! Checking and taking actions.

use super::node::{Node, Stop};
use super::run::{MEMBERS, NEWCOMERS, invalid};
use super::{Action, EventKind, Request, Simulation, TimedAction};
use crate::driver::Driver;
use crate::value::sort::sorted;
use crate::{Change, Error, Fate, Member, MemberId, Result, Rules};

impl Simulation {
    /// The answer that [`act`](Self::act) would get now. Nothing changes.
    ///
    /// For a change it is that of the guards on the node that is asked; under etcd's rules they let
    /// some unsafe ones through. Nothing guards against a crash, a partition or a wiped disk.
    pub fn check(&self, action: &Action) -> Result<()> {
        self.run.check_next(self.taken, action)?;
        self.check_sense(action)?;
        self.check_guards(action)?;
        self.check_leader(action)
    }

    /// The answer that [`force`](Self::force) would get now.
    #[cfg(feature = "inspect")]
    pub(super) fn check_possible(&self, action: &Action) -> Result<()> {
        self.run.check_next(self.taken, action)?;
        self.check_sense(action)?;
        self.check_leader(action)
    }

    /// Takes an action now, in place of any that the run had for later.
    ///
    /// A refused action is still part of the run and its timeline, unless it is past the run's limits.
    pub fn act(&mut self, action: Action) -> Result<()> {
        self.add_action(action, false)
    }

    /// Like [`act`](Self::act), but past the guards.
    ///
    /// A change must still commit and pass validation, and a process still checks its own binary.
    /// What cannot be done at all, such as a write without a leader, is still refused.
    pub fn force(&mut self, action: Action) -> Result<()> {
        self.add_action(action, true)
    }

    fn add_action(&mut self, action: Action, force: bool) -> Result<()> {
        self.run.check_next(self.taken, &action)?;
        self.run.actions.truncate(self.taken);
        self.run.actions.push(TimedAction { at_ms: self.now_ms, action, force });
        self.take_next_action()
    }

    pub(super) fn take_next_action(&mut self) -> Result<()> {
        let Some(TimedAction { action, force, .. }) = self.run.actions.get(self.taken).cloned() else { return Ok(()) };
        self.taken += 1;
        let words = self.timeline.describe_action(&action);
        let guards = || if force { Ok(()) } else { self.check_guards(&action) };
        let answer = self.check_sense(&action).and_then(|()| guards()).and_then(|()| self.check_leader(&action));
        let answer = answer.and_then(|()| {
            let kind = if force { EventKind::Forced } else { EventKind::Action };
            self.tell_all(kind, format!("{}: {words}", if force { "Forced" } else { "Asked" }));
            self.perform(action, force)
        });
        match &answer {
            Ok(()) => {}
            Err(Error::NotLeader {}) => {
                self.tell_all(EventKind::Refused, format!("Cannot {words}: no leader takes it"))
            }
            Err(error) => {
                self.tell_all(EventKind::Refused, format!("Cannot {words}: {}", self.timeline.explain(error)))
            }
        }
        answer
    }

    /// What no force can get past.
    fn check_sense(&self, action: &Action) -> Result<()> {
        let require = |id: MemberId, running: bool| match self.nodes[self.position(id)?].process().is_some() {
            true if !running => invalid(format!("{} is running already", self.timeline.label(id))),
            false if running => invalid(format!("{} is not running", self.timeline.label(id))),
            _ => Ok(()),
        };
        match *action {
            Action::Request { ref change, via } => {
                via.map_or(Ok(()), |id| require(id, true))?;
                let added = newcomers(change).count();
                if added > 0 {
                    MEMBERS.check(self.latest.0.members().len() + added)?;
                    NEWCOMERS.check(self.timeline.known() + added)?;
                }
                // Such a change has no encoding, so there is nothing to force into the log.
                let rules = self.asked(change, via).map_or(&self.run.setup.rules, |at| &self.nodes[at].rules);
                crate::Cluster::new(rules.clone()).require_support(change)
            }
            Action::Start { id } => require(id, false).and_then(|()| self.require_not_abandoned(id)),
            Action::Restart { id } => self.require_not_abandoned(id),
            Action::ForceNewCluster { id } => self.check_survivor(id),
            Action::Crash { id } | Action::Compact { id: Some(id) } => require(id, true),
            Action::MoveLeader { id } | Action::WipeDisk { id } => self.position(id).map(drop),
            Action::SwapBinary { id, ref version } => self.rules_with(id, version).map(drop),
            Action::Partition { ref groups } => {
                let listed = sorted(groups.concat());
                if let Some(twice) = listed.windows(2).find(|pair| pair[0] == pair[1]) {
                    return invalid(format!("{} is listed twice", self.timeline.label(twice[0])));
                }
                listed.iter().try_for_each(|&id| self.position(id).map(drop))
            }
            Action::Cut { from, to } if from == to => invalid("a cut needs two nodes"),
            Action::Cut { from, to } => self.position(from).and(self.position(to)).map(drop),
            Action::Write { count: 0 } => invalid("there is nothing to write"),
            Action::Heal {} | Action::Write { .. } | Action::Compact { id: None } | Action::SetFaults { .. } => Ok(()),
        }
    }

    fn check_guards(&self, action: &Action) -> Result<()> {
        match *action {
            Action::Request { ref change, via } => self.admit(self.asked(change, via)?, change.clone()).map(drop),
            Action::MoveLeader { id } => self.cluster().check_move_leader(id, &self.observations()),
            Action::ForceNewCluster { .. } => self.require_lost_quorum(),
            Action::Start { id } | Action::Restart { id } => {
                let node = &self.nodes[self.position(id)?];
                self.check_start(node, &node.rules)
            }
            Action::SwapBinary { id, ref version } => match &self.nodes[self.position(id)?] {
                node if node.process().is_some() => self.check_start(node, &self.rules_with(id, version)?),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn check_start(&self, node: &Node, rules: &Rules) -> Result<()> {
        self.latest.0.require_not_removed(node.id())?;
        if node.has_lost_data() {
            let who = self.timeline.label(node.id());
            let reason = format!("{who} has lost its log and its votes; remove it, and add a new member");
            return Err(Error::InvalidChange { reason });
        }
        self.check_process(node, rules)
    }

    fn check_leader(&self, action: &Action) -> Result<()> {
        let node = match *action {
            Action::Request { ref change, via } => Some(&self.nodes[self.asked(change, via)?]),
            Action::MoveLeader { .. } | Action::Write { .. } => self.leader(),
            _ => return Ok(()),
        };
        node.and_then(Node::driver).ok_or(Error::NotLeader {})?.require_leader()
    }

    /// Only the leader knows how far a learner has got.
    fn asked(&self, change: &Change, via: Option<MemberId>) -> Result<usize> {
        let promotes = change.parts().iter().any(|part| matches!(part, Change::Promote { .. }));
        let id = match via {
            Some(id) if promotes => self.nodes[self.position(id)?].driver().and_then(Driver::leader),
            Some(id) => Some(id),
            None => self.front().map(Node::id),
        };
        self.position(id.ok_or(Error::NotLeader {})?)
    }

    pub(super) fn admit(&self, at: usize, change: Change) -> Result<Change> {
        let node = &self.nodes[at];
        node.driver().ok_or(Error::NotLeader {})?.machine.admit(change, &self.observed_by(node))
    }

    /// Whoever swaps in an older binary also gives it the flag with which etcd 3.4 accepts a cluster of 3.5.
    pub(super) fn rules_with(&self, id: MemberId, version: &crate::Version) -> Result<Rules> {
        let rules = &self.nodes[self.position(id)?].rules;
        let has_flag = rules.next_cluster_version_compatible() || version.line() < rules.binary_version().line();
        rules.clone().with_next_cluster_version_compatible(has_flag).with_binary_version(version.clone())
    }

    fn perform(&mut self, action: Action, force: bool) -> Result<()> {
        let leader = self.leader().ok_or(Error::NotLeader {}).and_then(|node| self.position(node.id()));
        match action {
            Action::Request { change, via } => self.request(change, via, force)?,
            Action::MoveLeader { id } => self.drive(leader?, |process| {
                process.driver.raft.transfer_leader(id.0);
                Ok(())
            }),
            Action::Start { id } => self.start(self.position(id)?),
            Action::Crash { id } => self.stop(self.position(id)?, Stop::Crashed),
            Action::Restart { id } => self.restart(self.position(id)?),
            Action::WipeDisk { id } => self.stop(self.position(id)?, Stop::Wiped),
            Action::SwapBinary { id, version } => {
                let at = self.position(id)?;
                self.nodes[at].rules = self.rules_with(id, &version)?;
                if self.nodes[at].process().is_some() {
                    self.restart(at);
                }
            }
            Action::ForceNewCluster { id } => self.force_new_cluster(self.position(id)?)?,
            Action::Partition { groups } => self.network.partition(&groups),
            Action::Cut { from, to } => self.network.cut(from, to),
            Action::Heal {} => self.network.heal(),
            Action::Write { count } => {
                let serials: Vec<u64> = (0..count).map(|_| self.timeline.next_serial()).collect();
                self.drive(leader?, |process| {
                    serials.into_iter().for_each(|serial| process.write(serial));
                    Ok(())
                });
            }
            Action::Compact { id } => {
                for at in 0..self.nodes.len() {
                    if id.is_none_or(|id| id == self.nodes[at].id()) {
                        self.drive(at, |process| process.compact());
                    }
                }
            }
            Action::SetFaults { faults } => self.randomness.faults = faults,
        }
        self.refresh();
        Ok(())
    }

    fn restart(&mut self, at: usize) {
        self.stop(at, Stop::Crashed);
        self.start(at);
    }

    fn request(&mut self, mut change: Change, via: Option<MemberId>, force: bool) -> Result<()> {
        let at = self.asked(&change, via)?;
        newcomers(&change).for_each(|member| self.timeline.meet(member));
        // etcd's members get their attributes only by starting, and its guards count on that.
        if let Change::Add { member } = &mut change
            && self.run.setup.rules.is_etcd()
        {
            member.name.clear();
            member.client_urls.clear();
        }
        let change = if force { change } else { self.admit(at, change)? };

        let (via, id) = (self.nodes[at].id(), self.timeline.next_serial().into());
        self.nodes[at].process_mut().ok_or(Error::NotLeader {})?.driver.propose_unchecked(&change, id)?;
        self.timeline.requests.push(Request { id, at_ms: self.now_ms, via, change, fate: Fate::Pending {} });
        self.drive(at, |_| Ok(()));
        Ok(())
    }
}

fn newcomers(change: &Change) -> impl Iterator<Item = &Member> {
    change.parts().iter().filter_map(|part| if let Change::Add { member } = part { Some(member) } else { None })
}
