//! A whole plan: the next move, made and asked for again until the goal is met.

use super::goal::{PlanOptions, Target};
use super::members;
use super::state::{Awaited, Halt, Move, Next, State};
use super::step::{Step, Writer};
use super::versions::Route;
use crate::inspect::advice::acceptance::sentence;
use crate::inspect::advice::words::Names;
use crate::value::limits::Limit;
use crate::{Change, MemberId, Result};

const MEMBERS: Limit = Limit::new("members in a cluster to plan for", 64);
const STEPS: Limit = Limit::new("steps in a plan", 1024);

pub(super) enum Ending {
    Steps(Vec<Step>),
    Halted(Halt),
    QuorumLost,
}

/// A goal that is out of reach gets no step at all, so that nothing is left half done.
pub(super) fn run(start: &State, target: &Target, options: &PlanOptions) -> Result<Ending> {
    MEMBERS.check(start.cluster.members().len())?;
    let next: Box<dyn Fn(&State) -> Next> = match target {
        Target::Members(goal) => Box::new(|state| members::next(state, goal)),
        Target::Version(goal) => {
            let route = Route::new(goal.clone(), start.cluster.rules(), options)?;
            Box::new(move |state| route.next(state))
        }
    };
    let writer = Writer { options, target, start };
    let mut state = start.clone();
    let mut steps: Vec<Step> = Vec::new();
    let mut last = None;
    loop {
        let step = if state.votes().has_quorum == Some(false) {
            let Some(step) = revive(&state, target) else { return Ok(Ending::QuorumLost) };
            Ok(Some(step))
        } else if state.seen.pending_index.is_some() {
            Ok(Some(Move::Wait(Awaited::PendingChange)))
        } else if state.cluster.configuration().is_joint() {
            state.propose(Change::LeaveJoint {}).map(Some)
        } else {
            next(&state)
        };
        let step = match step {
            Ok(Some(step)) => step,
            Ok(None) => return Ok(Ending::Steps(steps)),
            Err(halt) => return Ok(Ending::Halted(halt)),
        };

        let before = state.clone();
        let made = state.make(&step).map_err(|error| sentence(&error));
        let stuck = (last.as_ref() == Some(&step)).then(|| "What the plan waits for would never come.".to_owned());
        if let Some(reason) = made.err().or(stuck) {
            let lowest = state.ids().min_by_key(|&id| state.binary(id)).map(|id| state.cluster.label(id));
            let instead = lowest.map(|who| format!("Look at the cluster's status, and at what {who} runs."));
            return Ok(Ending::Halted(Halt {
                is_refusal: true,
                reasons: vec![reason],
                instead: Vec::from_iter(instead),
            }));
        }
        steps.push(writer.write(&step, &before, &state)?);
        STEPS.check(steps.len())?;
        last = Some(step);
    }
}

/// A quorum that the plan's own work has left wanting: a voter yet to start, or the outage of a swap.
fn revive(state: &State, target: &Target) -> Option<Move> {
    let down: Vec<MemberId> =
        state.cluster.voters().map(|m| m.id).filter(|&id| state.is_up(id) == Some(false)).collect();
    match (target, down.as_slice()) {
        (Target::Members(goal), _) => members::rescue(state, goal).filter(|_| state.live_voters().next().is_some()),
        (Target::Version(_), &[id]) if state.cluster.member(id)?.is_started() => Some(state.bring_back(id)),
        (Target::Version(_), _) => None,
    }
}
