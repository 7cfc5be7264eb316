//! Members that are up and still no vote to rely on, and the alarms that say so.

use std::collections::BTreeSet;

use super::picture::Picture;
use super::votes::is_lagging;
use super::words::{Names, agree};
use crate::inspect::{Finding, FindingCode as Code};
use crate::{MemberId, Observations};

/// With more committed entries than this left to apply, an etcd member refuses proposals.
const MAX_BACKLOG: u64 = 5_000;

/// What reports show of members and [`Observations`] do not. etcd's guards heed none of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unfit {
    pub(crate) corrupt: Vec<MemberId>,
    pub(crate) backlogged: Vec<MemberId>,
}

impl Unfit {
    /// In its log, or in applying it.
    pub(crate) fn is_behind(&self, observations: &Observations, id: MemberId) -> bool {
        self.backlogged.contains(&id) || is_lagging(observations, id)
    }
}

/// An alarm that is raised. Every member reports the whole cluster's, so the reporter says nothing of the cause.
struct Alarm {
    /// Removing a member does not clear its alarm, so these may be former members.
    named: Vec<MemberId>,
}

impl Picture<'_> {
    pub(crate) fn unfit(&self) -> Unfit {
        let named = self.alarm("CORRUPT").map(|alarm| alarm.named).unwrap_or_default();
        Unfit {
            corrupt: self.select(|member| named.contains(&member.id)),
            backlogged: self.select(|member| self.backlog(member.id).is_some()),
        }
    }

    fn alarm(&self, kind: &str) -> Option<Alarm> {
        let errors = self.reports.fresh().flat_map(|report| &report.errors).map(|error| error.to_ascii_uppercase());
        let raised: Vec<String> = errors.filter(|error| error.contains("ALARM") && error.contains(kind)).collect();
        let alarms = raised.iter().flat_map(|error| error.split("MEMBERID:").skip(1)).filter(|a| a.contains(kind));
        let ids = alarms.filter_map(|alarm| alarm.split_whitespace().next()?.parse().ok()).filter(|&id| id != 0);
        let named = BTreeSet::from_iter(ids.map(MemberId)).into_iter().collect();
        (!raised.is_empty()).then_some(Alarm { named })
    }

    /// Whether a CORRUPT alarm forbids work that takes out these members. Only the cure may go on.
    pub(crate) fn is_barred_by_corruption(&self, leaving: &[MemberId]) -> bool {
        let stays = |id: &MemberId| self.member(*id).is_some() && !leaving.contains(id);
        self.alarm("CORRUPT").is_some_and(|alarm| alarm.named.is_empty() || alarm.named.iter().any(stays))
    }

    pub(crate) fn corruption_finding(&self) -> Option<Finding> {
        let named = self.alarm("CORRUPT")?.named;
        let message = format!("A CORRUPT alarm is raised{}, so the cluster serves no keys.", self.raised_for(&named));
        let advice = match self.unfit().corrupt.as_slice() {
            [] if named.is_empty() => "Find the member with `etcdctl endpoint status` or `etcdctl endpoint hashkv \
                --cluster`. Run `etcdctl alarm disarm`, and replace it."
                .into(),
            [] => "No present member is named. Run `etcdctl alarm disarm`.".into(),
            ids => format!("Remove or replace {} first, and then run `etcdctl alarm disarm`.", self.labels(ids)),
        };
        Some(Finding::new(Code::CorruptAlarm, named, message, advice))
    }

    pub(crate) fn space_finding(&self) -> Option<Finding> {
        let named = self.alarm("NOSPACE")?.named;
        let message =
            format!("A NOSPACE alarm is raised{}, so the cluster takes no new data.", self.raised_for(&named));
        let advice = "Compact, defragment each member, and then run `etcdctl alarm disarm`. Members still vote.";
        Some(Finding::new(Code::NospaceAlarm, named, message, advice))
    }

    fn raised_for(&self, named: &[MemberId]) -> String {
        if named.is_empty() { String::new() } else { format!(" for {}", self.labels(named)) }
    }

    /// A member's applied and commit indexes, if they are too far apart. One answer has both, so no time lies between.
    fn backlog(&self, id: MemberId) -> Option<(u64, u64)> {
        let own = self.reports.fresh().filter(|report| report.member_id == Some(id));
        let indexes = own.filter_map(|report| Some((report.age_ms, report.applied_index?, report.raft_index?)));
        let (_, applied, committed) = indexes.min()?;
        (committed.saturating_sub(applied) > MAX_BACKLOG).then_some((applied, committed))
    }

    pub(crate) fn backlog_finding(&self, id: MemberId) -> Option<Finding> {
        let (applied, committed) = self.backlog(id)?;
        let message = format!("{} has applied {applied} of its {committed} committed entries.", self.label(id));
        let advice = "Stop no other member until it has caught up. If the gap lasts, check its log and its disk.";
        Some(Finding::new(Code::ApplyBacklog, [id], message, advice))
    }
}

/// Why these members' votes are not counted.
pub(crate) fn distrust(names: &impl Names, corrupt: &[MemberId]) -> String {
    format!("The quorum would rest on {}, which {} corrupt.", names.labels(corrupt), agree(corrupt, "is", "are"))
}
