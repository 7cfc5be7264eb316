//! Whether a member has caught up with the leader. Guards, verdicts and plans all ask here.

use super::observations::View;
use crate::value::release::Behaviour;
use crate::{Error, MemberId, Result};

/// Indexes are read at different moments, so a gap of this many entries shows nothing.
pub(crate) const READING_GAP: u64 = 1_000;
/// etcd keeps this many entries for a slow follower, and refuses proposals with more than this left to apply.
pub(crate) const LARGEST_GAP: u64 = 5_000;

/// Whether a log at `index` is near enough to the leader's that a commit would not wait for it.
pub(crate) fn is_caught_up(index: u64, leader_index: u64) -> bool {
    leader_index.saturating_sub(index) <= (leader_index / 10).clamp(READING_GAP, LARGEST_GAP)
}

/// etcd's own test of a learner: it has 90% of the leader's log. On an old cluster the rest may be weeks of writes.
pub(super) fn require_in_sync(view: &View, id: MemberId) -> Result<()> {
    const READY: f64 = 0.9;
    require_progress(view, id, |index, leader_index| {
        let (learner, leader) = (index as f64, leader_index as f64);
        let is_behind = match view.cluster.rules.has(Behaviour::CatchUpByDivision) {
            true => learner / leader < READY,
            false => learner < leader * READY,
        };
        !is_behind
    })
}

/// A learner deserves a vote once it passes etcd's test and has caught up.
pub(crate) fn require_promotable(view: &View, id: MemberId) -> Result<()> {
    require_in_sync(view, id)?;
    require_progress(view, id, is_caught_up)
}

fn require_progress(view: &View, id: MemberId, is_enough: impl Fn(u64, u64) -> bool) -> Result<()> {
    let leader_index = view.match_index(view.leader()?)?;
    let match_index = view.match_index(id)?;
    if is_enough(match_index, leader_index) {
        Ok(())
    } else {
        Err(Error::LearnerNotReady { id, match_index, leader_index })
    }
}
