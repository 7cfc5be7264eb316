//! Random things to do to a cluster. They lean towards what gets somewhere, such as starting a newcomer.

use raft_roster::inspect::Goal;
use raft_roster::sim::{Action, Faults, NodeState, NodeView, Role, Setup, Simulation, View};
use raft_roster::{Change, MemberId, Rules, Version};

pub struct Schedule {
    seed: u32,
    state: u64,
    rules: Rules,
    /// The binary that the cluster starts with, and the one that it can upgrade to.
    pub binaries: [Version; 2],
}

impl Schedule {
    pub fn new(seed: u32) -> Self {
        let binaries = match seed % 8 {
            0 => ["3.4.45", "3.5.21"],
            1 => ["3.5.33", "3.6.14"],
            2 => ["3.6.5", "3.7.1"],
            3 => ["1.9.2", "2.0.0"],
            _ => ["1.0.0", "1.1.0"],
        };
        let binaries: [Version; 2] = binaries.map(|text| text.parse().unwrap());
        // The planner has 3.4 run with this flag, to come back from 3.5.
        let rules = Rules::etcd(binaries[0].clone());
        let rules = rules.map(|rules| rules.with_next_cluster_version_compatible(seed.is_multiple_of(3)));
        let rules = rules.unwrap_or_else(|_| Rules::service(binaries[0].clone()).with_max_learners(3));
        Self { seed, state: u64::from(seed).wrapping_mul(0x9e37_79b9_7f4a_7c15), rules, binaries }
    }

    pub fn setup(&mut self) -> Setup {
        let mut setup = Setup::new(self.rules.clone(), self.pick(&[1, 2, 3, 3, 3, 4, 5, 7])).with_seed(self.seed);
        setup.faults = self.faults();
        setup
    }

    /// Does one thing, and says how long to wait. It is often too short for that thing to finish.
    pub fn act(&mut self, sim: &mut Simulation) -> u32 {
        let action = self.action(sim);
        // Safety must not depend on the guards. etcd applies any downgrade, so those stay guarded.
        let may_force = matches!(&action, Action::Request { change, .. } if change.member_id().is_some());
        let _ = if may_force && self.below(4) == 0 { sim.force(action) } else { sim.act(action) };
        self.pause()
    }

    /// A goal for the planner, as the cluster is now.
    pub fn goal(&mut self, sim: &Simulation) -> Goal {
        let (view, members) = (sim.view(), sim.cluster().members());
        let pair = |member: &raft_roster::Member| {
            let node = view.nodes.iter().find(|node| node.id == member.id).unwrap();
            format!("{}={}", node.name, member.peer_urls[0])
        };
        let serial = sim.run().actions.len();
        let fresh = |n: u32| format!("new{serial}-{n}=http://new{serial}-{n}:2380");
        let anyone = &members[self.below(members.len() as u32) as usize];
        let leader = members.iter().find(|member| Some(member.id) == view.leader);
        let leaver = self.pick(&[anyone, anyone, leader.unwrap_or(anyone)]);
        let member = format!("0x{}", leaver.id);
        match self.below(9) {
            0 => Goal::Add { newcomer: fresh(0) },
            1 => Goal::Remove { member },
            2 => Goal::Replace { member, newcomer: fresh(0) },
            3 => Goal::Replace { member, newcomer: pair(leaver) },
            4 | 5 => {
                let mut pairs: Vec<String> = members.iter().filter(|_| self.below(2) == 0).map(pair).collect();
                pairs.extend((0..self.below(3).max(pairs.is_empty().into())).map(fresh));
                Goal::Members { members: pairs.join(",") }
            }
            choice => {
                let is_old = view.cluster_version < Some(self.binaries[1].line());
                Goal::Version { version: self.binaries[usize::from(is_old ^ (choice == 8))].to_string() }
            }
        }
    }

    /// Whether it is the planner's turn, and if so how long to wait after it.
    pub fn planners_turn(&mut self) -> Option<u32> {
        (self.is_planned() && self.below(3) > 0).then(|| self.pause())
    }

    pub fn is_planned(&self) -> bool {
        self.seed.is_multiple_of(3)
    }

    pub fn act_recklessly(&mut self, sim: &mut Simulation) -> u32 {
        let id = self.node(&sim.view(), |_| true);
        let version = self.pick(&["1.0.0", "3.4.0", "3.5.0", "3.6.0", "3.7.0", "9.9.9"]).parse().unwrap();
        let action = match self.below(24) {
            0..=2 => Action::WipeDisk { id },
            3..=7 => Action::Start { id: self.node(&sim.view(), |node| node.state != NodeState::Running) },
            8 => match self.below(4) {
                0 => Action::SwapBinary { id, version },
                1 => Change::SetVersion { version }.into(),
                2 => Change::EnableDowngrade { target: version }.into(),
                _ => Change::EnterJoint { changes: vec![Change::LeaveJoint {}; self.below(2) as usize] }.into(),
            },
            _ => self.action(sim),
        };
        let _ = sim.force(action);
        self.pause()
    }

    fn action(&mut self, sim: &Simulation) -> Action {
        let view = sim.view();
        let running = self.node(&view, |node| node.state == NodeState::Running);
        let target = self.pick(&[running, running, view.leader.unwrap_or(running)]);
        let is_waiting = |node: &NodeView| node.state != NodeState::Running && !node.is_removed;
        if view.nodes.iter().any(is_waiting) && self.below(3) == 0 {
            return Action::Start { id: self.node(&view, is_waiting) };
        }
        match self.below(32) {
            0..=10 => Action::Request { change: self.change(sim, &view), via: self.pick(&[None, None, Some(running)]) },
            11..=15 => self.roll(&view),
            16..=18 => Action::Write { count: self.pick(&[1, 3, 10, 80]) },
            19 | 20 => Action::Crash { id: target },
            21 => Action::Restart { id: target },
            22 => Action::MoveLeader { id: running },
            23 | 24 => Action::Compact { id: self.pick(&[None, Some(target)]) },
            25 => Action::Partition { groups: vec![vec![target]] },
            26 => {
                let mut groups = vec![Vec::new(); 2 + self.below(2) as usize];
                for node in &view.nodes {
                    let at = self.below(groups.len() as u32) as usize;
                    groups[at].push(node.id);
                }
                Action::Partition { groups }
            }
            27 => Action::Cut { from: target, to: self.node(&view, |_| true) },
            28 => Action::SetFaults { faults: self.faults() },
            _ => Action::Heal {},
        }
    }

    fn change(&mut self, sim: &Simulation, view: &View) -> Change {
        let id = self.node(view, |node| !node.is_removed);
        match self.below(12) {
            0 => Change::UpdatePeerUrls { id, peer_urls: vec![format!("http://moved{}:2380", self.below(4))] },
            1 => Change::Add {
                member: raft_roster::Member::new(self.node(view, |node| node.is_removed), ["http://back:1"]),
            },
            2..=4 if self.binaries[0].major() < 3 => {
                Change::EnterJoint { changes: (0..=self.below(3)).map(|_| self.step(sim, view)).collect() }
            }
            _ => self.step(sim, view),
        }
    }

    fn step(&mut self, sim: &Simulation, view: &View) -> Change {
        let member = self.node(view, |node| !node.is_removed);
        let id = self.pick(&[member, member, view.leader.unwrap_or(member)]);
        match self.below(10) {
            0 => Change::Add { member: sim.next_member() },
            1..=3 => Change::Add { member: sim.next_member().learner() },
            4..=6 => Change::Promote { id: self.node(view, |node| node.role == Some(Role::Learner)) },
            7 => Change::Demote { id },
            _ => Change::Remove { id },
        }
    }

    /// The next step of an upgrade, then of a downgrade, and so on; now and then one the wrong way.
    fn roll(&mut self, view: &View) -> Action {
        let [old, new] = self.binaries.clone();
        let can_downgrade = old.line() != Version::new(3, 4, 0);
        let wanted = usize::from(view.downgrade_target.is_none());
        match self.below(8) {
            0..=4 if can_downgrade && view.cluster_version == Some(new.line()) && wanted == 1 => {
                Change::EnableDowngrade { target: old.line() }.into()
            }
            0 if can_downgrade && wanted == 0 => Change::CancelDowngrade {}.into(),
            choice => {
                let version = self.binaries[wanted ^ usize::from(choice == 7)].clone();
                let id = self.node(view, |node| !node.is_removed && node.binary_version != version);
                Action::SwapBinary { id, version }
            }
        }
    }

    fn faults(&mut self) -> Faults {
        let mut faults = Faults::default();
        for rate in [&mut faults.lost_percent, &mut faults.doubled_percent, &mut faults.reordered_percent] {
            *rate = self.pick(&[0, 0, 5, 25]);
        }
        for rate in [&mut faults.fail_before_write_percent, &mut faults.fail_after_write_percent] {
            *rate = self.pick(&[0, 10, 40]);
        }
        faults
    }

    fn pause(&mut self) -> u32 {
        let longest = self.pick(&[1, 100, 100, 500, 1500, 3000]);
        self.below(longest)
    }

    /// One that fits, or else any.
    fn node(&mut self, view: &View, fits: impl Fn(&NodeView) -> bool) -> MemberId {
        let none_fits = !view.nodes.iter().any(&fits);
        self.pick(&view.nodes.iter().filter(|node| none_fits || fits(node)).map(|node| node.id).collect::<Vec<_>>())
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Knuth's linear congruential generator.
    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as u32 % bound
    }
}
