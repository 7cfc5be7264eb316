//! How values and errors cross between the core and JavaScript, for every module.
//!
//! IDs and versions cross as text, bytes as `Uint8Array`s, and other values as the core's JSON.
//! `src/codec.ts` checks each argument first, so a module never reads an object of the user's and
//! never calls the user's code, but for the guarded reads of `Files`.
#![no_std]

extern crate alloc;

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::str::FromStr;

use raft_roster::{Error, Record, Write};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

/// An error of the core. It is thrown as JSON, which `call` in `src/native.ts` makes a `RosterError`.
pub struct Thrown(JsValue);

/// What an exported function returns. By default it is JSON.
pub type Result<T = String> = core::result::Result<T, Thrown>;

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(serde_json::to_string(&error).map_or(JsValue::NULL, JsValue::from))
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(json): Thrown) -> Self {
        json
    }
}

/// Reads an argument from JSON.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_slice(json.as_bytes()).map_err(invalid)
}

fn invalid(error: serde_json::Error) -> Thrown {
    // The caller passed an object, so a position in its JSON would only mislead.
    let message = error.to_string();
    let reason = message.strip_suffix(&format!(" at line {} column {}", error.line(), error.column()));
    Error::InvalidArgument { reason: reason.unwrap_or(&message).into() }.into()
}

/// Writes a result as JSON.
pub fn to_json<T: Serialize + ?Sized>(value: &T) -> Result {
    serde_json::to_string(value).map_err(|_| Error::Internal { reason: "a result has no JSON form".into() }.into())
}

/// Reads an ID or a version.
pub fn parse<T: FromStr<Err = Error>>(text: &str) -> Result<T> {
    thrown(text.parse())
}

/// Like `?`, with one copy of the code for each type and not for each call.
#[inline(never)]
pub fn thrown<T>(result: raft_roster::Result<T>) -> Result<T> {
    Ok(result?)
}

/// Reads an ID or a version that may be absent.
pub fn parse_optional<T: FromStr<Err = Error>>(text: Option<String>) -> Result<Option<T>> {
    text.as_deref().map(parse).transpose()
}

/// Writes an ID or a version that may be absent.
pub fn optional_text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

#[wasm_bindgen]
extern "C" {
    /// A record or a write, as a plain object.
    #[wasm_bindgen(js_name = Object, typescript_type = "{ bucket: string; key: string; value: Uint8Array | null }")]
    pub type JsRecord;

    #[wasm_bindgen(constructor, js_class = Object)]
    fn new() -> JsRecord;
    #[wasm_bindgen(method, getter)]
    fn bucket(this: &JsRecord) -> String;
    #[wasm_bindgen(method, getter)]
    fn key(this: &JsRecord) -> String;
    #[wasm_bindgen(method, getter)]
    fn value(this: &JsRecord) -> Vec<u8>;
    #[wasm_bindgen(method, setter)]
    fn set_bucket(this: &JsRecord, bucket: &str);
    #[wasm_bindgen(method, setter)]
    fn set_key(this: &JsRecord, key: &str);
    #[wasm_bindgen(method, setter)]
    fn set_value(this: &JsRecord, value: Vec<u8>);
    #[wasm_bindgen(method, setter = value)]
    fn set_no_value(this: &JsRecord, null: JsValue);
}

impl JsRecord {
    fn of(bucket: &str, key: &str, value: Option<&[u8]>) -> Self {
        let record = Self::new();
        record.set_bucket(bucket);
        record.set_key(key);
        match value {
            Some(value) => record.set_value(value.into()),
            None => record.set_no_value(JsValue::NULL),
        }
        record
    }
}

/// Reads records.
pub fn from_js_records(records: Vec<JsRecord>) -> Vec<Record> {
    records.iter().map(|record| Record { bucket: record.bucket(), key: record.key(), value: record.value() }).collect()
}

/// Writes records.
pub fn to_js_records(records: &[Record]) -> Vec<JsRecord> {
    records.iter().map(|record| JsRecord::of(&record.bucket, &record.key, Some(&record.value))).collect()
}

/// Writes a batch.
pub fn to_js_writes(batch: &[Write]) -> Vec<JsRecord> {
    batch.iter().map(|write| JsRecord::of(write.bucket(), write.key(), write.value())).collect()
}
