//! The finding that somebody is at work on the cluster.

use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::read::lock::{LOCK_KEY, Lock};
use crate::inspect::words::{Names, printable};

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    Vec::from_iter(assessment.sources.evidence.lock.as_ref().map(|lock| describe(assessment, lock)))
}

pub(crate) fn describe(Assessment { members, .. }: &Assessment, lock: &Lock) -> Finding {
    let mut message = format!("The lock is held by {}.", printable(&lock.holder));
    if !lock.stopping.is_empty() {
        message += &format!(" The holder may stop {} at any moment.", members.labels(&lock.stopping));
    }
    let advice = format!(
        "Change nothing until that work is over. If you know that it is, `etcdctl del {LOCK_KEY}` frees the lock."
    );
    Finding::new(Code::Locked, lock.stopping.iter().copied(), message, advice)
}
