//! Follows the planner, and holds it to its word. What a goal means is worked out here, without the library.

use std::collections::BTreeSet;

use raft_roster::inspect::{self, Answer, Goal, Plan, PlanOptions, next_cluster_step};
use raft_roster::sim::{Action, NodeState, View, due_action};
use raft_roster::{ErrorCode, MemberId};

use crate::Verdict;
use crate::checker::{Checked, require};
use crate::model::Model;

const SECONDS_TO_ARRIVE: u32 = 180;
const LOOK_EVERY_MS: u32 = 500;
const MOST_MEMBERS: usize = 9;

/// Looks once, and takes the step that is due. Says whether the goal is met.
pub fn fly(checked: &mut Checked, goal: &Goal) -> Verdict<bool> {
    let Some(plan) = look(checked, goal)? else { return Ok(false) };
    if plan.answer == Answer::Fine && plan.steps.is_empty() {
        let (view, model) = (checked.sim.view(), &Model::of(checked.sim.cluster()));
        require(is_met(goal, model, &view), || format!("{goal:?} is called met, with {model:?}"))?;
        return Ok(true);
    }
    if let Some(action) = due_action(&plan, &checked.sim.observations()) {
        let step = &plan.steps[0];
        if step.outage || matches!(action, Action::Start { .. } | Action::MoveLeader { .. }) {
            let voters = Model::of(checked.sim.cluster()).voters.len();
            let may_be_outage = step.action == inspect::Action::SwapBinary && voters < 3;
            require(!step.outage || may_be_outage, || format!("{step:?} is an outage, with {voters} voters"))?;
            let _ = checked.sim.act(action);
        } else {
            checked.take_safe_step(action)?;
        }
        checked.sights.insert(format!("plan:{:?}", step.action));
    }
    Ok(false)
}

/// In a cluster that is whole again, a goal within reach must be reached.
pub fn arrive(checked: &mut Checked, goal: &Goal) -> Verdict {
    let (view, limit) = (checked.sim.view(), checked.sim.run().setup.rules.max_learners());
    if !is_reachable(goal, &Model::of(checked.sim.cluster()), &view, limit as usize) {
        return Ok(());
    }
    if checked.has_log_that_bars_newcomers() {
        checked.sim.act(Action::Compact { id: None }).unwrap();
    }
    for _ in 0..SECONDS_TO_ARRIVE * 1000 / LOOK_EVERY_MS {
        if fly(checked, goal)? {
            checked.sights.insert(format!("reached:{}", crate::name(goal)));
            return Ok(());
        }
        checked.wait(LOOK_EVERY_MS)?;
    }
    Err(format!("{goal:?} is never reached: {:?}", look(checked, goal)?))
}

fn look(checked: &Checked, goal: &Goal) -> Verdict<Option<Plan>> {
    let sim = &checked.sim;
    match next_cluster_step(sim.cluster(), &sim.observations(), goal, &PlanOptions::default()) {
        Ok(plan) => Ok(Some(plan)),
        // A deposed leader may not have heard of the member.
        Err(error) if error.code() == ErrorCode::NoSuchMember => Ok(None),
        Err(error) => Err(format!("{goal:?} fails with {error}")),
    }
}

/// The name and URL of each member that is to vote.
fn wanted(goal: &Goal) -> Vec<(&str, &str)> {
    match goal {
        Goal::Add { newcomer: list } | Goal::Replace { newcomer: list, .. } | Goal::Members { members: list } => {
            list.split(',').map(|pair| pair.split_once('=').unwrap()).collect()
        }
        _ => Vec::new(),
    }
}

fn outgoing(goal: &Goal, model: &Model) -> BTreeSet<MemberId> {
    let leaves = |id: MemberId, urls: &[String]| match goal {
        Goal::Remove { member } | Goal::Replace { member, .. } => *member == format!("0x{id}"),
        Goal::Members { .. } => wanted(goal).iter().all(|(_, url)| urls != [*url]),
        _ => false,
    };
    model.addresses.iter().filter(|(id, urls)| leaves(**id, urls)).map(|(id, _)| *id).collect()
}

fn is_met(goal: &Goal, model: &Model, view: &View) -> bool {
    if let Goal::Version { version } = goal {
        let version: raft_roster::Version = version.parse().unwrap();
        let mut members = view.nodes.iter().filter(|node| model.addresses.contains_key(&node.id));
        return members.all(|node| node.state == NodeState::Running && node.binary_version == version)
            && (&model.version, &model.downgrade) == (&Some(version.line()), &None);
    }
    let votes = |url: &str| model.voters.iter().any(|id| model.addresses[id] == [url]);
    outgoing(goal, model).is_empty() && wanted(goal).iter().all(|(_, url)| votes(url)) && model.outgoing.is_empty()
}

/// Other requests may have taken a wanted name or URL, the last learner slot, or every other voter.
fn is_reachable(goal: &Goal, model: &Model, view: &View, learner_limit: usize) -> bool {
    let (wanted, outgoing) = (wanted(goal), outgoing(goal, model));
    let staying = || view.nodes.iter().filter(|node| !node.is_removed && !outgoing.contains(&node.id));
    let has_url = |id, url: &str| model.addresses[&id] == [url];
    let is_wanted = |id| wanted.iter().any(|(_, url)| has_url(id, url));
    let absent = wanted.len().saturating_sub(staying().filter(|node| is_wanted(node.id)).count());
    let bystanders = staying().filter(|node| !model.voters.contains(&node.id) && !is_wanted(node.id)).count();

    let is_clear = |(name, url): &(&str, &str)| staying().all(|node| (node.name == *name) == has_url(node.id, url));
    let is_free = |(_, url): &(&str, &str)| model.voters.iter().all(|&id| !has_url(id, url));
    wanted.iter().all(is_clear)
        && (absent == 0 || (bystanders < learner_limit && model.addresses.len() + absent <= MOST_MEMBERS))
        && (!model.voters.is_subset(&outgoing) || wanted.iter().any(is_free))
}

#[test]
fn a_step_that_gives_up_the_quorum_is_caught() {
    let mut checked = crate::three_nodes();
    checked.sim.act(Action::Crash { id: MemberId(3) }).unwrap();
    checked.wait(0).unwrap();
    for action in [raft_roster::Change::Remove { id: MemberId(2) }.into(), Action::Crash { id: MemberId(2) }] {
        assert!(checked.take_safe_step(action).unwrap_err().contains("gives up the quorum"));
    }
}

#[test]
fn a_goal_that_is_never_reached_is_caught() {
    let mut checked = crate::three_nodes();
    // The leader will never see a newcomer that cannot reach it.
    checked.sim.act(Action::Partition { groups: vec![[1, 2, 3].map(MemberId).into()] }).unwrap();
    checked.wait(0).unwrap();
    let fault = arrive(&mut checked, &Goal::Add { newcomer: "new=new:1".into() }).unwrap_err();
    assert!(fault.contains("never reached"), "{fault}");
}
