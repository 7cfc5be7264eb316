//! The planner.

use raft_roster::inspect::{self, Encodings};
use roster_wasm_convert::{Result, from_json, to_json};
use wasm_bindgen::prelude::*;

use crate::cluster::Cluster;

#[wasm_bindgen]
pub fn plan(evidence: &str, goal: &str, options: &str) -> Result {
    to_json(&inspect::plan(&from_json(evidence)?, &from_json(goal)?, &from_json(options)?)?)
}

#[wasm_bindgen]
pub fn next_step(evidence: &str, goal: &str, options: &str) -> Result {
    to_json(&inspect::next_step(&from_json(evidence)?, &from_json(goal)?, &from_json(options)?)?)
}

#[wasm_bindgen]
pub fn plan_cluster(seen: &str, goal: &str, options: &str, cluster: Cluster) -> Result {
    to_json(&inspect::plan_cluster(&cluster.0, &from_json(seen)?, &from_json(goal)?, &from_json(options)?)?)
}

#[wasm_bindgen]
pub fn next_cluster_step(seen: &str, goal: &str, options: &str, cluster: Cluster) -> Result {
    to_json(&inspect::next_cluster_step(&cluster.0, &from_json(seen)?, &from_json(goal)?, &from_json(options)?)?)
}

#[wasm_bindgen]
pub fn should_wait_out(etcd_error: &str) -> bool {
    inspect::should_wait_out(etcd_error)
}

#[wasm_bindgen]
pub fn check_encodings(reports: &str, stored_versions: &str) -> Result {
    let (reports, stored): (Vec<Encodings>, Vec<String>) = (from_json(reports)?, from_json(stored_versions)?);
    to_json(&inspect::check_encodings(&reports, &stored)?)
}
