//! Replaying a log's entries on a cluster. A log does not say which of them etcd rejected.

use std::collections::BTreeMap;

use super::checkpoint::{Checkpoint, usable};
use super::history::{Doubt, Event, EventStatus, History};
use super::log::{Kept, Log, within};
use super::verdict::{Judge, rules_at};
use crate::cluster::delta::Details;
use crate::codec::etcd::decode_request;
use crate::value::sort::sort_by_key;
use crate::{Change, Cluster, Dialect, EntryKind, Error, MemberId, Result, Rules};

/// An entry is checked against every member, so a long log of a huge cluster would take minutes.
const MAX_COMPARED_BYTES: usize = 256 << 20;

pub(super) fn judge(log: &Log, checkpoints: &[Checkpoint], given: Option<&Rules>) -> Result<History> {
    let (member_id, cluster_id) = log.identity.ok_or_else(|| Error::malformed("WAL", "it names no cluster"))?;
    let mut notes = Vec::new();
    let checkpoints = usable(log, checkpoints, &mut notes)?;
    let commit_index = checkpoints.last().map_or(0, |last| last.index).max(log.commit_index);

    let nobody = Cluster::new(rules_at(given, None)?);
    let (mut events, details): (Vec<_>, Vec<_>) =
        log.entries.iter().map(|entry| read(&nobody, entry, commit_index)).unzip();
    let in_gap = |index: u64| {
        log.gaps.get(log.gaps.partition_point(|gap| *gap.end() < index)).is_some_and(|gap| gap.contains(&index))
    };
    let is_committed = |event: &Event| event.status == EventStatus::NotJudged && !in_gap(event.index);

    let mut steps: Vec<(u64, Step)> = log.gaps.iter().map(|gap| (*gap.end(), Step::Gap)).collect();
    let mut sequels: BTreeMap<MemberId, Vec<(u64, Change)>> = BTreeMap::new();
    for (at, event) in events.iter().enumerate().filter(|(_, event)| is_committed(event)) {
        steps.push((event.index, Step::Entry(at)));
        if let Some((change, id)) = event.change.as_ref().and_then(|change| Some((change, change.member_id()?))) {
            sequels.entry(id).or_default().push((event.index, change.clone()));
        }
    }
    steps.extend(checkpoints.iter().map(|&checkpoint| (checkpoint.index, Step::Checkpoint(checkpoint))));
    // The sort is stable, so a checkpoint comes after the gap or the entry that ends at its index.
    sort_by_key(&mut steps, |&(index, _)| index);

    let mut judge = Judge { given, checkpoints: &checkpoints, sequels, doubts: BTreeMap::new() };
    let mut state = Some((0, nobody));
    let mut compared = 0;
    for (_, step) in steps {
        match (step, &mut state) {
            (Step::Gap, _) => state = None,
            (Step::Entry(at), Some((_, cluster))) => {
                compared += bytes_in(cluster);
                within(compared, MAX_COMPARED_BYTES, "bytes of members to check its entries against")
                    .map_err(|why| Error::malformed("WAL", why))?;
                judge.apply(cluster, &mut events[at], details[at])?;
            }
            (Step::Entry(_), None) => {}
            (Step::Checkpoint(checkpoint), _) => {
                let replayed = state.as_ref().map(|(_, cluster)| cluster);
                if let Some(cluster) = checkpoint.replacement(replayed, &mut notes) {
                    state = Some((checkpoint.index, cluster));
                    judge.doubts.clear();
                }
            }
        }
    }

    let (base_index, mut cluster) = state.unzip();
    if let Some(cluster) = &mut cluster {
        cluster.rules = rules_at(given, cluster.version())?;
        (cluster.id, cluster.local_id) = (Some(cluster_id), Some(member_id));
    }
    notes.extend(remarks(log, cluster.is_some(), &judge.doubts));
    Ok(History {
        cluster_id,
        member_id,
        is_complete: log.gaps.is_empty(),
        base_index,
        events,
        commit_index,
        last_index: log.last_index,
        last_term: log.last_term(),
        torn_tail: log.torn_tail.clone(),
        notes,
        cluster,
    })
}

/// Roughly what the members take in memory.
fn bytes_in(cluster: &Cluster) -> usize {
    const OVERHEAD: usize = 64;
    let texts = cluster.members.iter().flat_map(|m| m.peer_urls.iter().chain(&m.client_urls).chain([&m.name]));
    texts.map(|text| OVERHEAD + text.len()).sum::<usize>() + size_of::<MemberId>() * cluster.configuration.ids().count()
}

enum Step<'a> {
    Gap,
    Entry(usize),
    Checkpoint(&'a Checkpoint),
}

/// The event for an entry, not yet judged.
fn read(nobody: &Cluster, entry: &Kept, commit_index: u64) -> (Event, Details) {
    let decoded = match entry.kind {
        EntryKind::Normal => decode_request(None, &entry.data),
        kind => nobody.decode(kind, &entry.data, Dialect::Etcd),
    };
    let decoded = decoded.and_then(|decoded| decoded.ok_or_else(|| Error::malformed("entry", "it holds no change")));
    let details = Details { recorded: true, ..decoded.as_ref().map(|decoded| decoded.details).unwrap_or_default() };
    let change = decoded.and_then(|decoded| decoded.change);
    let status = match entry {
        Kept { is_overwritten: true, .. } => EventStatus::Overwritten,
        Kept { index, .. } if *index > commit_index => EventStatus::Uncommitted,
        _ => EventStatus::NotJudged,
    };
    let error = change.as_ref().err().cloned();
    (Event { index: entry.index, term: entry.term, change: change.ok(), status, error, doubt: None }, details)
}

fn remarks(log: &Log, has_cluster: bool, doubts: &BTreeMap<MemberId, Doubt>) -> impl Iterator<Item = String> {
    let gaps = log
        .gaps
        .iter()
        .map(|gap| format!("The history is partial: the log does not hold entries {} to {}.", gap.start(), gap.end()));
    let no_base = (!has_cluster).then(|| "No snapshot covers those entries, so the members are unknown.".into());
    let torn = log.torn_tail.iter().map(|tail| {
        format!(
            "{:?} ends in the middle of a record at byte {}, as it does after a crash or in an incomplete copy.",
            tail.file, tail.offset
        )
    });
    let doubts = doubts.iter().map(|(id, doubt)| match doubt {
        Doubt::PatchLevel => format!("The role recorded for {id} depends on etcd's patch release, which is unknown."),
        Doubt::LearnerLimit => format!("Whether {id} was added depends on --max-learners, which is unknown."),
    });
    gaps.chain(no_base).chain(torn).chain(doubts)
}
