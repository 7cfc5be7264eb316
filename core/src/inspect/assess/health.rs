//! Whether each member can be reached, and whether it is in touch with the leader.

use super::attribution::Heard;
use super::leadership::{Leadership, named_leader};
use super::members::{MemberStatus, Members};
use super::options::AdviceOptions;
use super::proof::{Basis, Proof, unanimous};
use crate::MemberId;
use crate::inspect::read::errors::{Failure, is_alarm};
use crate::inspect::read::evidence::{EndpointReport, Origin};

pub(super) fn judge(
    members: &mut Members,
    heard: &[Heard],
    leadership: &Leadership,
    displaced: &[MemberId],
    options: &AdviceOptions,
) {
    for member in &mut members.all {
        let about: Vec<&Heard> = heard.iter().filter(|heard| heard.member == Some(member.id)).collect();
        let current: Vec<_> = about.iter().filter(|heard| heard.is_current).map(|heard| heard.report).collect();
        let is_stale = current.is_empty() && !about.is_empty();
        member.reachable = if is_stale { Proof::unknown(Basis::Stale) } else { reachable(&current) };
        member.heard_by_leader = heard_by_leader(member.id, heard, leadership);
        let proof = in_touch(member, &current, leadership);
        member.set_in_touch(if may_lead(member, &proof, leadership) { Proof::unknown(Basis::MayLead) } else { proof });
    }

    // A member that nobody asked may still be known to be down.
    let answering: Vec<_> = members.all.iter().filter(|member| member.reachable.holds == Some(true)).cloned().collect();
    // Some releases never write a name to the backend.
    let keeps_names = members.list.is_some_and(|list| list.origin != Origin::Backend);
    for member in &mut members.all {
        let is_displaced = displaced.contains(&member.id) || answering.iter().any(|up| up.shares_peer_url(member));
        let proof = match member.in_touch.basis {
            _ if leadership.leader() == Some(member.id) && !options.assume_up => continue,
            Basis::NotAsked if is_displaced => Proof::no(Basis::Displaced),
            Basis::NotAsked if member.is_nameless() && (keeps_names || options.assume_up) => {
                Proof::no(Basis::NeverStarted)
            }
            Basis::NotAsked | Basis::Answered if options.assume_up => Proof::yes(Basis::AsTold),
            _ => continue,
        };
        member.set_in_touch(proof);
    }
}

fn heard_by_leader(id: MemberId, heard: &[Heard], leadership: &Leadership) -> Option<bool> {
    let leader = leadership.leader()?;
    let own = || heard.iter().filter(|heard| heard.is_current && heard.member == Some(leader)).map(|it| it.report);
    let is_heard = own().any(|report| report.heard_peers.contains(&id));
    (is_heard || own().any(|report| report.silent_peers.contains(&id))).then_some(is_heard)
}

fn reachable(reports: &[&EndpointReport]) -> Proof {
    let proof = |report: &&EndpointReport| {
        let proof = match report.failure() {
            _ if report.has_answer() => Proof::yes(Basis::Answered),
            Some(failure) => Proof::of_failure(failure),
            None if report.healthy == Some(false) => Proof::unknown(Basis::FailedCheck),
            None => return None,
        };
        Some(proof.shown_by(report))
    };
    // A failed handshake at one URL outweighs silence at another, since something is running.
    let weight = |proof: &Proof| match proof.basis {
        Basis::Answered => 3,
        Basis::TlsFailed | Basis::WrongProtocol => 2,
        Basis::NoAnswer => 1,
        _ => 0,
    };
    reports.iter().filter_map(proof).max_by_key(weight).unwrap_or_default()
}

fn in_touch(member: &MemberStatus, reports: &[&EndpointReport], leadership: &Leadership) -> Proof {
    let judge = |report: &&EndpointReport| {
        let proof =
            if report.is_status() { Some(by_status(report, leadership)) } else { by_check(member, report, leadership) };
        proof.map(|proof| proof.shown_by(report))
    };
    let proofs: Vec<Proof> = reports.iter().filter_map(judge).collect();
    let mut silent = reports.iter().filter(|report| report.failure() == Some(Failure::Silence));
    let is_fitful =
        silent.any(|silent| reports.iter().any(|other| other.has_answer() && other.shares_endpoint(silent)));

    match (proofs.first(), unanimous(proofs.iter().map(|proof| proof.holds))) {
        (Some(proof), Some(Some(false))) => proof.clone(),
        _ if is_fitful => Proof::unknown(Basis::Contradictory),
        (Some(proof), Some(_)) => proof.clone(),
        (Some(_), None) => {
            proofs.iter().find(|proof| proof.holds.is_none()).cloned().unwrap_or(Proof::unknown(Basis::Contradictory))
        }
        // An answer to another question, such as `/version`, also comes from a member that is cut off.
        (None, _) => Proof { holds: member.reachable.holds.filter(|&answers| !answers), ..member.reachable.clone() },
    }
}

fn by_status(status: &EndpointReport, leadership: &Leadership) -> Proof {
    let named = named_leader(status);
    match *leadership {
        _ if status.is_leaderless() => Proof::no(Basis::NoLeader),
        // If it names the leader, it has found it and has yet to apply the first entry of its term.
        Leadership::Led { leader, term } if status.raft_term.is_some() && status.raft_term < term => {
            if named.is_some() && named == leader {
                Proof::unknown(Basis::OlderTerm)
            } else {
                Proof::no(Basis::OlderTerm)
            }
        }
        Leadership::Led { leader, term }
            if status.raft_term <= term && named.zip(leader).is_none_or(|(named, leader)| named == leader) =>
        {
            Proof::yes(Basis::FollowsLeader)
        }
        _ => Proof::unknown(Basis::LeaderUnsettled),
    }
}

fn by_check(member: &MemberStatus, report: &EndpointReport, leadership: &Leadership) -> Option<Proof> {
    let is_led = matches!(leadership, Leadership::Led { .. });
    if report.has_passed_check() {
        return Some(if is_led { Proof::yes(Basis::PassedCheck) } else { Proof::unknown(Basis::LeaderUnsettled) });
    }
    // A learner fails every check, an alarm fails everyone's, and so does the want of a quorum.
    let is_excused = member.is_learner != Some(false) || report.errors.iter().any(|error| is_alarm(error));
    let has_failed = report.healthy == Some(false) && report.failure().is_none() && !is_excused;
    (has_failed && is_led).then(|| Proof::no(Basis::FailedCheck))
}

/// A leader that the others follow is not down because we cannot reach it.
fn may_lead(member: &MemberStatus, proof: &Proof, leadership: &Leadership) -> bool {
    let is_silent = proof.basis == Basis::NoAnswer;
    match leadership {
        Leadership::Led { leader: Some(id), .. } => {
            *id == member.id && (is_silent || (proof.basis == Basis::FailedCheck && member.raft_term.is_none()))
        }
        _ => is_silent && member.may_vote() && leadership.has_signs_of_leader(),
    }
}
