//! What a log that shows why its member cannot run proves about the members.
//!
//! A log has no place in time beside other files. Only an answer that the host has just had is known to be later.

use super::Assessment;
use super::attribution::{Heard, current};
use crate::MemberId;
use crate::inspect::read::evidence::LoggedMessage;
use crate::inspect::read::text::log::row::Row;

/// How such a failure stands beside the other sources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is, or can be, that of a process that does not count as up.
    Uncounted,
    /// Every member that it can be about has since been seen to follow the leader.
    Outlived,
    /// It can only be about these members, and an undated source or the options say that they are up.
    Contested(Vec<MemberId>),
}

impl Assessment<'_> {
    /// `None` if the message is of another kind, if its own log shows that it is over, or if no member is known.
    pub(crate) fn standing(&self, message: &LoggedMessage) -> Option<Standing> {
        let trouble = Row::named(&message.kind)?.trouble()?;
        if message.is_past || !trouble.stops_member() || self.members.all.is_empty() {
            return None;
        }
        let suspects = self.members.select(|member| message.peer_id.is_none_or(|id| id == member.id));
        let is_up = |id: &MemberId| self.members.get(*id).is_some_and(|member| member.up == Some(true));
        let is_seen_live = |id: &MemberId| {
            let is_live = |heard: Heard| {
                heard.report.age_ms.is_some() && (heard.report.is_status() || heard.report.healthy == Some(true))
            };
            current(&self.heard).filter(|heard| heard.member == Some(*id)).any(is_live)
        };
        Some(match () {
            () if suspects.is_empty() || !suspects.iter().all(is_up) => Standing::Uncounted,
            () if suspects.iter().all(is_seen_live) => Standing::Outlived,
            () => Standing::Contested(suspects.into_iter().filter(|id| !is_seen_live(id)).collect()),
        })
    }
}
