//! The visualizer's modules take and give the core's JSON, since that is what its links and traces hold.

use raft_roster::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;

/// Reads an argument.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_slice(json.as_bytes()).map_err(|error| {
        // Nobody has seen this JSON, so a position in it would only mislead.
        let message = error.to_string();
        let reason = message.strip_suffix(&format!(" at line {} column {}", error.line(), error.column()));
        Error::InvalidArgument { reason: reason.unwrap_or(&message).into() }.into()
    })
}

/// Writes a result.
pub fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    serde_json::to_string(value).map_err(|why| Error::Internal { reason: why.to_string() }.into())
}
