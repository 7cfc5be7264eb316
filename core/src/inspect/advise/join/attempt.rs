//! What happens when a member with an empty disk meets the running cluster.

use super::hosts::check_names;
use super::joiner::Joiner;
use super::obstacle::{Obstacle, Step};
use super::target::Target;
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::read::address::is_same_socket;
use crate::inspect::read::evidence::Origin;
use crate::inspect::words::{Names, agree, count, line, list};
use crate::value::release::{Behaviour, UNDECIDED_VERSION};
use crate::{ClusterId, Error, ErrorCode, Member, MemberId, Observation, Observations};

const USE_CORRECTED: &str = "Use the corrected flags.";

fn etcd_text(code: ErrorCode) -> Option<String> {
    code.etcd_text().map(String::from)
}

/// The ID under which the member runs in the cluster.
pub(super) fn attempt(joiner: &Joiner, target: &Target, assumptions: &mut Vec<Assumption>) -> Step<MemberId> {
    if joiner.is_new {
        return found(joiner, target).and_then(|id| check_version(joiner, target, id, assumptions).map(|()| id));
    }
    check_listener(joiner, target)?;
    check_peers(joiner, target)?;
    let id = match_members(joiner, target).map_err(|unmatched| match check_names(joiner, target) {
        Err(shared) => shared.quoting(unmatched.etcd_error),
        Ok(()) => unmatched,
    })?;
    check_version(joiner, target, id, assumptions)?;
    check_first_start(target, id)?;
    check_quorum(target, id)?;
    Ok(id)
}

/// With state `new` a member asks nobody for its ID, and joins only a cluster that it is a founder of.
fn found(joiner: &Joiner, target: &Target) -> Step<MemberId> {
    let (id, derived) = (joiner.own.id, joiner.listed.id());
    if let Some(member) = target.cluster.member(id).filter(|member| target.has_run(member)) {
        let error = target.answers_any(joiner.others()).then(|| format!("member {id} has already been bootstrapped"));
        return Err(target.lost_data(member).quoting(error));
    }
    let ids = |members: &[Member]| members.iter().map(|member| member.id).collect::<Vec<_>>();
    let is_same_cluster = match target.cluster.id() {
        Some(running) => Some(derived == Some(running)),
        None if ids(joiner.listed.members()) == ids(target.cluster.members()) => Some(true),
        // Those who share a founder's ID may have been founded with or without this member.
        None => {
            joiner.listed.members().iter().all(|member| target.cluster.member(member.id).is_none()).then_some(false)
        }
    };
    let is_added_later = target.owner(&joiner.own.peer_urls).is_some_and(|owner| owner.id != id);
    match (is_same_cluster, target.cluster.member(id)) {
        (Some(false), _) => Err(other_cluster(joiner, target.cluster.id())),
        (None, None) if is_added_later => Err(other_cluster(joiner, None)),
        (Some(true), Some(_)) => Ok(id),
        (None, Some(_)) => {
            let message = "This member starts as `new`, so it joins only if its flags lead to the running cluster's ID. No source gives that ID.";
            Err(Obstacle::new(
                FindingCode::ClusterIdUnknown,
                message,
                "Add the output of `etcdctl member list -w json`.",
            ))
        }
        (is_same_cluster, None) => {
            let error = is_same_cluster.map(|_| "the member has been permanently removed from the cluster".into());
            let (code, why) = match is_same_cluster.is_some() || target.cluster.is_removed(id) {
                true => (FindingCode::MemberRemoved, "was removed and is retired for good"),
                false => (FindingCode::NotAMember, "is not a member's"),
            };
            let message = format!("The member starts as `new`, so it takes the ID {id}, which {why}.");
            Err(Obstacle::new(code, message, target.how_to_add(&joiner.own.peer_urls)).about([id]).quoting(error))
        }
    }
}

/// `running` is the real cluster's ID, if it is known.
pub(super) fn other_cluster(joiner: &Joiner, running: Option<ClusterId>) -> Box<Obstacle> {
    let derived = joiner.listed.id().unwrap_or(ClusterId(0));
    let instead = running.map_or_else(|| "the running one".into(), |id| id.to_string());
    let message = format!(
        "The member starts as `new`, so it creates the separate cluster {derived} instead of joining {instead}."
    );
    let advice = "Start it with --initial-cluster-state=existing. If it has already started as `new`, set its data directory aside first.";
    // A member that lists only itself meets nobody, and runs on alone.
    let error = etcd_text(ErrorCode::ClusterIdMismatch).filter(|_| joiner.others().next().is_some());
    Obstacle::new(FindingCode::ClusterIdMismatch, message, advice).quoting(error)
}

pub(super) fn no_peer(message: &str, advice: &str) -> Box<Obstacle> {
    let error = "cannot fetch cluster info from peer urls".to_string();
    Obstacle::new(FindingCode::NoPeerToAsk, message, advice).quoting(error)
}

/// etcd compares peer URLs as text, so it lets `https` be added where a member listens for `http`.
fn check_listener(joiner: &Joiner, target: &Target) -> Step {
    let own = &joiner.own.peer_urls;
    let is_taken = |url: &String| !own.contains(url) && own.iter().any(|own| is_same_socket(own, url));
    let listens = |member: &&Member| {
        target.has_run(member) && !target.is_down(member.id) && member.peer_urls.iter().any(is_taken)
    };
    let Some(holder) = target.cluster.members().iter().find(listens).filter(|_| target.owner(own).is_some()) else {
        return Ok(());
    };
    let who = target.cluster.label(holder.id);
    let message =
        format!("{who} listens on the host and port of this member's peer URL, so this member cannot bind it.");
    let advice = format!("Remove this member and add it with another port, or remove and stop {who} first.");
    Err(Obstacle::new(FindingCode::AddressInUse, message, advice)
        .about([holder.id])
        .quoting("bind: address already in use".to_owned()))
}

fn check_peers(joiner: &Joiner, target: &Target) -> Step {
    let is_down = |listed: &Member| target.owner(&listed.peer_urls).is_some_and(|member| target.is_down(member.id));
    if joiner.others().all(is_down) {
        return Err(no_peer(
            "Every other member in --initial-cluster is down.",
            "List all members, and start one of them first.",
        ));
    }
    Ok(())
}

fn match_members(joiner: &Joiner, target: &Target) -> Step<MemberId> {
    let mut assigned = joiner.listed.clone();
    let (code, lead, etcd_error) = match assigned.assign_ids(&target.cluster, target.addresses) {
        Err(Error::UnresolvedHosts { hosts }) => return Err(Obstacle::unresolved(hosts)),
        Err(Error::MemberCountUnequal { listed, existing }) => (
            FindingCode::MemberCountUnequal,
            format!("--initial-cluster lists {}, but the cluster has {existing}", count(listed as u32, "member")),
            etcd_text(ErrorCode::MemberCountUnequal),
        ),
        Err(Error::PeerUrlsUnmatched { id, peer_urls }) => (
            FindingCode::PeerUrlsUnmatched,
            "The peer URLs in --initial-cluster are not the cluster's".into(),
            match joiner.listed.rules().has(Behaviour::MatchesInAnyOrder) {
                true => etcd_text(ErrorCode::PeerUrlsUnmatched)
                    .map(|text| format!("{text} ({id}, [{}])", peer_urls.join(" "))),
                false => Some("unmatched member while checking PeerURLs".into()),
            },
        ),
        result => {
            let own = assigned.members().iter().find(|member| member.name == joiner.own.name);
            match own.filter(|own| result.is_ok() && target.cluster.member(own.id).is_some()) {
                Some(own) => return Ok(own.id),
                None => (FindingCode::PeerUrlsUnmatched, "Several members resolve to one address".into(), None),
            }
        }
    };

    let is_listed = |member: &&Member| {
        joiner.listed.members().iter().any(|listed| target.same(&member.peer_urls, &listed.peer_urls))
    };
    let absent: Vec<&Member> = target.cluster.members().iter().filter(|member| !is_listed(member)).collect();
    let ids: Vec<MemberId> = absent.iter().map(|member| member.id).collect();
    let strangers = joiner.listed.members().iter().filter(|listed| target.owner(&listed.peer_urls).is_none());
    let describe = |name: &str, member: &Member| format!("{name} ({})", member.peer_urls.join(","));
    let strangers: Vec<String> = strangers.map(|member| describe(&member.name, member)).collect();

    let mut message = format!("{lead}.");
    if !absent.is_empty() {
        let who = list(absent.iter().map(|member| describe(&target.cluster.label(member.id), member)));
        message += &format!(" {who} {} in the cluster, but not in the flags.", agree(&ids, "is", "are"));
    }
    if !strangers.is_empty() {
        message += &format!(" The flags have {}, which the cluster does not.", list(strangers));
    }
    // If it reaches nobody, etcd fails earlier and in other words.
    let etcd_error = etcd_error.filter(|_| target.answers_any(joiner.others()));
    Err(Obstacle::new(code, message, USE_CORRECTED).about(ids).quoting(etcd_error))
}

fn check_version(joiner: &Joiner, target: &Target, id: MemberId, assumptions: &mut Vec<Assumption>) -> Step {
    let rules = joiner.listed.rules();
    let binary = rules.binary_version();
    let known = target.cluster_version(assumptions);
    let version = known.clone().unwrap_or_else(|| binary.line());
    if known.is_none() {
        let message = "The joiner's release suits the cluster version, which no source gives.";
        assumptions.push(Assumption::new(AssumptionCode::ClusterVersion, message));
    }
    let mut cluster = target.cluster.clone().with_rules(rules.clone()).with_version(version.clone());
    let is_downgrading = target.assessment.versions.downgrade_enabled == Some(true);
    if is_downgrading && known.is_none() {
        let message = "A downgrade is enabled, so which release may join depends on the cluster version. No source gives that version.";
        return Err(Obstacle::new(FindingCode::ReleaseUnknown, message, "Add the output of a member's /version."));
    }
    if is_downgrading {
        cluster = cluster.with_downgrade_target(
            target.assessment.versions.downgrade_target.clone().or(version.line_below()).unwrap_or(binary.line()),
        );
    }
    let reports =
        cluster.members().iter().map(|member| Observation::new(member.id).with_cluster_version(version.clone()));
    let verdict = match joiner.is_new {
        true => cluster.check_binary(),
        false => cluster.check_join(&Observations::new(reports).with_asked(id)),
    };
    let (own, theirs) = (line(binary), line(&version));
    match verdict {
        Err(Error::TooManyLearners { limit, learners }) => {
            let message = format!("The cluster has {} learners, but this member allows only {limit}.", learners.len());
            let advice = format!("Start it with --max-learners={}, or whatever the others have.", learners.len());
            let error = "too many learner members in cluster".to_string();
            Err(Obstacle::new(FindingCode::LearnerLimit, message, advice).about(learners).quoting(error))
        }
        Err(error) => {
            let (during, advice) = match is_downgrading {
                true => {
                    (" while a downgrade is enabled", "Let the downgrade finish, or cancel it, and then join.".into())
                }
                false => (
                    "",
                    format!(
                        "Run {theirs} on this member. To take the cluster back by one minor version instead, validate the \
                    downgrade, enable it, wait until it has taken effect, and only then swap binaries."
                    ),
                ),
            };
            let message = format!("etcd {own} cannot join a cluster of version {theirs}{during}.");
            Err(Obstacle::new(FindingCode::IncompatibleVersion, message, advice).quoting(etcd_text(error.code())))
        }
        // A cluster says 3.0 until every member has been heard from.
        Ok(()) if binary.line() > version.line_above() && version > UNDECIDED_VERSION => {
            let message = format!(
                "etcd lets {own} into a cluster of version {theirs}, but they cannot read each other's log: \
                the joiner or the running members crash."
            );
            Err(Obstacle::new(
                FindingCode::IncompatibleVersion,
                message,
                format!("Run {theirs} on it, and upgrade by one minor version at a time."),
            ))
        }
        Ok(()) => Ok(()),
    }
}

fn check_first_start(target: &Target, id: MemberId) -> Step {
    if let Some(member) = target.cluster.member(id).filter(|member| target.has_run(member)) {
        let error = "is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?".to_string();
        return Err(target.lost_data(member).quoting(error));
    }
    let is_recent =
        target.assessment.versions.cluster.as_ref().is_some_and(|version| Behaviour::LoadsBackend.is_in(version));
    if target.origin == Origin::Backend && !is_recent {
        let message = "A member that has run before cannot join on an empty disk. Before 3.6, a backend does not always show whether it has.";
        return Err(
            Obstacle::new(FindingCode::HealthUnknown, message, "Add the output of `etcdctl member list`.").about([id])
        );
    }
    Ok(())
}

/// A joiner announces itself through the log, so it waits for a quorum, of which it may be part.
fn check_quorum(target: &Target, id: MemberId) -> Step {
    if target.lacks_quorum(|voter| voter == id || !target.is_down(voter)) {
        let down = target.cluster.voters().map(|voter| voter.id).filter(|&voter| voter != id && target.is_down(voter));
        let message = "Even with this member the cluster has no quorum, so it would start and wait.";
        return Err(Obstacle::new(FindingCode::QuorumLost, message, "Start the voters that are down.").about(down));
    }
    Ok(())
}
