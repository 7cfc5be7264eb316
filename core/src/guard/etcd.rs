//! What an etcd server checks before it proposes a change.

use super::observations::{View, require_connected};
use super::progress::require_in_sync;
use crate::value::release::Behaviour;
use crate::{Change, Error, Member, MemberId, Result, quorum};

/// A peer counts as connected only after more than this.
const HEALTH_INTERVAL_MS: u64 = 5_000;

/// What the API layer does: it turns learners away, and respells the URLs of an add.
pub(super) fn accept_request(view: &View, change: &mut Change) -> Result<()> {
    let from_client = !matches!(change, Change::UpdateAttributes { .. } | Change::SetVersion { .. });
    let asked = view.asked.and_then(|id| view.cluster.member(id));
    if let Some(learner) = asked.filter(|member| from_client && member.is_learner) {
        return Err(Error::AskedLearner { id: learner.id });
    }
    if let Change::Add { member } = change {
        member.peer_urls = view.cluster.rules.parse_peer_urls(&member.peer_urls)?;
    }
    Ok(())
}

pub(super) fn guard(view: &View, change: &Change) -> Result<()> {
    let strict = view.cluster.rules.strict_reconfig_check();
    match *change {
        Change::Add { ref member } if strict => guard_add(view, member),
        Change::Remove { id } if strict => guard_remove(view, id),
        Change::Promote { id } => guard_promote(view, id),
        _ => Ok(()),
    }
}

fn guard_add(view: &View, member: &Member) -> Result<()> {
    let cluster = view.cluster;
    if !member.is_learner {
        cluster.started_after_add().require()?;
    }
    // The quorum is sized for one more voter even when the newcomer is a learner.
    let needed = match cluster.voters().count() {
        all if !cluster.rules.has(Behaviour::AddNeedsOnlyQuorum) => all,
        1 => 0,
        voters => quorum(voters + 1),
    };
    require_steady(view, needed)
}

fn guard_remove(view: &View, id: MemberId) -> Result<()> {
    let cluster = view.cluster;
    let member = cluster.member(id);
    if member.is_some_and(|member| member.is_learner) {
        return Ok(());
    }
    cluster.started_without(Some(id)).require()?;
    let target_up = member.map_or(Ok(false), |_| view.is_up(id));
    if target_up == Ok(false) {
        return Ok(());
    }
    // etcd takes one off the count for the target, whether or not the target was counted.
    match require_steady(view, quorum(cluster.voters().count().saturating_sub(1)) + 1) {
        Err(Error::Unhealthy { connected, needed }) => {
            target_up.and(Err(Error::Unhealthy { connected: connected.saturating_sub(1), needed: needed - 1 }))
        }
        answer => answer,
    }
}

fn guard_promote(view: &View, id: MemberId) -> Result<()> {
    let cluster = view.cluster;
    view.leader()?;
    if cluster.configuration.contains(id) {
        require_in_sync(view, id)?;
    } else if cluster.rules.has(Behaviour::PromotionNeedsProgress) {
        return Err(cluster.existing(id).err().unwrap_or(Error::IdNotFound { id }));
    }
    if cluster.rules.strict_reconfig_check() { cluster.started_after_promotion().require() } else { Ok(()) }
}

/// Counts the asked member, and the voters connected to it for longer than the health interval.
fn require_steady(view: &View, needed: usize) -> Result<()> {
    let asked = view.asked.ok_or(Error::NoLocalId {})?;
    let is_steady = |id| Ok(id == asked || (view.is_up(id)? && view.connected_ms(id)? > HEALTH_INTERVAL_MS));
    require_connected(needed, view.cluster.voters().map(|member| is_steady(member.id)))
}
