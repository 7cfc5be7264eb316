//! What stops a start, or stops us from predicting it.

use crate::MemberId;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::Finding;
use crate::inspect::words::{list, printable};

pub(super) type Step<T = ()> = Result<T, Box<Obstacle>>;

/// A blocking finding means that the member does not join; any other, that we cannot tell.
#[derive(Clone, PartialEq)]
pub(super) struct Obstacle {
    pub(super) finding: Finding,
    pub(super) etcd_error: Option<String>,
    pub(super) hosts: Vec<String>,
}

impl Obstacle {
    pub(super) fn new(code: FindingCode, message: impl AsRef<str>, advice: impl AsRef<str>) -> Box<Self> {
        Self::of(Finding::new(code, [], printable(message.as_ref()), printable(advice.as_ref())))
    }

    pub(super) fn of(finding: Finding) -> Box<Self> {
        Box::new(Self { finding, etcd_error: None, hosts: Vec::new() })
    }

    pub(super) fn unresolved(mut hosts: Vec<String>) -> Box<Self> {
        hosts.sort_unstable();
        hosts.dedup();
        let message = format!(
            "Some peer URLs are spelled differently, so etcd resolves {} to see whether they match.",
            list(&hosts)
        );
        let advice = "Say with --resolve what these names resolve to for the member, or spell the URLs as in the corrected flags.";
        Box::new(Self { hosts, ..*Self::new(FindingCode::HostsUnresolved, message, advice) })
    }

    pub(super) fn about(mut self: Box<Self>, members: impl IntoIterator<Item = MemberId>) -> Box<Self> {
        self.finding.members.extend(members);
        self
    }

    pub(super) fn quoting(mut self: Box<Self>, etcd_error: impl Into<Option<String>>) -> Box<Self> {
        self.etcd_error = etcd_error.into();
        self
    }

    pub(super) fn is_certain(&self) -> bool {
        self.finding.is_blocking()
    }
}
