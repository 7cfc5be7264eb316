//! What the steps of a plan take for granted.

use super::goal::Target;
use super::state::State;
use super::step::{Action, Step};
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode as Code, those_that_apply};
use crate::inspect::words::line;
use crate::value::release::{Behaviour, Release};

pub(super) fn of_steps(steps: &[Step], state: &State, target: &Target) -> Vec<Assumption> {
    let is_etcd = state.cluster.rules().is_etcd();
    let has = |action| steps.iter().any(|step| step.action == action);
    let takes_voter = |step: &Step| {
        let may_lead = |id| state.cluster.configuration().is_voter(id) && state.is_up(id) != Some(false);
        step.member_id.is_some_and(may_lead) && matches!(step.action, Action::Remove | Action::SwapBinary)
    };
    let mut assumed = those_that_apply([
        (
            state.seen.leader.is_none() && steps.iter().any(takes_voter),
            Code::NotLeader,
            "The leader is unknown. Before you remove or stop it, move leadership to a voter that stays.",
        ),
        (
            steps.iter().any(takes_voter) && state.votes().voters > 2,
            Code::PeersConnected,
            "The followers reach each other as well as the leader. etcd does not show that.",
        ),
        (
            matches!(target, Target::Version(_)) && has(Action::Start),
            Code::Release,
            "A member that is down comes back on the oldest version running.",
        ),
        (has(Action::SwapBinary), Code::BackupExists, "You have a fresh backup."),
        (
            is_etcd && crosses(steps, state, Behaviour::RefusesV2Data) == Some(true),
            Code::NoV2Content,
            "No member has v2 keys, or a v2 request in its log since its last snapshot; 3.6 fails on either. Each /health \
            probe of 3.4, or of 3.5 with --enable-v2, leaves such a request. Run `etcdutl check v2store` while the member \
            is stopped; a spell on 3.5 without v2 and with a low --snapshot-count clears the log.",
        ),
        (
            is_etcd && (has(Action::EnableDowngrade) || has(Action::CancelDowngrade)),
            Code::EtcdctlRelease,
            "Your etcdctl is 3.6 or later, which has the downgrade commands.",
        ),
    ]);

    let newest = Release::last_checked(None).line();
    match target {
        Target::Version(_) if !is_etcd => {}
        Target::Version(goal) if goal.version.line() > newest => {
            let (goal, newest) = (line(&goal.version), line(&newest));
            let message = format!(
                "etcd {goal} is newer than any release known here. Each line after {newest} is taken to exist and to \
                follow its rules, with no floor; read their upgrade guides."
            );
            assumed.push(Assumption::new(Code::NewerRelease, message));
        }
        Target::Version(goal) => {
            let reached = state
                .cluster
                .downgrade_target()
                .map(|target| target.line_above())
                .max(state.cluster.version().cloned());
            let higher = reached.filter(|version| version.line() > goal.version.line() && has(Action::SwapBinary));
            assumed.extend(higher.as_ref().map(Assumption::newcomer_release));
        }
        Target::Members(goal) => {
            let removed = |&id| {
                Assumption::new(Code::AlreadyRemoved, format!("No member has the ID {id}, so it counts as removed."))
                    .about(&[id])
            };
            assumed.extend(goal.outgoing.iter().filter(|&&id| state.cluster.member(id).is_none()).map(removed));
            assumed.extend(
                state.newcomer_version.as_ref().filter(|_| has(Action::Start)).map(Assumption::newcomer_release),
            );
        }
    }
    assumed
}

/// If a swap takes a member to a release that differs from its own in this, whether the new release has it.
pub(super) fn crosses(steps: &[Step], state: &State, behaviour: Behaviour) -> Option<bool> {
    steps.iter().filter(|step| step.action == Action::SwapBinary).find_map(|step| {
        let after = behaviour.is_in(step.version.as_ref()?);
        (behaviour.is_in(state.binary(step.member_id?)?) != after).then_some(after)
    })
}
