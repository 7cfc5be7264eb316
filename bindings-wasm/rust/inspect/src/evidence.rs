//! The readers of etcd's output and replies.

use raft_roster::inspect::{self, Evidence, Request};
use roster_wasm_convert::{Result, from_json, to_json};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn read_text(source: &str, bytes: &[u8]) -> Result {
    to_json(&inspect::read_text(source, bytes)?)
}

#[wasm_bindgen]
pub fn request_path(request: &str) -> Result {
    to_json(from_json::<Request>(request)?.path())
}

#[wasm_bindgen]
pub fn request_body(request: &str) -> Result {
    to_json(&from_json::<Request>(request)?.body())
}

#[wasm_bindgen]
pub fn read_reply(reply: &str) -> Result {
    to_json(&inspect::read_reply(&from_json(reply)?))
}

#[wasm_bindgen]
pub fn evidence_merge(parts: &str) -> Result {
    let mut all = Evidence::default();
    from_json::<Vec<Evidence>>(parts)?.into_iter().for_each(|part| all.merge(part));
    to_json(&all)
}
