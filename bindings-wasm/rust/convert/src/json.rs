//! The visualizer's modules take and give the core's JSON, since that is what its links and traces hold.

use raft_roster::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Result;

/// Reads an argument. Going through a `Value` takes less code than a parser for each type.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let read = serde_json::from_slice::<Value>(json.as_bytes()).and_then(|value| T::deserialize(&value));
    read.map_err(|error| Error::InvalidArgument { reason: error.to_string() }.into())
}

/// Writes a result.
pub fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    serde_json::to_string(value).map_err(|why| Error::Internal { reason: why.to_string() }.into())
}
