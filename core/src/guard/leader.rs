//! Handing over leadership.

use core::cmp::Reverse;

use super::observations::View;
use crate::prelude::*;
use crate::{Cluster, Error, MemberId, Observations, Result};

impl Cluster {
    /// The voter that a departing leader should hand over to.
    ///
    /// It is `None` if the asked member does not lead, or is the only voter. etcd picks the oldest
    /// connection, and a service the longest log; a tie goes to the lowest ID.
    pub fn leader_transferee(&self, observations: &Observations) -> Result<Option<MemberId>> {
        let view = View::new(self, observations);
        let others: Vec<MemberId> = self.electable().filter(|&id| Some(id) != view.asked).collect();
        if !view.is_leader() || others.is_empty() {
            return Ok(None);
        }
        let mut candidates = Vec::new();
        for id in others {
            if view.is_up(id)? {
                merit(&view, id)?;
                candidates.push(id);
            }
        }
        next_leader(&view, candidates).ok_or(Error::Unhealthy { connected: 0, needed: 1 }).map(Some)
    }

    /// Whether a request to move leadership to `id` would be accepted.
    pub fn check_move_leader(&self, id: MemberId, observations: &Observations) -> Result<()> {
        if !View::new(self, observations).is_leader() {
            return Err(Error::NotLeader {});
        }
        if self.electable().any(|voter| voter == id) { Ok(()) } else { Err(Error::BadTransferee { id }) }
    }

    fn electable(&self) -> impl Iterator<Item = MemberId> {
        let outgoing_only = |id: &MemberId| self.configuration.is_joint() && !self.configuration.voters.contains(id);
        self.voters().map(|member| member.id).filter(move |id| !outgoing_only(id))
    }
}

/// Which of these members should lead next. One whose merit is unknown comes last, and a tie goes to the lowest ID.
pub(crate) fn next_leader(view: &View, candidates: impl IntoIterator<Item = MemberId>) -> Option<MemberId> {
    candidates.into_iter().min_by_key(|&id| (Reverse(merit(view, id).ok()), id))
}

fn merit(view: &View, id: MemberId) -> Result<u64> {
    if view.cluster.rules.is_etcd() { view.connected_ms(id) } else { view.match_index(id) }
}
