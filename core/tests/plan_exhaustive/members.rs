//! Every member goal on every small cluster.

use std::collections::BTreeSet;

use raft_roster::inspect::{Action, Answer, CauseCode, Goal, Plan, PlanOptions, Step, next_cluster_step, plan_cluster};
use raft_roster::{Change, Cluster, Member, MemberId, Observation, Observations, Rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Life {
    Up,
    Behind,
    Down,
    Unstarted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Voter,
    Learner,
    Absent,
}

/// What the goal wants of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Wish {
    Nothing,
    Vote,
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Guards {
    /// An add needs every voter.
    OldEtcd,
    /// An add needs a quorum of one more voter.
    NewEtcd,
    Service,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    role: Role,
    life: Life,
    wish: Wish,
    /// Stands for its name and URL, which a newcomer may share with a leaver.
    address: usize,
    id: u64,
}

#[derive(Clone, Debug)]
struct Model {
    guards: Guards,
    nodes: Vec<Node>,
    leader: Option<usize>,
}

fn majority(voters: usize) -> usize {
    voters / 2 + 1
}

impl Node {
    fn name(&self) -> String {
        format!("n{}", self.address)
    }

    fn url(&self) -> String {
        format!("http://n{}:2380", self.address)
    }

    fn pair(&self) -> String {
        format!("{}={}", self.name(), self.url())
    }

    fn runs(&self) -> bool {
        matches!(self.life, Life::Up | Life::Behind)
    }
}

impl Model {
    fn count(&self, is: impl Fn(&Node) -> bool) -> usize {
        self.nodes.iter().filter(|node| node.role == Role::Voter && is(node)).count()
    }

    fn tolerance(&self) -> Option<usize> {
        self.count(Node::runs).checked_sub(majority(self.count(|_| true)))
    }

    fn is_at_goal(&self) -> bool {
        self.nodes.iter().all(|node| match node.wish {
            Wish::Nothing => true,
            Wish::Vote => node.role == Role::Voter && node.life != Life::Unstarted,
            Wish::Leave => node.role == Role::Absent,
        })
    }

    /// The model after one action on one node, if the goal calls for it, the guards pass and the quorum holds.
    fn after(&self, action: Action, at: usize) -> Option<Self> {
        let (node, mut next) = (self.nodes[at], self.clone());
        let (voters, up) = (self.count(|_| true), self.count(Node::runs));
        let is_listed = |other: &&Node| other.role != Role::Absent;
        let is_allowed = match (action, node.wish, node.role) {
            (Action::Start, Wish::Vote, Role::Learner) => !node.runs() && self.tolerance().is_some(),
            (Action::Start, Wish::Vote, Role::Voter) => node.life == Life::Unstarted && up > 0,
            _ if self.tolerance().is_none() => false,
            (Action::Wait, Wish::Vote, Role::Learner) => node.runs(),
            (Action::Promote, Wish::Vote, Role::Learner) => node.life == Life::Up,
            (Action::Remove, Wish::Leave, Role::Voter | Role::Learner) => true,
            (Action::AddLearner, Wish::Vote, Role::Absent) => {
                let is_connected = match self.guards {
                    Guards::OldEtcd => up == voters,
                    Guards::NewEtcd => voters == 1 || up >= majority(voters + 1),
                    Guards::Service => true,
                };
                let is_in_the_way = |other: &Node| other.role == Role::Learner || other.address == node.address;
                is_connected && !self.nodes.iter().filter(is_listed).any(is_in_the_way)
            }
            _ => false,
        };
        let node = &mut next.nodes[at];
        match action {
            Action::Start if node.role == Role::Learner => node.life = Life::Behind,
            Action::Start | Action::Wait => node.life = Life::Up,
            Action::Promote => node.role = Role::Voter,
            Action::Remove => node.role = Role::Absent,
            _ => (node.role, node.life) = (Role::Learner, Life::Unstarted),
        }
        (is_allowed && (action == Action::Start || next.tolerance().is_some())).then_some(next)
    }

    /// Searches every order of the actions that the goal calls for.
    fn has_safe_route(&self) -> bool {
        let actions = [Action::Start, Action::Wait, Action::Promote, Action::Remove, Action::AddLearner];
        let (mut open, mut seen) = (vec![self.clone()], BTreeSet::new());
        while let Some(model) = open.pop() {
            if model.is_at_goal() && model.tolerance().is_some() {
                return true;
            }
            let shares = |node: &Node| model.nodes.iter().filter(|other| other.address == node.address).count();
            let mut shape: Vec<_> = model.nodes.iter().map(|n| (n.role, n.life, n.wish, shares(n))).collect();
            shape.sort();
            if seen.insert(shape) {
                let moves = (0..model.nodes.len()).flat_map(|at| actions.map(|action| (action, at)));
                open.extend(moves.filter_map(|(action, at)| model.after(action, at)));
            }
        }
        false
    }

    /// The node that a step is about. A leaver and its successor share a name, and only the first is removed or stopped.
    fn subject(&self, step: &Step) -> usize {
        let by_id = self.nodes.iter().position(|node| step.member_id == Some(MemberId(node.id)));
        by_id.or_else(|| self.nodes.iter().rposition(|node| step.member == Some(node.name()))).unwrap()
    }

    fn take(&mut self, step: &Step) {
        let context = (step, self.clone());
        let at = if step.action == Action::LeaveJoint { 0 } else { self.subject(step) };
        let node = self.nodes[at];
        match (step.action, &step.change) {
            (Action::MoveLeader, _) => {
                assert!(node.role == Role::Voter && node.life == Life::Up, "{context:?}");
                self.leader = Some(at);
            }
            (Action::Stop, _) => {
                assert!(node.role == Role::Absent && node.runs(), "{context:?}");
                self.nodes[at].life = Life::Down;
            }
            (Action::LeaveJoint, _) => assert_eq!(self.guards, Guards::Service),
            (Action::EnterJoint, Some(Change::EnterJoint { changes })) => {
                let leaver =
                    self.nodes.iter().position(|n| changes[1] == Change::Remove { id: MemberId(n.id) }).unwrap();
                assert!(self.guards == Guards::Service && self.leader != Some(leaver), "{context:?}");
                *self = self
                    .after(Action::Promote, at)
                    .and_then(|m| m.after(Action::Remove, leaver))
                    .unwrap_or_else(|| panic!("{context:?}"));
            }
            (action, change) => {
                let is_dead_leaver = |n: &Node| n.wish == Wish::Leave && n.role != Role::Absent && !n.runs();
                assert!(action != Action::AddLearner || !self.nodes.iter().any(is_dead_leaver), "{context:?}");
                assert!(action != Action::Remove || self.leader != Some(at), "{context:?}");
                *self = self.after(action, at).unwrap_or_else(|| panic!("{context:?}"));
                if let Some(Change::Add { member }) = change {
                    self.nodes[at].id = member.id.0;
                }
            }
        }
        assert_eq!(step.failure_tolerance, Some(self.tolerance().unwrap_or(0) as u32), "{context:?}");
    }

    fn observed(&self) -> (Cluster, Observations) {
        let rules = match self.guards {
            Guards::OldEtcd => Rules::etcd("3.5.21".parse().unwrap()).unwrap(),
            Guards::NewEtcd => Rules::etcd("3.7.1".parse().unwrap()).unwrap(),
            Guards::Service => Rules::service("1.0.0".parse().unwrap()),
        };
        let member = |node: &Node| {
            let name = if node.life == Life::Unstarted { String::new() } else { node.name() };
            let member = Member::new(node.id, [node.url()]).named(name);
            if node.role == Role::Learner { member.learner() } else { member }
        };
        let observation = |node: &Node| match node.life {
            Life::Up => Observation::up(node.id).with_match_index(50_000),
            Life::Behind => Observation::up(node.id).with_match_index(100),
            Life::Down | Life::Unstarted => Observation::down(node.id),
        };
        let listed = self.nodes.iter().filter(|node| node.role != Role::Absent);
        let removed = self.nodes.iter().filter(|node| node.role == Role::Absent && node.wish == Wish::Leave);
        let cluster = Cluster::from_members(rules, listed.map(member)).unwrap();
        let mut observations = Observations::new(self.nodes.iter().map(observation));
        observations.leader = self.leader.map(|at| MemberId(self.nodes[at].id));
        (cluster.with_removed_ids(removed.map(|node| MemberId(node.id))), observations)
    }

    fn plan(&self, goal: &Goal) -> Plan {
        let (cluster, observations) = self.observed();
        plan_cluster(&cluster, &observations, goal, &PlanOptions::default()).unwrap()
    }

    /// Whether the goal was planned. Small clusters are also asked afresh before each step.
    fn judge(mut self, goal: &Goal) -> bool {
        let plan = self.plan(goal);
        if plan.answer != Answer::Fine {
            assert_eq!((plan.answer, plan.steps.len()), (Answer::Blocked, 0), "{goal:?} in {self:?}");
            assert!(!self.has_safe_route(), "{goal:?} in {self:?}: {:?}", plan.reasons);
            let is_lost = plan.causes.iter().any(|cause| cause.code == CauseCode::QuorumLost);
            assert!(!plan.causes.is_empty() && (!is_lost || self.tolerance().is_none()), "{goal:?} in {self:?}");
            assert_eq!(plan.recovery.is_some(), is_lost);
            return false;
        }
        let is_resumed = self.nodes.len() <= 4 && self.guards != Guards::Service && self.leader.is_some();
        for step in &plan.steps {
            if is_resumed {
                let (cluster, observations) = self.observed();
                let next = next_cluster_step(&cluster, &observations, &plan.goal, &PlanOptions::default()).unwrap();
                // A set of members does not name those that have left it.
                if step.action != Action::Stop || !matches!(goal, Goal::Members { .. }) {
                    let next: Vec<_> = next.steps.iter().map(|next| (next.action, &next.member)).collect();
                    let is_nameless = step.action == Action::Stop;
                    assert!(
                        next == [(step.action, &step.member)] || (is_nameless && next[0].0 == step.action),
                        "{next:?} {step:?} {self:?}"
                    );
                }
            }
            self.take(step);
        }
        assert!(self.is_at_goal() && self.tolerance().is_some(), "{goal:?} ends in {self:?}");
        assert!(!is_resumed || self.plan(&plan.goal).summary == "The goal is met.", "{goal:?} in {self:?}");
        true
    }

    fn with_newcomer(&self, address: usize) -> (Self, String) {
        let mut model = self.clone();
        let node = Node { role: Role::Absent, life: Life::Down, wish: Wish::Vote, address, id: 100 + address as u64 };
        model.nodes.push(node);
        (model, node.pair())
    }
}

/// Every multiset of this size.
fn multisets<T: Copy>(kinds: &[T], size: usize) -> Vec<Vec<T>> {
    if size == 0 {
        return vec![Vec::new()];
    }
    let starting_with =
        |at: usize| multisets(&kinds[at..], size - 1).into_iter().map(move |rest| [&[kinds[at]], &rest[..]].concat());
    (0..kinds.len()).flat_map(starting_with).collect()
}

/// Every cluster of 1 to 7 voters and at most one learner, with these wishes, up to symmetry. The
/// first voter is up, and leads if there is a quorum.
fn clusters(guards: Guards, wishes: &[Wish]) -> Vec<Model> {
    let kinds = |role, lives: &[Life]| -> Vec<(Role, Life, Wish)> {
        lives.iter().flat_map(|&life| wishes.iter().map(move |&wish| (role, life, wish))).collect()
    };
    let followers =
        (0..7).flat_map(|size| multisets(&kinds(Role::Voter, &[Life::Up, Life::Down, Life::Unstarted]), size));
    let learners = kinds(Role::Learner, &[Life::Up, Life::Behind, Life::Down, Life::Unstarted]);
    let mut models = Vec::new();
    for followers in followers {
        for first in kinds(Role::Voter, &[Life::Up]) {
            for learner in learners.iter().copied().map(Some).chain([None]) {
                let all = [first].into_iter().chain(followers.iter().copied()).chain(learner).enumerate();
                // The order of IDs must not matter, so it is scrambled.
                let id = |at: usize| 1 + (at * 5 + followers.len() + models.len()) as u64 % 11;
                let nodes = all.map(|(at, (role, life, wish))| Node { role, life, wish, address: at, id: id(at) });
                let mut model = Model { guards, nodes: nodes.collect(), leader: None };
                model.leader = model.tolerance().map(|_| 0);
                models.push(model);
            }
        }
    }
    models
}

fn assert_both_outcomes(planned: &[bool]) {
    let plans = planned.iter().filter(|&&planned| planned).count();
    println!("{plans} plans and {} refusals", planned.len() - plans);
    assert!(plans > 500 && planned.len() - plans > 500);
}

fn add_remove_and_replace(guards: Guards) {
    let mut planned = Vec::new();
    for model in clusters(guards, &[Wish::Nothing]) {
        let (grown, newcomer) = model.with_newcomer(20);
        planned.push(grown.judge(&Goal::Add { newcomer }));
        let kind = |at: usize| (model.nodes[at].role, model.nodes[at].life);
        for at in (0..model.nodes.len()).filter(|&at| at < 2 || kind(at) != kind(at - 1)) {
            let mut model = model.clone();
            model.nodes[at].wish = Wish::Vote;
            planned.push(model.clone().judge(&Goal::Add { newcomer: model.nodes[at].pair() }));

            model.nodes[at].wish = Wish::Leave;
            let member = format!("0x{:x}", model.nodes[at].id);
            planned.push(model.clone().judge(&Goal::Remove { member: member.clone() }));
            for (model, newcomer) in [model.with_newcomer(20), model.with_newcomer(at)] {
                planned.push(model.judge(&Goal::Replace { member: member.clone(), newcomer }));
            }
        }
    }
    assert_both_outcomes(&planned);
}

fn reach_a_set(guards: Guards) {
    let mut planned = Vec::new();
    for mut model in clusters(guards, &[Wish::Vote, Wish::Leave]) {
        let leavers = model.nodes.iter().filter(|node| node.wish == Wish::Leave).count();
        for (newcomers, address) in (20..23).enumerate() {
            // An optimised build tries every set. A debug build keeps to a swap of one in larger clusters.
            let is_tried = !cfg!(debug_assertions) || model.count(|_| true) <= 3 || (leavers, newcomers) == (1, 1);
            let wanted: Vec<String> = model.nodes.iter().filter(|n| n.wish == Wish::Vote).map(Node::pair).collect();
            if is_tried && !wanted.is_empty() {
                planned.push(model.clone().judge(&Goal::Members { members: wanted.join(",") }));
            }
            model = model.with_newcomer(address).0;
        }
    }
    assert_both_outcomes(&planned);
}

#[test]
fn add_remove_and_replace_on_old_etcd() {
    add_remove_and_replace(Guards::OldEtcd);
}

#[test]
fn add_remove_and_replace_on_new_etcd() {
    add_remove_and_replace(Guards::NewEtcd);
}

#[test]
fn add_remove_and_replace_in_a_service() {
    add_remove_and_replace(Guards::Service);
}

#[test]
fn reach_a_set_on_old_etcd() {
    reach_a_set(Guards::OldEtcd);
}

#[test]
fn reach_a_set_on_new_etcd() {
    reach_a_set(Guards::NewEtcd);
}

#[test]
fn reach_a_set_in_a_service() {
    reach_a_set(Guards::Service);
}
