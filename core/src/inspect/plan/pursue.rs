//! A driver that works towards a goal.

use super::{Action, Goal, Plan, PlanOptions, next_cluster_step};
use crate::driver::{Driver, Service};
use crate::{Error, Result, Storage};

impl<D: Storage, S: Service> Driver<D, S> {
    /// Takes the step towards a goal that is due now, if it is a change or a move of leadership, and gives the plan.
    ///
    /// Call it on whichever member leads, every so often and with the plan's `goal`, until the plan is fine and has no
    /// step. A step to start a member or to swap its binary is left to the host. It keeps nothing between calls.
    ///
    /// For a step to restart a member, only stop it. The leader cannot see a quick restart, so the plan has the member
    /// started once it is seen to be down.
    pub fn pursue(&mut self, goal: &Goal) -> Result<Plan> {
        if !self.is_leader() {
            return Err(Error::NotLeader {});
        }
        let plan = next_cluster_step(self.cluster(), &self.observations(), goal, &PlanOptions::default())?;
        match plan.steps.first().map(|step| (step.action, step.member_id, step.change.clone())) {
            Some((Action::MoveLeader, Some(heir), _)) => self.move_leader(heir)?,
            Some((_, _, Some(change))) => drop(self.propose(change)?),
            _ => {}
        }
        Ok(plan)
    }
}
