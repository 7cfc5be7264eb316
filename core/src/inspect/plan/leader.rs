//! The next move towards a given leader.

use super::state::{Awaited, Halt, Move, Next, State};
use crate::MemberId;
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::reasons::RemedyCode;
use crate::inspect::advise::safety::GIVE_STATUS;
use crate::inspect::words::Names;

/// A leader takes no write while it hands over, so the heir must be ready to take over at once.
pub(super) fn next(state: &State, id: MemberId) -> Next {
    let who = state.cluster.label(id);
    if state.seen.leader == Some(id) {
        return Ok(None);
    }
    if !state.cluster.configuration().is_voter(id) {
        let (reason, instead) = (format!("{who} is a learner, and cannot lead."), format!("Promote {who} first."));
        return Halt::refuse(&[id], (Code::InvalidChange, reason), (RemedyCode::PromoteLearner, instead));
    }
    match state.situation().is_reliable(id) {
        _ if state.is_up(id) == Some(false) => {
            let (reason, instead) = (format!("{who} is down or cut off."), format!("Bring {who} back first."));
            Halt::refuse(&[id], (Code::MemberDown, reason), (RemedyCode::StartMember, instead))
        }
        _ if state.has_bad_data(id) => {
            let reason =
                format!("The data of {who} is corrupt or has diverged, and a leader sends its data to other members.");
            Halt::refuse(&[id], (Code::DataDiverged, reason), (RemedyCode::ReplaceMember, format!("Replace {who}.")))
        }
        Some(false) => Ok(Some(Move::Wait(Awaited::CatchUp(id)))),
        Some(true) if state.seen.leader.is_some() => Ok(Some(Move::HandOver(id))),
        _ => {
            let reason = format!("It is not known who leads, or whether {who} is up and has caught up.");
            Err(Halt::unknown(&[id], Code::HealthUnknown, reason, GIVE_STATUS))
        }
    }
}
