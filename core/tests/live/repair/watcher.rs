//! A host of repair. Under etcd's rules it is the loop of `roster watch`, and under service rules the leader's own.

use std::fmt;

use raft_roster::Error;
use raft_roster::inspect::{
    self, Applier, ApplierTurn, Call, CallReply, Goal, Observer, ObserverOptions, ObserverTurn, Plan, RepairPolicy,
    RepairTurn, Stage, next_cluster_repair, next_cluster_step, next_repair,
};
use raft_roster::sim::due_action;

use super::site::{DEAD_AFTER_MS, Site};
use crate::etcd::client_url;

const INTERVAL_MS: u64 = 800;
const REQUEST_MS: u32 = 600;
const SETTLE_MS: u64 = 2_000;
const STEP_MS: u64 = 10_000;

enum State {
    Resting,
    Looking,
    Applying(Box<Applier>),
    /// Until this time at the latest.
    Pursuing(Goal, u64),
}

pub struct Watcher {
    /// The machines that it does not reach.
    pub hidden: Vec<usize>,
    number: u32,
    /// How many calls in a hundred are lost, and as many are late or lose their reply.
    fault_percent: u32,
    /// Each with the time at which it arrives, and the life of the watcher that sent it.
    calls: Vec<(u32, u32, Call)>,
    life: u32,
    observer: Observer,
    last: Option<RepairTurn>,
    state: State,
    wake_at_ms: u64,
}

impl Watcher {
    pub fn new(site: &Site, number: u32) -> Self {
        let mut options = ObserverOptions::default();
        options.endpoints = (1..=site.declared.members.len() as u64).map(client_url).collect();
        (options.timeout_ms, options.read_metrics) = (Some(REQUEST_MS.into()), true);
        let (observer, fault_percent) = (Observer::new(&options).unwrap(), site.sim.run().setup.seed % 3);
        let (hidden, calls, state) = (Vec::new(), Vec::new(), State::Resting);
        Self { hidden, number, fault_percent, calls, life: 0, observer, last: None, state, wake_at_ms: 0 }
    }

    /// The calls that it has sent still arrive, and its lock stays until the lease runs out.
    pub fn kill(&mut self, site: &mut Site, pause_ms: u32) {
        site.note(if matches!(self.state, State::Applying(_) | State::Pursuing(..)) {
            "killed at work"
        } else {
            "killed"
        });
        let (hidden, calls) = (self.hidden.clone(), self.calls.clone());
        let wake_at_ms = (site.now_ms() + pause_ms).into();
        *self = Self { hidden, calls, life: self.life + 1, wake_at_ms, ..Self::new(site, self.number) };
    }

    pub fn calm(&mut self) {
        (self.hidden, self.fault_percent) = (Vec::new(), 0);
    }

    pub fn tick(&mut self, site: &mut Site) {
        let (replies, now_ms) = (self.deliver(site), u64::from(site.now_ms()));
        if now_ms < self.wake_at_ms && (replies.is_empty() || matches!(self.state, State::Resting)) {
            return;
        }
        self.wake_at_ms = now_ms + INTERVAL_MS;
        match std::mem::replace(&mut self.state, State::Resting) {
            State::Resting if site.is_etcd => {
                let turn = self.observer.look(now_ms);
                self.look_on(site, turn);
            }
            State::Looking => {
                let turn = self.observer.advance(now_ms, replies).unwrap();
                self.look_on(site, turn);
            }
            State::Applying(mut applier) => {
                let turn = match applier.advance(now_ms, replies) {
                    // The other watcher has removed the member that was to be started.
                    Err(Error::NoSuchMember { .. }) => applier.give_up(now_ms),
                    turn => Some(turn.unwrap()),
                };
                if let Some(turn) = turn {
                    self.apply_on(site, applier, turn);
                }
            }
            State::Resting => {
                let (seen, policy) = (site.sim.observations(), self.policy(site));
                let turn = next_cluster_repair(site.sim.cluster(), &seen, &policy, self.memory(), now_ms).unwrap();
                if let Some(repair) = self.remember(site, turn) {
                    self.pursue(site, &repair.plan, now_ms + STEP_MS);
                }
            }
            State::Pursuing(goal, until_ms) => {
                let plan = next_cluster_step(site.sim.cluster(), &site.sim.observations(), &goal, &Default::default());
                self.pursue(site, &plan.unwrap(), until_ms);
            }
        }
    }

    fn policy(&self, site: &Site) -> RepairPolicy {
        let mut policy = RepairPolicy::default();
        (policy.declared, policy.max_replacements) = (site.declared.clone(), Some(100));
        (policy.settle_ms, policy.dead_after_ms) = (Some(SETTLE_MS), Some(DEAD_AFTER_MS.into()));
        policy.holder = Some(format!("watcher {} in life {}", self.number, self.life));
        policy
    }

    fn memory(&self) -> &str {
        self.last.as_ref().map_or("", |turn| &turn.memory)
    }

    fn remember(&mut self, site: &mut Site, turn: RepairTurn) -> Option<inspect::Repair> {
        turn.repair.iter().for_each(|repair| site.note(&format!("{:?}", repair.kind)));
        self.last.insert(turn).repair.take()
    }

    fn look_on(&mut self, site: &mut Site, turn: ObserverTurn) {
        let Some(evidence) = turn.evidence else {
            (self.state, self.wake_at_ms) = (State::Looking, turn.wake_at_ms);
            return self.send(site, turn.calls);
        };
        let turn = next_repair(&evidence, &self.policy(site), self.memory(), site.now_ms().into()).unwrap();
        if let Some(mut repair) = self.remember(site, turn) {
            repair.options.timeout_ms.get_or_insert(STEP_MS);
            let applier = self.observer.applier(repair.plan.goal, repair.options).unwrap();
            (self.state, self.wake_at_ms) = (State::Applying(Box::new(applier)), 0);
        }
    }

    fn apply_on(&mut self, site: &mut Site, mut applier: Box<Applier>, mut turn: ApplierTurn) {
        let now_ms = site.now_ms().into();
        let orders =
            turn.progress.iter().filter(|news| news.stage == Stage::Yours).filter_map(|news| news.step.as_ref());
        // The only stop is that of a member that has been removed.
        let mut starts = orders.filter(|step| step.action != inspect::Action::Stop);
        if !starts.all(|step| step.action == inspect::Action::Start && site.start(step, &self.hidden)) {
            site.note("the hook fails");
            turn = applier.give_up(now_ms).unwrap();
        } else if turn.to_confirm.is_some() {
            turn = applier.confirm(now_ms, true);
        }
        self.send(site, turn.calls);
        match turn.ending {
            Some(ending) => {
                site.note(&format!("a run ends with {:?}", ending.code));
                self.observer = applier.observer().clone();
            }
            None => (self.state, self.wake_at_ms) = (State::Applying(applier), turn.wake_at_ms),
        }
    }

    /// A removal or a restart is one step. A join is followed until it is over.
    fn pursue(&mut self, site: &mut Site, plan: &Plan, until_ms: u64) {
        let Some(step) = plan.steps.first().filter(|_| u64::from(site.now_ms()) < until_ms) else { return };
        let has_worked = match due_action(plan, &site.sim.observations()) {
            Some(_) if step.action == inspect::Action::Start => site.start(step, &self.hidden),
            action => action.is_none_or(|action| site.sim.act(action).is_ok()),
        };
        if has_worked && matches!(plan.goal, Goal::Add { .. }) {
            self.state = State::Pursuing(plan.goal.clone(), until_ms);
        }
    }

    fn send(&mut self, site: &mut Site, calls: Vec<Call>) {
        for call in calls {
            let delay_ms = if site.below(100) < self.fault_percent { site.below(3 * REQUEST_MS) } else { 0 };
            if site.below(100) >= self.fault_percent {
                self.calls.push((site.now_ms() + delay_ms, self.life, call));
            }
        }
    }

    fn deliver(&mut self, site: &mut Site) -> Vec<CallReply> {
        let (now_ms, mut replies) = (site.now_ms(), Vec::new());
        for (_, life, call) in self.calls.extract_if(.., |(at_ms, ..)| *at_ms <= now_ms) {
            let (id, result) = (call.id, site.serve(call, &self.hidden));
            let is_heard = life == self.life && site.below(100) >= self.fault_percent;
            replies.extend(result.filter(|_| is_heard).map(|result| CallReply::new(id, result)));
        }
        replies
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.last.fmt(f)
    }
}
