//! Whether a request would be accepted. [`Cluster::check`] decides, once for each thing that might be so.

use super::votes::{Votes, health};
use super::words::{Names, agree, count, line};
use super::worlds::World;
use crate::{Change, Cluster, Error, MemberId, Observation, Observations};

/// Long enough for any guard.
pub(crate) const STEADY_MS: u64 = 60_000;

/// How one member would answer.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Reply {
    Accepted,
    Refused(Error),
    /// It is down, or it proposes a change that cannot commit.
    Silence,
}

/// Every reply that is possible in one world. With `seek_leader`, no leader means an unknown one.
pub(crate) fn replies(world: &World, observations: &Observations, change: &Change, seek_leader: bool) -> Vec<Reply> {
    let cluster = &world.cluster;
    let is_up = |id| health(cluster, observations, id);
    let can_commit = Votes::count(cluster.configuration(), is_up).has_quorum != Some(false);
    let reply = |answer: Result<(), Error>| match answer {
        // A learner limit or a taken URL is found only after the commit.
        Err(error) if can_commit || cluster.validate(change).as_ref() != Err(&error) || is_at_once(&error) => {
            Reply::Refused(error)
        }
        Ok(()) if can_commit => Reply::Accepted,
        _ => Reply::Silence,
    };
    let mut replies = Vec::new();
    for &asked in &world.askers {
        if is_up(asked) == Some(false) {
            replies.push(Reply::Silence);
            continue;
        }
        let mut seen = steady(observations).with_asked(asked);
        seen.leader = seen.leader.or(seek_leader.then_some(asked));
        match cluster.check(change, &seen) {
            Err(Error::NotObserved { .. }) => {
                replies.extend(extremes(cluster, &seen, change).map(|seen| reply(cluster.check(change, &seen))));
            }
            answer => replies.push(reply(answer)),
        }
    }
    if replies.is_empty() {
        replies.push(Reply::Silence);
    }
    replies.dedup();
    replies
}

fn is_at_once(error: &Error) -> bool {
    matches!(error, Error::InvalidUrl { .. } | Error::Unsupported { .. })
}

/// The same, with every connection of unknown length taken to be old.
pub(crate) fn steady(observations: &Observations) -> Observations {
    let mut observations = observations.clone();
    observations.members.iter_mut().for_each(|seen| seen.connected_ms = seen.connected_ms.or(Some(STEADY_MS)));
    observations
}

/// Guards only get easier with more members up and more log, so the extremes of what is unknown bound the rest.
/// The member that the change is about is the exception, and is tried both ways.
fn extremes(cluster: &Cluster, seen: &Observations, change: &Change) -> impl Iterator<Item = Observations> {
    const FAR: u64 = u64::MAX;
    let is_target = |id| change.parts().iter().any(|part| part.member_id() == Some(id));
    [(true, true), (true, false), (false, true), (false, false)].into_iter().map(move |(at_best, target_at_best)| {
        let complete = |id: MemberId| {
            let mut known = seen.of(id).cloned().unwrap_or_else(|| Observation::new(id));
            let at_best = if is_target(id) { target_at_best } else { at_best };
            let is_live_voter = known.up == Some(true) && cluster.configuration().is_voter(id);
            let index = match is_target(id) {
                true if at_best || is_live_voter => FAR,
                true => 0,
                false if at_best => 1,
                false => FAR,
            };
            known.up.get_or_insert(at_best);
            known.connected_ms.get_or_insert(STEADY_MS);
            known.match_index.get_or_insert(index);
            known
        };
        Observations { members: cluster.members().iter().map(|member| complete(member.id)).collect(), ..seen.clone() }
    })
}

/// A refusal in words.
pub(crate) struct Explanation {
    pub(crate) reason: String,
    pub(crate) instead: Option<String>,
    pub(crate) retryable: bool,
}

pub(crate) fn explain(error: &Error, cluster: &Cluster, observations: &Observations) -> Explanation {
    let is_down = |id: &MemberId| health(cluster, observations, *id) == Some(false);
    let down: Vec<MemberId> = cluster.voters().map(|member| member.id).filter(is_down).collect();
    let mut retryable = error.code().is_retryable();
    let (reason, instead) = match error {
        Error::Unhealthy { connected, needed } => {
            let instead = match down.as_slice() {
                [] => "Wait until every voter has been connected for 5 seconds.".into(),
                down => restore_first(cluster, down),
            };
            let needed = count(*needed as u32, "connected voter");
            (format!("The health check wants {needed}, and counts {connected}."), Some(instead))
        }
        Error::NotEnoughStarted { started, needed } => {
            let unstarted: Vec<MemberId> = cluster.voters().filter(|m| !m.is_started()).map(|m| m.id).collect();
            retryable = !unstarted.is_empty();
            let instead = retryable.then(|| format!("Start or remove {} first.", cluster.labels(&unstarted)));
            (format!("Of the resulting voters {needed} must have started, and {started} would have."), instead)
        }
        Error::TooManyLearners { limit, learners } => {
            let orphans: Vec<MemberId> = learners.iter().copied().filter(is_down).collect();
            retryable = orphans.len() < learners.len();
            let (who, holds) = (cluster.labels(learners), agree(learners, "holds the slot", "hold the slots"));
            match orphans.as_slice() {
                _ if learners.is_empty() => (format!("The learner limit is {limit}."), None),
                [] => (
                    format!("The learner limit is {limit}, and {who} {holds}."),
                    Some(format!("Try again after promoting {who}.")),
                ),
                orphans => (
                    format!("The learner limit is {limit}, and {who} {holds}; waiting frees none that is down."),
                    Some(format!("Start or remove {}; removing a learner costs no vote.", cluster.labels(orphans))),
                ),
            }
        }
        Error::PeerUrlExists { url, owner } => {
            let who = cluster.label(*owner);
            match cluster.member(*owner).is_some_and(|member| member.is_started()) {
                true => (
                    format!("The peer URL {url:?} belongs to {who}, which has started."),
                    Some(format!("Use another URL, or replace {who}: remove it, then add the URL again.")),
                ),
                false => (
                    format!("The peer URL {url:?} was added already, as member {who}, which has not started."),
                    Some("Do not add it again; start it. A plan to add it gives the flags.".into()),
                ),
            }
        }
        Error::InvalidUrl { url, reason } => {
            let trimmed = url.trim().trim_end_matches('/');
            let fixes = [trimmed.to_owned(), format!("https://{trimmed}")];
            let fix = fixes.into_iter().find(|fix| cluster.rules().parse_peer_urls([fix]).is_ok());
            (format!("{url:?} is not a peer URL: {reason:?}."), fix.map(|fix| format!("Write {fix:?}.")))
        }
        Error::LearnerNotReady { id, .. } => {
            (format!("{} has not caught up with the leader.", cluster.label(*id)), None)
        }
        Error::NotLearner { id } => (format!("{} is a voter already.", cluster.label(*id)), None),
        Error::AskedLearner { id } => {
            (format!("{} is a learner, and takes no such request.", cluster.label(*id)), Some("Ask a voter.".into()))
        }
        Error::InvalidDowngradeTarget { current, target } => {
            let below = current.line_below().filter(|_| cluster.rules().is_etcd() && target < current);
            let reason = format!("A cluster of version {} cannot be downgraded to {}.", line(current), line(target));
            (reason, below.map(|below| format!("Go one minor version at a time, to {} first.", line(&below))))
        }
        Error::Unsupported { what } if cluster.rules().is_etcd() => {
            (format!("etcd {} does not have {what}.", line(cluster.rules().binary_version())), None)
        }
        other => (sentence(other), None),
    };
    Explanation { reason, instead, retryable }
}

pub(crate) fn restore_first(cluster: &Cluster, down: &[MemberId]) -> String {
    format!("First bring {} back, or remove {}.", cluster.labels(down), agree(down, "it", "them"))
}

pub(crate) fn sentence(error: &Error) -> String {
    let text = error.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
