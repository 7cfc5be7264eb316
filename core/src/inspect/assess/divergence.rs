//! Whether members that have applied the same log hold different keys.

use std::collections::BTreeSet;

use super::attribution::Heard;
use super::members::{MemberStatus, Members};
use crate::guard::progress::READING_GAP;
use crate::inspect::read::evidence::EndpointReport;
use crate::value::sort::sort_by;
use crate::{MemberId, quorum};

pub(crate) struct Divergence {
    /// Otherwise it is only suspected, and HashKV at one revision would settle it.
    pub(crate) is_proven: bool,
    /// Whether `members` differ from a majority. Otherwise they differ from each other, and any may be right.
    pub(crate) has_majority: bool,
    pub(crate) members: Vec<MemberId>,
    /// Whether revisions show it, rather than hashes alone.
    pub(crate) is_in_revisions: bool,
}

/// What comparing two members shows, from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Comparison {
    Nothing,
    Suspect,
    Same,
    Different,
}

type Reading<'a> = (MemberId, &'a EndpointReport);

pub(super) fn find(heard: &[Heard], members: &Members) -> Option<Divergence> {
    let fresh = heard.iter().filter(|heard| heard.is_fresh);
    let readings: Vec<Reading> =
        fresh.filter_map(|heard| Some((members.get(heard.member?)?.id, heard.report))).collect();
    let majority = quorum(members.select(MemberStatus::may_vote).len());

    let mut comparisons = Vec::new();
    for &(a, first) in &readings {
        for &(b, second) in readings.iter().filter(|&&(b, _)| a != b) {
            let by_revision = by_revision(first, (b, second), &readings);
            let result = by_revision.max(by_hash(first, (b, second), &readings, majority));
            comparisons.push(((a.min(b), a.max(b)), result, by_revision == result));
        }
    }
    sort_by(&mut comparisons, |a, b| b.cmp(a));
    comparisons.dedup_by_key(|&mut (pair, ..)| pair);

    let is_proven = comparisons.iter().any(|&(_, result, _)| result == Comparison::Different);
    comparisons.retain(|&(_, result, _)| result == if is_proven { Comparison::Different } else { Comparison::Suspect });
    let pairs = Vec::from_iter(comparisons.iter().map(|&(pair, ..)| pair));
    let involved: BTreeSet<MemberId> = pairs.iter().flat_map(|&(a, b)| [a, b]).collect();
    let opponents = |id: MemberId| pairs.iter().filter(|&&(a, b)| a == id || b == id).count();
    let odd: Vec<MemberId> = involved.iter().copied().filter(|&id| opponents(id) >= majority).collect();
    let has_majority =
        pairs.iter().all(|(a, b)| odd.contains(a) || odd.contains(b)) && involved.len() - odd.len() >= majority;
    (!pairs.is_empty()).then(|| Divergence {
        is_proven,
        has_majority,
        members: if has_majority { odd } else { involved.into_iter().collect() },
        is_in_revisions: comparisons.iter().any(|&(.., is_in_revisions)| is_in_revisions),
    })
}

/// An entry raises the revision by one at most, so a member can be ahead only by the entries that it has more.
///
/// etcd reads the revision before the indexes, and applies entries in between. So the lower revision may be too low by
/// a few, unless the member shows the same revision at the same index again. Members that are asked together can be
/// caught in the same write, so another's word counts only if they were asked in turn, and nothing committed meanwhile.
fn by_revision(high: &EndpointReport, (member, low): Reading, readings: &[Reading]) -> Comparison {
    let surplus = || {
        let entries = high.raft_index?.saturating_sub(low.applied_index?);
        Some(high.revision?.saturating_sub(low.revision?).saturating_sub(entries))
    };
    let confirms = |&(id, other): &Reading| {
        let is_at_rest = [low, other].iter().all(|it| it.age_ms.is_none() && it.raft_index == high.raft_index);
        (if id == member { other.age_ms != low.age_ms } else { is_at_rest })
            && (other.revision, other.applied_index) == (low.revision, low.applied_index)
    };
    match surplus() {
        None | Some(0) => Comparison::Nothing,
        Some(surplus) if surplus > READING_GAP || readings.iter().any(confirms) => Comparison::Different,
        Some(_) => Comparison::Suspect,
    }
}

/// Hashes compare only over the same revisions. Where a form lacks either end of those, a write or a compaction between
/// two reads explains a difference.
fn by_hash(a: &EndpointReport, (member, b): Reading, readings: &[Reading], majority: usize) -> Comparison {
    let is_comparable = a.hash.is_some() && b.hash.is_some();
    if !is_comparable || (a.revision, a.compact_revision) != (b.revision, b.compact_revision) {
        return Comparison::Nothing;
    }
    // Before 3.6 a reply hides `--rev`, so one member can show two hashes at what seems one revision.
    let sharing: BTreeSet<MemberId> = readings.iter().filter(|(_, it)| it.hash == a.hash).map(|&(id, _)| id).collect();
    match a.revision.and(a.compact_revision) {
        _ if sharing.contains(&member) => Comparison::Same,
        Some(_) => Comparison::Different,
        None if a.revision.is_some() || sharing.len() >= majority => Comparison::Suspect,
        None => Comparison::Nothing,
    }
}
