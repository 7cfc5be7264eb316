//! The next move of a round of defragmenting, after which a NOSPACE alarm is disarmed.

use super::marks::{Mark, Task};
use super::rounds::{gather, take_turn};
use super::state::{Awaited, Gauges, Halt, Move, Next, State};
use crate::MemberId;
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::reasons::RemedyCode;
use crate::inspect::words::{Names, agree};

/// A database that takes writes has about this much free at any time, even just after it was defragmented.
const LEAST_GAIN_BYTES: u64 = 1 << 20;
const LEAST_GAIN_PERCENT: u64 = 1;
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
        let give = "If it is being defragmented, wait for that to end. Otherwise start it, or name the other members.";
        return Err(Halt::unknown(&[id], Code::MemberDown, reason, give));
    }
    let due =
        voters.into_iter().filter(|&id| !state.marks.is_done(Task::Defrag, id) && is_worthwhile(state.gauges(id)));
    match take_turn(state, due, |id, outage| Move::Defragment { id, outage })? {
        None => state.no_space.first().map(|&id| require_room(state).map(|()| Move::Disarm(id))).transpose(),
        work => Ok(work),
    }
}

/// Marks the members whose file has shrunk, which nothing else makes it do, and those that have nothing to gain.
pub(super) fn take_proof(state: &mut State, ids: &[MemberId]) {
    for &id in ids {
        let gauges = state.gauges(id);
        let has_shrunk = |now| matches!(state.marks.get(Task::Defrag, id), Some(Mark::At(before)) if now < before);
        if gauges.size.is_some_and(has_shrunk) || !is_worthwhile(gauges) {
            state.marks.set(Task::Defrag, id, Mark::Done);
        }
    }
}

/// Without the sizes it may be.
pub(super) fn is_worthwhile(Gauges { size, in_use, quota, .. }: Gauges) -> bool {
    let Some((size, in_use)) = size.zip(in_use) else { return true };
    let makes_room = quota.is_some_and(|quota| !has_room(size, quota) && has_room(in_use, quota));
    makes_room || size.saturating_sub(in_use) >= LEAST_GAIN_BYTES.max(size / 100 * LEAST_GAIN_PERCENT)
}

fn has_room(size: u64, quota: u64) -> bool {
    size <= quota / 100 * FULLEST_PERCENT
}

/// Any member that is over its quota raises the alarm again, even a learner.
fn require_room(state: &State) -> Result<(), Halt> {
    let room = |id| state.gauges(id).size.zip(state.gauges(id).quota).map(|(size, quota)| has_room(size, quota));
    let select = |wanted| Vec::from_iter(state.ids().filter(|&id| state.has_run(id) && room(id) == wanted));
    let (full, unknown) = (select(Some(false)), select(None));
    if !full.is_empty() {
        let (who, its) = (state.cluster.labels(&full), agree(&full, "its", "their"));
        let reason = format!(
            "{who} would still use over {FULLEST_PERCENT}% of {its} quota, so the NOSPACE alarm would be raised again."
        );
        let instead = "Delete keys and run `etcdctl compact` first, or raise --quota-backend-bytes with a restart.";
        return Halt::refuse(&full, (Code::NospaceAlarm, reason), (RemedyCode::PrepareCluster, instead));
    }
    if !unknown.is_empty() {
        let who = state.cluster.labels(&unknown);
        let reason =
            format!("The size or the quota of the database is unknown for {who}, and so is whether there is room.");
        let give = "Ask the live cluster, with every member running. Before 3.6 only /metrics gives the quota.";
        return Err(Halt::unknown(&unknown, Code::NospaceAlarm, reason, give));
    }
    Ok(())
}
