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

/// The plan for a simulated cluster, and the action that is due, as a pair.
#[wasm_bindgen]
pub fn plan(cluster: &[u8], observations: &str, names: &str, goal: &str) -> Result<String> {
    let names: Vec<(MemberId, String)> = from_json(names)?;
    let cluster = sim::with_node_names(Cluster::read(&mut Arguments::new(cluster))?, names);
    let observations: Observations = from_json(observations)?;
    let plan = inspect::plan_cluster(&cluster, &observations, &from_json(goal)?, &Default::default())?;
    to_json(&(&plan, sim::due_action(&plan, &observations)))
}
