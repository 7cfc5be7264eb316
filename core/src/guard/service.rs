//! What a service checks before it proposes a change: that it keeps a quorum that is up.

use super::observations::{View, require_connected};
use super::progress::require_promotable;
use crate::{Change, Error, Result, Transition, quorum};

/// The change must be valid already.
pub(super) fn guard(view: &View, change: &Change) -> Result<()> {
    let cluster = view.cluster;
    let Some(raft_change) = change.raft_change() else { return Ok(()) };
    // A joint configuration blocks every other change, and leaving it needs no vote that staying doesn't.
    if !cluster.rules.strict_reconfig_check() || raft_change.transition == Transition::LeaveJoint {
        return Ok(());
    }
    for part in change.parts() {
        if let Change::Promote { id } = *part {
            if !view.is_up(id)? {
                return Err(Error::MemberDown { id });
            }
            require_promotable(view, id)?;
        }
    }
    // A newcomer has no log, so it cannot help to commit even if its process is up.
    let can_vote = |&id| if cluster.member(id).is_some() { view.is_up(id) } else { Ok(false) };
    let next = cluster.configuration.after(&raft_change)?;
    for half in [&next.voters, &cluster.configuration.voters] {
        require_connected(quorum(half.len()), half.iter().map(can_vote))?;
    }
    Ok(())
}
