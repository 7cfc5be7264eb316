//! A simulated cluster in some trouble, and what really happens when something is done to it.

use std::collections::BTreeMap;

use raft_roster::sim::{Action, MessageKind, NodeState, NodeView, Role, Setup, Simulation, View};
use raft_roster::{Change, Fate, MemberId, Rules, RulesKind};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::look::Moment;

/// Long enough for a leader without a quorum to step down, and for a change in flight to take effect.
const SETTLING_MS: u32 = 3_000;
/// Ten election time-outs at their longest.
const PATIENCE_MS: u32 = 20_000;

pub struct Scene {
    pub sim: Simulation,
    /// What each member would have said before each fault, and last of all now.
    pub moments: Vec<Moment>,
    /// Whether nothing has been done or has happened for a while.
    pub is_steady: bool,
    outcomes: BTreeMap<String, bool>,
}

impl Scene {
    pub fn new(dice: &mut StdRng) -> Self {
        let rules = match *["3.4.45", "3.5.33", "3.6.14", "3.7.1", "service"].choose(dice).unwrap() {
            "service" => Rules::service("1.0.0".parse().unwrap()),
            release => Rules::etcd(release.parse().unwrap()).unwrap(),
        };
        let founders = *[1, 2, 3, 3, 3, 3, 4, 5, 5, 7].choose(dice).unwrap();
        let mut sim = Simulation::new(Setup::new(rules, founders).with_seed(dice.r#gen())).unwrap();
        let mut moments = Vec::new();
        if dice.gen_ratio(1, 3) {
            let learner = sim.next_member().learner();
            sim.act(Change::Add { member: learner.clone() }.into()).unwrap();
            wait(&mut sim, 300);
            sim.act(Action::Start { id: learner.id }).unwrap();
            wait(&mut sim, 2_500);
        }
        for _ in 0..dice.gen_range(0..=6) {
            moments.push(Moment::of(&sim));
            let action = trouble(&sim, dice);
            let _ = sim.force(action);
            wait(&mut sim, *[0, 0, 30, 60, 300, 1_500, 4_500].choose(dice).unwrap());
        }
        wait(&mut sim, *[0, 4_500, 12_000].choose(dice).unwrap());
        moments.push(Moment::of(&sim));
        let is_steady = sim.events().last().is_none_or(|last| last.at_ms + SETTLING_MS < sim.now_ms());
        Self { sim, moments, is_steady, outcomes: BTreeMap::new() }
    }

    pub fn is_etcd(&self) -> bool {
        self.sim.run().setup.rules.kind() == RulesKind::Etcd
    }

    /// Whether writes commit after this action, or after none. It is taken in a copy, past etcd's guards.
    pub fn commits_after(&mut self, action: Option<&Action>) -> bool {
        *self.outcomes.entry(format!("{action:?}")).or_insert_with(|| {
            let mut copy = Simulation::replay(self.sim.run().clone(), self.sim.now_ms()).unwrap();
            let _ = action.map(|action| copy.force(action.clone()));
            commits(&mut copy)
        })
    }

    /// Whether every member has noticed what happened to its leader.
    pub fn has_settled(&self) -> bool {
        let view = self.sim.view();
        let is_in_office = |leader: MemberId| {
            let hears =
                |id: &&MemberId| runs(&view, **id) && carries(&view, leader, **id) && carries(&view, **id, leader);
            let voters = &view.configuration.voters;
            view.leader == Some(leader) && 2 * voters.iter().filter(hears).count() > voters.len()
        };
        let is_right = |node: &NodeView| node.leader.is_none_or(|id| is_in_office(id) && carries(&view, id, node.id));
        view.nodes.iter().all(is_right)
    }

    pub fn has_change_in_flight(&self) -> bool {
        let view = self.sim.view();
        let applied = view.nodes.iter().filter_map(|node| node.membership_index).max().unwrap_or(0);
        let holds_one = |node: &NodeView| {
            self.sim.node(node.id).is_ok_and(|own| own.log.iter().any(|entry| entry.is_change && entry.index > applied))
        };
        self.sim.requests().iter().any(|request| matches!(request.fate, Fate::Pending { .. }))
            && view.messages.iter().any(|message| message.kind == MessageKind::Proposal)
            || view.nodes.iter().any(holds_one)
    }

    pub fn has_cut_between_followers(&self) -> bool {
        let view = self.sim.view();
        let follows = |id| runs(&view, id) && view.leader != Some(id);
        view.cut_links.iter().any(|link| follows(link.from) && follows(link.to))
    }

    pub fn has_cut_off_learner(&self) -> bool {
        let view = self.sim.view();
        let is_linked = |id, leader| carries(&view, leader, id) && carries(&view, id, leader);
        view.configuration
            .learners
            .iter()
            .any(|&id| runs(&view, id) && !view.leader.is_some_and(|it| is_linked(id, it)))
    }

    pub fn has_unheard_follower(&self) -> bool {
        let view = self.sim.view();
        let is_unheard = |id, leader| carries(&view, leader, id) && !carries(&view, id, leader);
        view.nodes.iter().any(|node| node.leader.is_some_and(|leader| is_unheard(node.id, leader)))
    }
}

/// Two writes in turn must commit, since the first may share its commit with a change that ends the quorum.
pub fn commits(sim: &mut Simulation) -> bool {
    wait(sim, SETTLING_MS);
    let deadline = sim.now_ms() + PATIENCE_MS;
    let mut committed = 0;
    while committed < 2 && sim.now_ms() < deadline {
        let before = sim.view().writes_acknowledged;
        let _ = sim.act(Action::Write { count: 1 });
        wait(sim, 300);
        committed += u32::from(sim.view().writes_acknowledged > before);
    }
    committed == 2
}

pub fn wait(sim: &mut Simulation, ms: u32) {
    sim.advance_to(sim.now_ms() + ms).unwrap();
}

fn runs(view: &View, id: MemberId) -> bool {
    view.nodes.iter().any(|node| node.id == id && node.state == NodeState::Running)
}

fn carries(view: &View, from: MemberId, to: MemberId) -> bool {
    view.cut_links.iter().all(|link| (link.from, link.to) != (from, to))
}

/// A fault, a repair or a request. It need not be possible.
pub fn trouble(sim: &Simulation, dice: &mut StdRng) -> Action {
    let view = sim.view();
    let members = || view.nodes.iter().filter(|node| !node.is_removed);
    let ids: Vec<MemberId> = members().map(|node| node.id).collect();
    let [id, other] = [(); 2].map(|()| *ids.choose(dice).unwrap());
    let target = view.leader.filter(|_| dice.gen_ratio(1, 4)).unwrap_or(id);
    let fitting = |fits: fn(&NodeView) -> bool| members().find(|node| fits(node)).map_or(id, |node| node.id);
    let change = match dice.gen_range(0..24) {
        0..3 => return Action::Crash { id: target },
        3..5 => return Action::Start { id: fitting(|node| node.state != NodeState::Running) },
        5 => return Action::Restart { id: target },
        6..8 => return Action::Partition { groups: vec![vec![target]] },
        8 => return Action::Partition { groups: vec![ids.iter().copied().filter(|_| dice.r#gen()).collect()] },
        9..12 => return Action::Cut { from: target, to: other },
        12..14 => return Action::Cut { from: other, to: target },
        14 => return Action::Heal {},
        15 => return Action::MoveLeader { id },
        16..18 => return Action::Write { count: *[1, 5, 5, 40, 40, 40, 40, 1_500].choose(dice).unwrap() },
        18..20 => Change::Remove { id: target },
        20 => Change::Promote { id: fitting(|node| node.role == Some(Role::Learner)) },
        21 => Change::Add { member: sim.next_member() },
        _ if sim.run().setup.rules.kind() == RulesKind::Etcd => Change::Add { member: sim.next_member().learner() },
        22 => Change::Demote { id: target },
        _ => Change::EnterJoint { changes: vec![Change::Remove { id }, Change::Add { member: sim.next_member() }] },
    };
    Action::Request { change, via: dice.gen_ratio(1, 4).then_some(other) }
}
