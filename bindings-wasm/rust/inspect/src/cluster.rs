//! The operations of a cluster that only this entry point offers, so that the main module need not hold their code.

use raft_roster::Cluster;
use roster_wasm_convert::{Arguments, FromWire, Result, ToWire, give};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn assign_ids(written: &[u8]) -> Result {
    let mut arguments = Arguments::new(written);
    let mut listed = Cluster::read(&mut arguments)?;
    listed.assign_ids(&Cluster::read(&mut arguments)?, &arguments.read()?)?;
    give(&listed.wire())
}

#[wasm_bindgen]
pub fn from_v2_store(store: &[u8], written: &[u8]) -> Result {
    give(&Cluster::from_v2_store(Arguments::new(written).read()?, store)?.wire())
}

#[wasm_bindgen]
pub fn to_v2_store(written: &[u8]) -> Result<Vec<u8>> {
    Ok(Cluster::read(&mut Arguments::new(written))?.to_v2_store())
}
