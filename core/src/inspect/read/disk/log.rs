//! The Raft log that a WAL's records describe, keeping only the entries that concern membership.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::history::TornTail;
use crate::codec::etcd::decode_request;
use crate::codec::proto::{Message, Value, message, read_fields};
use crate::value::release::Release;
use crate::{Change, ClusterId, EntryKind, MemberId, Rules};

/// The most entries, snapshot records and uncommitted terms that are kept, each.
const MAX_KEPT: usize = 50_000;
const MAX_KEPT_BYTES: usize = 8 << 20;

#[derive(Debug, Default)]
pub(super) struct Log {
    pub(super) identity: Option<(MemberId, ClusterId)>,
    /// In the order written.
    pub(super) entries: Vec<Kept>,
    /// The indexes whose committed entries this log does not hold, in ascending order.
    pub(super) gaps: Vec<RangeInclusive<u64>>,
    /// The index and term of each snapshot that the member took or received.
    pub(super) snapshots: BTreeSet<(u64, u64)>,
    pub(super) commit_index: u64,
    pub(super) last_index: u64,
    pub(super) torn_tail: Option<TornTail>,
    /// The places in `entries` of those not overwritten.
    standing: Vec<usize>,
    kept_bytes: usize,
    /// The first index and the number of each term, back to the commit index.
    terms: Vec<(u64, u64)>,
    /// A snapshot that the log does not reach. It counts once the log goes on from it.
    received: Option<(u64, u64)>,
    /// The index of the last v2 request that is about neither a member nor the version.
    last_v2_request: Option<u64>,
}

#[derive(Debug)]
pub(super) struct Kept {
    pub(super) index: u64,
    pub(super) term: u64,
    pub(super) kind: EntryKind,
    pub(super) data: Vec<u8>,
    pub(super) is_overwritten: bool,
}

impl Log {
    pub(super) fn identify(&mut self, member: MemberId, cluster: ClusterId) -> Result<(), String> {
        match self.identity.replace((member, cluster)) {
            Some(before) if before != (member, cluster) => Err(format!(
                "it names member {member} of cluster {cluster}, but the rest of the log belongs to member {} of cluster {}",
                before.0, before.1
            )),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn append(&mut self, entry_type: u64, term: u64, index: u64, data: &[u8]) -> Result<(), String> {
        let follows = index.checked_sub(1) == Some(self.last_index);
        if !follows || self.last_term() != Some(term) || self.received.is_some() {
            self.make_way(term, index)?;
        }
        self.last_index = index;
        let kind = match entry_type {
            0 => match classify(data) {
                Content::Membership => EntryKind::Normal,
                Content::V2Request => {
                    self.last_v2_request = Some(index);
                    return Ok(());
                }
                Content::Other => return Ok(()),
            },
            1 => EntryKind::ConfChange,
            2 => EntryKind::ConfChangeV2,
            _ => return Err(format!("entry {index} has the unknown type {entry_type}")),
        };
        self.kept_bytes += data.len();
        within(self.kept_bytes, MAX_KEPT_BYTES, "bytes of membership entries")?;
        self.standing.push(self.entries.len());
        self.entries.push(Kept { index, term, kind, data: data.into(), is_overwritten: false });
        within(self.entries.len(), MAX_KEPT, "membership entries")
    }

    #[inline]
    pub(super) fn commit(&mut self, index: u64) -> Result<(), String> {
        if self.received.is_some_and(|(at, _)| at <= index) {
            self.install_received();
        }
        if index > self.last_index {
            if !self.terms.is_empty() {
                return Err(format!("index {index} is committed, but the log ends at {}", self.last_index));
            }
            self.skip_to(index);
        }
        self.commit_index = self.commit_index.max(index);
        if self.terms.len() > 1 {
            let begun = self.terms.partition_point(|&(first, _)| first <= index);
            self.terms.drain(..begun.saturating_sub(1));
        }
        Ok(())
    }

    pub(super) fn mark_snapshot(&mut self, index: u64, term: u64) -> Result<(), String> {
        if index > self.commit_index && self.term_at(index) != Some(term) {
            self.received = Some((index, term));
        }
        self.snapshots.insert((index, term));
        within(self.snapshots.len(), MAX_KEPT, "snapshot records")
    }

    #[inline]
    pub(super) fn last_term(&self) -> Option<u64> {
        self.terms.last().map(|&(_, term)| term)
    }

    /// Whether the member's last announcement of its name is a v3 request, as it is from 3.6 on.
    pub(super) fn announces_as_v3(&self) -> Option<bool> {
        let (own, _) = self.identity?;
        let is_own = |data: &[u8]| match decode_request(None, data) {
            Ok(Some(decoded)) => matches!(decoded.change, Ok(Change::UpdateAttributes { id, .. }) if id == own),
            _ => false,
        };
        let last = self.entries.iter().rfind(|entry| entry.kind == EntryKind::Normal && is_own(&entry.data))?;
        Some(decode_request(Rules::etcd(Release::OLDEST).ok().as_ref(), &last.data).is_err())
    }

    /// Whether a start would replay a v2 request that is about neither a member nor the version.
    pub(super) fn replays_v2_request(&self) -> bool {
        let mut taken = self.snapshots.iter().map(|&(index, _)| index).filter(|&index| index <= self.commit_index);
        self.last_v2_request > taken.next_back()
    }

    /// Known from the commit index on.
    pub(super) fn term_at(&self, index: u64) -> Option<u64> {
        let begun = self.terms.partition_point(|&(first, _)| first <= index);
        self.terms.get(begun.checked_sub(1)?).filter(|_| index <= self.last_index).map(|&(_, term)| term)
    }

    /// Prepares for an entry that does not simply follow the last in the same term.
    #[cold]
    fn make_way(&mut self, term: u64, index: u64) -> Result<(), String> {
        if index <= self.commit_index {
            return Err(format!("entry {index} is written after index {} was committed", self.commit_index));
        }
        let before = index - 1;
        if self.received.is_some_and(|(at, _)| at == before) {
            self.install_received();
        }
        if before <= self.last_index {
            self.truncate(before);
        } else if self.terms.is_empty() {
            // The files before this one were purged.
            self.skip_to(before);
        } else {
            return Err(format!("entry {index} follows entry {}", self.last_index));
        }
        match self.last_term() {
            Some(last) if last > term => return Err(format!("entry {index} of term {term} follows term {last}")),
            Some(last) if last == term => {}
            _ => self.terms.push((index, term)),
        }
        within(self.terms.len(), MAX_KEPT, "terms without a commit")
    }

    /// The leader's snapshot replaces the log, and leaves open what became of its uncommitted entries.
    #[cold]
    fn install_received(&mut self) {
        let Some((index, term)) = self.received.take().filter(|&(at, term)| self.term_at(at) != Some(term)) else {
            return;
        };
        self.truncate(index.min(self.last_index));
        self.last_index = self.commit_index;
        self.skip_to(index);
        self.commit_index = index;
        self.terms = vec![(index, term)];
    }

    fn skip_to(&mut self, index: u64) {
        let mut first = self.last_index.saturating_add(1);
        while let Some(touching) = self.gaps.pop_if(|gap| *gap.end() >= self.last_index) {
            first = first.min(*touching.start());
        }
        self.gaps.push(first..=index);
        self.last_index = index;
    }

    /// Discards all after `index`.
    fn truncate(&mut self, index: u64) {
        while let Some(entry) = self.standing.last().and_then(|&at| self.entries.get_mut(at)) {
            if entry.index <= index {
                break;
            }
            entry.is_overwritten = true;
            self.standing.pop();
        }
        if let Some(gap) = self.gaps.pop_if(|gap| *gap.end() > index) {
            self.gaps.extend(Some(*gap.start()..=index).filter(|rest| !rest.is_empty()));
        }
        self.terms.truncate(self.terms.partition_point(|&(first, _)| first <= index));
        self.last_index = index;
    }
}

pub(super) fn within(count: usize, most: usize, what: &str) -> Result<(), String> {
    if count <= most { Ok(()) } else { Err(format!("the log passes the limit of {most} {what}")) }
}

message! {
    struct V2Path<'a> { 3 path: &'a [u8] }
}

/// What a normal entry holds.
enum Content {
    /// It sets a version or attributes, or it cannot be read.
    Membership,
    /// It is any other v2 request.
    V2Request,
    Other,
}

/// A glance at an entry's fields clears ordinary writes, and the codec decides the rest.
#[inline]
fn classify(data: &[u8]) -> Content {
    const V2_METHOD_OR_REQUEST: u64 = 2;
    const MEMBERSHIP_REQUESTS: RangeInclusive<u64> = 1300..=1302;

    let is_cluster_path = |v2| V2Path::read(v2).is_ok_and(|v2| v2.path.windows(3).any(|at| at == b"/0/"));
    let (mut is_ordinary, mut is_v2) = (true, false);
    let read = read_fields(data, |field, value| {
        is_ordinary &= match (field, value) {
            (V2_METHOD_OR_REQUEST, Value::Bytes(inner)) => {
                is_v2 = true;
                !is_cluster_path(data) && !is_cluster_path(inner)
            }
            (_, Value::Other) => false,
            _ => !MEMBERSHIP_REQUESTS.contains(&field),
        };
        Ok(())
    });
    if (read.is_err() || !is_ordinary) && !matches!(decode_request(None, data), Ok(None)) {
        Content::Membership
    } else if is_v2 {
        Content::V2Request
    } else {
        Content::Other
    }
}
