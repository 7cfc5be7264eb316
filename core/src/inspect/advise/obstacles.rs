//! What stands in the way of some work, however well its votes add up. Verdicts and plans both ask here.

use super::codes::{CauseCode, FindingCode as Code};
use super::finding::Finding;
use super::findings::logged;
use super::loopback;
use super::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::assess::Assessment;
use crate::inspect::assess::doubts::ListDoubt;
use crate::inspect::assess::proof::Basis;
use crate::inspect::words::{Names, agree, line, printable};
use crate::value::release::Behaviour;
use crate::{MemberId, Version};

/// What a question or a goal would do.
#[derive(Default)]
pub(crate) struct Work<'a> {
    /// The members that it names, as the caller gave them.
    pub(crate) named: Vec<&'a str>,
    /// The peer URLs of its newcomers.
    pub(crate) arriving: Vec<String>,
    /// The peer URLs of the member that a question adds.
    pub(crate) added: &'a [String],
    pub(crate) removed: Vec<MemberId>,
    pub(crate) stopped: Vec<MemberId>,
    /// The members that are stopped only to be started again, which cures no bad data.
    pub(crate) restarted: Vec<MemberId>,
    /// The release that every member is to run.
    pub(crate) release: Option<&'a Version>,
}

pub(crate) struct Obstacle {
    pub(crate) kind: Kind,
    pub(crate) reasons: Reasons,
}

/// From the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// The member list may be wrong. A verdict and a plan are unknown.
    Doubt,
    /// Nothing can commit, which may pass. A verdict is unsafe, and a plan is unknown.
    Outage,
    /// Something must be put right first. A verdict is unknown, and a plan is blocked.
    Damage,
    /// The work could spread bad data. A verdict is unsafe, and a plan is blocked.
    Danger,
    /// Another cluster may be meant. It counts as damage, and not even etcd's reply is known.
    OtherCluster,
}

pub(crate) fn obstacles(assessment: &Assessment, findings: &[Finding], work: &Work) -> Vec<Obstacle> {
    let Assessment { members, other_clusters, .. } = assessment;
    let mut obstacles = Vec::new();
    if !other_clusters.iter().all(|other| other.is_ruled_out(members, &work.named, &work.arriving)) {
        let why = "The sources describe more than one cluster, and it is not clear which one is meant.";
        let what = "Give the sources of one cluster only. If a stray process answers at a member's address, stop it.";
        let cause = Cause::new(CauseCode::ClusterIdMismatch, &[], why);
        let reasons = Reasons::new(cause, Remedy::new(RemedyCode::GiveSources, &[], what));
        obstacles.push(Obstacle { kind: Kind::OtherCluster, reasons });
    }
    let in_the_way =
        |finding| Some(Obstacle { kind: kind_of(finding, assessment, work)?, reasons: Reasons::of(finding) });
    obstacles.extend(findings.iter().filter_map(in_the_way));
    let unreachable = loopback::with_newcomers(assessment, &[&work.arriving, work.added].concat(), &work.removed);
    obstacles.extend(unreachable.map(|finding| Obstacle { kind: Kind::Danger, reasons: Reasons::of(&finding) }));

    // Removing a member whose own list is wrong is the cure.
    let bears =
        |doubt: &&ListDoubt| !matches!(doubt, ListDoubt::Disputed { by: Some(id), .. } if work.removed.contains(id));
    let doubts = assessment.doubts.iter().filter(bears);
    obstacles.extend(doubts.map(|doubt| Obstacle { kind: Kind::Doubt, reasons: explain_doubt(assessment, doubt) }));
    let contested = logged::contested(assessment, &[work.removed.as_slice(), &work.stopped].concat());
    obstacles.extend(contested.into_iter().map(|reasons| Obstacle { kind: Kind::Doubt, reasons }));
    obstacles
}

fn kind_of(finding: &Finding, assessment: &Assessment, work: &Work) -> Option<Kind> {
    let members = &assessment.members;
    let loads_backend = |release: &Version| Behaviour::LoadsBackend.is_in(release);
    let goes_by_backend = work.release.is_some_and(loads_backend);
    let (kind, applies) = match finding.code {
        Code::TwoLeaders => (Kind::Danger, true),
        Code::NoLeader => (Kind::Outage, true),
        Code::DataDiverged => (Kind::Danger, !is_cure(finding, assessment, work)),
        Code::CorruptAlarm => (Kind::Damage, !is_cure(finding, assessment, work)),
        Code::ZombieMember if !members.with_basis(Basis::FormerMember).is_empty() => (Kind::Damage, true),
        // A damaged backend comes into play at a restart. A patch release mends it, and so does replacing the member.
        Code::ZombieMember => (Kind::Damage, goes_by_backend || (work.release.is_none() && work.removed.is_empty())),
        Code::StaleLearner => (Kind::Damage, goes_by_backend || !work.stopped.is_empty() || !work.restarted.is_empty()),
        Code::V2Content | Code::V2ContentRefused => (Kind::Damage, goes_by_backend),
        Code::ClusterIdMismatch => (Kind::Damage, work.release.is_some()),
        _ => return None,
    };
    applies.then_some(kind)
}

/// Whether the work takes out the members with bad data: some of them and no other, or all of them.
fn is_cure(finding: &Finding, assessment: &Assessment, work: &Work) -> bool {
    let leaving = [work.removed.as_slice(), &work.stopped].concat();
    let bad = &finding.members;
    let is_named = match finding.code {
        Code::DataDiverged => assessment.divergence.as_ref().is_some_and(|divergence| divergence.has_majority),
        _ => !bad.is_empty(),
    };
    let takes_all = bad.iter().all(|id| leaving.contains(id) || assessment.members.get(*id).is_none());
    let takes_only = !leaving.is_empty() && leaving.iter().all(|id| bad.contains(id));
    is_named && work.release.is_none() && (takes_all || takes_only)
}

pub(crate) fn explain_doubt(Assessment { members, .. }: &Assessment, doubt: &ListDoubt) -> Reasons {
    let source = members.list.map(|list| printable(&list.source)).unwrap_or_default();
    let (ids, message): (&[MemberId], String) = match doubt {
        ListDoubt::NoList => {
            let cause = Cause::new(CauseCode::MembersUnknown, &[], "No source lists the members.");
            let remedy = Remedy::new(RemedyCode::GiveSources, &[], "Add the output of `etcdctl member list`.");
            return Reasons::new(cause, remedy);
        }
        ListDoubt::Disputed { members: ids, .. } => {
            (ids, format!("The member lists disagree about {}, so a change may be under way.", members.labels(ids)))
        }
        ListDoubt::Outdated(ids) => {
            let (who, is) = (members.labels(ids), agree(ids, "is", "are"));
            (
                ids,
                format!("The member list comes from {who}, which {is} behind the others and may have missed a change."),
            )
        }
        ListDoubt::Superseded(ids) => {
            (ids, format!("The member list in {source} is from before etcdctl changed {}.", members.labels(ids)))
        }
        ListDoubt::Unlisted(ids) => {
            let (who, is) = (members.labels(ids), agree(ids, "is", "are"));
            (ids, format!("{who} {is} running but not listed in {source}, so that list may be out of date."))
        }
        ListDoubt::Roles(ids) => (ids, format!("The role of {} is not the same in every source.", members.labels(ids))),
        ListDoubt::UnusedBackend(version) => (
            &[],
            format!(
                "etcd {} does not take its member list from the backend, so the list in {source} may be wrong.",
                line(version)
            ),
        ),
    };
    let remedy = Remedy::new(RemedyCode::GiveSources, &[], "Get the member list again, from the leader.");
    Reasons::new(Cause::new(CauseCode::ListInDoubt, ids, message), remedy)
}

/// The findings that explain why too little is known about the members' health.
pub(crate) fn blind_spots(findings: &[Finding]) -> Reasons {
    const CODES: [Code; 7] = [
        Code::TlsFailed,
        Code::AccessDenied,
        Code::WrongProtocol,
        Code::NoAnswer,
        Code::LeaderChanging,
        Code::SharedClientUrl,
        Code::DataMayDiffer,
    ];
    findings.iter().filter(|finding| CODES.contains(&finding.code)).map(Reasons::of).collect()
}
