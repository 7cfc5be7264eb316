//! Findings about single members.

use crate::guard::observations::View;
use crate::guard::progress::require_promotable;
use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::candidates::releases_of;
use crate::inspect::assess::flaws::Flaw;
use crate::inspect::assess::members::{MemberStatus, Members};
use crate::inspect::assess::proof::Basis;
use crate::inspect::read::errors::{Failure, NO_LEADER, is_alarm};
use crate::inspect::words::{Names, list, printable};
use crate::value::sort::sort_by_key;
use crate::{Cluster, Error, Observations, Rules};

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let (members, seen) = (&assessment.members, assessment.observations());
    let has_quorum = assessment.votes().is_none_or(|votes| votes.has_quorum != Some(false));
    let mut in_order: Vec<&MemberStatus> = members.all.iter().collect();
    sort_by_key(&mut in_order, |&member| (member.is_nameless(), &member.name));
    let mut findings = Vec::new();
    for member in in_order {
        match member.up {
            Some(false) => findings.extend(absence(members, member, has_quorum)),
            Some(true) => findings.extend(progress(assessment, member, &seen)),
            None => {}
        }
        findings.extend(errors(members, member));
    }
    findings.extend(duplicate_names(members));
    findings
}

fn absence(members: &Members, member: &MemberStatus, has_quorum: bool) -> Vec<Finding> {
    let who = members.label(member.id);
    let finding = |code, message: String, advice: &str| Finding::new(code, [member.id], message, advice);
    let mut findings = Vec::new();
    if member.is_unstarted() {
        let urls = list(member.peer_urls.iter().flatten().map(|url| printable(url)));
        let weight = if member.is_learner == Some(false) { " It counts towards the quorum." } else { "" };
        let or_remove = if has_quorum { ", or remove it by its ID" } else { "" };
        let advice = format!(
            "Start it with --initial-cluster-state=existing{or_remove}. If it is in fact running, restart it, \
            because a backend from 3.5 has lost its name."
        );
        findings.push(finding(
            Code::UnstartedMember,
            format!("{who} was added at {urls} and has never started.{weight}"),
            &advice,
        ));
    }
    if member.is_learner == Some(true) {
        let advice = match has_quorum {
            true => "If nobody is about to start it, remove it by its ID. That does not affect the quorum.",
            false => "It has no vote, so bring the voters back first.",
        };
        findings.push(finding(
            Code::OrphanedLearner,
            format!("Learner {who} is not running, and holds a learner slot."),
            advice,
        ));
    } else if !member.is_unstarted() {
        let is_only_out_of_sight = member.in_touch.basis == Basis::NoAnswer && member.heard_by_leader == Some(true);
        let message = match member.in_touch.basis {
            Basis::NoLeader => format!("{who} is running, and says that it has no leader."),
            Basis::OlderTerm => format!("{who} is not following the leader, since it is in an older Raft term."),
            _ if is_only_out_of_sight => {
                format!("{who} does not answer this machine, though the leader hears from it.")
            }
            _ => format!("{who} is down or cut off."),
        };
        let advice = match has_quorum {
            _ if is_only_out_of_sight => "Check the network between this machine and its client URL.",
            _ if member.reachable.holds == Some(true) && !member.is_told_down() => {
                "Check the network and the certificates between its peer URL and the other members'."
            }
            true => {
                "Start it on its own data. If its data is lost, remove it and add it again as a learner. It cannot \
                rejoin under its old ID, whatever --initial-cluster-state says."
            }
            false => "Start it on its own data. Until there is a quorum again, the member list cannot be changed.",
        };
        findings.push(finding(Code::MemberDown, message, advice));
    }
    findings
}

fn progress(assessment: &Assessment, member: &MemberStatus, seen: &Observations) -> Vec<Finding> {
    let (id, who) = (member.id, assessment.members.label(member.id));
    let finding = |code, message: String, advice: &str| Finding::new(code, [id], message, advice);
    let lagging_learner = |index, leader_index| {
        let message = format!(
            "Learner {who} is too far behind to be promoted. It is at index {index}, and the leader at \
                {leader_index}."
        );
        finding(
            Code::LaggingLearner,
            message,
            "Wait, and look again. If its index does not rise, check its log and its disk.",
        )
    };
    let describe = |flaw| match flaw {
        Flaw::Lagging { index, leader_index } if !member.may_vote() => Some(lagging_learner(index, leader_index)),
        Flaw::Lagging { index, leader_index } => {
            let message =
                format!("{who} is {} entries behind, at index {index} of {leader_index}.", leader_index - index);
            Some(finding(Code::LaggingVoter, message, "Stop no other member until it has caught up."))
        }
        Flaw::Backlogged { applied, committed } => {
            let advice = "Stop no other member until it has caught up. If the gap lasts, check its log and its disk.";
            Some(finding(
                Code::ApplyBacklog,
                format!("{who} has applied {applied} of its {committed} committed entries."),
                advice,
            ))
        }
        Flaw::Corrupt | Flaw::Diverged | Flaw::Suspect => None,
    };
    if member.may_vote() || member.reliable.holds != Some(true) {
        return assessment.flaws.of(id, seen).filter_map(describe).collect();
    }
    let rules = releases_of(assessment, seen.leader).pop().and_then(|release| Rules::etcd(release).ok());
    match rules.map(|rules| require_promotable(&View::new(&Cluster::new(rules), seen), id)) {
        Some(Ok(())) => vec![finding(
            Code::PromotableLearner,
            format!("Learner {who} has caught up."),
            "Promote it, if it is meant to vote.",
        )],
        Some(Err(Error::LearnerNotReady { match_index, leader_index, .. })) => {
            vec![lagging_learner(match_index, leader_index)]
        }
        _ => Vec::new(),
    }
}

/// The errors that no other finding tells of.
fn errors(members: &Members, member: &MemberStatus) -> Option<Finding> {
    let is_told = |error: &String| is_alarm(error) || error.contains(NO_LEADER) || Failure::named_in(error).is_some();
    let errors: Vec<String> =
        member.errors.iter().filter(|error| !is_told(error)).map(|error| format!("{error:?}")).collect();
    let is_news = !errors.is_empty() && (member.up == Some(true) || member.reachable.basis == Basis::FailedCheck);
    let message = format!("A request to {} returned {}.", members.label(member.id), list(errors));
    let advice = "Read its log. A health check also fails when there is no quorum.";
    is_news.then(|| Finding::new(Code::MemberErrors, [member.id], message, advice))
}

fn duplicate_names(members: &Members) -> Option<Finding> {
    let ids = members.select(|member| members.all.iter().any(|other| other.shares_name(member)));
    let message = format!("{} have duplicate names.", members.labels(&ids));
    let advice = "No member can join until names are unique. If one of a pair is a former member that came \
        back with an upgrade to 3.6, remove it by its ID; otherwise restart it with another --name.";
    let is_explained = ids.iter().any(|&id| members.with_basis(Basis::FormerMember).contains(&id));
    (!ids.is_empty() && !is_explained).then(|| Finding::new(Code::DuplicateName, ids, message, advice))
}
