//! The planner.

use raft_roster::inspect::{self, Encodings};

use crate::cluster::roster_cluster;
use crate::convert::{Import, roster_json};
use crate::error::roster_error;
use crate::ffi::{List, Out, Owned, Ref, answer, roster_str};

/// Gives the `Plan` that takes the etcd cluster in the `Evidence` to a `Goal`. A goal that cannot be
/// reached safely gives a plan that says why, not an error. The `PlanOptions` may be absent.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_plan(
    evidence: roster_json,
    goal: roster_json,
    options: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (evidence, goal) = (evidence.read("evidence")?, goal.read("goal")?);
        roster_json::of(&inspect::plan(&evidence, &goal, &options.read_or_default("options")?)?)
    })
}

/// `roster_inspect_plan`, with only the step that is due now. Carry it out, look again, and call
/// this with the plan's `goal`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_next_step(
    evidence: roster_json,
    goal: roster_json,
    options: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (evidence, goal) = (evidence.read("evidence")?, goal.read("goal")?);
        roster_json::of(&inspect::next_step(&evidence, &goal, &options.read_or_default("options")?)?)
    })
}

/// `roster_inspect_plan`, for a cluster under either set of rules.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_plan_cluster(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
    goal: roster_json,
    options: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| {
        let (observations, goal) = (observations.read_or_default("observations")?, goal.read("goal")?);
        roster_json::of(&inspect::plan_cluster(cluster, &observations, &goal, &options.read_or_default("options")?)?)
    })
}

/// `roster_inspect_plan_cluster`, with only the step that is due now.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_next_cluster_step(
    cluster: Ref<roster_cluster>,
    observations: roster_json,
    goal: roster_json,
    options: roster_json,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| {
        let (observations, goal) = (observations.read_or_default("observations")?, goal.read("goal")?);
        roster_json::of(&inspect::next_cluster_step(
            cluster,
            &observations,
            &goal,
            &options.read_or_default("options")?,
        )?)
    })
}

/// Whether to pause, look at the cluster again and take the next step, after etcd answered a step
/// with this error. Never resend without looking: the request may have taken effect.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_should_wait_out(etcd_error: roster_str, out: Out<bool>) -> Owned<roster_error> {
    answer(out, || Ok(inspect::should_wait_out(etcd_error.get("etcd_error")?)))
}

/// Gives the `EncodingAgreement` between an array of the members' `Encodings` and the versions still stored.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_check_encodings(
    reports: roster_json,
    stored_versions: List<roster_str>,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || {
        let reports: Vec<Encodings> = reports.read("reports")?;
        roster_json::of(&inspect::check_encodings(&reports, &stored_versions.import("stored_versions")?)?)
    })
}
