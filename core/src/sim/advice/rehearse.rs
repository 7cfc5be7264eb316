//! From what was read of a real cluster to a simulated one.

use serde::Serialize;

use crate::inspect::assess::{assess, candidates};
use crate::inspect::words::Names;
use crate::inspect::{AdviceOptions, Evidence, MemberStatus};
use crate::sim::run::{MEMBERS, invalid};
use crate::sim::{GivenMember, Setup};
use crate::{Error, MemberId, Result, Version};

/// A real cluster as a simulation can start from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Rehearsal {
    /// The cluster.
    pub setup: Setup,
    /// What a simulation must know and no source says, and how it was filled in.
    pub assumptions: Vec<String>,
}

/// The etcd cluster that the evidence shows, as a [`Setup`].
///
/// It fails if no source lists the members and their roles, if there are more than 9, or if a release is too old
/// for the cluster version.
pub fn rehearse(evidence: &Evidence, options: &AdviceOptions) -> Result<Rehearsal> {
    let assessment = assess(evidence, options)?;
    let (statuses, cluster_version) = (&assessment.members, assessment.versions.cluster.as_ref());
    let members = candidates::with_known_roles(statuses)?;
    MEMBERS.check(members.len())?;

    let mut fitting = candidates::releases_of(&assessment, None);
    fitting.retain(|release| cluster_version.is_none_or(|version| version.line() == release.line()));
    let Some(release) = candidates::release(&assessment).or(fitting.pop()).or(cluster_version.cloned()) else {
        return invalid("no source gives the etcd release");
    };
    let cluster = candidates::cluster(&assessment, members, release.clone())?;

    let is_up = |status: &MemberStatus| status.up.unwrap_or(!status.is_nameless());
    let given = cluster.members().iter().map(|member| {
        let status = statuses.get(member.id);
        let binary_version = status.and_then(|status| status.binary_version.clone());
        GivenMember { member: member.clone(), up: status.is_some_and(is_up), binary_version }
    });
    let learners = cluster.learners().count() as u32;
    let rules = cluster.rules().clone().with_max_learners(learners.max(cluster.rules().max_learners()));
    // etcd 3.4 runs in a cluster of 3.5 only with this flag.
    let is_behind = |binary: &Version| cluster.version().is_some_and(|version| binary.line() < *version);
    let rules = rules.with_next_cluster_version_compatible(statuses.releases().chain([&release]).any(is_behind));
    for status in statuses.all.iter().filter(|status| is_up(status)) {
        let binary = status.binary_version.clone().unwrap_or_else(|| release.clone());
        match cluster.clone().with_rules(rules.clone().with_binary_version(binary)?).check_binary() {
            // It was running before the downgrade was enabled.
            Ok(()) | Err(Error::BinaryNotDowngradeTarget { .. }) => {}
            Err(error) => return Err(error),
        }
    }

    let can_lead = |id: MemberId| cluster.configuration().is_voter(id) && statuses.get(id).is_some_and(is_up);
    let known_leader = assessment.leadership.leader().filter(|&id| can_lead(id));
    // A member that gave its status would have said so if it led.
    let likeliest = statuses.all.iter().filter(|status| can_lead(status.id)).min_by_key(|it| it.raft_term.is_some());
    let has_quorum = cluster.configuration().failure_tolerance(can_lead).is_some();
    let assumed_leader = likeliest.map(|status| status.id).filter(|_| known_leader.is_none() && has_quorum);
    let setup = Setup {
        cluster_id: cluster.id(),
        cluster_version: cluster.version().cloned(),
        downgrade_target: cluster.downgrade_target().cloned(),
        removed_ids: cluster.removed_ids().collect(),
        leader: known_leader.or(assumed_leader),
        ..Setup::of_members(rules, given)
    };

    let gaps = [
        (statuses.select(|status| status.up.is_none() && is_up(status)), "health", "up".to_owned()),
        (statuses.select(|status| status.up.is_none() && !is_up(status)), "health", "never started".to_owned()),
        (statuses.select(|status| status.binary_version.is_none()), "release", format!("etcd {release}")),
    ];
    let assume = |(ids, what, taken): (Vec<MemberId>, &str, String)| {
        (!ids.is_empty()).then(|| format!("No source gives the {what} of {}: taken as {taken}.", statuses.labels(&ids)))
    };
    let leads =
        assumed_leader.map(|id| format!("No source shows who leads: {} is taken as the leader.", statuses.label(id)));
    Ok(Rehearsal { setup, assumptions: gaps.into_iter().filter_map(assume).chain(leads).collect() })
}
