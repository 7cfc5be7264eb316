//! A whole plan: the next move, made and asked for again until the goal is met.

use super::goal::PlanOptions;
use super::marks::{Mark, Task};
use super::recovery::Recovery;
use super::rounds::gather;
use super::state::{Awaited, Halt, Move, Next, State};
use super::step::{Action, Step};
use super::target::{Chore, Target};
use super::versions::Route;
use super::writer::{Writer, task_of};
use super::{defrag, leader, members, recover, restart};
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::words::{Names, sentence};
use crate::value::limits::Limit;
use crate::{Change, MemberId, Result};

const MEMBERS: Limit = Limit::new("members in a cluster to plan for", 64);
const STEPS: Limit = Limit::new("steps in a plan", 1024);

pub(super) enum Ending {
    Steps(Vec<Step>),
    Halted(Halt),
    QuorumLost,
}

/// Brings the goal's marks up to date with what the look proves.
pub(super) fn take_proof(state: &mut State, target: &Target) {
    state.marks = target.marks.clone();
    match &target.chore {
        // Any process that starts from now on has the new certificates or flags.
        Some(Chore::Restart(ids)) => ids.iter().for_each(|&id| restart::await_restart(state, id, Task::Restart)),
        Some(Chore::Defrag(ids)) => defrag::take_proof(state, ids),
        _ => {}
    }
    restart::take_proof(state);
    if target.recovers {
        recover::take_proof(state);
    }
}

/// Marks what was seen before the step that is due, so that a later look can prove it or go on from it.
pub(super) fn await_proof(state: &mut State, due: &Step, recovery: Option<&Recovery>) {
    let Some(id) = due.member_id else { return };
    match (due.action, recovery) {
        (Action::Restart, _) => restart::await_restart(state, id, task_of(due)),
        (Action::Defragment, _) => defrag::await_proof(state, id),
        (Action::Stop | Action::ForceNewCluster, Some(recovery)) => {
            state.marks.clear(Task::Survivor);
            for survivor in recovery.members.iter().filter(|it| Some(it.id) == recovery.survivor) {
                state.marks.set(Task::Survivor, survivor.id, Mark::At(survivor.commit_index.unwrap_or(0)));
            }
        }
        _ => {}
    }
}

/// A goal that is out of reach gets no step at all, so that nothing is left half done.
pub(super) fn run(
    start: &State,
    target: &Target,
    recovery: Option<&Recovery>,
    options: &PlanOptions,
) -> Result<Ending> {
    MEMBERS.check(start.cluster.members().len())?;
    if target.is_foreign {
        // Its members would be started with empty data directories, which ends the cluster that they belong to.
        let why = "The file lists none of this cluster's members, so it may describe another cluster.";
        let instead = "Check the file and the endpoints. To move to other machines on purpose, list one of the present \
            members under `spares`.";
        let remedy = Remedy::new(RemedyCode::CorrectRequest, &[], instead);
        let reasons = Reasons::new(Cause::new(CauseCode::InvalidChange, &[], why), remedy);
        return Ok(Ending::Halted(Halt { is_refusal: true, reasons }));
    }
    let route = target.version.clone().map(|goal| Route::new(goal, start.cluster.rules(), options)).transpose()?;
    let writer = Writer { options, target, start };
    let mut state = start.clone();
    let mut steps: Vec<Step> = Vec::new();
    let mut last = None;
    loop {
        let step = if target.recovers && !recover::is_over(&state) {
            recover::next(&state, recovery)
        } else if state.lacks_quorum() {
            let Some(step) = revive(&state, target) else { return Ok(Ending::QuorumLost) };
            Ok(Some(step))
        } else if state.seen.pending_index.is_some() {
            Ok(Some(Move::Wait(Awaited::PendingChange)))
        } else if state.cluster.configuration().is_joint() {
            state.propose(Change::LeaveJoint {}).map(Some)
        } else {
            next(&state, target, route.as_ref())
        };
        let step = match step {
            Ok(Some(step)) => step,
            Ok(None) => return Ok(Ending::Steps(steps)),
            Err(halt) => return Ok(Ending::Halted(halt)),
        };

        let before = state.clone();
        let made = state.make(&step).map_err(|error| sentence(&error));
        let stuck = (last.as_ref() == Some(&step))
            .then(|| "The plan would wait for something that will never happen.".to_owned());
        if let Some(reason) = made.err().or(stuck) {
            let look = |id| format!("Check the cluster's status, and which release {} runs.", state.cluster.label(id));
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

/// The move of the first part of the goal that is not met.
fn next(state: &State, target: &Target, route: Option<&Route>) -> Next {
    // A member that stays and is down is started before anything leans on the rest.
    let is_idle = |id: &MemberId| {
        let stays = !target.members.outgoing.contains(id) && target.moving.iter().all(|it| it.id != *id);
        let is_voter = state.cluster.configuration().is_voter(*id) && !state.marks.is_done(Task::Move, *id);
        target.wants_all_up && stays && is_voter && state.has_run(*id) && state.is_up(*id) == Some(false)
    };
    let parts: [&dyn Fn() -> Next; 6] = [
        &|| if target.recovers { recover::drop_flag(state) } else { Ok(None) },
        &|| Ok(state.ids().find(is_idle).map(|id| state.bring_back(id))),
        &|| members::next(state, &target.members),
        &|| restart::next_move(state, &target.moving),
        &|| route.map_or(Ok(None), |route| route.next(state)),
        &|| match &target.chore {
            Some(Chore::Restart(ids)) => restart::next(state, ids, Task::Restart),
            Some(Chore::Defrag(ids)) => defrag::next(state, ids),
            Some(Chore::Lead(id)) => leader::next(state, *id),
            Some(Chore::Start(id)) => gather(state, &[*id], "only a member that has its data can be started again"),
            None => Ok(None),
        },
    ];
    parts.into_iter().find_map(|part| part().transpose()).transpose()
}

/// A quorum that the plan's own work has left wanting: a voter yet to start, or the outage of a swap or a restart.
fn revive(state: &State, target: &Target) -> Option<Move> {
    let stops = |id: MemberId| {
        let is_marked = [Task::Restart, Task::Move, Task::Unforce].iter().any(|&it| state.marks.get(it, id).is_some());
        target.version.is_some() || is_marked || matches!(target.chore, Some(Chore::Start(own)) if own == id)
    };
    let rescue = members::rescue(state, &target.members).filter(|_| state.live_voters().next().is_some());
    rescue.or_else(|| match *state.situation().voters_with_health(Some(false)) {
        [id] if stops(id) && state.has_run(id) && !state.lost.contains(&id) => Some(state.bring_back(id)),
        _ => None,
    })
}
