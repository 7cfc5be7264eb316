//! From what endpoints answered to which members can vote.

use super::lists::Sources;
use super::resolve::address;
use crate::MemberId;
use crate::inspect::{EndpointReport, MemberList};

const NO_LEADER: MemberId = MemberId(0);

/// The endpoint reports, each with the member that it is about.
pub(crate) struct Reports<'a> {
    sources: Sources<'a>,
    max_age_ms: u64,
}

impl<'a> Reports<'a> {
    pub(crate) fn new(sources: Sources<'a>, max_age_ms: u64) -> Self {
        Self { sources, max_age_ms }
    }

    /// Those of our cluster.
    pub(crate) fn ours(&self) -> impl Iterator<Item = &'a EndpointReport> {
        let is_foreign = |report: &EndpointReport| !self.sources.is_ours(self.identified(report).cluster_id);
        self.sources.evidence.endpoints.iter().filter(move |report| !is_foreign(report))
    }

    pub(crate) fn is_fresh(&self, report: &EndpointReport) -> bool {
        report.age_ms.is_none_or(|age| age <= self.max_age_ms)
    }

    pub(crate) fn fresh(&self) -> impl Iterator<Item = &'a EndpointReport> {
        self.ours().filter(|report| self.is_fresh(report))
    }

    /// The leader of the highest term in which anyone has one.
    pub(crate) fn leader(&self) -> Option<MemberId> {
        let following = || self.fresh().filter(|report| report.leader.is_some_and(|id| id != NO_LEADER));
        let term = following().map(|report| report.raft_term).max()?;
        unanimous(following().filter(|report| report.raft_term == term).filter_map(|report| report.leader))
    }

    /// Whether some member says that there is no leader, and nothing suggests one.
    pub(crate) fn is_leaderless(&self) -> bool {
        self.fresh().any(|report| report.leader == Some(NO_LEADER)) && !self.shows_quorum()
    }

    fn shows_quorum(&self) -> bool {
        self.fresh().any(|report| report.healthy == Some(true) || report.leader.is_some_and(|id| id != NO_LEADER))
    }

    /// A health check names no member, but a status from the same endpoint does.
    fn identified(&self, report: &'a EndpointReport) -> &'a EndpointReport {
        let names_member = |other: &&EndpointReport| other.member_id.is_some() && same_endpoint(report, other);
        let mut all = self.sources.evidence.endpoints.iter();
        if report.member_id.is_some() { report } else { all.find(names_member).unwrap_or(report) }
    }

    /// The member that a report is about: the ID that answered there, or the one member with that URL.
    pub(crate) fn subject(&self, report: &'a EndpointReport, list: Option<&MemberList>) -> Option<MemberId> {
        self.identified(report).member_id.or_else(|| owner(report, list?))
    }

    /// The members at whose client URL another cluster answers.
    pub(crate) fn displaced(&self, list: Option<&MemberList>) -> Vec<MemberId> {
        let foreign = self.sources.evidence.endpoints.iter().filter(|report| !self.sources.is_ours(report.cluster_id));
        foreign.filter_map(|report| owner(report, list?)).collect()
    }

    /// Whether a member is up and in touch with the rest, going by the reports about it.
    pub(crate) fn is_up(&self, about: &[&EndpointReport], is_learner: Option<bool>) -> Option<bool> {
        let fresh = || about.iter().copied().filter(|report| self.is_fresh(report));
        // Of two answers from one endpoint the newer stands. Files have no age, so both of theirs do.
        let is_outdated = |report: &EndpointReport| {
            let is_newer = |other: &EndpointReport| other.age_ms.zip(report.age_ms).is_some_and(|(a, b)| a < b);
            fresh().any(|other| same_question(report, other) && is_newer(other))
        };
        let current: Vec<&EndpointReport> = fresh().filter(|report| !is_outdated(report)).collect();
        let alive: Vec<&EndpointReport> = current.iter().copied().filter(|report| is_alive(report)).collect();
        let silent = || current.iter().filter(|report| report.answered == Some(false));
        // A learner fails every health check, and an alarm fails everyone's.
        let fails_check = is_learner != Some(true)
            && !current.iter().any(|report| report.healthy == Some(true))
            && current.iter().any(|report| report.healthy == Some(false) && !has_alarm(report));

        if alive.is_empty() {
            // A check also fails for want of a quorum, so it counts only if others show that there is one.
            let is_cut_off = fails_check && is_learner == Some(false) && self.shows_quorum();
            return (silent().next().is_some() || is_cut_off).then_some(false);
        }
        if alive.iter().any(|report| report.leader == Some(NO_LEADER)) {
            return Some(!self.shows_quorum());
        }
        let is_contradicted = silent().any(|report| alive.iter().any(|other| same_endpoint(report, other)));
        let leader = self.leader();
        let follows_another = alive.iter().any(|report| report.leader.is_some() && report.leader != leader);
        (!is_contradicted && !fails_check && !follows_another).then_some(true)
    }
}

/// The value that all agree on.
pub(crate) fn unanimous<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values = values.into_iter();
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

fn is_alive(report: &EndpointReport) -> bool {
    report.answered.unwrap_or(report.healthy == Some(true) || report.leader.is_some())
}

fn has_alarm(report: &EndpointReport) -> bool {
    report.errors.iter().any(|error| error.to_ascii_lowercase().contains("alarm"))
}

fn same_endpoint(a: &EndpointReport, b: &EndpointReport) -> bool {
    a.endpoint.as_deref().zip(b.endpoint.as_deref()).is_some_and(|(a, b)| address(a) == address(b))
}

fn same_question(a: &EndpointReport, b: &EndpointReport) -> bool {
    let is_status = |report: &EndpointReport| report.leader.is_some() || report.answered == Some(false);
    same_endpoint(a, b) && ((a.healthy.is_some() && b.healthy.is_some()) || (is_status(a) && is_status(b)))
}

/// A peer port is often closed to clients, so only an answer from it says anything.
pub(super) fn owner(report: &EndpointReport, list: &MemberList) -> Option<MemberId> {
    let endpoint = address(report.endpoint.as_deref()?);
    let is_among = |urls: &[String]| urls.iter().any(|url| address(url) == endpoint);
    let owners =
        list.members.iter().filter(|m| is_among(&m.client_urls) || (is_alive(report) && is_among(&m.peer_urls)));
    unanimous(owners.map(|member| member.id))
}
