//! Findings about sources that contradict the believed list.

use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::attribution::displaced;
use crate::inspect::assess::directory::Directory;
use crate::inspect::assess::doubts::ListDoubt;
use crate::inspect::assess::sources::differences;
use crate::inspect::read::evidence::Origin;
use crate::inspect::words::{Names, list, printable};
use crate::value::sort::distinct;

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let Assessment { sources, members, doubts, .. } = assessment;
    let mut findings = Vec::from_iter(other_clusters(assessment));
    let Some(believed) = members.list else { return findings };
    let believed_source = printable(&believed.source);
    for other in sources.lists().filter(|other| other.source != believed.source || !other.is_stored()) {
        let (ids, source) = (differences(believed, other), printable(&other.source));
        let message = format!("{source} and {believed_source} disagree about {}.", members.labels(&ids));
        if ids.is_empty() {
        } else if other.source == believed.source {
            let message = format!("Two member lists in {source} disagree about {}.", members.labels(&ids));
            let advice = "If a member was added or removed between them, give only the later list. If two members \
                gave them at the same time, replace the one whose list differs from the leader's.";
            findings.push(Finding::new(Code::MemberListMismatch, ids, message, advice));
        } else if other.origin == Origin::Live {
            let advice = "Ask again, in case a change was under way. If it lasts, replace the member whose list \
                differs from the leader's.";
            findings.push(Finding::new(Code::MemberListMismatch, ids, message, advice));
        } else if sources.is_trusted(other, None) {
            let advice = "A member that is only behind catches up when it starts. Do not recover from this data \
                while newer data exists.";
            findings.push(Finding::new(Code::OutdatedDisk, ids, message, advice));
        }
    }

    for doubt in doubts {
        if let ListDoubt::Roles(ids) = doubt {
            let message =
                format!("{believed_source} and the status of {} disagree about who is a learner.", members.labels(ids));
            let advice = "Ask again, in case a promotion was under way. If it lasts, replace that member.";
            findings.push(Finding::new(Code::MemberListMismatch, ids.clone(), message, advice));
        }
    }

    let on_disk = sources.disks().filter_map(|disk| disk.member_id).filter(|&id| members.get(id).is_none());
    for id in distinct(members.strangers.iter().copied().chain(on_disk)) {
        let message = match members.is_retired(id) {
            true => format!(
                "Member {id} was removed and can never rejoin, but a process or a data directory still has its ID."
            ),
            false => format!(
                "A process or a data directory has the ID {id}, which is not a member according to {believed_source}."
            ),
        };
        let advice = "If the list is current, stop that process and set its data aside. To bring it back, add \
            a learner, with the same URL if you like, and start it with --initial-cluster-state=existing.";
        findings.push(Finding::new(Code::NotAMember, [id], message, advice));
    }
    findings
}

fn other_clusters(Assessment { sources, members, .. }: &Assessment) -> Option<Finding> {
    let evidence = sources.evidence;
    let all = (evidence.lists.iter().map(|list| (list.cluster_id, list.source.as_str())))
        .chain(evidence.endpoints.iter().map(|report| (report.cluster_id, report.place())))
        .chain(evidence.disks.iter().map(|disk| (disk.cluster_id, disk.source.as_str())));
    let foreign = all.filter(|&(id, _)| !sources.is_ours(id));
    let foreign = foreign.filter_map(|(id, source)| Some(format!("{} belongs to cluster {}", printable(source), id?)));
    let logged = evidence.mismatches.iter().map(|seen| {
        format!(
            "the member that wrote {} is in cluster {} while its peer is in cluster {}",
            printable(&seen.source),
            seen.local_cluster_id,
            seen.remote_cluster_id
        )
    });
    let foreign = distinct(foreign.chain(logged));
    if foreign.is_empty() {
        return None;
    }
    let ours =
        sources.cluster_id.map_or("There is more than one cluster:".into(), |id| format!("This is cluster {id}, but"));
    let advice = "Check that the sources are the ones you meant. A member gets another cluster ID if it starts as \
        `new` or on old data. Remove such a member, set its data aside, add it again and start it as `existing`.";
    let message = format!("{ours} {}.", list(foreign));
    Some(Finding::new(Code::ClusterIdMismatch, displaced(*sources, members.list), message, advice))
}
