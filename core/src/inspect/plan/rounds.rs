//! Taking members out of service one at a time: whose turn it is, and who must be back first.

use super::state::{Halt, Move, Next, State};
use crate::MemberId;
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::question::Subject;
use crate::inspect::advise::reasons::RemedyCode;
use crate::inspect::advise::safety::{GIVE_STATUS, judge};
use crate::inspect::words::{Names, agree};

/// The next move of a round over the members that are due: learners first, the leader last.
///
/// `work` makes the move for a member, given whether it is an outage.
pub(super) fn take_turn(
    state: &State,
    due: impl IntoIterator<Item = MemberId>,
    work: impl FnOnce(MemberId, bool) -> Move,
) -> Next {
    let is_voter = |id| state.cluster.configuration().is_voter(id);
    let order = |&id: &MemberId| (state.is_up(id) == Some(true), is_voter(id), state.seen.leader == Some(id));
    let Some(id) = due.into_iter().min_by_key(order) else { return Ok(None) };
    if let Some(wait) = state.straggler() {
        return Ok(Some(wait));
    }
    let stop = judge(state.situation(), &Subject::Stop(vec![id]));
    // One or two voters cannot do without any. Any other loss of the quorum can be avoided.
    let votes = state.votes();
    let outage = stop.safe == Some(false) && votes.voters <= 2 && votes.up == votes.voters;
    if stop.safe != Some(true) && !outage {
        return Err(Halt { is_refusal: stop.safe.is_some(), reasons: stop.reasons });
    }
    if state.seen.leader == Some(id) && !outage {
        return Ok(state.hand_over(state.live_voters().filter(|&other| other != id)));
    }
    Ok(Some(work(id, outage)))
}

/// The move that brings one of these members back in touch, if any is not. `why` says why they are needed.
pub(super) fn gather(state: &State, ids: &[MemberId], why: &str) -> Next {
    let cluster = &state.cluster;
    let select =
        |wanted: &dyn Fn(MemberId) -> bool| -> Vec<MemberId> { ids.iter().copied().filter(|&id| wanted(id)).collect() };
    let unstarted = select(&|id| !state.has_run(id) && state.is_up(id) != Some(true));
    if !unstarted.is_empty() {
        let (who, has) = (cluster.labels(&unstarted), agree(&unstarted, "has", "have"));
        let reason = format!("{who} {has} never started, and {why}.");
        let instead = format!("Start or remove {who} first.");
        return Halt::refuse(&unstarted, (Code::UnstartedMember, reason), (RemedyCode::StartMember, instead));
    }
    let lost = select(&|id| state.lost.contains(&id));
    if !lost.is_empty() {
        let who = cluster.labels(&lost);
        let reason = format!("The data of {who} is lost, and {why}.");
        let instead = format!("Replace or remove {who} first.");
        return Halt::refuse(&lost, (Code::DataLost, reason), (RemedyCode::ReplaceMember, instead));
    }
    let unseen = select(&|id| state.is_up(id).is_none());
    if !unseen.is_empty() {
        let reason = format!("The health of {} is unknown.", cluster.labels(&unseen));
        return Err(Halt::unknown(&unseen, Code::HealthUnknown, reason, GIVE_STATUS));
    }
    Ok(select(&|id| state.is_up(id) == Some(false)).first().map(|&id| state.bring_back(id)))
}
