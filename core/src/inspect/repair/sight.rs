//! One look, if it shows a cluster that may be changed.

use serde::{Deserialize, Serialize};

use crate::inspect::advise::codes::{CauseCode, FindingCode};
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::reasons::Cause;
use crate::inspect::advise::status::status;
use crate::inspect::assess::candidates::observe;
use crate::inspect::assess::flaws::Flaws;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::assess::situation::Situation;
use crate::inspect::plan::PlanOptions;
use crate::inspect::read::evidence::Evidence;
use crate::inspect::words::sentence;
use crate::{Cluster, MemberId, Observations, Result};

/// What a look proves of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Health {
    /// The quorum could rely on it.
    Sound,
    /// Neither we nor the leader hear from it.
    Dead,
    /// It may be behind, cut off from the leader, or out of our sight.
    Unsure,
}

pub(super) struct Sight {
    pub(super) cluster: Cluster,
    pub(super) seen: Observations,
    /// For each member, in ascending order of ID.
    pub(super) health: Vec<(MemberId, Health)>,
    /// Somebody else's work, during which nothing may be changed.
    pub(super) hindrance: Option<Cause>,
    pub(super) options: PlanOptions,
}

impl Sight {
    /// Anything short of a proven quorum with no blocking finding gives the causes instead.
    pub(super) fn of_evidence(evidence: &Evidence, options: &PlanOptions) -> Result<Result<Self, Vec<Cause>>> {
        let report = status(evidence, &options.advice)?;
        if report.answer != Answer::Fine {
            return Ok(Err(report.causes));
        }
        let (cluster, seen) = match observe(evidence, &options.advice) {
            Ok(observed) => observed,
            Err(error) => return Ok(Err(vec![Cause::new(CauseCode::ReleaseUnknown, &[], sentence(&error))])),
        };
        let health = |member: &MemberStatus| match member.reliable.holds {
            _ if member.is_dead() => Health::Dead,
            // A learner that is cut off names its last leader for ever.
            Some(true) if member.may_vote() || member.heard_by_leader == Some(true) => Health::Sound,
            _ => Health::Unsure,
        };
        let health = report.members.iter().map(|member| (member.id, health(member))).collect();
        let hindrance = report.findings.iter().find(|finding| finding.code == FindingCode::Locked).map(Cause::of);
        Ok(Ok(Self { cluster, seen, health, hindrance, options: options.clone() }))
    }

    pub(super) fn of_leader(cluster: &Cluster, seen: &Observations) -> Result<Self, Vec<Cause>> {
        let situation = Situation { cluster, seen, flaws: &Flaws::default(), insight: None };
        let is_leaders = seen.leader.is_some() && seen.leader == seen.asked.or(cluster.local_id());
        if !is_leaders || situation.votes().has_quorum != Some(true) {
            let message = "Repair needs the observations of a leader that has a quorum.";
            return Err(vec![Cause::new(CauseCode::NoLeader, &[], message)]);
        }
        let health = |id| match (situation.is_up(id), situation.is_reliable(id)) {
            (Some(false), _) => Health::Dead,
            (_, Some(true)) => Health::Sound,
            _ => Health::Unsure,
        };
        let is_changing = seen.pending_index.is_some() || cluster.configuration().is_joint();
        Ok(Self {
            cluster: cluster.clone(),
            seen: seen.clone(),
            health: cluster.members().iter().map(|member| (member.id, health(member.id))).collect(),
            hindrance: is_changing
                .then(|| Cause::new(CauseCode::ChangePending, &[], "A change of members is under way.")),
            options: PlanOptions::default(),
        })
    }
}
