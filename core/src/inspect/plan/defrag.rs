//! The next move of a round of defragmenting, after which a NOSPACE alarm is disarmed.

use super::marks::{Mark, Marks, Task};
use super::rounds::{gather, take_turn};
use super::state::{Awaited, Gauges, Halt, Move, Next, State};
use crate::MemberId;
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::reasons::RemedyCode;
use crate::inspect::words::{Names, agree};

/// A database that takes writes has about this much free at any time, even just after it was defragmented.
const LEAST_GAIN_BYTES: u64 = 1 << 20;
/// Any fuller, and the alarm would soon be raised again.
const FULLEST_PERCENT: u64 = 95;

/// etcd refuses the request on a learner, so only voters are defragmented.
pub(super) fn next(state: &State, ids: &[MemberId]) -> Next {
    if !state.cluster.rules().is_etcd() {
        let (reason, instead) = ("Only etcd has a database to defragment.".into(), "Choose another goal.");
        return Halt::refuse(&[], (Code::InvalidChange, reason), (RemedyCode::CorrectRequest, instead));
    }
    let voters: Vec<MemberId> = ids.iter().copied().filter(|&id| state.cluster.configuration().is_voter(id)).collect();
    // A member answers little or nothing while it is being defragmented, so silence is no reason to start it.
    if let Some(Move::Start(id) | Move::Wait(Awaited::CatchUp(id))) =
        gather(state, &voters, "only a running member can be defragmented")?
    {
        let reason = format!("{} is not in touch with the leader.", state.cluster.label(id));
        let give = "If it is being defragmented, wait for that to end. Otherwise start it, or defragment only the \
            other members.";
        return Err(Halt::unknown(&[id], Code::MemberDown, reason, give));
    }
    let due = voters.into_iter().filter(|&id| !state.marks.is_done(Task::Defrag, id));
    match take_turn(state, due, |id, outage| Move::Defragment { id, outage })? {
        None => state.no_space.first().map(|&id| require_room(state).map(|()| Move::Disarm(id))).transpose(),
        work => Ok(work),
    }
}

/// Marks the members that count one more defragmentation, or whose file has shrunk, and those that are left out.
pub(super) fn take_proof(state: &mut State, ids: &[MemberId]) {
    for &id in ids {
        let Gauges { defrags, size, .. } = state.gauges(id);
        let before = |task| if let Some(Mark::At(before)) = state.marks.get(task, id) { Some(before) } else { None };
        let is_counted = defrags.zip(before(Task::Defrag)).is_some_and(|(now, before)| now > before);
        let has_shrunk = size.zip(before(Task::Shrink)).is_some_and(|(now, before)| now < before);
        if is_counted || has_shrunk || is_left_out(state, &state.marks, id) {
            state.marks.set(Task::Defrag, id, Mark::Done);
        }
    }
}

/// Notes what the member's defragmentation is to change.
pub(super) fn await_proof(state: &mut State, id: MemberId) {
    match state.gauges(id) {
        Gauges { defrags: Some(count), .. } => state.marks.set(Task::Defrag, id, Mark::At(count)),
        Gauges { size: Some(size), .. } => state.marks.set(Task::Shrink, id, Mark::At(size)),
        _ => {}
    }
}

/// Without its metrics only a smaller file proves the work, so a member that seems to have little to gain is left out.
///
/// No other is: etcd counts what a compaction has freed as in use until later writes, and under an alarm none come.
pub(super) fn is_left_out(state: &State, marks: &Marks, id: MemberId) -> bool {
    let Gauges { defrags, size, in_use, .. } = state.gauges(id);
    let is_lean = |(size, in_use): (u64, u64)| size.saturating_sub(in_use) < LEAST_GAIN_BYTES.max(size / 100);
    let is_unproven = defrags.is_none() && marks.get(Task::Defrag, id).is_none();
    is_unproven && state.no_space.is_empty() && size.zip(in_use).is_some_and(is_lean)
}

fn has_room(size: u64, quota: u64) -> bool {
    size <= quota / 100 * FULLEST_PERCENT
}

/// Any member that is over its quota raises the alarm again, even a learner.
fn require_room(state: &State) -> Result<(), Halt> {
    let room = |id| match state.gauges(id) {
        Gauges { is_to_shrink: true, .. } => Some(true),
        Gauges { size, quota, .. } => size.zip(quota).map(|(size, quota)| has_room(size, quota)),
    };
    let select = |wanted| Vec::from_iter(state.ids().filter(|&id| state.has_run(id) && room(id) == wanted));
    let (full, unknown) = (select(Some(false)), select(None));
    if !full.is_empty() {
        let (who, uses, its) = (state.cluster.labels(&full), agree(&full, "uses", "use"), agree(&full, "its", "their"));
        let reason =
            format!("{who} {uses} over {FULLEST_PERCENT}% of {its} quota, so the NOSPACE alarm would be raised again.");
        let instead = "Delete keys and run `etcdctl compact` first, or raise --quota-backend-bytes with a restart.";
        return Halt::refuse(&full, (Code::NospaceAlarm, reason), (RemedyCode::PrepareCluster, instead));
    }
    if !unknown.is_empty() {
        let who = state.cluster.labels(&unknown);
        let reason =
            format!("It is not known whether there is room, since the database size or quota of {who} is unknown.");
        let give = "Ask the live cluster, with every member running. Before 3.6 only /metrics gives the quota.";
        return Err(Halt::unknown(&unknown, Code::NospaceAlarm, reason, give));
    }
    Ok(())
}
