//! The WebAssembly module with which the visualizer reads a real cluster and plans. It is loaded on
//! demand, and only converts: see `roster-wasm-convert`.
#![allow(missing_docs, reason = "each operation is the one of the same name in raft_roster")]

use raft_roster::{Cluster, MemberId, Observations, inspect, sim};
use roster_wasm_convert::json::{from_json, to_json};
use roster_wasm_convert::{Arguments, FromWire, Result};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Default)]
pub struct Evidence(inspect::Evidence);

#[wasm_bindgen]
impl Evidence {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one of etcd's files, or text.
    pub fn read(source: &str, bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(if inspect::is_etcd_file(&bytes) {
            inspect::read_files(source, &mut vec![(source.to_owned(), bytes)])?
        } else {
            inspect::read_text(source, &bytes)?
        }))
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.merge(other.0.clone());
    }

    pub fn status(&self, options: &str) -> Result<String> {
        to_json(&inspect::status(&self.0, &from_json(options)?)?)
    }

    pub fn rehearse(&self, options: &str) -> Result<String> {
        to_json(&sim::rehearse(&self.0, &from_json(options)?)?)
    }
}

#[wasm_bindgen]
pub fn read_declared(source: &str, bytes: &[u8]) -> Result<String> {
    to_json(&inspect::read_declared(source, bytes)?)
}

/// A simulated cluster at one moment.
#[wasm_bindgen]
pub struct Situation(Cluster, Observations);

#[wasm_bindgen]
impl Situation {
    #[wasm_bindgen(constructor)]
    pub fn new(cluster: &[u8], observations: &str, names: &str) -> Result<Self> {
        let names: Vec<(MemberId, String)> = from_json(names)?;
        Ok(Self(sim::with_node_names(Cluster::read(&mut Arguments::new(cluster))?, names), from_json(observations)?))
    }

    /// The plan, and the action that is due, as a pair.
    pub fn plan(&self, goal: &str, advice: &str) -> Result<String> {
        let mut options = inspect::PlanOptions::default();
        options.advice = from_json(advice)?;
        let plan = inspect::plan_cluster(&self.0, &self.1, &from_json(goal)?, &options)?;
        to_json(&(&plan, sim::due_action(&plan, &self.1)))
    }

    pub fn repair(&self, policy: &str, memory: &str, now_ms: u32) -> Result<String> {
        to_json(&inspect::next_cluster_repair(&self.0, &self.1, &from_json(policy)?, memory, now_ms.into())?)
    }
}
