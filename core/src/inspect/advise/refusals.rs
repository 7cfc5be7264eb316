//! Why a guard or the state machine refuses a request, and what to do about it.

use super::codes::CauseCode as Code;
use super::reasons::{Cause, Remedy, RemedyCode};
use crate::inspect::assess::situation::is_up;
use crate::inspect::assess::votes::is_quorum;
use crate::inspect::words::{Names, agree, count, line, sentence};
use crate::{Cluster, Error, MemberId, Observations};

pub(crate) struct Explanation {
    pub(crate) cause: Cause,
    pub(crate) remedy: Option<Remedy>,
    pub(crate) retryable: bool,
}

/// Without `is_certain`, the refusal is only one of the possible replies.
pub(crate) fn explain(error: &Error, cluster: &Cluster, seen: &Observations, is_certain: bool) -> Explanation {
    let is_down = |id: &MemberId| is_up(cluster, seen, *id) == Some(false);
    let correct = |message: String| Remedy::new(RemedyCode::CorrectRequest, &[], message);
    let mut retryable = error.code().is_retryable();
    let (mut cause, remedy) = match error {
        Error::Unhealthy { connected, needed } => {
            let down: Vec<MemberId> = cluster.voters().map(|member| member.id).filter(is_down).collect();
            let remedy = match down.as_slice() {
                [] => {
                    Some(Remedy::new(RemedyCode::Wait, &[], "Wait until every voter has been connected for 5 seconds."))
                }
                // Without a quorum, no member can be removed.
                _ if is_quorum(cluster.configuration(), |id| is_up(cluster, seen, id)) == Some(false) => None,
                down => Some(bring_back_or_remove(cluster, down)),
            };
            let needed = count(*needed as u32, "connected voter");
            let message = format!("The health check for this change requires {needed}, but finds {connected}.");
            (Cause::new(Code::UnhealthyCluster, &down, message), remedy)
        }
        Error::NotEnoughStarted { started, needed } => {
            let unstarted: Vec<MemberId> = cluster.voters().filter(|m| !m.is_started()).map(|m| m.id).collect();
            retryable = !unstarted.is_empty();
            let advice = format!("Start or remove {} first.", cluster.labels(&unstarted));

            let message = format!(
                "After this change, the number of started voters would be {started}, and it must be at least {needed}."
            );
            let remedy = retryable.then(|| Remedy::new(RemedyCode::StartMember, &unstarted, advice));
            (Cause::new(Code::NotEnoughStarted, &unstarted, message), remedy)
        }
        Error::TooManyLearners { limit, learners } => {
            let orphans: Vec<MemberId> = learners.iter().copied().filter(is_down).collect();
            retryable = orphans.len() < learners.len();
            let (who, holds) = (cluster.labels(learners), agree(learners, "holds the slot", "hold the slots"));
            let (message, remedy) = match orphans.as_slice() {
                _ if learners.is_empty() => (format!("The learner limit is {limit}."), None),
                [] => (
                    format!("The learner limit is {limit}, and {who} {holds}."),
                    Some(Remedy::new(
                        RemedyCode::PromoteLearner,
                        learners,
                        format!("Try again after promoting {who}."),
                    )),
                ),
                orphans => {
                    let advice = format!(
                        "Start or remove {}. Removing a learner does not affect the quorum.",
                        cluster.labels(orphans)
                    );
                    (
                        format!(
                            "The learner limit is {limit}, and {who} {holds}. A learner that is down never frees its slot."
                        ),
                        Some(Remedy::new(RemedyCode::StartMember, orphans, advice)),
                    )
                }
            };
            (Cause::new(Code::TooManyLearners, learners, message), remedy)
        }
        Error::PeerUrlExists { url, owner } => {
            let who = cluster.label(*owner);
            let (message, code, advice) = match cluster.member(*owner).is_some_and(|member| member.is_started()) {
                true => (
                    format!("The peer URL {url:?} belongs to {who}, which has started."),
                    RemedyCode::ReplaceMember,
                    format!("Use another URL, or replace {who}: remove it, then add the URL again."),
                ),
                false => (
                    format!("The peer URL {url:?} was added already, as member {who}, which has not started."),
                    RemedyCode::StartMember,
                    "Start that member instead of adding it again. `roster plan add` gives its flags.".into(),
                ),
            };
            (Cause::new(Code::PeerUrlTaken, &[*owner], message), Some(Remedy::new(code, &[*owner], advice)))
        }
        Error::InvalidUrl { url, reason } => {
            let trimmed = url.trim().trim_end_matches('/');
            let fixes = [trimmed.to_owned(), format!("https://{trimmed}")];
            let fix = fixes.into_iter().find(|fix| cluster.rules().parse_peer_urls([fix]).is_ok());
            let cause = Cause::new(Code::InvalidUrl, &[], format!("{url:?} is not a peer URL: {reason:?}."));
            (cause, fix.map(|fix| correct(format!("Write {fix:?}."))))
        }
        Error::LearnerNotReady { id, .. } => {
            let message = format!("{} has not caught up with the leader.", cluster.label(*id));
            (Cause::new(Code::LaggingLearner, &[*id], message), None)
        }
        Error::NotLearner { id } => {
            (Cause::new(Code::InvalidChange, &[*id], format!("{} is a voter already.", cluster.label(*id))), None)
        }
        Error::AskedLearner { id } => {
            let message = format!("{} is a learner, and learners do not serve this request.", cluster.label(*id));
            (Cause::new(Code::InvalidChange, &[*id], message), Some(correct("Ask a voter.".into())))
        }
        Error::InvalidDowngradeTarget { target, .. } if !target.is_line() => {
            let message =
                format!("The target of a downgrade is a cluster version, which has no patch. {target} has one.");
            (Cause::new(Code::InvalidChange, &[], message), Some(correct(format!("Ask for {}.", target.line()))))
        }
        Error::InvalidDowngradeTarget { current, target } => {
            let below = current.line_below().filter(|_| cluster.rules().is_etcd() && target < current);
            let message = format!("A cluster of version {} cannot be downgraded to {}.", line(current), line(target));
            let advice = below.map(|below| format!("Go one minor version at a time, to {} first.", line(&below)));
            (Cause::new(Code::UnsupportedVersion, &[], message), advice.map(correct))
        }
        Error::Unsupported { what } if cluster.rules().is_etcd() => {
            let message = format!("etcd {} does not have {what}.", line(cluster.rules().binary_version()));
            (Cause::new(Code::InvalidChange, &[], message), None)
        }
        other => {
            let (code, member) = match *other {
                Error::ChangePending { .. } | Error::InJoint {} => (Code::ChangePending, None),
                Error::NotLeader {} => (Code::NoLeader, None),
                Error::NoVoters {} => (Code::LastVoter, None),
                Error::MemberDown { id } => (Code::MemberDown, Some(id)),
                Error::NotObserved { id, .. } => (Code::HealthUnknown, Some(id)),
                Error::DowngradeInProgress { .. } => (Code::DowngradeInProgress, None),
                _ => (Code::InvalidChange, None),
            };
            (Cause::new(code, member.as_slice(), sentence(other)), None)
        }
    };
    if !is_certain {
        cause.message.insert_str(0, "The request may be refused. ");
    }
    Explanation { cause, remedy, retryable }
}

pub(super) fn bring_back_or_remove(cluster: &Cluster, down: &[MemberId]) -> Remedy {
    let message = format!("First bring {} back, or remove {}.", cluster.labels(down), agree(down, "it", "them"));
    Remedy::new(RemedyCode::StartMember, down, message)
}
