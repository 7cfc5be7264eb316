//! Machines with a simulated cluster on them. It knows the truth, and holds every act of repair to it.

use std::collections::BTreeMap;

use raft_roster::inspect::{Call, CallResult, DeclaredCluster, DeclaredMember, StartData, Step};
use raft_roster::sim::{Action, NodeState, NodeView, Role, Setup, Simulation, View};
use raft_roster::{MemberId, Rules, quorum};

use crate::etcd::{Port, Serves, client_url};
use crate::store::Store;
use crate::world::below;

pub const DEAD_AFTER_MS: u32 = 10_000;
const TICK_MS: u32 = 100;
/// A look and the request that follows it, each with its late replies.
const ACT_MS: u32 = 6_000;

pub struct Machine {
    seat: DeclaredMember,
    is_on: bool,
    is_destroyed: bool,
    is_cut_off: bool,
    /// Whether it starts its member when the power comes back.
    starts_member: bool,
    /// Whether its founding member would run while it is on, had there been no repair.
    runs_unrepaired: bool,
}

/// How the leader has heard from a member.
#[derive(Default)]
struct Hearing {
    silent_for_ms: u32,
    last_silent_ms: Option<u32>,
}

pub struct Site {
    pub sim: Simulation,
    pub is_etcd: bool,
    pub declared: DeclaredCluster,
    /// The declared members' and then the spares'.
    pub machines: Vec<Machine>,
    view: View,
    store: Store,
    state: u64,
    /// The messages that each leader has had from each member.
    received: BTreeMap<(MemberId, MemberId), u64>,
    hearing: BTreeMap<MemberId, Hearing>,
    last_quorum_ms: u32,
    sights: BTreeMap<String, u32>,
}

impl Site {
    /// A fifth of the seeds are under service rules. They have three members or five, with spares or without.
    pub fn new(seed: u32) -> Self {
        let release = ["3.4.45", "3.5.33", "3.6.14", "3.7.1"].get(seed as usize % 5);
        let rules = match release {
            Some(release) => Rules::etcd(release.parse().unwrap()).unwrap(),
            None => Rules::service("1.0.0".parse().unwrap()),
        };
        let mut state = u64::from(seed);
        let (voters, spares, has_zones) =
            (3 + 2 * below(&mut state, 2), 2 * below(&mut state, 2), below(&mut state, 2) == 0);
        let seat = |letter, number: u32| {
            let mut seat = DeclaredMember::new(
                format!("{letter}{number}"),
                [format!("http://{letter}{number}.example.test:2380")],
            );
            seat.zone = has_zones.then(|| format!("zone{}", number % 3));
            seat
        };
        let mut declared = DeclaredCluster::default();
        declared.members = (1..=voters).map(|number| seat('n', number)).collect();
        declared.spares = (1..=spares).map(|number| seat('s', number)).collect();
        let machine = |seat: &DeclaredMember| Machine {
            seat: seat.clone(),
            is_on: true,
            is_destroyed: false,
            is_cut_off: false,
            starts_member: false,
            runs_unrepaired: declared.members.contains(seat),
        };
        let machines = declared.members.iter().chain(&declared.spares).map(machine).collect();
        let sim = Simulation::new(Setup::new(rules, voters).with_seed(seed)).unwrap();
        let (view, (store, received, hearing, sights)) = (sim.view(), Default::default());
        Self {
            sim,
            is_etcd: release.is_some(),
            declared,
            machines,
            view,
            store,
            state,
            received,
            hearing,
            last_quorum_ms: 0,
            sights,
        }
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        below(&mut self.state, bound)
    }

    pub fn now_ms(&self) -> u32 {
        self.sim.now_ms()
    }

    pub fn has_spares(&self) -> bool {
        !self.declared.spares.is_empty()
    }

    pub fn has_quorum(&self) -> bool {
        self.view.failure_tolerance.is_some()
    }

    pub fn note(&mut self, sight: &str) {
        *self.sights.entry(sight.into()).or_default() += 1;
    }

    fn machine_named(&self, name: &str) -> usize {
        self.machines.iter().position(|machine| machine.seat.name == name).unwrap()
    }

    /// A machine runs at most one process.
    fn process_on(&self, machine: usize) -> Option<MemberId> {
        let is_there =
            |node: &NodeView| node.name == self.machines[machine].seat.name && node.state == NodeState::Running;
        self.sim.view().nodes.into_iter().find(is_there).map(|node| node.id)
    }

    /// The last member that has run on it, whose data it holds.
    fn data_on(&self, machine: usize) -> Option<MemberId> {
        let is_there =
            |node: &NodeView| node.name == self.machines[machine].seat.name && node.state != NodeState::NotStarted;
        self.sim.view().nodes.into_iter().rfind(is_there).map(|node| node.id)
    }

    pub fn crash(&mut self, machine: usize) {
        self.process_on(machine).into_iter().for_each(|id| self.sim.act(Action::Crash { id }).unwrap());
        (self.machines[machine].starts_member, self.machines[machine].runs_unrepaired) = (false, false);
    }

    pub fn lose_disk(&mut self, machine: usize) {
        self.crash(machine);
        self.data_on(machine).into_iter().for_each(|id| self.sim.act(Action::WipeDisk { id }).unwrap());
    }

    pub fn destroy(&mut self, machine: usize) {
        self.lose_disk(machine);
        (self.machines[machine].is_on, self.machines[machine].is_destroyed) = (false, true);
    }

    pub fn set_power(&mut self, machine: usize, is_on: bool) {
        let (process, data) = (self.process_on(machine), self.data_on(machine));
        let machine = &mut self.machines[machine];
        if let Some(id) = process.filter(|_| !is_on) {
            machine.starts_member = true;
            self.sim.act(Action::Crash { id }).unwrap();
        } else if let Some(id) = data.filter(|_| is_on && std::mem::take(&mut machine.starts_member)) {
            // It may have been removed meanwhile.
            let _ = self.sim.act(Action::Start { id });
        }
        machine.is_on = is_on && !machine.is_destroyed;
    }

    pub fn partition(&mut self, cut_off: &[usize]) {
        self.machines.iter_mut().enumerate().for_each(|(at, machine)| machine.is_cut_off = cut_off.contains(&at));
        self.rewire();
    }

    fn rewire(&mut self) {
        let nodes = self.sim.view().nodes.into_iter();
        let ids = nodes.filter(|node| self.machines[self.machine_named(&node.name)].is_cut_off).map(|node| node.id);
        self.sim.act(Action::Partition { groups: vec![ids.collect()] }).unwrap();
    }

    pub fn write(&mut self) {
        let _ = self.sim.act(Action::Write { count: 1 });
    }

    /// What a client port says, to a watcher that does not reach the hidden machines. `None` is silence.
    pub fn serve(&mut self, mut call: Call, hidden: &[usize]) -> Option<CallResult> {
        let listed = self.view.nodes.iter().find(|node| client_url(node.id.0) == call.endpoint)?;
        let machine = self.machine_named(&listed.name);
        if hidden.contains(&machine) || !self.machines[machine].is_on {
            return None;
        }
        let is_there = |node: &&NodeView| node.name == listed.name && node.state == NodeState::Running;
        let id = self.view.nodes.iter().find(is_there).unwrap_or(listed).id;
        if call.path == "/metrics" {
            let counts = self.received.iter().filter(|((to, _), _)| *to == id);
            let line =
                |((_, from), count)| format!("etcd_network_peer_received_bytes_total{{From=\"{from}\"}} {count}\n");
            let counts: String = counts.map(|(&pair, &count)| line((pair, count))).collect();
            return Some(CallResult::Http {
                status: 200,
                body: format!("{counts}etcd_server_id{{server_id=\"{id}\"}} 1\n"),
            });
        }
        call.endpoint = client_url(id.0);
        Some(Port { serves: Serves::Both, has_auth: false, token_lag_ms: 0 }.serve(
            &mut self.sim,
            &mut self.store,
            &call,
        ))
    }

    /// The hook, which says whether it has worked.
    pub fn start(&mut self, step: &Step, hidden: &[usize]) -> bool {
        let (id, machine) = (step.member_id.unwrap(), self.machine_named(step.member.as_ref().unwrap()));
        self.require_recent_silence(id, "started");
        assert!(self.now_ms() - self.last_quorum_ms < ACT_MS, "{id} is started without a quorum");
        if hidden.contains(&machine) || !self.machines[machine].is_on {
            return false;
        }
        if let Some(former) = self.data_on(machine).filter(|&other| other != id) {
            // A service keeps each member's data apart, so it need not be told which start is the first.
            assert!(step.data == Some(StartData::Empty) || !self.is_etcd, "{id} is started on the data of {former}");
            assert!(self.view.nodes.iter().any(|it| it.id == former && it.is_removed), "a member's disk is emptied");
            self.sim.act(Action::WipeDisk { id: former }).unwrap();
        }
        // A learner that was added within this tick has yet to get its place in the network.
        self.rewire();
        self.process_on(machine).is_some() || self.sim.act(Action::Start { id }).is_ok()
    }

    fn require_recent_silence(&self, id: MemberId, act: &str) {
        let last_ms = self.hearing.get(&id).map_or(Some(self.now_ms()), |hearing| hearing.last_silent_ms);
        assert!(
            last_ms.is_some_and(|last_ms| self.now_ms() - last_ms < ACT_MS),
            "{id} is {act} while the leader hears it"
        );
    }

    pub fn tick(&mut self) {
        self.sim.advance_to(self.now_ms() + TICK_MS).unwrap();
        let before = std::mem::replace(&mut self.view, self.sim.view());
        self.listen();
        if self.has_quorum() {
            self.last_quorum_ms = self.now_ms();
        }
        if before.configuration != self.view.configuration {
            self.check_change(&before);
        }
        if !self.has_quorum() {
            assert!(!self.would_have_quorum(false), "repair has lost a quorum that would have held without it");
            if self.would_have_quorum(true) {
                self.sights.insert("misses a member that came back after it was given up".into(), 1);
            }
        }
    }

    fn listen(&mut self) {
        let View { nodes, cut_links, now_ms, .. } = &self.view;
        for node in nodes {
            let hears = |leader: &&NodeView| {
                let is_cut = cut_links.iter().any(|link| (link.from, link.to) == (node.id, leader.id));
                leader.role == Some(Role::Leader) && node.leader == Some(leader.id) && !is_cut
            };
            let leader = nodes.iter().find(hears);
            leader.iter().for_each(|leader| *self.received.entry((leader.id, node.id)).or_default() += 1);
            let hearing = self.hearing.entry(node.id).or_default();
            if leader.is_none() {
                (hearing.silent_for_ms, hearing.last_silent_ms) = (hearing.silent_for_ms + TICK_MS, Some(*now_ms));
            }
        }
    }

    fn check_change(&mut self, before: &View) {
        let (was, now) = (&before.configuration, &self.view.configuration);
        for gone in before.nodes.iter().map(|node| node.id).filter(|&id| was.contains(id) && !now.contains(id)) {
            let silent_ms = self.hearing[&gone].silent_for_ms;
            assert!(
                !was.is_voter(gone) || silent_ms >= DEAD_AFTER_MS,
                "{gone} is removed after {silent_ms} ms of silence"
            );
            self.require_recent_silence(gone, "removed");
        }
        let size = self.declared.members.len();
        assert!(now.voters.len() <= size, "there are more voters than are declared");
        let voters = self.view.nodes.iter().filter(|node| now.is_voter(node.id));
        let zones: Vec<&String> =
            voters.filter_map(|it| self.machines[self.machine_named(&it.name)].seat.zone.as_ref()).collect();
        assert!(
            zones.iter().all(|zone| zones.iter().filter(|other| *other == zone).count() < quorum(size)),
            "{zones:?}"
        );
    }

    /// Whether the founders would have one. Nothing can replace a member and still count on it, so one that was removed
    /// after being dead for long enough counts only if `with_given_up`.
    fn would_have_quorum(&self, with_given_up: bool) -> bool {
        let founders = self.machines.iter().zip(&self.view.nodes).take(self.declared.members.len());
        let running =
            founders.filter(|(it, node)| it.is_on && it.runs_unrepaired && (with_given_up || !node.is_removed));
        let (apart, together): (Vec<_>, Vec<_>) = running.partition(|(machine, _)| machine.is_cut_off);
        apart.len().max(together.len()) >= quorum(self.declared.members.len())
    }

    pub fn is_as_declared(&self) -> bool {
        let members: Vec<&NodeView> = self.view.nodes.iter().filter(|node| !node.is_removed).collect();
        let is_well = |node: &&NodeView| {
            self.view.configuration.is_voter(node.id) && node.leader.is_some() && node.leader == self.view.leader
        };
        members.len() == self.declared.members.len() && members.iter().all(is_well)
    }

    /// A cluster that is as declared takes a write, and then has every acknowledged one on each member.
    pub fn finish(mut self) -> BTreeMap<String, u32> {
        if self.is_as_declared() {
            let acknowledged = self.view.writes_acknowledged;
            let has_caught_up = |view: &View| {
                let mut members = view.nodes.iter().filter(|node| !node.is_removed);
                let checksum = members.clone().next().unwrap().writes_checksum;
                members.all(|node| node.writes > Some(acknowledged) && node.writes_checksum == checksum)
            };
            let agrees = (0..20).any(|_| {
                self.write();
                (0..10).for_each(|_| self.tick());
                has_caught_up(&self.view)
            });
            assert!(agrees, "the members lack writes: {:#?}", self.view.nodes);
        }
        self.sights
    }
}
