//! How values, state and errors cross between the core and JavaScript, for every module.
//!
//! A call's arguments come as one buffer of CBOR, which `src/codec.ts` has checked, and its result goes back as another.
//! So a module never reads an object of the user's, and never calls the user's code but for the guarded reads of `Files`.

mod arguments;
mod binary;
mod handle;
#[cfg(feature = "json")]
pub mod json;

use std::cell::Cell;

use raft_roster::{Error, MemberId, Rules, Version};
use serde::Serialize;
use wasm_bindgen::prelude::*;

pub use crate::arguments::Arguments;
pub use crate::binary::{FromWire, ToWire};
pub use crate::handle::Handle;

/// An error of the core. It is thrown as CBOR, which `src/native.ts` makes a `RosterError`.
pub struct Thrown(JsValue);

/// What an exported function returns. By default it is the address that [`give`] gives.
pub type Result<T = usize> = std::result::Result<T, Thrown>;

impl From<Error> for Thrown {
    #[inline(never)]
    fn from(error: Error) -> Self {
        Self(encode(&error).map_or(JsValue::NULL, JsValue::from))
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        error
    }
}

/// Writes a result where JavaScript reads it in place, and gives its address. It stays there until the next one.
///
/// Returning the bytes would make an `ArrayBuffer`, which costs more than most calls do.
pub fn give<T: Serialize + ?Sized>(value: &T) -> Result {
    encode(value).map(keep)
}

fn keep(result: Vec<u8>) -> usize {
    thread_local!(static LATEST: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    let address = result.as_ptr().expose_provenance();
    LATEST.set(result);
    address
}

/// A value as CBOR.
#[inline(never)]
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    let mut out = minicbor_serde::Serializer::new(Vec::with_capacity(256));
    match value.serialize(&mut out) {
        Ok(()) => Ok(out.into_encoder().into_writer()),
        Err(why) => Err(Error::Internal { reason: why.to_string() }.into()),
    }
}

/// Throws the core's own error for an ID, a version or an etcd release that it refuses.
#[wasm_bindgen]
pub fn vet(spelling: &str, text: &str) -> Result<()> {
    Ok(match spelling {
        "id" => text.parse::<MemberId>().map(drop),
        "release" => text.parse().and_then(Rules::etcd).map(drop),
        _ => text.parse::<Version>().map(drop),
    }?)
}
