//! Whether a member will join, and the settings with which it would.

use raft_roster::inspect::{self, JoinSettings};
use roster_wasm_convert::{Result, from_json, to_json};
use wasm_bindgen::prelude::*;

use crate::cluster::Cluster;

#[wasm_bindgen]
pub fn read_settings(source: &str, bytes: &[u8]) -> Result {
    to_json(&inspect::read_settings(source, bytes)?)
}

#[wasm_bindgen]
pub fn join_settings_merge(parts: &str) -> Result {
    let mut parts = from_json::<Vec<JoinSettings>>(parts)?.into_iter();
    let mut settings = parts.next().unwrap_or_default();
    parts.for_each(|part| settings.merge(part));
    to_json(&settings)
}

#[wasm_bindgen]
pub fn check_join(evidence: &str, settings: &str, options: &str) -> Result {
    to_json(&inspect::check_join(&from_json(evidence)?, &from_json(settings)?, &from_json(options)?)?)
}

#[wasm_bindgen]
pub fn joiner_flags(id: &str, name: &str, cluster: Cluster) -> Result {
    to_json(&inspect::joiner_flags(&cluster.0, id.parse()?, name)?)
}

#[wasm_bindgen]
pub fn render_flags(flags: &str, format: &str) -> Result {
    to_json(&inspect::render_flags(&from_json(flags)?, from_json(format)?)?)
}
