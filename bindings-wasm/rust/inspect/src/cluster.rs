//! A cluster on its way to or from the main module, with which this one shares no memory.

use raft_roster as roster;
use roster_wasm_convert::{JsRecord, Result, from_js_records, from_json, to_js_records, to_json};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Cluster(pub(crate) roster::Cluster);

#[wasm_bindgen]
impl Cluster {
    pub fn from_records(rules: &str, records: Vec<JsRecord>) -> Result<Self> {
        Ok(Self(roster::Cluster::from_records(from_json(rules)?, &from_js_records(records))?))
    }

    pub fn rules(&self) -> Result {
        to_json(self.0.rules())
    }

    pub fn records(&self) -> Vec<JsRecord> {
        to_js_records(&self.0.records())
    }

    pub fn with_ids_of(mut self, existing: Self, addresses: &str) -> Result<Self> {
        self.0.assign_ids(&existing.0, &from_json(addresses)?)?;
        Ok(self)
    }

    pub fn from_v2_store(rules: &str, json: &[u8]) -> Result<Self> {
        Ok(Self(roster::Cluster::from_v2_store(from_json(rules)?, json)?))
    }

    pub fn into_v2_store(self) -> Vec<u8> {
        self.0.to_v2_store()
    }
}

/// Two results: JSON, and perhaps a cluster.
#[wasm_bindgen]
pub struct WithCluster {
    pub(crate) json: String,
    pub(crate) cluster: Option<roster::Cluster>,
}

impl WithCluster {
    pub(crate) fn of_history(history: roster::inspect::History) -> Result<Self> {
        Ok(Self { json: to_json(&history)?, cluster: history.cluster })
    }
}

#[wasm_bindgen]
impl WithCluster {
    pub fn take_json(&mut self) -> String {
        std::mem::take(&mut self.json)
    }

    pub fn take_cluster(&mut self) -> Option<Cluster> {
        self.cluster.take().map(Cluster)
    }
}
