//! etcd's keys and leases, as far as the lock needs them. Its messages are prost's, after etcd's `rpc.proto`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use prost::Message;
use raft_roster::inspect::{Call, CallMethod};
use serde_json::{Value, json};

use crate::etcd::Reply;

#[derive(Message)]
struct Header {
    #[prost(uint64, tag = "1")]
    cluster_id: u64,
    #[prost(uint64, tag = "3")]
    revision: u64,
}

#[derive(Clone, Message)]
pub struct KeyValue {
    #[prost(uint64, tag = "3")]
    mod_revision: u64,
    #[prost(string, tag = "5")]
    pub value: String,
    #[prost(uint64, tag = "6")]
    lease: u64,
}

#[derive(Message)]
struct RangeReply {
    #[prost(message, tag = "1")]
    header: Option<Header>,
    #[prost(message, repeated, tag = "2")]
    kvs: Vec<KeyValue>,
}

#[derive(Message)]
struct LeaseReply {
    #[prost(message, tag = "1")]
    header: Option<Header>,
    #[prost(uint64, tag = "2")]
    id: u64,
    #[prost(uint64, tag = "3")]
    ttl: u64,
}

#[derive(Message)]
struct LeaseRequest {
    #[prost(uint64, tag = "1")]
    ttl_or_id: u64,
}

#[derive(Message)]
struct Compare {
    #[prost(uint64, tag = "6")]
    mod_revision: u64,
}

#[derive(Message)]
struct Put {
    #[prost(string, tag = "2")]
    value: String,
    #[prost(uint64, tag = "3")]
    lease: u64,
}

#[derive(Message)]
struct Operation {
    #[prost(message, required, tag = "2")]
    put: Put,
}

#[derive(Message)]
struct Txn {
    #[prost(message, required, tag = "1")]
    compare: Compare,
    #[prost(message, required, tag = "2")]
    success: Operation,
}

/// One copy for the whole cluster, with one key.
#[derive(Default)]
pub struct Store {
    pub key: Option<KeyValue>,
    /// What etcd says to any write.
    pub refusal: Option<&'static str>,
    /// Whether it says the same to a read.
    pub refuses_reads: bool,
    writes: u64,
    grants: u64,
    /// Each lease's TTL in seconds, and when it runs out.
    leases: BTreeMap<u64, (u64, u64)>,
}

impl Store {
    pub fn delete(&mut self) {
        self.writes += u64::from(self.key.take().is_some());
    }

    pub fn expire(&mut self, now_ms: u64) {
        self.leases.retain(|_, (_, until_ms)| *until_ms > now_ms);
        if self.key.as_ref().is_some_and(|key| !self.leases.contains_key(&key.lease)) {
            self.delete();
        }
    }

    pub fn serves(call: &Call) -> bool {
        ["/etcdserverpb.KV/", "/etcdserverpb.Lease/", "/v3/kv/", "/v3/lease/"]
            .iter()
            .any(|it| call.path.starts_with(it))
    }

    pub fn answer(&mut self, cluster_id: u64, now_ms: u64, call: &Call) -> Reply {
        self.expire(now_ms);
        let asked: Option<Value> =
            (call.method == CallMethod::Post).then(|| serde_json::from_slice(&call.body).unwrap());
        let in_json = |value: &Value| value.as_str().unwrap().parse::<u64>().unwrap();
        let number = |key: &str| match &asked {
            Some(asked) => in_json(&asked[key]),
            None => LeaseRequest::decode(&call.body[..]).unwrap().ttl_or_id,
        };
        let no_lease = || Err("etcdserver: requested lease not found".into());
        let method = call.path.rsplit('/').next().unwrap().trim_start_matches("Lease").to_lowercase();
        let (mut id, mut ttl) = (0, 0);
        match (method.as_str(), self.refusal) {
            ("grant" | "txn", Some(refusal)) => return Err(refusal.into()),
            ("range", Some(refusal)) if self.refuses_reads => return Err(refusal.into()),
            ("grant", _) => {
                self.grants += 1;
                (id, ttl) = (self.grants, number("TTL"));
                self.leases.insert(id, (ttl, now_ms + 1000 * ttl));
            }
            ("keepalive", _) => {
                id = number("ID");
                if let Some((granted, until_ms)) = self.leases.get_mut(&id) {
                    (ttl, *until_ms) = (*granted, now_ms + 1000 * *granted);
                }
            }
            ("revoke", _) if self.leases.remove(&number("ID")).is_none() => return no_lease(),
            ("txn", _) => {
                let (expected, Put { value, lease }) = match &asked {
                    Some(asked) => {
                        let put = &asked["success"][0]["request_put"];
                        let value = BASE64_STANDARD.decode(put["value"].as_str().unwrap()).unwrap();
                        let put = Put { value: String::from_utf8(value).unwrap(), lease: in_json(&put["lease"]) };
                        (in_json(&asked["compare"][0]["mod_revision"]), put)
                    }
                    None => Txn::decode(&call.body[..]).map(|it| (it.compare.mod_revision, it.success.put)).unwrap(),
                };
                if expected == self.key.as_ref().map_or(0, |key| key.mod_revision) {
                    if !self.leases.contains_key(&lease) {
                        return no_lease();
                    }
                    self.writes += 1;
                    self.key = Some(KeyValue { mod_revision: self.writes + 1, value, lease });
                }
            }
            _ => {}
        }
        self.expire(now_ms);

        let revision = self.writes + 1;
        let header = Some(Header { cluster_id, revision });
        let head = json!({ "cluster_id": cluster_id.to_string(), "revision": revision.to_string() });
        if method == "range" {
            let pair = |KeyValue { mod_revision, value, lease }: &KeyValue| {
                let value = BASE64_STANDARD.encode(value);
                json!({ "mod_revision": mod_revision.to_string(), "value": value, "lease": lease.to_string() })
            };
            let json = json!({ "header": head, "kvs": Vec::from_iter(self.key.iter().map(pair)) });
            return Ok((RangeReply { header, kvs: Vec::from_iter(self.key.clone()) }.encode_to_vec(), json));
        }
        let json = json!({ "header": head, "ID": id.to_string(), "TTL": ttl.to_string() });
        let json = if method == "keepalive" { json!({ "result": json }) } else { json };
        Ok((LeaseReply { header, id, ttl }.encode_to_vec(), json))
    }
}
