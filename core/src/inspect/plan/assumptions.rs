//! What the steps of a plan take for granted.

use super::defrag::is_left_out;
use super::state::State;
use super::step::{Action, Step};
use super::target::{Chore, Target};
use crate::MemberId;
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode as Code, those_that_apply};
use crate::inspect::words::{Names, agree, line};
use crate::value::release::{Behaviour, Release};

pub(super) fn of_steps(steps: &[Step], state: &State, target: &Target) -> Vec<Assumption> {
    let is_etcd = state.cluster.rules().is_etcd();
    let has = |action| steps.iter().any(|step| step.action == action);
    let takes_voter = |step: &Step| {
        let may_lead = |id| state.cluster.configuration().is_voter(id) && state.is_up(id) != Some(false);
        step.member_id.is_some_and(may_lead) && (step.action == Action::Remove || step.during.is_some())
    };
    let mut assumed = those_that_apply([
        (
            state.seen.leader.is_none() && !has(Action::ForceNewCluster) && steps.iter().any(takes_voter),
            Code::NotLeader,
            "The leader is unknown. If a step would remove or stop the leader, move leadership to another voter first.",
        ),
        (
            steps.iter().any(takes_voter) && state.votes().voters > 2,
            Code::PeersConnected,
            "The followers can reach each other, and not only the leader. etcd does not report that.",
        ),
        (
            target.version.is_some() && steps.iter().any(|step| step.action == Action::Start && step.version.is_none()),
            Code::Release,
            "A member that is down comes back on the oldest release that the others run.",
        ),
        (has(Action::SwapBinary), Code::BackupExists, "You have a fresh backup."),
        (
            is_etcd && crosses(steps, state, Behaviour::RefusesV2Data) == Some(true),
            Code::NoV2Content,
            "No member has v2 keys, or a v2 request in its WAL since its last snapshot. etcd 3.6 fails on either. \
            Each /health probe of 3.4, or of 3.5 with --enable-v2, writes such a request. To check a stopped \
            member, run `etcdutl check v2store`. To clear the WAL, run 3.5 for a while without v2 and with a \
            low --snapshot-count.",
        ),
        (
            is_etcd && (has(Action::EnableDowngrade) || has(Action::CancelDowngrade)),
            Code::EtcdctlRelease,
            "Your etcdctl is 3.6 or later, which has the downgrade commands.",
        ),
    ]);

    let newest = Release::last_checked(None).line();
    match &target.version {
        None => {}
        Some(_) if !is_etcd => {}
        Some(goal) if goal.version.line() > newest => {
            let (goal, newest) = (line(&goal.version), line(&newest));
            let message = format!(
                "etcd {goal} is newer than any release known here. The plan treats each minor version after \
                {newest} like {newest}, so read their upgrade guides."
            );
            assumed.push(Assumption::new(Code::NewerRelease, message));
        }
        Some(goal) => {
            let reached = state
                .cluster
                .downgrade_target()
                .map(|target| target.line_above())
                .max(state.cluster.version().cloned());
            let higher = reached.filter(|version| version.line() > goal.version.line() && has(Action::SwapBinary));
            assumed.extend(higher.as_ref().map(Assumption::newcomer_release));
        }
    }
    let removed = |&id| {
        Assumption::new(Code::AlreadyRemoved, format!("No member has the ID {id}, so it counts as removed."))
            .about(&[id])
    };
    assumed.extend(target.members.outgoing.iter().filter(|&&id| state.cluster.member(id).is_none()).map(removed));
    let has_newcomer = has(Action::Start) && !target.members.wanted.is_empty();
    assumed.extend(state.newcomer_version.as_ref().filter(|_| has_newcomer).map(Assumption::newcomer_release));
    assumed.extend(of_routine(steps, state, target));
    assumed
}

/// What restarts, new peer URLs and defragmenting take for granted.
fn of_routine(steps: &[Step], state: &State, target: &Target) -> Vec<Assumption> {
    let mut assumed = Vec::new();
    let mut about = |code, ids: Vec<MemberId>, say: &dyn Fn(&str, &[MemberId]) -> String| {
        let message = say(&state.cluster.labels(&ids), &ids);
        assumed.extend((!ids.is_empty()).then(|| Assumption::new(code, message).about(&ids)));
    };
    let with = |action| steps.iter().filter(move |step| step.action == action).filter_map(|step| step.member_id);

    let is_unproven = |&id: &MemberId| {
        let runs = state.running.contains(&id) || state.is_up(id) == Some(true);
        // With authentication on and no quorum a member gives no status, and can be asked only once it has been forced.
        let is_asked_later = state.is_up(id).is_none() && with(Action::ForceNewCluster).any(|forced| forced == id);
        runs && !is_asked_later && !state.sees_stops && state.gauges(id).started_ms.is_none()
    };
    about(Code::RestartUnproven, with(Action::Restart).filter(is_unproven).collect(), &|who, _| {
        format!("A restart of {who} cannot be confirmed without process_start_time_seconds from /metrics.")
    });
    about(Code::ListensAtNewUrls, with(Action::Update).collect(), &|who, ids| {
        let (is, its) = (agree(ids, "is", "are"), agree(ids, "its", "their"));
        format!(
            "Once restarted, {who} {is} reachable by the other members at {its} new URLs. etcd does not report that."
        )
    });
    if let Some(Chore::Defrag(ids)) = &target.chore {
        let (voters, learners): (Vec<_>, Vec<_>) =
            ids.iter().partition(|&&id| state.cluster.configuration().is_voter(id));
        let is_lean = |&id: &MemberId| is_left_out(state, &target.marks, id);
        about(Code::NotDefragmented, voters.into_iter().filter(is_lean).collect(), &|who, _| {
            format!(
                "The plan skips {who}. Defragmenting would free under 1 MiB or 1%, which is too little to confirm \
                without /metrics."
            )
        });
        about(Code::NotDefragmented, learners, &|who, _| {
            format!("The plan skips {who}, since etcd does not defragment learners.")
        });
        let is_disarmed = with(Action::DisarmAlarm).next().is_some();
        about(Code::RoomIsFreed, with(Action::Defragment).filter(|_| is_disarmed).collect(), &|who, _| {
            format!("Defragmenting {who} makes room under the quota. If it does not, the alarm stays raised.")
        });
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
