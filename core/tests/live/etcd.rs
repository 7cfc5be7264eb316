//! etcd's client port on top of a simulated node. Its messages are prost's, after etcd's `rpc.proto`.

use prost::Message;
use raft_roster::inspect::{Call, CallMethod, CallResult};
use raft_roster::sim::{Action, NodeState, NodeView, Role, Simulation};
use raft_roster::{Change, Error, Member, MemberId, Version};
use serde_json::{Value, json};

use crate::store::Store;

pub const PASSWORD: &str = "secret";
const TOKEN_LIFE_MS: u32 = 3_000;

#[derive(Message)]
struct Header {
    #[prost(uint64, tag = "1")]
    cluster_id: u64,
    #[prost(uint64, tag = "2")]
    member_id: u64,
}

#[derive(Message)]
struct Listed {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(string, repeated, tag = "3")]
    peer_urls: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    client_urls: Vec<String>,
    #[prost(bool, tag = "5")]
    is_learner: bool,
}

#[derive(Message)]
struct ListReply {
    #[prost(message, tag = "1")]
    header: Option<Header>,
    #[prost(message, repeated, tag = "2")]
    members: Vec<Listed>,
}

#[derive(Message)]
struct StatusReply {
    #[prost(message, tag = "1")]
    header: Option<Header>,
    #[prost(string, tag = "2")]
    version: String,
    #[prost(uint64, tag = "4")]
    leader: u64,
    #[prost(uint64, tag = "5")]
    index: u64,
    #[prost(uint64, tag = "6")]
    term: u64,
    #[prost(uint64, tag = "7")]
    applied: u64,
    #[prost(bool, tag = "10")]
    is_learner: bool,
}

/// The reply to a login, and with no token to any change.
#[derive(Message)]
struct TokenReply {
    #[prost(message, tag = "1")]
    header: Option<Header>,
    #[prost(string, tag = "2")]
    token: String,
}

#[derive(Message)]
struct AddRequest {
    #[prost(string, repeated, tag = "1")]
    peer_urls: Vec<String>,
    #[prost(bool, tag = "2")]
    is_learner: bool,
}

#[derive(Message)]
struct IdRequest {
    #[prost(uint64, tag = "1")]
    id: u64,
}

/// A login's name and password, or a downgrade's version, which is its second field too.
#[derive(Message)]
struct SecondText {
    #[prost(string, tag = "2")]
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Serves {
    Both,
    OnlyGrpc,
    OnlyHttp,
}

#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub serves: Serves,
    /// As in early 3.5, only changes check the token.
    pub has_auth: bool,
    /// For this long after a login, followers have yet to apply it, and turn away any request with its token.
    pub token_lag_ms: u32,
}

/// A reply as gRPC and as the gateway give it, or etcd's refusal.
pub type Reply = Result<(Vec<u8>, Value), String>;

pub fn client_url(id: u64) -> String {
    format!("http://n{id}.example.test:2379")
}

impl Port {
    pub fn serve(self, sim: &mut Simulation, store: &mut Store, call: &Call) -> CallResult {
        let failed = |error: &str| CallResult::Failed { error: error.into() };
        let is_there = |node: &NodeView| client_url(node.id.0) == call.endpoint && node.state == NodeState::Running;
        let Some(node) = sim.view().nodes.into_iter().find(is_there) else { return failed("connection refused") };
        let is_grpc = call.method == CallMethod::Grpc;
        if self.serves == if is_grpc { Serves::OnlyHttp } else { Serves::OnlyGrpc } {
            return failed("connection reset by peer");
        }
        if call.path == "/metrics" {
            return CallResult::Http { status: 200, body: metrics(sim, node.id) };
        }
        match (self.answer(sim, store, &node, call), is_grpc) {
            (Ok((body, _)), true) => CallResult::Grpc { code: 0, message: String::new(), body },
            (Ok((_, json)), false) => CallResult::Http { status: 200, body: json.to_string() },
            (Err(message), true) => CallResult::Grpc { code: 9, message, body: Vec::new() },
            (Err(it), false) => CallResult::Http { status: 400, body: json!({ "code": 9, "message": it }).to_string() },
        }
    }

    fn answer(self, sim: &mut Simulation, store: &mut Store, node: &NodeView, call: &Call) -> Reply {
        let cluster_id = sim.cluster().id().unwrap().0;
        let header = Some(Header { cluster_id, member_id: node.id.0 });
        let head =
            json!({ "cluster_id": cluster_id.to_string(), "member_id": node.id.0.to_string(), "raft_term": "1" });
        let asked: Option<Value> =
            (call.method == CallMethod::Post).then(|| serde_json::from_slice(&call.body).unwrap());
        let text = |key: &str| match &asked {
            Some(asked) => asked[key].as_str().unwrap().to_owned(),
            None => SecondText::decode(&call.body[..]).unwrap().text,
        };
        let id = |key: &str| match &asked {
            Some(_) => MemberId(text(key).parse().unwrap()),
            None => MemberId(IdRequest::decode(&call.body[..]).unwrap().id),
        };
        let is_learner = node.role == Some(Role::Learner);
        let mut token = String::new();
        let known_at_ms = call.token.as_ref().map(|it| it.parse::<u32>().unwrap() - TOKEN_LIFE_MS + self.token_lag_ms);
        if node.leader != Some(node.id) && known_at_ms > Some(sim.now_ms()) {
            return Err("etcdserver: invalid auth token".into());
        }

        let action = match call.path.rsplit('/').next().unwrap() {
            "version" => {
                let cluster = node.cluster_version.as_ref().map_or("not_decided".into(), Version::to_string);
                return Ok((Vec::new(), json!({ "etcdserver": node.binary_version, "etcdcluster": cluster })));
            }
            "Status" | "status" => {
                let (version, leader) = (node.binary_version.to_string(), node.leader.map_or(0, |id| id.0));
                let (index, term) = (node.commit_index, node.term);
                let json = json!({
                    "header": head, "version": version, "dbSize": "1", "leader": leader.to_string(), "isLearner": is_learner,
                    "raftIndex": index.to_string(), "raftAppliedIndex": index.to_string(), "raftTerm": term.to_string(),
                });
                let reply = StatusReply { header, version, leader, index, term, applied: index, is_learner };
                return Ok((reply.encode_to_vec(), json));
            }
            _ if is_learner => return Err("etcdserver: rpc not supported for learner".into()),
            "MemberList" | "list" => {
                let members: Vec<Listed> = sim.node(node.id).unwrap().members.into_iter().map(listed).collect();
                let json = json!({ "header": head, "members": members.iter().map(listed_in_json).collect::<Vec<_>>() });
                return Ok((ListReply { header, members }.encode_to_vec(), json));
            }
            "Authenticate" | "authenticate" => {
                token = match (self.has_auth, text("password") == PASSWORD) {
                    (false, _) => return Err("etcdserver: authentication is not enabled".into()),
                    (true, false) => {
                        return Err("etcdserver: authentication failed, invalid user ID or password".into());
                    }
                    (true, true) => (sim.now_ms() + TOKEN_LIFE_MS).to_string(),
                };
                None
            }
            _ if self.has_auth && call.token.is_none() => return Err("etcdserver: user name is empty".into()),
            _ if call.token.as_ref().is_some_and(|token| token.parse::<u32>().unwrap() < sim.now_ms()) => {
                return Err("etcdserver: invalid auth token".into());
            }
            _ if Store::serves(call) && node.leader.is_none() => return Err("etcdserver: no leader".into()),
            _ if Store::serves(call) => return store.answer(cluster_id, sim.now_ms().into(), call),
            "Downgrade" | "downgrade" => {
                let allowed = node.cluster_version.as_ref().map(|version| format!("3.{}.0", version.minor() - 1));
                if Some(text("version")) != allowed {
                    return Err("etcdserver: invalid downgrade target version".into());
                }
                None
            }
            "MemberAdd" | "add" => {
                let AddRequest { peer_urls, is_learner } = match &asked {
                    Some(asked) => AddRequest {
                        peer_urls: serde_json::from_value(asked["peerURLs"].clone()).unwrap(),
                        is_learner: asked["isLearner"] == true,
                    },
                    None => AddRequest::decode(&call.body[..]).unwrap(),
                };
                // A newcomer is named after its host.
                let mut member = sim.next_member().named(peer_urls[0].split(['/', '.']).nth(2).unwrap());
                (member.peer_urls, member.is_learner) = (peer_urls, is_learner);
                Some(Action::Request { change: Change::Add { member }, via: Some(node.id) })
            }
            "MemberPromote" | "promote" => {
                Some(Action::Request { change: Change::Promote { id: id("ID") }, via: None })
            }
            "MemberRemove" | "remove" => {
                Some(Action::Request { change: Change::Remove { id: id("ID") }, via: Some(node.id) })
            }
            "MoveLeader" | "transfer-leadership" => Some(Action::MoveLeader { id: id("targetID") }),
            other => panic!("{other} is not served"),
        };
        action.map_or(Ok(()), |action| sim.act(action)).map_err(|error| refusal(&error))?;
        let json = json!({ "header": head, "token": token });
        Ok((TokenReply { header, token }.encode_to_vec(), json))
    }
}

/// How often the node has been restarted.
pub fn restarts(sim: &Simulation, id: MemberId) -> usize {
    sim.run().actions.iter().filter(|taken| taken.action == Action::Restart { id }).count()
}

fn metrics(sim: &Simulation, id: MemberId) -> String {
    let started = 1.798e9 + 7.13 * restarts(sim, id) as f64;
    format!("etcd_server_id{{server_id=\"{id}\"}} 1\nprocess_start_time_seconds {started:e}\n")
}

/// Where Raft would drop the proposal, etcd's client waits in vain.
fn refusal(error: &Error) -> String {
    match error {
        Error::IdRemoved { .. } => "etcdserver: member not found".into(),
        error => error.code().etcd_text().unwrap_or("etcdserver: request timed out").into(),
    }
}

fn listed(member: Member) -> Listed {
    let Member { id, name, peer_urls, client_urls, is_learner, .. } = member;
    Listed { id: id.0, name, peer_urls, client_urls, is_learner }
}

fn listed_in_json(member: &Listed) -> Value {
    let Listed { id, name, peer_urls, client_urls, is_learner } = member;
    json!({ "ID": id.to_string(), "name": name, "peerURLs": peer_urls, "clientURLs": client_urls, "isLearner": is_learner })
}
