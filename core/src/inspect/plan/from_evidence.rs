//! From an assessment to the state that a plan starts in, and what comes before any plan.

use super::assumptions::crosses;
use super::recovery::{Remains, recovery};
use super::run::{Ending, run, take_proof};
use super::state::{Gauges, Halt, State};
use super::step::{Action, Condition, Step};
use super::target::{Chore, Target};
use super::{Goal, Plan, PlanOptions, recover, require_absent, settings, versions};
use crate::inspect::advise::assumptions::{self, Assumption, AssumptionCode};
use crate::inspect::advise::codes::{CauseCode, FindingCode};
use crate::inspect::advise::finding::{Answer, Finding};
use crate::inspect::advise::findings::findings;
use crate::inspect::advise::obstacles::{Kind, Obstacle, Work, blind_spots, obstacles};
use crate::inspect::advise::reasons::{Reasons, RemedyCode};
use crate::inspect::assess::attribution::current;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::assess::{Assessment, candidates};
use crate::inspect::read::stated_version::StatedVersion;
use crate::inspect::words::Names;
use crate::value::release::{Behaviour, Release};
use crate::{Cluster, Error, MemberId, Result, Rules, Version};

pub(super) fn plan(assessment: &Assessment, goal: &Goal, options: &PlanOptions) -> Result<Plan> {
    let newest = Cluster::new(Rules::etcd(Release::last_checked(None))?);
    let members = candidates::with_known_roles(&assessment.members);
    let (strictest, laxest) = releases(assessment, goal);
    let cluster =
        members.clone().ok().map(|members| candidates::cluster(assessment, members, strictest)).transpose()?;
    let (mut target, pinned) =
        match goal.pin(cluster.as_ref().unwrap_or(&newest), &assessment.members, &assessment.lost) {
            // With no list, a member that did not answer cannot be told from one that does not exist.
            Err(Error::NoSuchMember { .. }) if assessment.members.list.is_none() => (Target::default(), goal.clone()),
            pinned => pinned?,
        };
    let declared_version = target.version.clone();
    if target.wants_all_up {
        target.version.take_if(|version| is_settled(assessment, version));
    }
    let findings = findings(assessment);
    let mut obstacles = obstacles(assessment, &findings, &work(assessment, goal, &target));
    let at_goal = match (&options.settings, &target.version) {
        (Some(given), Some(version)) => settings::at_goal(given, version)?,
        _ => Vec::new(),
    };
    obstacles.extend(settings::obstacles(&at_goal));
    // The pinned ID may be the wrong cluster's, and would settle the matter on the next try.
    let other_cluster = obstacles.iter().find(|obstacle| obstacle.kind == Kind::OtherCluster);
    let mut plan = Plan::new(if other_cluster.is_some() { goal.clone() } else { pinned }, true, options);
    plan.findings =
        findings.iter().filter(|f| f.is_blocking() || f.code == FindingCode::NospaceAlarm).cloned().collect();
    if let Some(obstacle) = other_cluster {
        plan.halt(Halt { is_refusal: true, reasons: obstacle.reasons.clone() });
        return Ok(plan);
    }
    plan.assume(assumptions::about_health(assessment));

    let Some(cluster) = cluster else {
        let gap =
            if assessment.members.list.is_none() { FindingCode::MembersUnknown } else { FindingCode::RolesUnknown };
        let gaps = findings.iter().filter(|finding| finding.code == gap).map(Reasons::of);
        plan.halt(Halt { is_refusal: false, reasons: [blind_spots(&findings)].into_iter().chain(gaps).collect() });
        return Ok(plan);
    };
    if let Err(halt) = require_absent(&cluster, &assessment.lost_yet_in_touch) {
        plan.halt(halt);
        return Ok(plan);
    }
    let mut state = state(assessment, &cluster, &target);
    if target.version.is_some() {
        plan.assume(assume_versions(assessment, &mut state));
    }
    if !target.members.wanted.is_empty() || !target.members.outgoing.is_empty() {
        plan.assume(assumptions::about_flags(assessment, !target.members.wanted.is_empty()));
    }
    state.usual_release = declared_version.and_then(|goal| versions::for_newcomers(&state, &goal));
    take_proof(&mut state, &target);
    let recovery =
        (assessment.can_prove_loss && state.lacks_quorum()).then(|| recovery(&state, &Remains::of(assessment)));
    if target.recovers && !recover::is_over(&state) {
        // A recovery is the cure for the want of a leader, and it never keeps bad data.
        let is_cured = |code| matches!(code, CauseCode::NoLeader | CauseCode::CorruptAlarm | CauseCode::DataDiverged);
        obstacles.retain(|obstacle| !obstacle.reasons.causes.iter().all(|cause| is_cured(cause.code)));
    }

    let mut ending = run(&state, &target, recovery.as_ref(), options)?;
    if let Ending::Halted(halt @ Halt { is_refusal: true, .. }) = &mut ending {
        let lax = State { cluster: candidates::cluster(assessment, members?, laxest)?, ..state.clone() };
        if let Ending::Steps(_) = run(&lax, &target, recovery.as_ref(), options)? {
            let why = "Some etcd releases would accept this, and it is not known which one the members run.";
            let unknown = Halt::unknown(&[], CauseCode::ReleaseUnknown, why, "Say which release the members run.");
            *halt = Halt { is_refusal: false, reasons: [halt.reasons.clone(), unknown.reasons].into_iter().collect() };
        }
    }
    ending = heed(obstacles, ending);
    if let (Ending::Steps(steps), Some(_)) = (&ending, &target.version)
        && let Err(halt) =
            require_cluster_version(assessment, steps).and(require_no_auth(assessment, steps, &state, options))
    {
        ending = Ending::Halted(halt);
    }
    if let Ending::Halted(Halt { is_refusal: false, reasons }) = &mut ending {
        *reasons = [blind_spots(&findings), reasons.clone()].into_iter().collect();
    }

    plan.conclude(state.clone(), &target, ending, recovery, options);
    if plan.answer == Answer::Fine && !plan.steps.is_empty() {
        add_cautions(&mut plan, assessment, &findings, &state);
    }
    if plan.answer == Answer::Fine && plan.steps.is_empty() && matches!(goal, Goal::Members { .. }) {
        // This goal is about the list alone, and must not pass for a word on health.
        plan.findings.extend(findings.iter().filter(|it| it.code == FindingCode::MemberDown).cloned());
    }
    if let Some(given) = &options.settings {
        settings::annotate(&mut plan, given, at_goal)?;
    }
    Ok(plan)
}

fn work<'a>(assessment: &Assessment, goal: &'a Goal, target: &'a Target) -> Work<'a> {
    let members = &target.members;
    let release = target.version.as_ref().filter(|version| !target.wants_all_up || !is_run_by_all(assessment, version));
    let restarted = if let Some(Chore::Restart(ids)) = &target.chore { ids.as_slice() } else { &[] };
    let arriving = members.wanted.iter().map(|it| &it.peer_urls).chain(target.moving.iter().map(|it| &it.peer_urls));
    Work {
        named: goal.named().iter().map(String::as_str).collect(),
        arriving: arriving.flatten().cloned().collect(),
        removed: members.outgoing.clone(),
        restarted: restarted.iter().copied().chain(target.moving.iter().map(|it| it.id)).collect(),
        release: release.map(|goal| &goal.version),
        ..Work::default()
    }
}

/// Whether no member is known to run another release.
fn is_run_by_all(assessment: &Assessment, version: &StatedVersion) -> bool {
    assessment.members.releases().all(|release| versions::meets(release, version, true))
}

/// Whether a declared version leaves nothing to do: the members run it, and nothing shows the cluster version to differ.
fn is_settled(assessment: &Assessment, version: &StatedVersion) -> bool {
    let Assessment { members, versions, .. } = assessment;
    let is_unseen = |member: &MemberStatus| member.binary_version.is_none() && member.up != Some(false);
    let has_followed = versions.cluster.as_ref().is_none_or(|cluster| cluster.line() == version.version.line());
    let is_final = versions.downgrade_enabled != Some(true) && versions.before_downgrade.is_none();
    is_run_by_all(assessment, version) && members.select(is_unseen).is_empty() && has_followed && is_final
}

/// The release to plan by, and the one that accepts the most. A plan for the first works on all.
fn releases(assessment: &Assessment, goal: &Goal) -> (Version, Version) {
    // Before this, a lone voter could not promote its first learner.
    let oldest_to_plan_by = Behaviour::PromotionCountsLearner.since_release();
    let possible = candidates::releases_of(assessment, assessment.via);
    let laxest = possible.last().unwrap_or(&oldest_to_plan_by).clone();
    if matches!(goal, Goal::Version { .. }) {
        let release = candidates::release(assessment).unwrap_or_else(|| possible.first().cloned().unwrap_or(laxest));
        return (release.clone(), release);
    }
    (possible.into_iter().find(|release| *release >= oldest_to_plan_by).unwrap_or(laxest.clone()), laxest)
}

fn state(assessment: &Assessment, cluster: &Cluster, target: &Target) -> State {
    let Assessment { members, heard, .. } = assessment;
    let mut state = State::new(cluster, &assessment.observations());
    state.via = assessment.via;
    state.flaws = assessment.flaws.clone();
    state.newcomer_version.clone_from(&assessment.versions.before_downgrade);
    state.running = members.select(|member| member.reachable.holds == Some(true) && !member.is_told_down());
    state.answering = members.select(|member| member.reachable.holds == Some(true));
    state.lost.clone_from(&assessment.lost);
    state.has_signs_of_leader = assessment.leadership.has_signs_of_leader();
    // etcd records an alarm that names nobody under the ID 0.
    let raised = assessment.alarms.no_space.clone();
    state.no_space = raised.map(|ids| if ids.is_empty() { vec![MemberId(0)] } else { ids }).unwrap_or_default();
    for it in &members.all {
        let reports = || current(heard).filter(|heard| heard.member == Some(it.id));
        let gauges = Gauges {
            started_ms: reports().find_map(|heard| heard.report.started_at_ms),
            size: it.db_size,
            in_use: it.db_size_in_use,
            quota: it.db_quota,
            defrags: reports().find_map(|heard| heard.report.defrag_count),
            is_to_shrink: false,
        };
        state.gauges.insert(it.id, gauges);
    }
    for &id in members.strangers.iter().filter(|id| target.members.outgoing.contains(id)) {
        state.observe(id).up = Some(true);
    }
    for (id, report) in current(heard).filter_map(|heard| Some((members.get(heard.member?)?.id, heard.report))) {
        if report.cluster_version.is_some() {
            state.observe(id).cluster_version.clone_from(&report.cluster_version);
        }
        let is_above = |storage: &Version| cluster.downgrade_target().is_some_and(|target| storage.line() > *target);
        state.storage_lags |= report.storage_version.as_ref().is_some_and(is_above);
    }
    state
}

/// A member that is up and was not asked is taken to run the oldest release that anything suggests.
fn assume_versions(assessment: &Assessment, state: &mut State) -> Vec<Assumption> {
    let mut assumed = assumptions::about_versions(assessment);
    let by_cluster = || assessment.versions.cluster.clone().filter(|version| Release::of(version).is_some());
    let unseen = assessment.members.select(|member| member.binary_version.is_none());
    if let Some(release) = candidates::release(assessment).or_else(by_cluster).filter(|_| !unseen.is_empty()) {
        unseen.iter().for_each(|&id| state.observe(id).binary_version = Some(release.clone()));
        let message = format!("The etcd release on {} is {release} or later.", assessment.members.labels(&unseen));
        assumed.push(Assumption::new(AssumptionCode::Release, message).about(&unseen));
    }
    assumed
}

/// An obstacle comes before any step, however good the steps look.
fn heed(mut obstacles: Vec<Obstacle>, ending: Ending) -> Ending {
    let is_met = matches!(&ending, Ending::Steps(steps) if steps.is_empty());
    obstacles.retain(|obstacle| !is_met || obstacle.kind < Kind::Damage);
    let is_refusal = obstacles.iter().any(|obstacle| obstacle.kind >= Kind::Damage);
    obstacles.retain(|obstacle| !is_refusal || obstacle.kind >= Kind::Damage);
    // A goal that is refused anyway stays refused through an election, but not if the list is in doubt.
    let is_passing = obstacles.iter().all(|obstacle| obstacle.kind == Kind::Outage);
    match ending {
        _ if obstacles.is_empty() => ending,
        Ending::QuorumLost => ending,
        Ending::Halted(Halt { is_refusal: true, .. }) if is_passing => ending,
        _ => Ending::Halted(Halt {
            is_refusal,
            reasons: obstacles.into_iter().map(|obstacle| obstacle.reasons).collect(),
        }),
    }
}

/// The binaries suggest the cluster version, which is enough to begin. Whether it has followed them takes a source.
fn require_cluster_version(assessment: &Assessment, steps: &[Step]) -> Result<(), Halt> {
    let waits = |step: &Step| {
        step.action == Action::Wait && matches!(step.awaits, Some(Condition::ClusterVersion | Condition::NoDowngrade))
    };
    let oldest = assessment.members.releases().min().map(Version::line);
    let mut storage = current(&assessment.heard).filter_map(|heard| heard.report.storage_version.as_ref());
    let has_yet_to_rise =
        storage.any(|version| Some(version.line()) < oldest) && assessment.versions.downgrade_enabled != Some(true);
    if assessment.versions.cluster.is_none() && (steps.first().is_none_or(waits) || has_yet_to_rise) {
        let why =
            "No source gives the cluster version, so it is not known whether it matches the members' releases yet.";
        let give =
            "Add a member's answer to GET /version. Neither a member list nor a status holds the cluster version.";
        return Err(Halt::unknown(&[], CauseCode::ClusterVersionUnknown, why, give));
    }
    Ok(())
}

/// Members of 3.4 and 3.5 apply each other's logins differently, and their auth data then diverges.
fn require_no_auth(assessment: &Assessment, steps: &[Step], state: &State, options: &PlanOptions) -> Result<(), Halt> {
    let is_mixed = crosses(steps, state, Behaviour::LogsCheckedLogins).is_some();
    if is_mixed && assessment.versions.auth_enabled == Some(true) && !options.allow_unsupported_auth {
        let why = "Authentication is on. etcd does not support that while moving between 3.4 and 3.5, because the \
            members' auth data can diverge.";
        let instead = "Run `etcdctl auth disable` first, and enable it again once every member runs the same minor version. \
            To take the risk instead, give --allow-unsupported-auth.";
        return Halt::refuse(&[], (CauseCode::UnsupportedAuth, why.into()), (RemedyCode::PrepareCluster, instead));
    }
    Ok(())
}

/// What the steps rest on and the sources cannot show.
fn add_cautions(plan: &mut Plan, assessment: &Assessment, findings: &[Finding], state: &State) {
    plan.assume(assumptions::about_timing(assessment));
    plan.assume(assumptions::about_followers(assessment).into_iter().chain([Assumption::no_change_pending()]));
    let promoted = plan.steps.first().filter(|step| step.action == Action::Promote).and_then(|step| step.member_id);
    plan.assume(promoted.map(Assumption::learner_in_touch));
    if crosses(&plan.steps, state, Behaviour::LogsCheckedLogins).is_some() && assessment.versions.auth_enabled.is_none()
    {
        let message = "Authentication is off. etcd does not support going between 3.4 and 3.5 with it on.";
        plan.assume([Assumption::new(AssumptionCode::AuthIsOff, message)]);
    }
    if crosses(&plan.steps, state, Behaviour::LoadsBackend) == Some(true) {
        let unchecked = findings.iter().filter(|finding| finding.code == FindingCode::StoresUnchecked);
        plan.findings.extend(unchecked.map(|finding| Finding { background: false, ..finding.clone() }));
    }
}
