//! The next move from a lost quorum back to one. Growing back is then a goal like any other.
//!
//! Forcing a new cluster cannot be undone, so it comes last: only if the loss is proven, no start could end it, and no
//! voter that might hold more has been passed over.

use super::marks::{Mark, Task};
use super::recovery::{Recovery, Sighting, restore_backup};
use super::restart;
use super::state::{Halt, Move, Next, State};
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::words::{Names, agree};
use crate::{MemberId, quorum};

/// Marks that the cluster has its quorum, if it has.
pub(super) fn take_proof(state: &mut State) {
    let leader = state.seen.leader.filter(|_| state.votes().has_quorum == Some(true));
    if let Some(leader) = leader.filter(|_| !is_over(state)) {
        state.marks.clear(Task::Survivor);
        state.marks.set(Task::Led, leader, Mark::Done);
    }
}

/// Whether the cluster has had its quorum back.
pub(super) fn is_over(state: &State) -> bool {
    state.marks.members(Task::Led).next().is_some()
}

/// `recovery` is there if the loss of the quorum is proven.
pub(super) fn next(state: &State, recovery: Option<&Recovery>) -> Next {
    let cluster = &state.cluster;
    if state.has_signs_of_leader {
        let why = "A voter still has a leader, so the quorum is not proven to be lost.";
        let give = "Try again in a few seconds. If the leader stays, the other voters are running but cannot be \
            reached from here.";
        return Err(Halt::unknown(&[], Code::HealthUnknown, why, give));
    }
    let has_data = |id: &MemberId| state.has_run(*id) && !state.lost.contains(id);
    let with_data: Vec<MemberId> = cluster.voters().map(|voter| voter.id).filter(has_data).collect();
    if with_data.len() >= quorum(cluster.voters().count()) {
        let is_stopped = |id: &&MemberId| !state.answering.contains(id) && state.is_up(**id) != Some(true);
        return with_data.iter().find(is_stopped).map(|&id| Some(Move::Revive(id))).ok_or_else(|| {
            let why =
                format!("{} are running and are enough for a quorum, but have no leader.", cluster.labels(&with_data));
            let mend = "Wait for an election. If none comes, fix the network or the certificates between them.";
            let (cause, remedy) = (Cause::new(Code::NoLeader, &with_data, why), RemedyCode::FixNetwork);
            Halt { is_refusal: false, reasons: Reasons::new(cause, Remedy::new(remedy, &with_data, mend)) }
        });
    }

    let Some(recovery) = recovery else {
        let give = "Give a member's data directory, or ask a member that says that it has no leader.";
        return Err(Halt::unknown(&[], Code::HealthUnknown, "Nothing proves that the quorum is lost.", give));
    };
    let survivor = choose(state, recovery)?;
    if !cluster.rules().is_etcd() {
        let reason = "Too few voters have their data, and only etcd can be forced into a new cluster.".into();
        let instead = format!("Start a new cluster whose only voter has the data of {}.", cluster.label(survivor));
        return Halt::refuse(&[survivor], (Code::QuorumLost, reason), (RemedyCode::Recover, instead));
    }
    let other = state.answering.iter().find(|&&id| id != survivor);
    Ok(Some(other.map_or(Move::Force(survivor), |&id| Move::Stop(id))))
}

/// The survivor. A choice that is marked stands once the others have been stopped, and can no longer be seen.
pub(super) fn choose(state: &State, recovery: &Recovery) -> Result<MemberId, Halt> {
    let is_marked = |id: &MemberId| {
        let index = recovery.members.iter().find(|it| it.id == *id).and_then(|it| it.commit_index);
        matches!((state.marks.get(Task::Survivor, *id), index), (Some(Mark::At(then)), Some(now)) if now <= then)
    };
    let unseen = recovery.members.iter().filter(|it| !it.is_learner && it.seen == Sighting::Unseen).map(|it| it.id);
    let unseen: Vec<MemberId> = unseen.filter(|id| !recovery.unfit.contains(id)).collect();
    if !unseen.is_empty() && !recovery.survivor.as_ref().is_some_and(is_marked) {
        let (who, its) = (state.cluster.labels(&unseen), agree(&unseen, "its", "their"));
        let why = format!("The Raft log of {who} has not been read, and it may hold writes that no other member has.");
        let give = format!(
            "Give {its} data directory with --from, or say with --lost that it is gone. A member that was restarted \
            without a quorum may not answer, but it still has its log."
        );
        return Err(Halt::unknown(&unseen, Code::HealthUnknown, why, &give));
    }
    recovery.survivor.map_or_else(
        || {
            let reason = "No voter with undamaged data is left.".into();
            let restore = restore_backup(state.ids().find_map(|id| state.binary(id)));
            let instead = format!("{restore} `roster recover --snapshot FILE` gives each member's command.");
            Halt::refuse(&recovery.unfit, (Code::LastVoter, reason), (RemedyCode::Recover, instead))
        },
        Ok,
    )
}

/// A process that kept `--force-new-cluster` would drop every newcomer at its next start. No request shows a flag, so a
/// lone member is always restarted without it before the cluster grows.
pub(super) fn drop_flag(state: &State) -> Next {
    match state.cluster.members() {
        [only] if state.cluster.rules().is_etcd() => restart::next(state, &[only.id], Task::Unforce),
        _ => Ok(None),
    }
}
