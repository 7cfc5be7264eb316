//! Which member each report is about, and whether the report still stands.

use super::options::AdviceOptions;
use super::proof::unanimous;
use super::sources::Sources;
use crate::MemberId;
use crate::inspect::read::address::address;
use crate::inspect::read::evidence::{EndpointReport, MemberList};
use crate::value::sort::distinct;

/// A report from our cluster.
#[derive(Clone, Copy)]
pub(crate) struct Heard<'a> {
    pub(crate) report: &'a EndpointReport,
    pub(crate) member: Option<MemberId>,
    /// Whether it is young enough to tell of health.
    pub(crate) is_fresh: bool,
    /// Whether it is fresh, and no later report answers the same question.
    pub(crate) is_current: bool,
}

/// A reply belongs to the member that it names. One that names none counts only from a URL that one member lists.
pub(super) fn attribute<'a>(
    sources: Sources<'a>,
    list: Option<&MemberList>,
    options: &AdviceOptions,
) -> Vec<Heard<'a>> {
    let reports: Vec<&EndpointReport> = sources.reports().collect();
    let hear = |&report: &&'a EndpointReport| {
        let mut named_there = reports.iter().filter(|other| report.shares_endpoint(other));
        let owner = || owner(report, list?).filter(|&id| named_there.all(|other| other.member_id.unwrap_or(id) == id));
        let is_fresh = options.is_fresh(report);
        Heard { report, member: report.member_id.or_else(owner), is_fresh, is_current: is_fresh }
    };
    let all: Vec<Heard> = reports.iter().map(hear).collect();
    let stands = |one: &Heard| one.is_fresh && !all.iter().any(|other| other.is_fresh && outdates(other, one));
    all.iter().map(|one| Heard { is_current: stands(one), ..*one }).collect()
}

/// The reports that still stand.
pub(crate) fn current<'a>(heard: &[Heard<'a>]) -> impl Iterator<Item = Heard<'a>> + Clone {
    heard.iter().copied().filter(|heard| heard.is_current)
}

/// The members at whose URL another cluster answers.
pub(crate) fn displaced(sources: Sources, list: Option<&MemberList>) -> Vec<MemberId> {
    let foreign = sources.evidence.endpoints.iter().filter(|report| !sources.is_ours(report.cluster_id));
    distinct(foreign.filter_map(|report| owner(report, list?)))
}

/// The one member that lists the URL that was asked.
pub(super) fn owner(report: &EndpointReport, list: &MemberList) -> Option<MemberId> {
    unanimous(owners(report, list))
}

/// The members that list the URL that was asked. A peer port is often closed to clients, so only its answer counts.
pub(crate) fn owners(report: &EndpointReport, list: &MemberList) -> Vec<MemberId> {
    let is_among =
        |urls: &[String]| urls.iter().any(|url| Some(address(url)) == report.endpoint.as_deref().map(address));
    list.select(|member| is_among(&member.client_urls) || (report.has_answer() && is_among(&member.peer_urls)))
}

/// Of two answers to one question the later stands. A file has no age, but a member's term and index only rise.
fn outdates(later: &Heard, earlier: &Heard) -> bool {
    let (a, b) = (later.report, earlier.report);
    let are_statuses = a.is_status() && b.is_status() && a.member_id.is_some();
    let asks_status = |report: &EndpointReport| report.is_status() || report.answered == Some(false);
    let is_repeated = (a.healthy.is_some() && b.healthy.is_some()) || (asks_status(a) && asks_status(b));
    later.member == earlier.member
        && match a.age_ms.zip(b.age_ms) {
            Some((a_ms, b_ms)) => a_ms < b_ms && (are_statuses || (is_repeated && a.shares_endpoint(b))),
            None => are_statuses && (a.raft_term, a.raft_index) > (b.raft_term, b.raft_index),
        }
}
