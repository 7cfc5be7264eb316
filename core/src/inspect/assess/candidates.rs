//! The clusters that an assessment might be: one for each way of filling in its unknown roles and release.

use super::members::{MemberStatus, Members};
use super::options::AdviceOptions;
use super::{Assessment, assess};
use crate::inspect::read::evidence::Evidence;
use crate::value::release::Release;
use crate::value::sort::distinct;
use crate::{Cluster, Error, Member, MemberId, Observations, Result, Rules, Version};

/// The evidence as a [`Cluster`] under its release's rules, with what is known of its members.
///
/// It fails with [`Error::NotObserved`] if a role or the release is unknown. Of several releases it
/// takes that of `via`, or else the oldest. etcd does not show how long a peer has been connected,
/// so that stays unknown; an unknown cluster version is taken from the oldest release.
pub fn observe(evidence: &Evidence, options: &AdviceOptions) -> Result<(Cluster, Observations)> {
    let assessment = assess(evidence, options)?;
    let members = with_known_roles(&assessment.members)?;
    let missing = |id| Error::NotObserved { id, what: "binary version".into() };
    let release = release(&assessment).ok_or_else(|| missing(members.first().map_or(MemberId(0), |first| first.id)))?;
    // Observations count the member that is asked as up.
    let asked = assessment.via.filter(|&id| assessment.members.get(id).is_some_and(|via| via.up == Some(true)));
    let observations = Observations { asked, ..assessment.observations() };
    Ok((cluster(&assessment, members, release)?, observations))
}

/// One cluster that the evidence allows, and the members of it that might take a request.
pub(crate) struct Candidate {
    pub(crate) cluster: Cluster,
    pub(crate) askers: Vec<MemberId>,
}

/// The one release to go by, if any is known. A line alone stands for its first release.
pub(crate) fn release(assessment: &Assessment) -> Option<Version> {
    let Assessment { members, via, versions, .. } = assessment;
    let of_via = via.and_then(|id| members.get(id)?.binary_version.as_ref());
    of_via.or(members.releases().min()).or(versions.stated.as_ref().map(|stated| &stated.version)).cloned()
}

pub(crate) fn with_known_roles(members: &Members) -> Result<Vec<Member>> {
    if members.list.is_none() {
        return Err(Error::InvalidArgument { reason: "no source lists the members".into() });
    }
    match members.all.iter().find(|member| member.is_learner.is_none()) {
        Some(member) => Err(Error::NotObserved { id: member.id, what: "role".into() }),
        None => Ok(members.all.iter().map(MemberStatus::to_member).collect()),
    }
}

pub(crate) fn cluster(assessment: &Assessment, members: Vec<Member>, release: Version) -> Result<Cluster> {
    let Assessment { options, versions, .. } = assessment;
    let lines = || assessment.members.releases().map(Version::line);
    let (oldest, newest) = (lines().min().unwrap_or(release.line()), lines().max().unwrap_or(release.line()));
    let target = versions.downgrade_target.clone().or(newest.line_below());
    let target = target.filter(|_| versions.downgrade_enabled == Some(true));
    let version = versions.cluster.clone().unwrap_or(oldest);

    let rules = Rules::etcd(release)?
        .with_max_learners(options.max_learners.unwrap_or(1))
        .with_strict_reconfig_check(!options.no_strict_reconfig_check);
    let removed = assessment.members.removed_ids.iter().flatten().copied();
    let mut cluster = Cluster::from_members(rules, members)?.with_removed_ids(removed).with_version(version);
    cluster.id = assessment.sources.cluster_id;
    Ok(match target {
        Some(target) => cluster.with_downgrade_target(target),
        None => cluster,
    })
}

/// Every candidate, or `None` if there are too many to try.
pub(crate) fn all(assessment: &Assessment) -> Result<Option<Vec<Candidate>>> {
    const MOST_MEMBERS_TRIED: usize = 16_000;
    let Some(choices) = learner_choices(assessment) else { return Ok(None) };
    let mut candidates = Vec::new();
    let mut cost = 0;
    for learners in choices {
        let is_learner = |member: &MemberStatus| !member.may_vote() || learners.contains(&member.id);
        let with_role = |member: &MemberStatus| Member { is_learner: is_learner(member), ..member.to_member() };
        let members: Vec<Member> = assessment.members.all.iter().map(with_role).collect();
        let askers = match assessment.via {
            Some(via) => vec![via],
            None => assessment.members.select(|member| !is_learner(member) && member.up != Some(false)),
        };
        let runs: Vec<_> = askers.iter().map(|&id| (id, releases_of(assessment, Some(id)))).collect();
        let mut releases = distinct(runs.iter().flat_map(|(_, releases)| releases.clone()));
        if releases.is_empty() {
            releases.extend(releases_of(assessment, None).pop());
        }
        cost += releases.len() * members.len() * members.len().div_ceil(16).pow(2);
        if cost > MOST_MEMBERS_TRIED {
            return Ok(None);
        }
        for release in releases {
            let askers = runs.iter().filter(|(_, all)| all.contains(&release)).map(|&(id, _)| id).collect();
            candidates.push(Candidate { cluster: cluster(assessment, members.clone(), release)?, askers });
        }
    }
    Ok(Some(candidates))
}

/// Each set of members of unknown role that could be learners, within the learner limit.
fn learner_choices(Assessment { members, options, .. }: &Assessment) -> Option<Vec<Vec<MemberId>>> {
    const MOST_CHOICES: usize = 128;
    let known = members.select(|member| !member.may_vote()).len();
    let slots = (options.max_learners.unwrap_or(1).max(1) as usize).saturating_sub(known);
    let slots = slots.min(members.all.len().saturating_sub(known + 1));
    let mut choices = vec![Vec::new()];
    for id in members.select(|member| member.is_learner.is_none()) {
        let open = choices.iter().filter(|choice| choice.len() < slots);
        let grown: Vec<Vec<MemberId>> = open.map(|choice| [choice.as_slice(), &[id]].concat()).collect();
        choices.extend(grown);
        if choices.len() > MOST_CHOICES {
            return None;
        }
    }
    Some(choices)
}

/// The releases that a member might run, oldest first.
pub(crate) fn releases_of(assessment: &Assessment, id: Option<MemberId>) -> Vec<Version> {
    let (stated, cluster_version) = (assessment.versions.stated.as_ref(), assessment.versions.cluster.as_ref());
    let of_any = || release(assessment).filter(|_| id.is_none() && stated.is_none());
    let exact = id.and_then(|id| assessment.members.get(id)?.binary_version.clone()).or_else(of_any);
    if let Some(release) = exact.or_else(|| stated?.exact().cloned()) {
        return vec![release];
    }
    let fits = |release: &Version| match (stated, cluster_version) {
        (Some(stated), _) => release.line() == stated.version,
        (None, Some(version)) => (version.line()..=version.line_above()).contains(&release.line()),
        (None, None) => true,
    };
    let known: Vec<Version> = Release::known().filter(fits).collect();
    match stated.map(|stated| &stated.version).or(cluster_version) {
        Some(line) if known.is_empty() && Release::of(line).is_some() => vec![line.clone()],
        _ if known.is_empty() => Release::known().collect(),
        _ => known,
    }
}
