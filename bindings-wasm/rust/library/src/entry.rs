//! Log entries, as plain objects.

use alloc::string::String;
use alloc::vec::Vec;

use raft_roster::Entry;
use roster_wasm_convert::{Result, to_json};
use wasm_bindgen::prelude::*;

use crate::argument::from_json;

#[wasm_bindgen]
extern "C" {
    /// Its kind is JSON, and its numbers are safe integers.
    #[wasm_bindgen(js_name = Object, typescript_type = "{ kind: string; term: number; index: number; data: Uint8Array }")]
    pub type JsEntry;

    #[wasm_bindgen(constructor, js_class = Object)]
    fn new() -> JsEntry;
    #[wasm_bindgen(method, getter)]
    fn kind(this: &JsEntry) -> String;
    #[wasm_bindgen(method, getter)]
    fn term(this: &JsEntry) -> f64;
    #[wasm_bindgen(method, getter)]
    fn index(this: &JsEntry) -> f64;
    #[wasm_bindgen(method, getter)]
    fn data(this: &JsEntry) -> Vec<u8>;
    #[wasm_bindgen(method, setter)]
    fn set_kind(this: &JsEntry, kind: &str);
    #[wasm_bindgen(method, setter)]
    fn set_term(this: &JsEntry, term: f64);
    #[wasm_bindgen(method, setter)]
    fn set_index(this: &JsEntry, index: f64);
    #[wasm_bindgen(method, setter)]
    fn set_data(this: &JsEntry, data: Vec<u8>);
}

impl JsEntry {
    pub fn of(entry: Entry) -> Result<Self> {
        let object = Self::new();
        object.set_kind(&to_json(&entry.kind)?);
        object.set_term(entry.term as f64);
        object.set_index(entry.index as f64);
        object.set_data(entry.data);
        Ok(object)
    }

    pub fn read(&self) -> Result<Entry> {
        let kind = from_json(&self.kind())?;
        Ok(Entry { kind, term: self.term() as u64, index: self.index() as u64, data: self.data() })
    }
}
