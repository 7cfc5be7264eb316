//! What a cluster decides about proposals, leadership and versions.

use raft_roster::{MemberId, Observations};

use crate::change::roster_change;
use crate::cluster::roster_cluster;
use crate::convert::{Import, roster_id, roster_json};
use crate::error::roster_error;
use crate::ffi::{List, Out, Owned, Ref, answer, attempt, roster_str};

/// Gives the newest `Observation` of a member, or NULL if there is none or it is too old.
#[unsafe(no_mangle)]
pub extern "C" fn roster_observations_of(
    observations: roster_json,
    id: roster_id,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let observations: Observations = observations.read_or_default("observations")?;
        observations.of(MemberId(id)).map_or(Ok(Owned::NULL), roster_json::of)
    })
}

/// Whether a request for this change would be accepted: the guards, and then validation.
/// If the answer depends on something unobserved, it is ROSTER_ERROR_NOT_OBSERVED.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_check(
    cluster: Ref<roster_cluster>,
    change: Ref<roster_change>,
    observations: roster_json,
) -> Owned<roster_error> {
    attempt(|| {
        cluster.read(|cluster| cluster.check(&change.import("change")?, &observations.read_or_default("observations")?))
    })
}

/// The change that the leader should propose by itself now, or NULL. Ask every few seconds, and
/// after each change.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_due_change(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
    out: Out<Owned<roster_change>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| {
        Ok(Owned::maybe(cluster.due_change(&observations.read_or_default("observations")?).as_ref()))
    })
}

/// Whether enough voters have started to carry one more voter that has not.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_is_ready_to_add_voter(
    cluster: Ref<roster_cluster>,
    out: Out<bool>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.is_ready_to_add_voter()))
}

/// Whether enough voters have started to do without this one.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_is_ready_to_remove_voter(
    cluster: Ref<roster_cluster>,
    id: roster_id,
    out: Out<bool>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.is_ready_to_remove_voter(MemberId(id))))
}

/// Whether enough voters have started to carry a promoted learner.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_is_ready_to_promote(
    cluster: Ref<roster_cluster>,
    out: Out<bool>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.is_ready_to_promote()))
}

/// The voter that a departing leader should hand over to. It is 0 if the asked member does not
/// lead, or is the only voter.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_leader_transferee(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
    out: Out<roster_id>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| {
        Ok(cluster.leader_transferee(&observations.read_or_default("observations")?)?.map_or(0, u64::from))
    })
}

/// Whether a request to move leadership to `id` would be accepted.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_check_move_leader(
    cluster: Ref<roster_cluster>,
    id: roster_id,
    observations: roster_json,
) -> Owned<roster_error> {
    attempt(|| {
        cluster.read(|cluster| cluster.check_move_leader(MemberId(id), &observations.read_or_default("observations")?))
    })
}

/// The version that the cluster should move to now, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_decide_version(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| {
        Ok(Owned::maybe(cluster.decide_version(&observations.read_or_default("observations")?).as_ref()))
    })
}

/// Whether every member has reached the target of the downgrade, so that it should be cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_is_downgrade_finished(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
    out: Out<bool>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.is_downgrade_finished(&observations.read_or_default("observations")?)))
}

/// Whether a feature that arrived in version `since` may be used.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_is_feature_enabled(
    cluster: Ref<roster_cluster>,
    since: roster_str,
    out: Out<bool>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.is_feature_enabled(&since.version("since")?)))
}

/// The capabilities that an etcd server has at this cluster version. A service has none.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_etcd_capabilities(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_str>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(cluster.etcd_capabilities())))
}

/// Whether the binary in the rules may start on this state.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_check_binary(cluster: Ref<roster_cluster>) -> Owned<roster_error> {
    attempt(|| cluster.read(|cluster| cluster.check_binary()))
}

/// Whether the binary in the rules may join, going by the cluster versions that the others report.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_check_join(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
) -> Owned<roster_error> {
    attempt(|| cluster.read(|cluster| cluster.check_join(&observations.read_or_default("observations")?)))
}

/// The next version that a member's storage should move to, or NULL. `log_needs` is the lowest
/// version that understands every entry in the member's log. Both versions may be absent.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_next_storage_version(
    cluster: Ref<roster_cluster>,
    current: roster_str,
    log_needs: roster_str,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| {
        let (current, log_needs) = (current.optional_version("current")?, log_needs.optional_version("log_needs")?);
        Ok(Owned::maybe(cluster.next_storage_version(current.as_ref(), log_needs.as_ref())?.as_ref()))
    })
}
