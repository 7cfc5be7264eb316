//! From a plan's next step to an action.

use crate::inspect::{self, Plan};
use crate::sim::Action;
use crate::{Change, Observations};

/// What to do now to follow a plan that was made from these observations. `None` is to wait, or that
/// the plan has no step.
///
/// Take the action, let time pass, and plan again with the plan's goal.
pub fn due_action(plan: &Plan, observations: &Observations) -> Option<Action> {
    let step = plan.steps.first()?;
    // Without a leader the last step has not settled, and only a start or a recovery can help.
    let is_cure = matches!(step.action, inspect::Action::Start | inspect::Action::ForceNewCluster);
    if observations.leader.is_none() && !is_cure {
        return None;
    }
    match step.action {
        inspect::Action::Start => Some(Action::Start { id: step.member_id? }),
        // A plan must see the member down to know of its restart, and then has it started.
        inspect::Action::Stop | inspect::Action::Restart => Some(Action::Crash { id: step.member_id? }),
        inspect::Action::ForceNewCluster => Some(Action::ForceNewCluster { id: step.member_id? }),
        inspect::Action::MoveLeader => Some(Action::MoveLeader { id: step.member_id? }),
        inspect::Action::SwapBinary => Some(Action::SwapBinary { id: step.member_id?, version: step.version.clone()? }),
        _ => Some(match step.change.clone()? {
            // A simulated newcomer starts under the name that it was added with.
            Change::Add { member } => Change::Add { member: member.named(step.member.clone()?) }.into(),
            change => change.into(),
        }),
    }
}
