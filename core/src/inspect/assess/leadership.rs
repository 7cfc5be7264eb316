//! Whether the cluster has a leader, going by what its voters say.
//!
//! A learner is no witness: it never campaigns, so it names a dead leader for ever. The term in a status is that of the
//! last entry applied, and a follower's row in a table says only that it has a leader, not which.

use super::attribution::{Heard, current};
use super::members::{MemberStatus, Members};
use super::options::AdviceOptions;
use super::sources::Sources;
use crate::MemberId;
use crate::guard::progress::is_caught_up;
use crate::inspect::read::evidence::EndpointReport;
use crate::value::sort::distinct;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Leadership {
    /// A voter has a leader, in the newest term if it says which, or a health check passed.
    Led {
        leader: Option<MemberId>,
        term: Option<u64>,
    },
    /// The statuses name these leaders and do not fit together, as when an election falls between two of them.
    Changing(Vec<MemberId>),
    /// These members lead at once, on logs that are far apart.
    Split(Vec<MemberId>),
    /// Voters say that they have no leader, and the rest are too few to have one.
    Leaderless,
    Unknown,
}

impl Leadership {
    pub(crate) fn leader(&self) -> Option<MemberId> {
        if let Self::Led { leader, .. } = *self { leader } else { None }
    }

    /// Whether any voter shows signs of a leader.
    pub(crate) fn has_signs_of_leader(&self) -> bool {
        !matches!(self, Self::Leaderless | Self::Unknown)
    }
}

/// The leader that is named in the newest term, whose member list is the best.
pub(super) fn newest_claim(sources: Sources, options: &AdviceOptions) -> Option<MemberId> {
    let claims = sources.reports().filter(|report| options.is_fresh(report) && named_leader(report).is_some());
    claims.max_by_key(|report| (report.raft_term, is_leading(report), report.raft_index))?.leader
}

pub(super) fn judge(heard: &[Heard], members: &Members) -> Leadership {
    // A removed member that still runs has no leader, and that says nothing about the cluster.
    let is_witness = |heard: &Heard| match heard.member.and_then(|id| members.get(id)) {
        _ if heard.report.is_learner == Some(true) => false,
        Some(member) => member.may_vote(),
        None => !heard.report.is_leaderless(),
    };
    let statuses =
        current(heard).filter(|heard| heard.report.is_status() && is_witness(heard)).map(|heard| heard.report);
    let (leaderless, led): (Vec<_>, Vec<_>) = statuses.partition(|report| report.is_leaderless());

    let Some(term) = led.iter().map(|report| report.raft_term).max() else {
        let is_checked = current(heard).any(|heard| heard.member.is_some() && heard.report.has_passed_check());
        return match (is_checked, leaderless.is_empty()) {
            (true, _) => Leadership::Led { leader: None, term: None },
            (false, false) => Leadership::Leaderless,
            (false, true) => Leadership::Unknown,
        };
    };
    let leading: Vec<&EndpointReport> = led.iter().copied().filter(|report| is_leading(report)).collect();
    for (&a, &b) in leading.iter().flat_map(|a| leading.iter().map(move |b| (a, b))) {
        if is_split(a, b, &led) {
            return Leadership::Split(distinct([a.member_id, b.member_id].into_iter().flatten()));
        }
    }

    let newest = || led.iter().filter(|report| report.raft_term == term);
    let named = distinct(newest().chain(&leading).filter_map(|report| named_leader(report)));
    let is_deposed = leading.iter().any(|report| report.raft_term < term);
    let denies = |report: &&EndpointReport| report.member_id == named.first().copied() && !is_leading(report);
    let is_denied = !named.is_empty() && led.iter().chain(&leaderless).any(denies);
    let index = newest().map(|report| report.raft_index).max().flatten();
    let is_over = leaderless.iter().any(|report| report.raft_term > term && report.raft_index > index);
    let has_status = |id| led.iter().chain(&leaderless).any(|report| report.member_id == Some(id));
    let may_lead = |member: &MemberStatus| member.may_vote() && !has_status(member.id);
    let is_missing = named.is_empty() && members.list.is_some() && !members.all.iter().any(may_lead);

    if named.len() > 1 || is_deposed || is_denied || is_over || is_missing {
        Leadership::Changing(named)
    } else {
        Leadership::Led { leader: named.first().copied(), term }
    }
}

/// Whether two leaders, of which `ahead` has the longer log, cannot be an old one and its successor.
fn is_split(ahead: &EndpointReport, behind: &EndpointReport, led: &[&EndpointReport]) -> bool {
    let Some((high, low)) = ahead.raft_index.zip(behind.raft_index) else { return false };
    let follows = |report: &EndpointReport, leader: &EndpointReport| match named_leader(report) {
        Some(id) => !is_leading(report) && leader.member_id == Some(id),
        None => {
            let is_near = |(own, leaders): (u64, u64)| own.abs_diff(leaders) < high.abs_diff(low) / 2;
            report.raft_term == leader.raft_term && report.raft_index.zip(leader.raft_index).is_some_and(is_near)
        }
    };
    let is_followed = |leader| led.iter().any(|report| follows(report, leader));
    ahead.member_id != behind.member_id
        && !is_caught_up(low, high)
        && (ahead.raft_term <= behind.raft_term || (is_followed(ahead) && is_followed(behind)))
}

pub(super) fn named_leader(report: &EndpointReport) -> Option<MemberId> {
    report.leader.filter(|_| !report.is_leaderless())
}

fn is_leading(report: &EndpointReport) -> bool {
    report.leader.is_some() && report.leader == report.member_id
}
