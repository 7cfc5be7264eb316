//! A simulation at one moment, as plain values to draw.

use raft::StateRole;
use raft::eraftpb::{Message, MessageType};
use serde::Serialize;

use super::node::{Life, Node, Stop};
use super::{Faults, Simulation};
use crate::{Cluster, Configuration, Entry, EntryKind, Error, Member, MemberId, Record, Result, Version, quorum};

/// How much of a log [`NodeDetail`] shows.
const LOG_TAIL: usize = 64;

/// The whole cluster at one moment. Its membership is the newest that any node has had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct View {
    /// The time.
    pub now_ms: u32,
    /// The leader of the highest term.
    pub leader: Option<MemberId>,
    /// Whether that leader reaches no quorum, and has yet to find out.
    pub is_leader_cut_off: bool,
    /// Who votes, in both halves if it is joint.
    pub configuration: Configuration,
    /// The votes needed among the voters.
    pub quorum: u32,
    /// While joint, the votes needed among the outgoing voters too.
    pub quorum_outgoing: Option<u32>,
    /// How many of the voters the best placed voter reaches, itself included.
    pub votes: u32,
    /// How many of the outgoing voters it reaches.
    pub votes_outgoing: u32,
    /// How many more voters may fail, whichever they are. It is absent if no voter reaches a quorum.
    pub failure_tolerance: Option<u32>,
    /// The cluster version.
    pub cluster_version: Option<Version>,
    /// The target of the downgrade in progress.
    pub downgrade_target: Option<Version>,
    /// How many writes have been acknowledged to their sender.
    pub writes_acknowledged: u32,
    /// Every node, removed ones included, in the order in which they became members.
    pub nodes: Vec<NodeView>,
    /// The messages on their way, the next to arrive first.
    pub messages: Vec<MessageView>,
    /// The directions in which nothing gets through.
    pub cut_links: Vec<Link>,
    /// The rates of random faults.
    pub faults: Faults,
}

/// One node. What only a process knows is absent while there is none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeView {
    /// Its member ID.
    pub id: MemberId,
    /// Its name, which it has before it has published it.
    pub name: String,
    /// Whether it runs.
    pub state: NodeState,
    /// Why it stopped, as a clause.
    pub stop_reason: Option<String>,
    /// The error that it stopped with, if any.
    pub stop_error: Option<Error>,
    /// Whether its ID is retired, whether or not it knows.
    pub is_removed: bool,
    /// Whether its disk was wiped after it had stored a log, so that it cannot rejoin.
    pub has_lost_data: bool,
    /// The version of its binary.
    pub binary_version: Version,
    /// What it takes itself to be.
    pub role: Option<Role>,
    /// Whom it takes to be the leader.
    pub leader: Option<MemberId>,
    /// The cluster version, as it has it.
    pub cluster_version: Option<Version>,
    /// Its Raft term.
    pub term: u64,
    /// The first index that is not compacted.
    pub first_index: u64,
    /// The index of its last entry.
    pub last_index: u64,
    /// The last index that it knows to be committed. A running node has applied as much.
    pub commit_index: u64,
    /// The index of the last membership entry that it has applied.
    pub membership_index: Option<u64>,
    /// How many writes it has applied.
    pub writes: Option<u32>,
    /// A checksum of those writes, in their order.
    pub writes_checksum: Option<u32>,
}

/// Whether a node runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NodeState {
    /// It was added, and waits to be started.
    NotStarted,
    /// It runs.
    Running,
    /// It has crashed, or its process has ended by itself.
    Stopped,
}

/// What a running node takes itself to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The leader.
    Leader,
    /// A voter that asks for votes, or asks whether it would get them.
    Candidate,
    /// Any other voter.
    Follower,
    /// A member without a vote.
    Learner,
    /// Not in its own configuration: a newcomer that has yet to learn of its add, or a removed member.
    Outsider,
}

/// A message on its way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MessageView {
    /// Tells it from the run's other messages.
    pub serial: u32,
    /// The sender.
    pub from: MemberId,
    /// The recipient.
    pub to: MemberId,
    /// What it is for.
    pub kind: MessageKind,
    /// How many entries it carries.
    pub entries: u32,
    /// Whether it is a reply that says no.
    pub is_refusal: bool,
    /// When it was sent.
    pub sent_ms: u32,
    /// When it arrives.
    pub arrives_ms: u32,
}

/// What a Raft message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MessageKind {
    /// A leader's sign of life.
    Heartbeat,
    /// The reply to one.
    HeartbeatReply,
    /// Entries, or a new commit index.
    Append,
    /// The reply to an append or a snapshot.
    AppendReply,
    /// A request for a vote or a pre-vote.
    Vote,
    /// The reply to one.
    VoteReply,
    /// A snapshot.
    Snapshot,
    /// A proposal on its way to the leader.
    Proposal,
    /// A leader's word to its heir.
    HandOver,
}

/// One direction between two nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Link {
    /// The sender.
    pub from: MemberId,
    /// The recipient.
    pub to: MemberId,
}

/// One node's own view of the membership: its process's if it runs, or else its disk's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeDetail {
    /// The members.
    pub members: Vec<Member>,
    /// The retired IDs.
    pub removed_ids: Vec<MemberId>,
    /// Who votes, according to its membership.
    pub configuration: Configuration,
    /// Who votes, according to its Raft, if it runs.
    pub raft_configuration: Option<Configuration>,
    /// The cluster version.
    pub cluster_version: Option<Version>,
    /// The target of the downgrade in progress.
    pub downgrade_target: Option<Version>,
    /// What its store holds.
    pub records: Vec<RecordView>,
    /// The last 64 entries of its log.
    pub log: Vec<LogEntry>,
}

/// A stored record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RecordView {
    /// Its bucket.
    pub bucket: String,
    /// Its key.
    pub key: String,
    /// Its value if that is text, or else `0x` and its bytes in hex.
    pub value: String,
}

/// An entry of a node's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LogEntry {
    /// Its index.
    pub index: u64,
    /// Its term.
    pub term: u64,
    /// Whether it holds a change, and not a write or nothing.
    pub is_change: bool,
}

impl Simulation {
    /// The whole cluster now.
    pub fn view(&self) -> View {
        let cluster = &self.latest.0;
        let configuration = cluster.configuration().clone();
        let ids = || self.nodes.iter().map(Node::id);
        let links = ids().flat_map(|from| ids().map(move |to| Link { from, to }));
        let standing = |id| {
            let votes = |half: &[MemberId]| half.iter().filter(|&&peer| self.reaches(id, peer)).count() as u32;
            (self.spare_votes(id), votes(&configuration.voters), votes(&configuration.voters_outgoing))
        };
        let best = ids().filter(|&id| configuration.is_voter(id)).map(standing).max();
        let (_, votes, votes_outgoing) = best.unwrap_or_default();
        View {
            now_ms: self.now_ms,
            leader: self.leader().map(Node::id),
            is_leader_cut_off: self.is_leader_cut_off(),
            quorum: quorum(configuration.voters.len()) as u32,
            quorum_outgoing: configuration.is_joint().then(|| quorum(configuration.voters_outgoing.len()) as u32),
            configuration,
            votes,
            votes_outgoing,
            failure_tolerance: self.failure_tolerance().map(|spare| spare as u32),
            cluster_version: cluster.version().cloned(),
            downgrade_target: cluster.downgrade_target().cloned(),
            writes_acknowledged: self.timeline.writes_acknowledged,
            nodes: self.nodes.iter().map(|node| node.view(cluster)).collect(),
            messages: self
                .network
                .messages()
                .map(|(key, sent_ms, message)| MessageView::new(key, sent_ms, message))
                .collect(),
            cut_links: links.filter(|link| !self.network.carries(link.from, link.to)).collect(),
            faults: self.randomness.faults,
        }
    }

    /// One node from the inside.
    pub fn node(&self, id: MemberId) -> Result<NodeDetail> {
        let node = &self.nodes[self.position(id)?];
        let (records, log) = (node.disk().membership.records(), &node.log().entries);
        let cluster =
            node.cluster().cloned().map_or_else(|| Cluster::from_records(node.rules.clone(), &records), Ok)?;
        let entry = |Entry { kind, term, index, .. }| LogEntry { index, term, is_change: kind != EntryKind::Foreign };
        Ok(NodeDetail {
            removed_ids: cluster.removed_ids().collect(),
            raft_configuration: node.driver().map(|driver| (&driver.raft.raft.prs().conf().to_conf_state()).into()),
            downgrade_target: cluster.downgrade_target().cloned(),
            cluster_version: cluster.version,
            configuration: cluster.configuration,
            members: cluster.members,
            records: records.into_iter().map(RecordView::new).collect(),
            log: log[log.len().saturating_sub(LOG_TAIL)..].iter().map(Entry::from).map(entry).collect(),
        })
    }
}

impl Node {
    fn view(&self, latest: &Cluster) -> NodeView {
        let (id, log, driver) = (self.id(), self.log(), self.driver());
        let (state, stop) = match &self.life {
            Life::Running(_) => (NodeState::Running, None),
            Life::Stopped(_, None) => (NodeState::NotStarted, None),
            Life::Stopped(_, stop) => (NodeState::Stopped, stop.as_ref()),
        };
        let role = driver.map(|driver| match (driver.raft.raft.state, driver.cluster().configuration()) {
            (StateRole::Leader, _) => Role::Leader,
            (StateRole::Candidate | StateRole::PreCandidate, _) => Role::Candidate,
            (StateRole::Follower, own) if own.is_voter(id) => Role::Follower,
            (StateRole::Follower, own) if own.contains(id) => Role::Learner,
            (StateRole::Follower, _) => Role::Outsider,
        });
        NodeView {
            id,
            name: self.identity.name.clone(),
            state,
            stop_reason: stop.map(Stop::reason),
            stop_error: if let Some(Stop::Failed(error)) = stop { Some(error.clone()) } else { None },
            is_removed: latest.is_removed(id) || self.is_abandoned,
            has_lost_data: self.has_lost_data(),
            binary_version: self.rules.binary_version().clone(),
            role,
            leader: driver.and_then(|driver| driver.leader()),
            cluster_version: self.cluster().and_then(Cluster::version).cloned(),
            term: log.hard_state.term,
            first_index: log.first(),
            last_index: log.last(),
            commit_index: log.hard_state.commit,
            membership_index: self.membership_index(),
            writes: driver.map(|driver| driver.service().writes),
            writes_checksum: driver.map(|driver| driver.service().checksum),
        }
    }
}

impl MessageView {
    fn new((arrives_ms, serial): (u32, u32), sent_ms: u32, message: &Message) -> Self {
        let kind = match message.get_msg_type() {
            MessageType::MsgHeartbeat => MessageKind::Heartbeat,
            MessageType::MsgHeartbeatResponse => MessageKind::HeartbeatReply,
            MessageType::MsgAppendResponse => MessageKind::AppendReply,
            MessageType::MsgRequestVote | MessageType::MsgRequestPreVote => MessageKind::Vote,
            MessageType::MsgRequestVoteResponse | MessageType::MsgRequestPreVoteResponse => MessageKind::VoteReply,
            MessageType::MsgSnapshot => MessageKind::Snapshot,
            MessageType::MsgPropose => MessageKind::Proposal,
            MessageType::MsgTimeoutNow => MessageKind::HandOver,
            // No other type leaves a simulated node.
            _ => MessageKind::Append,
        };
        let (from, to, entries) = (MemberId(message.from), MemberId(message.to), message.entries.len() as u32);
        Self { serial, from, to, kind, entries, is_refusal: message.reject, sent_ms, arrives_ms }
    }
}

impl RecordView {
    fn new(Record { bucket, key, value }: Record) -> Self {
        let value = match std::str::from_utf8(&value) {
            Ok(text) if !text.contains(char::is_control) => text.into(),
            _ => value.iter().fold("0x".to_owned(), |hex, byte| hex + &format!("{byte:02x}")),
        };
        Self { bucket, key, value }
    }
}
