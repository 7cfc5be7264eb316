//! From evidence to the state that a plan starts in, and the findings that come before any plan.

use super::goal::Target;
use super::run::{Ending, run};
use super::state::{Halt, State};
use super::{Goal, Plan, PlanOptions, is_blocking};
use crate::inspect::advice::lists::TRUSTS_BACKEND;
use crate::inspect::advice::picture::Picture;
use crate::inspect::advice::rivals::{SETTLE, UNSETTLED};
use crate::inspect::advice::words::Names;
use crate::inspect::{Disk, Finding, FindingCode};
use crate::value::release::Release;
use crate::{Cluster, Error, MemberId, Result, Rules, Version};

pub(super) fn plan(picture: &Picture, goal: &Goal, options: &PlanOptions) -> Result<Plan> {
    let newest = Cluster::new(Rules::etcd(Release::last_checked(None))?);
    let members = picture.members_with_known_roles();
    let (strictest, laxest) = releases(picture, goal);
    let cluster = members.clone().ok().map(|members| picture.cluster(members, strictest)).transpose()?;
    let (target, pinned) = match goal.pin(cluster.as_ref().unwrap_or(&newest), picture) {
        // With no list, a member that did not answer cannot be told from one that does not exist.
        Err(Error::NoSuchMember { .. }) if picture.list.is_none() => {
            (Target::Members(Default::default()), goal.clone())
        }
        pinned => pinned?,
    };
    let mut plan = Plan::new(pinned, true, options);
    plan.findings = picture.findings().into_iter().filter(is_blocking).collect();
    plan.findings.extend(picture.space_finding());
    plan.assumptions.clone_from(&picture.assumptions);

    let arriving: Vec<String> = match &target {
        Target::Members(goal) => goal.wanted.iter().flat_map(|wanted| wanted.peer_urls.clone()).collect(),
        Target::Version(_) => Vec::new(),
    };
    if !picture.is_settled(goal.member().as_slice(), &arriving) {
        // The pinned ID may be the wrong cluster's, and would settle the matter on the next try.
        plan = Plan { findings: plan.findings, ..Plan::new(goal.clone(), true, options) };
        plan.halt(Halt { is_refusal: true, reasons: vec![UNSETTLED.into()], instead: vec![SETTLE.into()] });
        return Ok(plan);
    }

    let Some(cluster) = cluster else {
        let roles = || vec!["No source says which members are learners.".into()];
        let reasons = if picture.list.is_none() { picture.doubts() } else { roles() };
        plan.halt(Halt {
            is_refusal: false,
            reasons,
            instead: vec!["Add `etcdctl member list`, without --hex.".into()],
        });
        return Ok(plan);
    };
    let mut state = state(picture, &cluster, &target);
    match &target {
        Target::Version(_) => plan.assumptions.extend(assume_versions(picture, &mut state)),
        Target::Members(goal) => plan.assumptions.extend(picture.flag_assumptions(!goal.wanted.is_empty())),
    }

    let mut ending = run(&state, &target, options)?;
    if let Ending::Halted(halt @ Halt { is_refusal: true, .. }) = &mut ending {
        let lax = State { cluster: picture.cluster(members?, laxest)?, ..state.clone() };
        if let Ending::Steps(_) = run(&lax, &target, options)? {
            halt.is_refusal = false;
            halt.reasons.push("Some releases would accept it, and the release is unknown.".into());
        }
    }
    let is_met = matches!(&ending, Ending::Steps(steps) if steps.is_empty());
    if let Some(halt) = obstacle(picture, &plan.findings, &state, &target, is_met) {
        let stands = match &ending {
            Ending::Steps(_) => false,
            Ending::Halted(own) => own.is_refusal && !halt.is_refusal && picture.doubts().is_empty(),
            Ending::QuorumLost => picture.phantom_voters().is_empty(),
        };
        if !stands {
            ending = Ending::Halted(halt);
        }
    }
    let disks: Vec<&Disk> = picture.sources.disks().collect();
    plan.conclude(&state, &target, ending, &disks);
    Ok(plan)
}

/// The release to plan by, and the one that accepts the most. A plan for the first works on all.
fn releases(picture: &Picture, goal: &Goal) -> (Version, Version) {
    // Before this, a lone voter could not promote its first learner.
    const OLDEST_TO_PLAN_BY: Version = Version::new(3, 4, 4);
    let possible = picture.releases_of(picture.via);
    let laxest = possible.last().cloned().unwrap_or(OLDEST_TO_PLAN_BY);
    if matches!(goal, Goal::Version { .. }) {
        let release = picture.release().unwrap_or_else(|| possible.first().cloned().unwrap_or(laxest));
        return (release.clone(), release);
    }
    (possible.into_iter().find(|release| *release >= OLDEST_TO_PLAN_BY).unwrap_or(laxest.clone()), laxest)
}

fn state(picture: &Picture, cluster: &Cluster, target: &Target) -> State {
    let mut state = State::new(cluster, &picture.observations());
    state.via = picture.via;
    state.unfit = picture.unfit();
    state.running = picture.select(|member| member.raft_index.is_some() && !picture.planned_down.contains(&member.id));
    for report in picture.reports.fresh() {
        let Some(id) = picture.reports.subject(report, picture.list) else { continue };
        if picture.member(id).is_none() {
            let is_outgoing = matches!(target, Target::Members(goal) if goal.outgoing.contains(&id));
            state.observe(id).up = is_outgoing.then_some(true);
        } else if report.cluster_version.is_some() {
            state.observe(id).cluster_version.clone_from(&report.cluster_version);
        }
        let is_above = |storage: &Version| cluster.downgrade_target().is_some_and(|target| storage.line() > *target);
        state.storage_lags |= report.storage_version.as_ref().is_some_and(is_above);
    }
    state
}

/// A member that is up and was not asked is taken to run the oldest release that anything suggests.
fn assume_versions(picture: &Picture, state: &mut State) -> Vec<String> {
    let mut assumptions = picture.version_assumptions();
    let release =
        picture.release().or(picture.cluster_version.clone().filter(|version| Release::of(version).is_some()));
    let unseen: Vec<MemberId> = picture.select(|member| member.binary_version.is_none());
    let Some(release) = release.filter(|_| !unseen.is_empty()) else { return assumptions };
    for &id in &unseen {
        state.observe(id).binary_version = Some(release.clone());
    }
    assumptions.push(format!("The release on {} is no older than {release}.", picture.labels(&unseen)));
    assumptions
}

/// What must be settled before any step, however good the steps look.
fn obstacle(picture: &Picture, blocking: &[Finding], state: &State, target: &Target, is_met: bool) -> Option<Halt> {
    // Damaged stores are mended by a patch release, or by removing or replacing a member.
    let forbids = |finding: &&Finding| match (finding.code, target) {
        (FindingCode::ZombieMember, _) if !picture.phantom_voters().is_empty() => true,
        (FindingCode::ZombieMember | FindingCode::StaleLearner, Target::Version(goal)) => {
            goal.version.line() >= TRUSTS_BACKEND
        }
        (FindingCode::ZombieMember, Target::Members(goal)) => goal.outgoing.is_empty(),
        (FindingCode::ClusterIdMismatch | FindingCode::CorruptAlarm, Target::Version(_)) => true,
        (FindingCode::CorruptAlarm, Target::Members(goal)) => picture.is_barred_by_corruption(&goal.outgoing),
        _ => false,
    };
    let (reasons, instead): (Vec<_>, Vec<_>) =
        blocking.iter().filter(forbids).map(|finding| (finding.message.clone(), finding.advice.clone())).unzip();
    if !reasons.is_empty() && !is_met {
        return Some(Halt { is_refusal: true, reasons, instead });
    }
    let mut reasons = picture.doubts();
    if picture.reports.is_leaderless() && state.votes().has_quorum != Some(false) {
        reasons.push("The members that answered have no leader.".into());
    }
    let instead = vec!["Look again, at every running member.".into()];
    (!reasons.is_empty()).then_some(Halt { is_refusal: false, reasons, instead })
}
