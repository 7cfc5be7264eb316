//! The next move towards a set of members.

use super::recovery::restore_backup;
use super::state::{Awaited, Halt, Move, Next, State};
use super::target::{Membership, Wanted};
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::reasons::RemedyCode;
use crate::inspect::assess::directory::Directory;
use crate::inspect::words::{Names, printable};
use crate::{Change, Member, MemberId};

/// The order of the cases is the order of the work.
pub(super) fn next(state: &State, goal: &Membership) -> Next {
    let cluster = &state.cluster;
    let remove = |id| state.propose(Change::Remove { id }).map(Some);
    let outgoing: Vec<&Member> = goal.outgoing.iter().filter_map(|&id| cluster.member(id)).collect();
    let mut present = Vec::new();
    let mut absent = Vec::new();
    for wanted in &goal.wanted {
        match holder(state, goal, wanted)? {
            Some(member) => present.push((wanted, member)),
            None => absent.push(wanted),
        }
    }

    if let Some(join) = rescue(state, goal) {
        return Ok(Some(join));
    }
    if let Some(&id) = goal.outgoing.iter().find(|&&id| cluster.member(id).is_none() && state.is_up(id) == Some(true)) {
        return Ok(Some(Move::Stop(id)));
    }
    // These give no vote, and hold a learner slot or raise the quorum.
    let is_silent = |id| state.is_up(id) != Some(true) && state.seen.leader != Some(id);
    if let Some(idle) = outgoing.iter().find(|member| member.is_learner || is_silent(member.id)) {
        return remove(idle.id);
    }
    if let Some(corrupt) = outgoing.iter().find(|member| state.has_bad_data(member.id)) {
        if state.votes().voters == 1 {
            let reason = format!(
                "{} is corrupt, and is the only voter, so a new member would copy its data.",
                cluster.label(corrupt.id)
            );
            let restore = restore_backup(state.binary(corrupt.id));
            return Halt::refuse(&[corrupt.id], (Code::LastVoter, reason), (RemedyCode::Recover, restore));
        }
        // It goes before anything joins, and may not lead meanwhile: a newcomer gets the leader's data.
        let is_corrupt = |id: &MemberId| state.has_bad_data(*id);
        let heir = state.hand_over(state.live_voters().filter(|id| !is_corrupt(id)));
        let handover = heir.filter(|_| state.seen.leader.as_ref().is_some_and(is_corrupt));
        return handover.map_or_else(|| remove(corrupt.id), |step| Ok(Some(step)));
    }
    let learners = present.iter().filter(|(_, member)| member.is_learner);
    if let Some((wanted, learner)) = learners.min_by_key(|(_, member)| state.is_up(member.id) != Some(true)) {
        return advance(state, goal, wanted, learner).map(Some);
    }

    // The leader goes last, so that leadership moves once.
    let leaver = outgoing.iter().min_by_key(|member| state.seen.leader == Some(member.id));
    let newcomer = absent.iter().find(|wanted| !outgoing.iter().any(|member| wanted.shares_socket(member)));
    // Growing first keeps the tolerance up. Beyond one extra voter it gains nothing, unless a vote is missing.
    let votes = state.votes();
    let has_spare = outgoing.len() > absent.len() && votes.reliable == votes.voters;
    match (leaver, newcomer) {
        (Some(leaver), None) if votes.voters == 1 => {
            let reason =
                format!("{} is the only voter, and a cluster cannot be left with none.", cluster.label(leaver.id));
            let instead = "Add another member first, on a host or port of its own.";
            Halt::refuse(&[leaver.id], (Code::LastVoter, reason), (RemedyCode::GrowCluster, instead))
        }
        (Some(leaver), _) if has_spare || newcomer.is_none() => match state.seen.leader {
            Some(leader) if leader == leaver.id => {
                hand_over(state, goal).map_or_else(|| remove(leader), |m| Ok(Some(m)))
            }
            _ => remove(leaver.id),
        },
        (_, Some(_)) if cluster.rules().is_etcd() && cluster.downgrade_target().is_some() => {
            let reason =
                "A downgrade is enabled, and until it ends a new member may fail to start on either release.".into();
            let instead = "Finish or cancel the downgrade first.";
            Halt::refuse(&[], (Code::DowngradeInProgress, reason), (RemedyCode::ChangeRelease, instead))
        }
        (_, Some(wanted)) => state.propose(Change::Add { member: as_learner(state, wanted) }).map(Some),
        _ => Ok(None),
    }
}

/// A wanted voter that has never started. Starting it needs no quorum, and may bring one back.
pub(super) fn rescue(state: &State, goal: &Membership) -> Option<Move> {
    goal.wanted.iter().find_map(|wanted| {
        let member = holder(state, goal, wanted).ok()??;
        let is_awaited = !member.is_learner && !member.is_started() && state.is_up(member.id) != Some(true);
        is_awaited.then(|| Move::Join(member.id, wanted.name.clone()))
    })
}

/// The member that is the wanted one. An unstarted member has no name, so the URL decides.
fn holder<'a>(state: &'a State, goal: &Membership, wanted: &Wanted) -> Result<Option<&'a Member>, Halt> {
    let cluster = &state.cluster;
    let staying = || cluster.members().iter().filter(|member| !goal.outgoing.contains(&member.id));
    let name = printable(&wanted.name);
    let holders: Vec<&Member> = staying().filter(|member| wanted.shares_url(member)).collect();
    let is_other = |member: &Member| {
        (member.is_started() && member.name != wanted.name)
            || !wanted.peer_urls.iter().all(|url| member.peer_urls.contains(url))
            || goal.wanted.iter().filter(|other| other.shares_url(member)).count() > 1
    };
    if let Some(other) = holders.iter().find(|member| is_other(member)) {
        let who = cluster.label(other.id);
        let reason = format!("A URL given for {name} belongs to {who}, which has another name or other URLs.");
        let instead =
            format!("Use the name and URLs that {who} has in the member list, or use another URL, or replace {who}.");
        return Halt::refuse(&[other.id], (Code::PeerUrlTaken, reason), (RemedyCode::CorrectRequest, instead));
    }
    if let Some(namesake) = staying().find(|member| holders.is_empty() && member.name == wanted.name) {
        let reason = format!("There is already a member named {name}, with other peer URLs.");
        let instead = format!("Use another name, or plan to replace {name}.");
        return Halt::refuse(&[namesake.id], (Code::DuplicateName, reason), (RemedyCode::CorrectRequest, instead));
    }
    Ok(holders.first().copied())
}

/// Takes a wanted learner one stage closer to its vote.
fn advance(state: &State, goal: &Membership, wanted: &Wanted, learner: &Member) -> Result<Move, Halt> {
    let (id, is_etcd) = (learner.id, state.cluster.rules().is_etcd());
    match state.is_up(id) {
        Some(true) => {}
        _ if !learner.is_started() || !is_etcd => return Ok(Move::Join(id, wanted.name.clone())),
        Some(false) => return Ok(state.bring_back(id)),
        None => {}
    }
    if !state.is_caught_up(id) {
        return Ok(Move::Wait(Awaited::CatchUp(id)));
    }
    // A joint swap never has the extra voter, with which the loss of one zone can cost the quorum.
    let leavers = goal.outgoing.iter().copied().filter(|&id| !is_etcd && state.cluster.member(id).is_some());
    let swap = match leavers.min_by_key(|&id| state.seen.leader == Some(id)) {
        Some(leader) if state.seen.leader == Some(leader) => hand_over(state, goal),
        Some(leaver) => {
            let changes = vec![Change::Promote { id }, Change::Remove { id: leaver }];
            state.propose(Change::EnterJoint { changes }).ok()
        }
        None => None,
    };
    swap.map_or_else(|| state.propose(Change::Promote { id }), Ok)
}

/// To a voter that stays.
fn hand_over(state: &State, goal: &Membership) -> Option<Move> {
    state.hand_over(state.live_voters().filter(|id| !goal.outgoing.contains(id)))
}

/// etcd picks the ID and learns the name itself. A service gets both from us, the same each time.
fn as_learner(state: &State, wanted: &Wanted) -> Member {
    let cluster = &state.cluster;
    let mut ids = (0..=i64::MAX).map(|salt| MemberId::derive(&wanted.peer_urls, "", Some(salt)));
    let id = ids.find(|&id| !cluster.is_removed(id) && state.seen.of(id).is_none());
    let member = Member::new(id.unwrap_or_else(|| cluster.unused_id()), &wanted.peer_urls).learner();
    if cluster.rules().is_etcd() { member } else { member.named(&wanted.name) }
}
