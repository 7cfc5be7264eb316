//! What state a cluster is in, and what is safe to do to it.

use raft_roster::inspect::{self, FindingCode};
use roster_wasm_convert::{Result, from_json, to_json};
use wasm_bindgen::prelude::*;

use crate::cluster::{Cluster, WithCluster};

#[wasm_bindgen]
pub fn status(evidence: &str, options: &str) -> Result {
    to_json(&inspect::status(&from_json(evidence)?, &from_json(options)?)?)
}

#[wasm_bindgen]
pub fn check(evidence: &str, question: &str, options: &str) -> Result {
    to_json(&inspect::check(&from_json(evidence)?, &from_json(question)?, &from_json(options)?)?)
}

#[wasm_bindgen]
pub fn check_cluster(observations: &str, question: &str, cluster: Cluster) -> Result {
    to_json(&inspect::check_cluster(&cluster.0, &from_json(observations)?, &from_json(question)?)?)
}

#[wasm_bindgen]
pub fn observe(evidence: &str, options: &str) -> Result<WithCluster> {
    let (cluster, observations) = inspect::observe(&from_json(evidence)?, &from_json(options)?)?;
    Ok(WithCluster { json: to_json(&observations)?, cluster: Some(cluster) })
}

#[wasm_bindgen]
pub fn finding_code_all() -> Result {
    to_json(FindingCode::ALL)
}

#[wasm_bindgen]
pub fn finding_code_severity(code: &str) -> Result {
    to_json(&from_json::<FindingCode>(code)?.severity())
}
