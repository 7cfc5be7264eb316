//! etcd's requests and replies, over gRPC and through the gateway.
//!
//! A gRPC reply is turned into the JSON that the gateway would have made of it, so that one reader serves both.

use serde::Serialize;
use serde_json::{Value, json};

use super::call::{CallMethod, CallResult};
use super::lock_rpc::LockRpc;
use crate::codec::proto::{Message, Read, message};
use crate::inspect::read::text::{Request, Response};
use crate::{MemberId, Version};

const UNIMPLEMENTED: u32 = 12;
/// With these, gRPC's clients and proxies report their own failures: cancelled, deadline exceeded, internal and
/// unavailable.
const TRANSPORT_CODES: [u32; 4] = [1, 4, 13, 14];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Protocol {
    Grpc,
    Gateway,
}

#[derive(Clone, PartialEq)]
pub(super) enum Rpc {
    MemberList,
    Status,
    /// `GET /version`, which gRPC has no method for.
    Version,
    /// `GET /metrics`.
    Metrics,
    HashKv {
        revision: u64,
    },
    Authenticate {
        name: String,
        password: String,
    },
    /// A login as nobody, which etcd refuses in words that say whether authentication is on. `AuthStatus` would write
    /// an entry to the log, on which a 3.4 member of the same cluster panics.
    AuthProbe,
    /// Whether this is the cluster version, for where `/version` is not served. It validates a downgrade to the line
    /// below, which changes nothing, and which etcd accepts only from that version.
    VersionProbe(Version),
    Lock(LockRpc),
    MemberAdd {
        peer_urls: Vec<String>,
        is_learner: bool,
    },
    MemberPromote(MemberId),
    MemberRemove(MemberId),
    MemberUpdate(MemberId, Vec<String>),
    MoveLeader(MemberId),
    /// etcd goes on with it after the request has timed out.
    Defragment,
    /// Clears the NOSPACE alarm that names this ID, and no other.
    DisarmNoSpace(MemberId),
    Downgrade(DowngradeAction, Option<Version>),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum DowngradeAction {
    Validate = 0,
    Enable = 1,
    Cancel = 2,
}

impl Rpc {
    /// Whether it may change the cluster, and so must not be sent again without a look.
    pub(super) fn is_step(&self) -> bool {
        self.reader().is_none()
            && !self.is_login()
            && !matches!(self, Self::Lock(_) | Self::VersionProbe(_) | Self::Metrics)
    }

    pub(super) fn is_login(&self) -> bool {
        matches!(self, Self::Authenticate { .. } | Self::AuthProbe)
    }

    /// The request as the read stage knows it, if its reply is evidence.
    pub(super) fn reader(&self) -> Option<Request> {
        match self {
            Self::MemberList => Some(Request::MemberList),
            Self::Status => Some(Request::Status),
            Self::Version => Some(Request::Version),
            Self::HashKv { .. } => Some(Request::HashKv),
            _ => None,
        }
    }

    /// The method, the path and the body.
    pub(super) fn encode(&self, protocol: Protocol) -> (CallMethod, String, Vec<u8>) {
        // The gateway takes 64-bit numbers as strings.
        let number = |key: &str, value: u64| (Number { value }.encode(), json!({ key: value.to_string() }));
        let login = |name, password| (Login { name, password }.encode(), json!({ "name": name, "password": password }));
        let empty = || (Vec::new(), json!({}));
        let (method, path, (message, json)) = match self {
            Self::Version => return (CallMethod::Get, Request::Version.path().into(), Vec::new()),
            Self::Metrics => return (CallMethod::Get, "/metrics".into(), Vec::new()),
            Self::VersionProbe(line) => {
                return Self::Downgrade(DowngradeAction::Validate, line.line_below()).encode(protocol);
            }
            Self::MemberList => ("Cluster/MemberList", Request::MemberList.path(), empty()),
            Self::Status => ("Maintenance/Status", Request::Status.path(), empty()),
            Self::HashKv { revision } => ("Maintenance/HashKV", Request::HashKv.path(), number("revision", *revision)),
            Self::Authenticate { name, password } => ("Auth/Authenticate", LOGIN_PATH, login(name, password)),
            Self::AuthProbe => ("Auth/Authenticate", LOGIN_PATH, login("", "")),
            Self::Lock(rpc) => rpc.encode(),
            Self::MemberAdd { peer_urls, is_learner } => {
                let message = MemberAdd { peer_urls: peer_urls.clone(), is_learner: *is_learner }.encode();
                let json = json!({ "peerURLs": peer_urls, "isLearner": is_learner });
                ("Cluster/MemberAdd", "/v3/cluster/member/add", (message, json))
            }
            Self::MemberPromote(id) => ("Cluster/MemberPromote", "/v3/cluster/member/promote", number("ID", id.0)),
            Self::MemberRemove(id) => ("Cluster/MemberRemove", "/v3/cluster/member/remove", number("ID", id.0)),
            Self::MemberUpdate(id, peer_urls) => {
                let message = MemberUpdate { id: id.0, peer_urls: peer_urls.clone() }.encode();
                let json = json!({ "ID": id.0.to_string(), "peerURLs": peer_urls });
                ("Cluster/MemberUpdate", "/v3/cluster/member/update", (message, json))
            }
            Self::Defragment => ("Maintenance/Defragment", "/v3/maintenance/defragment", empty()),
            Self::DisarmNoSpace(id) => {
                const DEACTIVATE: u32 = 2;
                const NOSPACE: u32 = 1;
                let message = Alarm { action: DEACTIVATE, member_id: id.0, alarm: NOSPACE }.encode();
                let json = json!({ "action": "DEACTIVATE", "memberID": id.0.to_string(), "alarm": "NOSPACE" });
                ("Maintenance/Alarm", "/v3/maintenance/alarm", (message, json))
            }
            Self::MoveLeader(id) => {
                ("Maintenance/MoveLeader", "/v3/maintenance/transfer-leadership", number("targetID", id.0))
            }
            Self::Downgrade(action, target) => {
                let version = target.as_ref().map(Version::to_string).unwrap_or_default();
                let message = Downgrade { action: *action as u32, version: &version }.encode();
                let json = json!({ "action": action, "version": version });
                ("Maintenance/Downgrade", "/v3/maintenance/downgrade", (message, json))
            }
        };
        match protocol {
            Protocol::Grpc => (CallMethod::Grpc, format!("/etcdserverpb.{method}"), message),
            Protocol::Gateway => (CallMethod::Post, path.into(), json.to_string().into_bytes()),
        }
    }

    pub(super) fn decode(&self, result: CallResult) -> Answer {
        let http = |status, body| Response::Http { status, body, cluster_id_header: None };
        Answer(match result {
            CallResult::Failed { error } => Response::Failed { error },
            CallResult::Http { status, body } => http(status, body),
            CallResult::Grpc { code: 0, body, .. } => match self.to_json(&body) {
                Ok(json) => http(200, json.to_string()),
                Err(why) => http(502, format!("a gRPC reply that is not etcd's: {why}")),
            },
            CallResult::Grpc { code, message, .. } if TRANSPORT_CODES.contains(&code) && !is_etcds(&message) => {
                Response::Failed { error: message }
            }
            CallResult::Grpc { code, message, .. } => {
                http(500, json!({ "code": code, "message": message }).to_string())
            }
        })
    }

    fn to_json(&self, body: &[u8]) -> Read<Value> {
        let mut reply = match self {
            Self::MemberList => json!(MemberList::read(body)?),
            Self::Status => json!(Status::read(body)?),
            Self::HashKv { .. } => json!(Hash::read(body)?),
            Self::Authenticate { .. } => json!(Token::read(body)?),
            Self::Lock(rpc) => rpc.to_json(body)?,
            _ => json!({}),
        };
        // The reply to a move of the leadership has no header.
        reply["header"] = json!(Headed::read(body)?.header.unwrap_or_default());
        Ok(reply)
    }
}

const LOGIN_PATH: &str = "/v3/auth/authenticate";

/// Whether gRPC itself answered there, whatever it said.
pub(super) fn is_served_by_grpc(result: &CallResult) -> bool {
    matches!(result, CallResult::Grpc { code, message, .. }
        if is_etcds(message) || !(*code == UNIMPLEMENTED || TRANSPORT_CODES.contains(code)))
}

fn is_etcds(message: &str) -> bool {
    message.starts_with("etcdserver: ")
}

/// How a request ended, as the gateway would have put it.
#[derive(Clone)]
pub(super) struct Answer(pub(super) Response);

impl Answer {
    pub(super) fn json(&self, wanted: impl Fn(u16) -> bool) -> Option<Value> {
        let Response::Http { status, body, .. } = &self.0 else { return None };
        wanted(*status).then(|| serde_json::from_str(body).ok())?
    }

    /// etcd's own words, if it was etcd that turned the request down. A proxy's error page is not that.
    pub(super) fn refusal(&self) -> Option<String> {
        let json = self.json(|status| status != 200)?;
        let is_servers = json["code"].as_u64().is_some_and(|code| !TRANSPORT_CODES.map(u64::from).contains(&code));
        json["message"].as_str().filter(|message| is_etcds(message) || is_servers).map(String::from)
    }

    pub(super) fn is_refused_with(&self, words: &str) -> bool {
        self.refusal().is_some_and(|refusal| refusal.contains(words))
    }

    pub(super) fn is_success(&self) -> bool {
        self.json(|status| status == 200).is_some_and(|json| json["header"].is_object())
    }

    /// Why it is not known to have succeeded. Success here proves nothing, since any web server can claim it.
    pub(super) fn error(&self) -> Option<String> {
        match &self.0 {
            Response::Failed { error } => Some(error.clone()),
            Response::Http { .. } if self.json(|status| status == 200).is_some_and(|json| json.is_object()) => None,
            Response::Http { status, body, .. } => self.refusal().or_else(|| {
                let start: String = body.trim().chars().take(100).collect();
                Some(format!("the reply is not etcd's: HTTP {status} and {start:?}"))
            }),
        }
    }

    /// The token in the reply to a login, if it can stand in a header.
    pub(super) fn token(&self) -> Option<String> {
        let token = self.json(|status| status == 200)?["token"].as_str()?.to_owned();
        (!token.is_empty() && token.chars().all(|c| c.is_ascii_graphic())).then_some(token)
    }
}

message! { struct Number { 1 value: u64 } }
message! { struct Login<'a> { 1 name: &'a str, 2 password: &'a str } }
message! { struct MemberAdd { 1 peer_urls: Vec<String>, 2 is_learner: bool } }
message! { struct MemberUpdate { 1 id: u64, 2 peer_urls: Vec<String> } }
message! { struct Alarm { 1 action: u32, 2 member_id: u64, 3 alarm: u32 } }
message! { struct Downgrade<'a> { 1 action: u32, 2 version: &'a str } }

message! { struct Headed { 1 header: Option<Header> } }
message! {
    #[derive(Serialize)]
    struct Header { 1 cluster_id: u64, 2 member_id: u64, 3 revision: u64, 4 raft_term: u64 }
}
message! {
    #[derive(Serialize)]
    struct Token { 2 token: String }
}
message! {
    #[derive(Serialize)]
    struct Hash { 2 hash: u32, 3 compact_revision: i64 }
}
message! {
    #[derive(Serialize)]
    struct MemberList { 2 members: Vec<Member> }
}
message! {
    #[derive(Serialize)]
    struct Member {
        #[serde(rename = "ID")] 1 id: u64,
        2 name: String,
        #[serde(rename = "peerURLs")] 3 peer_urls: Vec<String>,
        #[serde(rename = "clientURLs")] 4 client_urls: Vec<String>,
        #[serde(rename = "isLearner")] 5 is_learner: bool,
    }
}
message! {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Status {
        2 version: String,
        3 db_size: u64,
        4 leader: u64,
        5 raft_index: u64,
        6 raft_term: u64,
        7 raft_applied_index: u64,
        8 errors: Vec<String>,
        9 db_size_in_use: u64,
        10 is_learner: bool,
        11 storage_version: String,
        12 db_size_quota: i64,
        13 downgrade_info: Option<DowngradeInfo>,
    }
}
message! {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct DowngradeInfo { 1 enabled: bool, 2 target_version: String }
}
