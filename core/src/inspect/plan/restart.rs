//! The next move of a rolling restart, and of a change of peer URLs, which takes one.

use super::marks::{Mark, Task};
use super::rounds::{gather, take_turn};
use super::state::{Awaited, Move, Next, State};
use super::target::Moving;
use crate::{Change, MemberId};

const WHY: &str = "only a member that has its data can be restarted";

/// Restarts each of these members, unless the marks show that it has been.
pub(super) fn next(state: &State, ids: &[MemberId], task: Task) -> Next {
    let is_due = |id: &MemberId| !state.marks.is_done(task, *id);
    // A member that runs and is cut off, as by an expired certificate, may need its restart to come back.
    let is_awaited = |id: &MemberId| !(is_due(id) && state.running.contains(id) && state.is_up(*id) == Some(false));
    let awaited: Vec<MemberId> = ids.iter().copied().filter(is_awaited).collect();
    if let Some(start) = gather(state, &awaited, WHY)? {
        return Ok(Some(start));
    }
    if let Some(&late) = ids.iter().find(|&id| !is_due(id) && state.situation().is_late(*id)) {
        return Ok(Some(Move::Wait(Awaited::CatchUp(late))));
    }
    take_turn(state, ids.iter().copied().filter(is_due), |id, outage| Move::Restart { id, task, outage })
}

/// Restarts each member on its new URLs, and then lists those.
///
/// In this order a run that has lost its marks repeats a restart. In the other, it would find the URLs listed and call
/// the goal met while the member listened on the old ones. Between the two steps the member dials its peers itself.
pub(super) fn next_move(state: &State, moving: &[Moving]) -> Next {
    let left: Vec<&Moving> = moving.iter().filter(|it| it.is_pending(&state.cluster)).collect();
    if let Some(Moving { id, peer_urls }) = left.iter().find(|it| state.marks.is_done(Task::Move, it.id)) {
        return state.propose(Change::UpdatePeerUrls { id: *id, peer_urls: peer_urls.clone() }).map(Some);
    }
    let moved = state.ids().filter(|&id| state.marks.is_done(Task::Move, id));
    next(state, &Vec::from_iter(moved.chain(left.iter().map(|it| it.id))), Task::Move)
}

/// Marks the restarts that this look proves.
pub(super) fn take_proof(state: &mut State) {
    for id in Vec::from_iter(state.ids()) {
        match state.gauges(id).started_ms {
            Some(now) => state.marks.settle_restart(id, |before| before != 0 && is_another_process(before, now)),
            None if state.sees_stops && state.is_up(id) == Some(false) => state.marks.settle_restart(id, |_| true),
            None => {}
        }
    }
}

/// Notes which process of the member is to be replaced.
pub(super) fn await_restart(state: &mut State, id: MemberId, task: Task) {
    if matches!(state.marks.get(task, id), None | Some(Mark::At(0))) {
        let started_ms = state.gauges(id).started_ms.or(state.sees_stops.then_some(0));
        started_ms.into_iter().for_each(|started_ms| state.marks.set(task, id, Mark::At(started_ms)));
    }
}

/// Linux gives a start time as hundredths of a second after a boot time in whole seconds, and that moves when the clock
/// is set. So a change of a few whole seconds is no proof.
fn is_another_process(before_ms: u64, now_ms: u64) -> bool {
    const LARGEST_CORRECTION_MS: u64 = 2_000;
    let change_ms = now_ms.abs_diff(before_ms);
    !change_ms.is_multiple_of(1_000) || now_ms > before_ms.saturating_add(LARGEST_CORRECTION_MS)
}
