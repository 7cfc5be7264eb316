//! Findings about the members' keys: alarms, divergence, and what is left of the v2 API.

use crate::MemberId;
use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::divergence::Divergence;
use crate::inspect::assess::members::Members;
use crate::inspect::read::evidence::Disk;
use crate::inspect::words::{Names, agree, printable};

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let Assessment { members, alarms, divergence, sources, .. } = assessment;
    let has_quorum = assessment.votes().is_none_or(|votes| votes.has_quorum != Some(false));
    let mut findings = Vec::new();
    findings.extend(alarms.corrupt.as_deref().map(|named| corrupt(members, named, has_quorum)));
    findings.extend(divergence.as_ref().map(|divergence| diverged(members, divergence, has_quorum)));
    findings.extend(alarms.no_space.as_deref().map(|named| {
        let message =
            format!("A NOSPACE alarm is raised{}, so the cluster takes no new data.", raised_for(members, named));
        let advice = "Compact the history, defragment each member, and then run `etcdctl alarm disarm`. The alarm does \
            not affect the quorum.";
        Finding::new(Code::NospaceAlarm, named.to_vec(), message, advice)
    }));
    findings.extend(sources.disks().filter_map(v2_content));
    findings
}

fn raised_for(members: &Members, named: &[MemberId]) -> String {
    if named.is_empty() { String::new() } else { format!(" for {}", members.labels(named)) }
}

fn corrupt(members: &Members, named: &[MemberId], has_quorum: bool) -> Finding {
    let message = format!("A CORRUPT alarm is raised{}, so the cluster serves no keys.", raised_for(members, named));
    let advice = match members.select(|member| named.contains(&member.id)).as_slice() {
        [] if named.is_empty() => {
            "Find the corrupt member with `etcdctl endpoint hashkv --cluster -w json`. Run `etcdctl alarm disarm`, \
            and replace that member."
                .into()
        }
        [] => "The alarm names no current member. Run `etcdctl alarm disarm`.".into(),
        ids if has_quorum => {
            format!("Remove or replace {} first, and then run `etcdctl alarm disarm`.", members.labels(ids))
        }
        ids => {
            format!("Do not recover from the data of {}. Afterwards, run `etcdctl alarm disarm`.", members.labels(ids))
        }
    };
    Finding::new(Code::CorruptAlarm, named.to_vec(), message, advice)
}

fn diverged(members: &Members, divergence: &Divergence, has_quorum: bool) -> Finding {
    let ids = divergence.members.as_slice();
    let who = members.labels(ids);
    let (what, when) = match divergence.is_in_revisions {
        true => ("revision", "the same applied index"),
        false if divergence.is_proven => ("hash of its keys", "the same revision"),
        false => ("hash of its keys", "an unknown revision"),
    };
    let fact = match divergence.has_majority {
        true => format!("At {when}, {who} {} a different {what} from the majority", agree(ids, "has", "each have")),
        false => format!("At {when}, {who} do not all have the same {what}"),
    };
    let (code, message, advice) = match (divergence.is_proven, divergence.has_majority) {
        (false, _) => (
            Code::DataMayDiffer,
            format!("{fact}. That may be divergence, or only writes made while the members were being asked."),
            "Run `etcdctl endpoint hashkv --cluster -w json --rev=N`, with a revision that all members have, and \
            add its output."
                .into(),
        ),
        (true, true) if has_quorum => (
            Code::DataDiverged,
            format!("{fact}, so its data has diverged."),
            format!("Replace {who} before any other work, and do not take a backup from {}.", agree(ids, "it", "them")),
        ),
        (true, true) => (
            Code::DataDiverged,
            format!("{fact}, so its data has diverged."),
            format!("Do not recover from the data of {who}."),
        ),
        (true, false) => (
            Code::DataDiverged,
            format!("{fact}, so their data has diverged. No majority shows which is right."),
            "Back up each of them, and add the status of every member. If no majority agrees, compare their keys to \
            decide which data to keep."
                .into(),
        ),
    };
    Finding::new(code, ids.to_vec(), message, advice)
}

fn v2_content(disk: &Disk) -> Option<Finding> {
    let (what, advice) = if disk.has_v2_keys == Some(true) {
        (
            "v2 keys, users or roles",
            "Before going to 3.6, move or delete the v2 data, and run 3.5 without --enable-v2 until every member has taken \
            a snapshot. `etcdutl check v2store` shows whether a stopped member is clean.",
        )
    } else if disk.has_v2_requests == Some(true) {
        (
            "a v2 request in its WAL after the last snapshot",
            "Each /health probe of 3.4, or of 3.5 with --enable-v2, writes such a request. Before going to 3.6, run \
            3.5 without --enable-v2 and with a low --snapshot-count, until every member has taken a snapshot.",
        )
    } else {
        return None;
    };
    let message = format!("{} has {what}, on which etcd 3.6 fails to start.", printable(&disk.source));
    Some(Finding::new(Code::V2Content, disk.member_id, message, advice))
}
