//! The machine without its storage, which JavaScript calls between the steps here.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;

use raft_roster as roster;
use roster_wasm_convert::{
    JsRecord, Result, from_js_records, optional_text, parse, parse_optional, thrown, to_js_writes, to_json,
};
use wasm_bindgen::prelude::*;

use crate::argument::from_json;
use crate::cluster::Cluster;
use crate::entry::JsEntry;

#[wasm_bindgen]
pub struct Machine(Rc<RefCell<roster::Machine>>);

#[wasm_bindgen]
pub struct Prepared(roster::Prepared);

#[wasm_bindgen]
impl Prepared {
    pub fn batch(&self) -> Vec<JsRecord> {
        to_js_writes(self.0.batch())
    }

    pub fn outcome(&self) -> Result {
        to_json(self.0.outcome())
    }

    pub fn storage_version(&self) -> Option<String> {
        optional_text(self.0.storage_version().as_ref())
    }
}

#[wasm_bindgen]
impl Machine {
    pub fn from_records(settings: &str, records: Vec<JsRecord>) -> Result<Self> {
        let machine = roster::Machine::from_records(from_json(settings)?, &from_js_records(records))?;
        Ok(Self(Rc::new(machine.into())))
    }

    pub fn cluster(&self) -> Cluster {
        Cluster::live(self.0.clone())
    }

    pub fn settings(&self) -> Result {
        to_json(self.0.borrow().settings())
    }

    pub fn applied_index(&self) -> Result {
        to_json(&self.0.borrow().applied_index())
    }

    pub fn applied_term(&self) -> Result {
        to_json(&self.0.borrow().applied_term())
    }

    pub fn needs_reload(&self) -> bool {
        self.0.borrow().needs_reload()
    }

    pub fn storage_version(&self) -> Option<String> {
        optional_text(self.0.borrow().storage_version())
    }

    pub fn recovered(&self) -> Result {
        to_json(&self.0.borrow().recovered())
    }

    /// Gives the proposal as an entry with no place in the log.
    pub fn propose(&self, change: &str, observations: &str, request_id: &str) -> Result<JsEntry> {
        let (change, observations) = (from_json(change)?, from_json(observations)?);
        JsEntry::of(self.0.borrow_mut().propose(change, &observations, parse(request_id)?)?.into_entry(0, 0))
    }

    pub fn appended(&self, request_id: &str, term: f64, index: f64) -> Result<()> {
        self.0.borrow_mut().appended(parse(request_id)?, term as u64, index as u64);
        Ok(())
    }

    pub fn fate(&self, request_id: &str) -> Result {
        to_json(&self.0.borrow().fate(parse(request_id)?))
    }

    pub fn validate(&self, entry: &JsEntry) -> Result<()> {
        thrown(self.0.borrow().validate(&entry.read()?))
    }

    pub fn prepare(&self, entry: &JsEntry) -> Result<Prepared> {
        Ok(Prepared(self.0.borrow().prepare(&entry.read()?)?))
    }

    pub fn prepare_restore(&self, snapshot: &[u8]) -> Result<Prepared> {
        Ok(Prepared(self.0.borrow().prepare_restore(snapshot)?))
    }

    pub fn prepare_storage_version(&self, log_needs: Option<String>) -> Result<Option<Prepared>> {
        let step = self.0.borrow().prepare_storage_version(parse_optional(log_needs)?.as_ref())?;
        Ok(step.map(Prepared))
    }

    pub fn check_prepared(&self, prepared: &Prepared) -> Result<()> {
        thrown(self.0.borrow().check_prepared(&prepared.0))
    }

    pub fn commit(&self, prepared: Prepared) -> Result {
        to_json(&self.0.borrow_mut().commit(prepared.0)?)
    }

    pub fn write_failed(&self, prepared: Prepared) {
        self.0.borrow_mut().write_failed(prepared.0);
    }

    pub fn reload_from_records(&self, records: Vec<JsRecord>) -> Result {
        to_json(&self.0.borrow_mut().reload_from_records(&from_js_records(records))?)
    }

    pub fn writes_over(&self, records: Vec<JsRecord>) -> Result<Vec<JsRecord>> {
        Ok(to_js_writes(&self.0.borrow().writes_over(&from_js_records(records))?))
    }

    pub fn snapshot(&self) -> Result<Vec<u8>> {
        Ok(self.0.borrow().snapshot()?)
    }

    pub fn force_new_cluster(&self, term: f64, next_index: f64) -> Result<Vec<JsEntry>> {
        self.0.borrow().force_new_cluster(term as u64, next_index as u64)?.into_iter().map(JsEntry::of).collect()
    }
}
