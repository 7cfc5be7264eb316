//! JSON as Go's `encoding/json` writes and reads it, which is what etcd stores and logs.
//!
//! A replica must take and refuse exactly what etcd does. serde_json differs on the case of keys,
//! duplicates, `null`, stray bytes, half surrogates and depth, so this does without it.

mod member;
mod read;
mod write;

pub(crate) use member::{MemberJson, keys};
pub(crate) use read::{Reader, lossy, read_struct};
pub(crate) use write::{Json, Object};
