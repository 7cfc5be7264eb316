//! The WAL reader.

use raft_roster::inspect;
use roster_wasm_convert::{Result, from_json};
use wasm_bindgen::prelude::*;

use crate::cluster::{Cluster, WithCluster};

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

    pub fn finish(self) -> Result<WithCluster> {
        WithCluster::of_history(self.0.finish()?)
    }
}
