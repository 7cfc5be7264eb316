//! Whether a request would be accepted. [`Cluster::check`] decides, once for each thing that might be so.

use super::assumptions::{Assumption, AssumptionCode};
use super::codes::CauseCode;
use super::reasons::{Cause, Reasons};
use super::refusals::{Explanation, explain};
use crate::inspect::assess::candidates::Candidate;
use crate::inspect::assess::proof::unanimous;
use crate::inspect::assess::situation::is_up;
use crate::inspect::assess::votes::is_quorum;
use crate::inspect::words::sentence;
use crate::{Change, Cluster, Error, MemberId, Observation, Observations};

/// Long enough for any guard.
const STEADY_MS: u64 = 60_000;

/// How one member would answer.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Reply {
    Accepted,
    Refused(Error),
    /// It is down, or it proposes a change that cannot commit.
    Silence,
}

/// What the replies of every candidate come to.
#[derive(Default)]
pub(super) struct Acceptance {
    pub(super) accepts: Option<bool>,
    pub(super) etcd_error: Option<String>,
    pub(super) refusal: Option<Error>,
    pub(super) retryable: bool,
    pub(super) reasons: Reasons,
    pub(super) assumed: Vec<Assumption>,
}

impl Acceptance {
    /// For a request that is refused before the cluster is looked at.
    pub(super) fn refused(refusal: Error, is_etcd: bool) -> Self {
        Self {
            accepts: Some(false),
            etcd_error: refusal.code().etcd_text().filter(|_| is_etcd).map(String::from),
            reasons: Reasons::new(Cause::new(CauseCode::InvalidChange, &[], sentence(&refusal)), None),
            refusal: Some(refusal),
            ..Self::default()
        }
    }
}

pub(super) fn weigh_replies(
    candidates: &[Candidate],
    seen: &Observations,
    change: &Change,
    seek_leader: bool,
) -> Acceptance {
    let ask =
        |candidate| replies(candidate, seen, change, seek_leader).into_iter().map(move |reply| (candidate, reply));
    let all: Vec<(&Candidate, Reply)> = candidates.iter().flat_map(ask).collect();
    let is_etcd = candidates.iter().all(|candidate| candidate.cluster.rules().is_etcd());
    let refusal = |reply: &Reply| if let Reply::Refused(error) = reply { Some(error.clone()) } else { None };
    let is_undecided = all.iter().any(|(_, reply)| matches!(reply, Reply::Refused(Error::NotObserved { .. })));
    let accepts = unanimous(all.iter().map(|(_, reply)| *reply == Reply::Accepted)).filter(|_| !is_undecided);
    let code = unanimous(all.iter().map(|(_, reply)| refusal(reply).map(|error| error.code()))).flatten();
    let etcd_error = code.and_then(|code| code.etcd_text()).filter(|_| is_etcd).map(String::from);
    let mut result = Acceptance { accepts, etcd_error, ..Acceptance::default() };

    // A change that is invalid fails whatever the health, so that is the cause to name.
    let refusals = all.iter().filter_map(|(candidate, reply)| Some((&candidate.cluster, refusal(reply)?)));
    if let Some((cluster, error)) = refusals.max_by_key(|(cluster, e)| cluster.validate(change).as_ref() == Err(e)) {
        let is_certain = accepts == Some(false);
        let Explanation { cause, remedy, retryable } = explain(&error, cluster, seen, is_certain);
        result.reasons = Reasons::new(cause, remedy.filter(|_| is_certain));
        result.retryable = is_certain && retryable;
        result.refusal = Some(error).filter(|_| is_certain && code.is_some());
    } else if all.iter().any(|(_, reply)| *reply == Reply::Silence) {
        let message = "The request would get no answer: there is no quorum, or the member asked is down.";
        result.reasons.causes.push(Cause::new(CauseCode::NoReply, &[], message));
    }
    if accepts.is_none() {
        let message =
            "The reply depends on something unknown: a member's health, role or release, or which member is asked.";
        result.reasons.causes.push(Cause::new(CauseCode::ReplyUnknown, &[], message));
    }

    let is_guarded = matches!(change, Change::Add { .. } | Change::Remove { .. });
    if is_etcd && is_guarded && seen.members.iter().any(|member| member.connected_ms.is_none()) {
        let message = "Members that are up have been connected to each other for over 5 seconds.";
        result.assumed.push(Assumption::new(AssumptionCode::ConnectionsAreOld, message));
    }
    let has_quorum =
        |Candidate { cluster, .. }: &Candidate| is_quorum(cluster.configuration(), |id| is_up(cluster, seen, id));
    if accepts == Some(true) && candidates.iter().any(|candidate| has_quorum(candidate).is_none()) {
        result.assumed.push(Assumption::new(
            AssumptionCode::HasQuorum,
            "The cluster has a quorum. Without one, etcd accepts no change.",
        ));
    }
    result
}

/// Every reply that is possible in one candidate. With `seek_leader`, no leader means an unknown one.
pub(crate) fn replies(
    candidate: &Candidate,
    observations: &Observations,
    change: &Change,
    seek_leader: bool,
) -> Vec<Reply> {
    let cluster = &candidate.cluster;
    let is_up = |id| is_up(cluster, observations, id);
    let can_commit = is_quorum(cluster.configuration(), is_up) != Some(false);
    let reply = |answer: Result<(), Error>| match answer {
        // A learner limit or a taken URL is found only after the commit.
        Err(error) if can_commit || cluster.validate(change).as_ref() != Err(&error) || is_at_once(&error) => {
            Reply::Refused(error)
        }
        Ok(()) if can_commit => Reply::Accepted,
        _ => Reply::Silence,
    };
    let mut replies = Vec::new();
    for &asked in &candidate.askers {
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
fn steady(observations: &Observations) -> Observations {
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
