//! Every version goal from every state that a change of mind can leave, against a model of etcd's version monitor.

use std::collections::BTreeSet;

use raft_roster::inspect::{Action, Answer, Goal, PlanOptions, Step, plan_cluster};
use raft_roster::{Cluster, Member, MemberId, Observation, Observations, Rules, Version};

/// The minor and patch of a release of etcd 3.
type Release = (u64, u64);

const GOALS: [Release; 5] = [(4, 45), (5, 21), (5, 33), (6, 14), (7, 1)];
/// From etcd's upgrade guides.
const FLOORS: [Release; 2] = [(5, 32), (6, 11)];

/// Voters that are all up. Member `n` runs `binaries[n - 1]`; the version and the target are minors.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Model {
    binaries: Vec<Release>,
    leader: usize,
    version: u64,
    target: Option<u64>,
}

fn version((minor, patch): Release) -> Version {
    Version::new(3, minor, patch)
}

impl Model {
    /// What the leader does by itself, given a few seconds.
    fn monitored(mut self) -> Self {
        let (lowest, leads) = (self.binaries.iter().min().unwrap().0, self.binaries[self.leader].0);
        self.version = match self.target {
            _ if leads < 6 => lowest,
            Some(target) if lowest == target + 1 => target,
            Some(_) => self.version,
            None => self.version.max(lowest),
        };
        let is_finished = |target: u64| match leads {
            4 => false,
            5 => self.version == target,
            _ => self.binaries.iter().all(|binary| binary.0 == target),
        };
        self.target = self.target.filter(|&target| !is_finished(target));
        self
    }

    fn may_start(&self, minor: u64, step: &Step) -> bool {
        let is_flagged = step.flags.contains_key("next-cluster-version-compatible");
        match (minor, self.target) {
            (4, _) => self.version == 4 || (self.version == 5 && is_flagged),
            (5, Some(target)) => target == 5,
            _ => minor >= self.version,
        }
    }

    /// Whether the guides allow it: one minor at a time, and only once every member has reached the floor.
    fn may_upgrade(&self, at: usize, minor: u64) -> bool {
        let floor = FLOORS.into_iter().find(|floor| floor.0 + 1 == minor);
        let is_ready = minor <= self.version + 1 && self.binaries.iter().all(|&binary| Some(binary) >= floor);
        minor <= self.binaries[at].0.max(self.version) || is_ready
    }

    fn after(&self, step: &Step) -> Self {
        let mut next = self.clone();
        let at = step.member_id.map_or(0, |id| id.0 as usize - 1);
        let release = step.version.as_ref().map(|version| (version.minor(), version.patch()));
        let is_allowed = match (step.action, release) {
            (Action::SwapBinary, Some(release)) => {
                next.binaries[at] = release;
                let rises = |model: &Self| model.binaries.iter().all(|binary| binary.0 > model.version);
                assert_eq!(step.ends_rollback, rises(&next) && !rises(self), "{step:?} in {self:?}");
                assert_eq!(step.outage, self.binaries.len() < 3);
                self.may_start(release.0, step) && self.may_upgrade(at, release.0) && (step.outage || at != self.leader)
            }
            (Action::MoveLeader, _) => std::mem::replace(&mut next.leader, at) != at,
            (Action::EnableDowngrade, Some((minor, _))) => {
                next.target.replace(minor).is_none() && minor + 1 == self.version && self.version >= 6
            }
            (Action::CancelDowngrade, _) => next.target.take().is_some(),
            (Action::Wait, awaited) => {
                next = next.monitored();
                awaited.map_or(next.target.is_none(), |(minor, _)| next.version == minor)
            }
            _ => false,
        };
        assert!(is_allowed, "{step:?} in {self:?}");
        next
    }

    fn plan(&self, goal: Release) -> Vec<Step> {
        let rules = Rules::etcd(version(*self.binaries.iter().min().unwrap())).unwrap();
        let ids = 1..=self.binaries.len() as u64;
        let member = |id| Member::new(id, [format!("http://n{id}:2380")]).named(format!("n{id}"));
        let cluster = Cluster::from_members(rules, ids.clone().map(member)).unwrap();
        let mut cluster = cluster.with_version(version((self.version, 0)));
        if let Some(target) = self.target {
            cluster = cluster.with_downgrade_target(version((target, 0)));
        }
        let seen =
            ids.zip(&self.binaries).map(|(id, &binary)| Observation::up(id).with_binary_version(version(binary)));
        let seen = Observations::new(seen).with_leader(MemberId(self.leader as u64 + 1));
        let goal = Goal::Version { version: version(goal).to_string() };
        let plan = plan_cluster(&cluster, &seen, &goal, &PlanOptions::default()).unwrap();
        assert_eq!(plan.answer, Answer::Fine, "{goal:?} in {self:?}: {:?}", plan.reasons);
        plan.steps
    }

    /// The same up to symmetry: the leader first, and the rest in order.
    fn canonical(mut self) -> Self {
        self.binaries.swap(0, std::mem::take(&mut self.leader));
        self.binaries[1..].sort();
        self
    }
}

#[test]
fn any_version_is_reached_from_any_point_on_the_way_to_another() {
    let uniform = |size| Model { binaries: vec![GOALS[0]; size], leader: 0, version: GOALS[0].0, target: None };
    let mut open = Vec::from_iter((1..=3).map(uniform));
    let mut seen = BTreeSet::from_iter(open.clone());
    while let Some(start) = open.pop() {
        for goal in GOALS {
            let mut model = start.clone();
            for step in start.plan(goal) {
                model = model.after(&step);
                let reached = [model.clone(), model.clone().monitored()].map(Model::canonical);
                open.extend(reached.into_iter().filter(|model| seen.insert(model.clone())));
            }
            let is_met = model.binaries.iter().all(|&binary| binary == goal);
            assert!(is_met && (model.version, model.target) == (goal.0, None), "{goal:?} from {start:?}: {model:?}");
        }
    }
    println!("{} goals", seen.len() * GOALS.len());
    assert!(seen.iter().any(|model| model.target == Some(6)) && seen.len() > 100);
}
