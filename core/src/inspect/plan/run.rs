//! A whole plan: the next move, made and asked for again until the goal is met.

use super::goal::{PlanOptions, Target};
use super::members;
use super::state::{Awaited, Halt, Move, Next, State};
use super::step::Step;
use super::versions::Route;
use super::writer::Writer;
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::words::{Names, sentence};
use crate::value::limits::Limit;
use crate::{Change, Result};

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
            let look = |id| format!("Look at the cluster's status, and at what {} runs.", state.cluster.label(id));
            let lowest = state.ids().min_by_key(|&id| state.binary(id));
            let remedy = lowest.map(|id| Remedy::new(RemedyCode::ChangeRelease, &[id], look(id)));
            let reasons = Reasons::new(Cause::new(CauseCode::PlanStuck, &[], reason), remedy);
            return Ok(Ending::Halted(Halt { is_refusal: true, reasons }));
        }
        steps.push(writer.write(&step, &before, &state)?);
        STEPS.check(steps.len())?;
        last = Some(step);
    }
}

/// A quorum that the plan's own work has left wanting: a voter yet to start, or the outage of a swap.
fn revive(state: &State, target: &Target) -> Option<Move> {
    let down = state.situation().voters_with_health(Some(false));
    match (target, down.as_slice()) {
        (Target::Members(goal), _) => members::rescue(state, goal).filter(|_| state.live_voters().next().is_some()),
        (Target::Version(_), &[id]) if state.cluster.member(id)?.is_started() => Some(state.bring_back(id)),
        (Target::Version(_), _) => None,
    }
}
