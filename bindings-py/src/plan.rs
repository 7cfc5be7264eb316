//! The planner.

use pyo3::prelude::*;
use raft_roster::Observations;
use raft_roster::inspect::{
    self as core, EncodingAgreement, Encodings, Evidence, Goal, Migration, MigrationPlan, Plan, PlanOptions,
};

use crate::boundary::functions;
use crate::cluster::Copied;
use crate::convert::Json;

type Seen = Json<Observations>;

functions! {
    fn plan(evidence: Json<Evidence>, goal: Json<Goal>, options: Json<PlanOptions>) -> Json<Plan> {
        core::plan(&evidence.0, &goal.0, &options.0).map(Json)
    }

    fn next_step(evidence: Json<Evidence>, goal: Json<Goal>, options: Json<PlanOptions>) -> Json<Plan> {
        core::next_step(&evidence.0, &goal.0, &options.0).map(Json)
    }

    fn plan_cluster(cluster: Copied, seen: Seen, goal: Json<Goal>, options: Json<PlanOptions>) -> Json<Plan> {
        core::plan_cluster(&cluster.0, &seen.0, &goal.0, &options.0).map(Json)
    }

    fn next_cluster_step(cluster: Copied, seen: Seen, goal: Json<Goal>, options: Json<PlanOptions>) -> Json<Plan> {
        core::next_cluster_step(&cluster.0, &seen.0, &goal.0, &options.0).map(Json)
    }

    fn should_wait_out(etcd_error: &str) -> bool {
        Ok(core::should_wait_out(etcd_error))
    }

    fn plan_migration(migration: Json<Migration>) -> Json<MigrationPlan> {
        core::plan_migration(&migration.0).map(Json)
    }

    fn check_encodings(reports: Json<Vec<Encodings>>, stored_versions: Vec<String>) -> Json<EncodingAgreement> {
        core::check_encodings(&reports.0, &stored_versions).map(Json)
    }
}
