//! The finding that somebody is at work on the cluster.

use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::read::evidence::Note;
use crate::inspect::read::lock::{LOCK_KEY, Lock};
use crate::inspect::words::{Names, printable};

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    Vec::from_iter(assessment.sources.evidence.lock.as_ref().map(|lock| describe(assessment, lock)))
}

pub(crate) fn describe(Assessment { members, .. }: &Assessment, lock: &Lock) -> Finding {
    let mut message = held_by(&lock.holder);
    if !lock.stopping.is_empty() {
        message += &format!(" The holder may stop {} at any moment.", members.labels(&lock.stopping));
    }

    Finding::new(Code::Locked, lock.stopping.iter().copied(), message, how_to_free())
}

pub(crate) fn held_by(holder: &str) -> String {
    format!("The lock is held by {}.", printable(holder))
}

pub(crate) fn how_to_free() -> String {
    format!("Wait for the holder to finish. If you know that it has, free the lock with `etcdctl del {LOCK_KEY}`.")
}

/// A look that could not read the lock leaves a note whose source is the lock's key.
pub(crate) fn is_unread(note: &Note) -> bool {
    note.source == LOCK_KEY
}
