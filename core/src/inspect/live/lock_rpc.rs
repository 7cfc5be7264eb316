//! The requests for the lock's key and its lease. Any of them may be sent twice.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::rpc::Answer;
use crate::ClusterId;
use crate::codec::proto::{Message, Read, message};
use crate::inspect::read::lock::{LOCK_KEY, Lock};

/// `Compare.MOD` in etcd's `rpc.proto`.
const MOD_REVISION: u32 = 2;

#[derive(Clone, PartialEq)]
pub(super) enum LockRpc {
    /// A serializable read needs no quorum, and may be out of date.
    Read {
        serializable: bool,
    },
    Grant {
        seconds: u64,
    },
    /// Puts the key, if it was last changed at this revision. That of a key that is absent is 0.
    Write {
        lock: Lock,
        lease: u64,
        if_revision: u64,
    },
    /// etcd serves this as a stream, which one message and its reply end like a unary call.
    KeepAlive(u64),
    Revoke(u64),
}

/// The key as one read has found it.
#[derive(Clone)]
pub(super) struct Reading {
    pub(super) cluster_id: ClusterId,
    /// The revision of the whole store, which orders readings.
    pub(super) revision: u64,
    pub(super) lock: Option<Lock>,
    pub(super) lease: u64,
    pub(super) mod_revision: u64,
}

impl LockRpc {
    /// The gRPC method, the gateway's path, and the body for each.
    pub(super) fn encode(&self) -> (&'static str, &'static str, (Vec<u8>, Value)) {
        let (key, in_base64) = (LOCK_KEY, |text: &str| BASE64_STANDARD.encode(text));
        let about = |id: u64| (Number { value: id }.encode(), json!({ "ID": id.to_string() }));
        match *self {
            Self::Read { serializable } => {
                let json = json!({ "key": in_base64(key), "serializable": serializable });
                ("KV/Range", "/v3/kv/range", (Range { key, serializable }.encode(), json))
            }
            Self::Grant { seconds } => {
                let json = json!({ "TTL": seconds.to_string() });
                ("Lease/LeaseGrant", "/v3/lease/grant", (Number { value: seconds }.encode(), json))
            }
            Self::Write { ref lock, lease, if_revision } => {
                let value = &json!(lock).to_string();
                let compare = Compare { target: MOD_REVISION, key, mod_revision: Some(if_revision) };
                let put = Operation { put: Some(Put { key, value, lease }) };
                let message = Txn { compare: Some(compare), success: Some(put) }.encode();
                let compare =
                    json!({ "target": "MOD", "key": in_base64(key), "mod_revision": if_revision.to_string() });
                let put = json!({ "key": in_base64(key), "value": in_base64(value), "lease": lease.to_string() });
                (
                    "KV/Txn",
                    "/v3/kv/txn",
                    (message, json!({ "compare": [compare], "success": [{ "request_put": put }] })),
                )
            }
            Self::KeepAlive(id) => ("Lease/LeaseKeepAlive", "/v3/lease/keepalive", about(id)),
            Self::Revoke(id) => ("Lease/LeaseRevoke", "/v3/lease/revoke", about(id)),
        }
    }

    /// A gRPC reply as the gateway would have put it, but for its header.
    pub(super) fn to_json(&self, body: &[u8]) -> Read<Value> {
        Ok(match self {
            Self::Read { .. } => {
                let pair = |Pair { mod_revision, value, lease }| json!({ "mod_revision": mod_revision, "value": BASE64_STANDARD.encode(value), "lease": lease });
                json!({ "kvs": Vec::from_iter(Pairs::read(body)?.pairs.into_iter().map(pair)) })
            }
            Self::Grant { .. } | Self::KeepAlive(_) => {
                let Lease { id, seconds } = Lease::read(body)?;
                json!({ "ID": id, "TTL": seconds })
            }
            Self::Write { .. } | Self::Revoke(_) => json!({}),
        })
    }
}

impl Answer {
    pub(super) fn reading(&self) -> Option<Reading> {
        let json = self.json(|status| status == 200)?;
        let (header, pair) = (&json["header"], &json["kvs"][0]);
        let value = BASE64_STANDARD.decode(pair["value"].as_str().unwrap_or_default()).ok()?;
        Some(Reading {
            cluster_id: ClusterId(positive(&header["cluster_id"])?),
            revision: positive(&header["revision"])?,
            lock: pair.is_object().then(|| Lock::read(&value)),
            lease: positive(&pair["lease"]).unwrap_or(0),
            mod_revision: positive(&pair["mod_revision"]).unwrap_or(0),
        })
    }

    /// The ID of a lease that was granted or renewed, and the seconds for which it lives.
    pub(super) fn lease(&self) -> Option<(u64, u64)> {
        let json = self.json(|status| status == 200)?;
        // The gateway wraps each message of a stream.
        let reply = json.get("result").unwrap_or(&json);
        positive(&reply["ID"]).zip(positive(&reply["TTL"]))
    }
}

/// The gateway writes a 64-bit number as a string, and leaves a zero out.
fn positive(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok()).filter(|&number| number > 0)
}

message! { struct Number { 1 value: u64 } }
message! { struct Range<'a> { 1 key: &'a str, 7 serializable: bool } }
message! { struct Compare<'a> { 2 target: u32, 3 key: &'a str, 6 mod_revision: Option<u64> } }
message! { struct Put<'a> { 1 key: &'a str, 2 value: &'a str, 3 lease: u64 } }
message! { struct Operation<'a> { 2 put: Option<Put<'a>> } }
message! { struct Txn<'a> { 1 compare: Option<Compare<'a>>, 2 success: Option<Operation<'a>> } }
message! { struct Pair<'a> { 3 mod_revision: u64, 5 value: &'a [u8], 6 lease: u64 } }
message! { struct Pairs<'a> { 2 pairs: Vec<Pair<'a>> } }
message! { struct Lease { 2 id: u64, 3 seconds: i64 } }
