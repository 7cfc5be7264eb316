//! The WebAssembly module that runs the visualizer. It only converts: see `roster-wasm-convert`.
#![allow(missing_docs, reason = "each operation is the one of the same name in raft_roster::sim")]

use raft_roster::{Version, sim};
use roster_wasm_convert::json::{from_json, to_json};
use roster_wasm_convert::{Result, ToWire, encode};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Simulation(sim::Simulation);

#[wasm_bindgen]
impl Simulation {
    pub fn replay(run: &str, until_ms: u32) -> Result<Self> {
        Ok(Self(sim::Simulation::replay(from_json(run)?, until_ms)?))
    }

    pub fn advance_to(&mut self, until_ms: u32) -> Result<()> {
        Ok(self.0.advance_to(until_ms)?)
    }

    pub fn act(&mut self, action: &str, force: bool) -> Result<()> {
        let action = from_json(action)?;
        Ok(if force { self.0.force(action) } else { self.0.act(action) }?)
    }

    pub fn judge(&self, action: &str) -> Result<String> {
        to_json(&self.0.judge(&from_json(action)?))
    }

    pub fn run(&self) -> Result<String> {
        to_json(self.0.run())
    }

    pub fn view(&self) -> Result<String> {
        to_json(&self.0.view())
    }

    pub fn node(&self, id: &str) -> Result<String> {
        to_json(&self.0.node(id.parse()?)?)
    }

    /// The events from this position on.
    pub fn events(&self, first: usize) -> Result<String> {
        to_json(self.0.events().get(first..).unwrap_or_default())
    }

    pub fn members(&self) -> Result<String> {
        to_json(self.0.cluster().members())
    }

    /// The cluster, for the advisor's module.
    pub fn cluster(&self) -> Result<Vec<u8>> {
        encode(&self.0.cluster().wire())
    }

    pub fn vantage(&self) -> Result<String> {
        to_json(&self.0.vantage())
    }

    pub fn next_member(&self) -> Result<String> {
        to_json(&self.0.next_member())
    }
}

#[wasm_bindgen]
pub fn parse_downgrade_target(text: &str) -> Result<String> {
    Ok(Version::parse_downgrade_target(text)?.to_string())
}
