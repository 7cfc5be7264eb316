//! The WAL reader.

use raft_roster::inspect;
use roster_wasm_convert::{Result, from_json, to_json};
use wasm_bindgen::prelude::*;

use crate::cluster::Cluster;

#[wasm_bindgen]
pub struct Replay(inspect::Replay);

#[wasm_bindgen]
impl Replay {
    #[wasm_bindgen(constructor)]
    pub fn new(rules: &str) -> Result<Self> {
        Ok(Self(inspect::Replay::new(from_json(rules)?)?))
    }

    pub fn add_snap(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        Ok(self.0.add_snap(name, bytes)?)
    }

    pub fn add_base(&mut self, index: f64, cluster: Cluster) {
        self.0.add_base(cluster.0, index as u64);
    }

    pub fn begin_file(&mut self, name: &str) -> Result<()> {
        Ok(self.0.begin_file(name)?)
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.0.feed(bytes)?)
    }

    pub fn finish(self) -> Result<History> {
        Ok(History(self.0.finish()?))
    }
}

#[wasm_bindgen]
pub struct History(inspect::History);

#[wasm_bindgen]
impl History {
    pub fn json(&self) -> Result {
        to_json(&self.0)
    }

    pub fn take_cluster(&mut self) -> Option<Cluster> {
        self.0.cluster.take().map(Cluster)
    }
}
