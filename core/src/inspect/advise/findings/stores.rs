//! Findings about a member's two stores, which etcd's own bugs can leave different.

use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::candidates::release;
use crate::inspect::assess::proof::Basis;
use crate::inspect::assess::stores::{Damage, DamageKind};
use crate::inspect::read::evidence::{MemberList, Origin};
use crate::inspect::words::{Names, agree, count, list, printable};
use crate::value::release::Behaviour;
use crate::value::sort::distinct;
use crate::{MemberId, quorum};

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let members = &assessment.members;
    let mut findings: Vec<Finding> = assessment.damage.iter().map(describe_damage).collect();

    let former = members.with_basis(Basis::FormerMember);
    if !former.is_empty() && findings.iter().all(|finding| finding.code != Code::ZombieMember) {
        let message = format!(
            "The cluster has a leader, although too few of its {} are up for a quorum. So Raft does not count {}, \
            which {} probably removed long ago.",
            count(members.all.len() as u32, "listed member"),
            members.labels(&former),
            agree(&former, "was", "were"),
        );
        findings.push(Finding::new(Code::ZombieMember, former, message, zombie_advice()));
    }
    let named: Vec<MemberId> = findings.iter().flat_map(|finding| finding.members.clone()).collect();
    let twins = members.select(|member| members.all.iter().any(|other| other.shares_peer_url(member)));
    let suspects = members
        .select(|member| twins.contains(&member.id) && member.up != Some(true) && member.reachable.holds != Some(true));
    if !suspects.is_empty() && !suspects.iter().any(|id| named.contains(id)) {
        let message = format!(
            "{} share peer URLs, which etcd never allows, so some of them are removed members that have \
                reappeared.",
            members.labels(&twins)
        );
        findings.push(Finding::new(Code::ZombieMember, suspects, message, zombie_advice()));
    }
    findings.extend(unchecked(assessment));
    findings
}

fn zombie_advice() -> String {
    let fixed = Behaviour::RepairsBackend.since_release();
    format!(
        "On 3.5, run {fixed} or later on every member before going to 3.6. That release deletes the stale entries. \
        On 3.6, remove each former member by its ID."
    )
}

fn describe_damage(Damage { kind, backend, members: ids }: &Damage) -> Finding {
    let source = printable(&backend.source);
    let name = |reference: &MemberList| match reference.origin {
        Origin::Log => ("its v2 store", ""),
        _ => ("the running cluster", " That is harmless only if the file is older than the change."),
    };
    let stale_advice = format!(
        "Run {} or later on every member, then look at the data again. If the learner flag is still there, replace \
        this member or upgrade it to 3.6. etcd 3.6 repairs the flag from the v2 store, and 3.7 does not.",
        Behaviour::RepairsLearners.since_release()
    );
    let has_learners = |names| {
        format!("The backend of {source} has {} as {}", with_ids(names, ids), agree(ids, "a learner", "learners"))
    };
    let (code, message, advice) = match *kind {
        DamageKind::Zombies(reference) => {
            let voters = |list: &MemberList| list.select(|member| member.is_learner != Some(true)).len();
            let is_taken = |url: &&String| reference.members.iter().any(|member| member.peer_urls.contains(url));
            let urls = ids.iter().filter_map(|&id| backend.member(id)).flat_map(|member| &member.peer_urls);
            let urls = distinct(urls.filter(is_taken).map(|url| printable(url)));
            let repeats = if urls.is_empty() {
                String::new()
            } else {
                format!(" Current members also use the URLs {}.", list(urls))
            };
            let (other, caveat) = name(reference);
            let message = format!(
                "The backend of {source} lists {}, but {other} does not. etcd 3.6 trusts the backend, and would \
                count on a quorum of {} although there are {} real voters.{repeats}{caveat}",
                with_ids(backend, ids),
                quorum(voters(backend)),
                voters(reference),
            );
            (Code::ZombieMember, message, zombie_advice())
        }
        DamageKind::StaleLearners(reference) => {
            let (other, caveat) = name(reference);
            let message = format!(
                "{}, but {other} says voter. etcd 3.6 trusts the backend, and fails to start if that has more \
                learners than the limit.{caveat}",
                has_learners(reference)
            );
            (Code::StaleLearner, message, stale_advice)
        }
        DamageKind::VotingLearners => {
            let message = format!(
                "{}, but its Raft configuration says voter, so the backend missed a promotion.",
                has_learners(backend)
            );
            (Code::StaleLearner, message, stale_advice)
        }
        DamageKind::TooManyLearners => {
            let message = format!(
                "{}. Before 3.6 there can be only one learner, so the backend missed a promotion.",
                has_learners(backend)
            );
            (Code::StaleLearner, message, stale_advice)
        }
        DamageKind::Other(reference) => {
            let message =
                format!("The backend of {source} and {} differ about {}.", name(reference).0, with_ids(reference, ids));
            let fixed = Behaviour::UpdatesBackend.since_release();
            (
                Code::StoresDisagree,
                message,
                format!("Repeat the change on {fixed} or later, or replace this member, before going to 3.6."),
            )
        }
    };
    Finding::new(code, ids.clone(), message, advice)
}

/// A cluster that has yet to switch stores is never clean on the word of one of them.
fn unchecked(assessment: &Assessment) -> Option<Finding> {
    let release = release(assessment).or(assessment.versions.cluster.clone());
    let has = |origin| assessment.sources.lists().any(|list| list.origin == origin);
    let is_compared = has(Origin::Backend) && (has(Origin::Log) || has(Origin::Live));
    let may_be_old = release.is_none_or(|release| !Behaviour::LoadsBackend.is_in(&release));
    let message = "Before 3.6 a member keeps two member lists, and these sources show only one. The other may \
        still hold removed members, or voters marked as learners.";
    let advice = "Before upgrading to 3.6, inspect a copy of each member's data directory.";
    (assessment.members.list.is_some() && may_be_old && !is_compared)
        .then(|| Finding::new(Code::StoresUnchecked, [], message, advice))
}

/// A zombie often has a living member's name, so the ID is always given.
fn with_ids(names: &MemberList, ids: &[MemberId]) -> String {
    list(ids.iter().map(|&id| match names.member(id).filter(|member| !member.name.is_empty()) {
        Some(member) => format!("{} ({id})", printable(&member.name)),
        None => id.to_string(),
    }))
}
