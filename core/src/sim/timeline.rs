//! What has happened, in plain words.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Action, Faults, Simulation, node};
use crate::{Change, Error, Fate, Machine, Member, MemberId, Outcome, RequestId};

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub at_ms: u32,
    /// What sort of thing it was.
    pub kind: EventKind,
    /// The node that it happened to, if there is one.
    pub node: Option<MemberId>,
    /// A sentence without its full stop. It holds users' names for nodes, so show it as text.
    pub text: String,
}

/// The sorts of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// An action was taken.
    Action,
    /// An action was taken past the guards.
    Forced,
    /// An action was refused.
    Refused,
    /// A change was committed, and took effect.
    Applied,
    /// A change was committed, and failed validation.
    Rejected,
    /// A requested change was lost, or its node can no longer tell.
    Unanswered,
    /// Writes were committed.
    Written,
    /// A node became the leader.
    Elected,
    /// A running node stopped leading.
    SteppedDown,
    /// A node installed a snapshot.
    Snapshot,
    /// A write of membership records failed.
    StorageFailed,
    /// A process ended by itself.
    Stopped,
    /// No voter reaches a quorum any more.
    QuorumLost,
    /// One does again.
    QuorumRegained,
}

/// A change that an action handed to Raft.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Request {
    /// Its ID, which no other in the run has.
    pub id: RequestId,
    /// When it was made.
    pub at_ms: u32,
    /// The node that took it.
    pub via: MemberId,
    /// The change, as it was proposed.
    pub change: Change,
    /// The first answer other than pending that the node had for it.
    pub fate: Fate,
}

#[derive(Default)]
pub(super) struct Timeline {
    pub(super) events: Vec<Event>,
    pub(super) requests: Vec<Request>,
    pub(super) history: Vec<Outcome>,
    pub(super) writes_acknowledged: u32,
    writes_told: u32,
    serial: u64,
    /// Every member that there has been, or that was proposed.
    names: BTreeMap<MemberId, String>,
    /// Those that were removed, whose names are free again.
    retired: BTreeSet<MemberId>,
    /// The nodes that think they lead, and in which term.
    leaders: BTreeMap<MemberId, u64>,
    has_quorum: bool,
}

impl Simulation {
    pub(super) fn tell(&mut self, kind: EventKind, id: MemberId, predicate: impl AsRef<str>) {
        self.timeline.tell(self.now_ms, kind, id, predicate.as_ref());
    }

    pub(super) fn tell_all(&mut self, kind: EventKind, text: impl Into<String>) {
        self.timeline.events.push(Event { at_ms: self.now_ms, kind, node: None, text: text.into() });
    }
}

impl Timeline {
    pub(super) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub(super) fn meet(&mut self, member: &Member) {
        self.names.entry(member.id).or_insert_with(|| name_of(member));
    }

    pub(super) fn knows(&self, id: MemberId) -> bool {
        self.names.contains_key(&id)
    }

    pub(super) fn known(&self) -> usize {
        self.names.len()
    }

    pub(super) fn name(&self, id: MemberId) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| node::numbered(id).name)
    }

    /// A node's name, with its ID if another member has that name too.
    pub(super) fn label(&self, id: MemberId) -> String {
        let name = self.name(id);
        let is_shared =
            self.names.iter().any(|(other, theirs)| *other != id && *theirs == name && !self.retired.contains(other));
        if is_shared { format!("{} ({id})", name.escape_debug()) } else { name.escape_debug().to_string() }
    }

    /// An error as a clause, with nodes called by name and without the words that only sort it for a program.
    pub(super) fn explain(&self, error: &Error) -> String {
        if let Error::InvalidArgument { reason } | Error::InvalidChange { reason } = error {
            return reason.clone();
        }
        let text = error.to_string();
        let with_name = |id: &MemberId| {
            let mut subjects = ["member ", "learner ", ""].into_iter();
            let rest = subjects.find_map(|noun| text.strip_prefix(&format!("{noun}{id} ")))?;
            let is_predicate = ["is ", "was ", "has "].iter().any(|verb| rest.starts_with(verb));
            is_predicate.then(|| format!("{} {rest}", self.label(*id)))
        };
        self.names.keys().find_map(with_name).unwrap_or(text)
    }

    fn tell(&mut self, at_ms: u32, kind: EventKind, id: MemberId, predicate: &str) {
        self.events.push(Event { at_ms, kind, node: Some(id), text: format!("{} {predicate}", self.label(id)) });
    }

    pub(super) fn note_leadership(&mut self, at_ms: u32, id: MemberId, term: Option<u64>) {
        match term {
            Some(term) if self.leaders.insert(id, term) != Some(term) => {
                self.tell(at_ms, EventKind::Elected, id, &format!("is elected leader for term {term}"));
            }
            None if self.leaders.remove(&id).is_some() => self.tell(at_ms, EventKind::SteppedDown, id, "stops leading"),
            _ => {}
        }
    }

    pub(super) fn note_quorum(&mut self, at_ms: u32, has_quorum: bool) {
        let (kind, text) = match (std::mem::replace(&mut self.has_quorum, has_quorum), has_quorum) {
            (true, false) => (EventKind::QuorumLost, "The quorum is lost: nothing more can commit"),
            (false, true) => (EventKind::QuorumRegained, "There is a quorum again"),
            _ => return,
        };
        self.events.push(Event { at_ms, kind, node: None, text: text.into() });
    }

    pub(super) fn note_outcome(&mut self, at_ms: u32, outcome: &Outcome) {
        let is_news = self.history.last().is_none_or(|last| last.index < outcome.index);
        let Some(change) = outcome.change.as_ref().filter(|_| is_news) else { return };
        let (index, words) = (outcome.index, self.describe(change));
        let (kind, text) = match &outcome.rejection {
            None => (EventKind::Applied, format!("Committed at index {index}: {words}")),
            Some(error) => {
                (EventKind::Rejected, format!("Rejected at index {index}: {words}, as {}", self.explain(error)))
            }
        };
        self.events.push(Event { at_ms, kind, node: change.member_id(), text });
        self.retired.extend(&outcome.removed_peers);
        self.history.push(outcome.clone());
    }

    pub(super) fn note_writes(&mut self, at_ms: u32, id: MemberId, acknowledged: u32, is_last: bool) {
        self.writes_acknowledged += acknowledged;
        if acknowledged > 0 && is_last {
            let count = self.writes_acknowledged - std::mem::replace(&mut self.writes_told, self.writes_acknowledged);
            self.tell(at_ms, EventKind::Written, id, &format!("acknowledges {}", writes(count)));
        }
    }

    /// Without a machine, the process has ended and taken the answers with it.
    pub(super) fn note_fates(&mut self, at_ms: u32, id: MemberId, machine: Option<&Machine>) {
        for at in 0..self.requests.len() {
            let request = &mut self.requests[at];
            if request.via != id || !matches!(request.fate, Fate::Pending {}) {
                continue;
            }
            request.fate = machine.map_or(Fate::Unknown {}, |machine| machine.fate(request.id));
            let verb = match request.fate {
                Fate::Lost {} => "finds that Raft has lost",
                Fate::Unknown {} => "cannot tell what became of",
                _ => continue,
            };
            let words = self.describe(&self.requests[at].change);
            self.tell(at_ms, EventKind::Unanswered, id, &format!("{verb} the request to {words}"));
        }
    }

    pub(super) fn forget_process(&mut self, at_ms: u32, id: MemberId) {
        self.leaders.remove(&id);
        self.note_fates(at_ms, id, None);
    }

    pub(super) fn describe_action(&self, action: &Action) -> String {
        let label = |id: &MemberId| self.label(*id);
        match action {
            Action::Request { change, via: None } => self.describe(change),
            Action::Request { change, via: Some(id) } => format!("{}, through {}", self.describe(change), label(id)),
            Action::MoveLeader { id } => format!("move leadership to {}", label(id)),
            Action::Start { id } => format!("start {}", label(id)),
            Action::Crash { id } => format!("crash {}", label(id)),
            Action::Restart { id } => format!("restart {}", label(id)),
            Action::WipeDisk { id } => format!("wipe the disk of {}", label(id)),
            Action::SwapBinary { id, version } => format!("swap the binary of {} for {version}", label(id)),
            Action::ForceNewCluster { id } => format!("force a new cluster from the data of {}", label(id)),
            Action::Partition { groups } => {
                let group = |ids: &Vec<MemberId>| ids.iter().map(label).collect::<Vec<_>>().join(", ");
                format!("split off {}", groups.iter().map(group).collect::<Vec<_>>().join(", and separately "))
            }
            Action::Cut { from, to } => format!("drop messages from {} to {}", label(from), label(to)),
            Action::Heal {} => "heal the network".into(),
            Action::Write { count } => format!("send {}", writes(*count)),
            Action::Compact { id: Some(id) } => format!("compact the log of {}", label(id)),
            Action::Compact { id: None } => "compact every log".into(),
            Action::SetFaults { faults } if *faults == Faults::default() => "end the random faults".into(),
            Action::SetFaults { .. } => "set the rates of random faults".into(),
        }
    }

    fn describe(&self, change: &Change) -> String {
        let who = match change {
            Change::Add { member } if !self.knows(member.id) => name_of(member).escape_debug().to_string(),
            _ => change.member_id().map(|id| self.label(id)).unwrap_or_default(),
        };
        match change {
            Change::Add { member } => format!("add {who} as a {}", if member.is_learner { "learner" } else { "voter" }),
            Change::Promote { .. } => format!("promote {who}"),
            Change::Demote { .. } => format!("demote {who}"),
            Change::Remove { .. } => format!("remove {who}"),
            Change::UpdatePeerUrls { peer_urls, .. } => {
                format!("move {who} to {}", peer_urls.join(", ").escape_debug())
            }
            Change::UpdateAttributes { .. } => format!("publish the name and client URLs of {who}"),
            Change::SetLabels { .. } => format!("set the labels of {who}"),
            Change::EnterJoint { changes } => {
                let parts: Vec<String> = changes.iter().map(|part| self.describe(part)).collect();
                format!("enter a joint configuration ({})", parts.join(", "))
            }
            Change::LeaveJoint {} => "leave the joint configuration".into(),
            Change::SetLearnerLimit { limit } => format!("set the learner limit to {limit}"),
            Change::SetVersion { version } => format!("set the cluster version to {version}"),
            Change::EnableDowngrade { target } => format!("enable a downgrade to {target}"),
            Change::CancelDowngrade {} => "end the downgrade".into(),
        }
    }
}

fn name_of(member: &Member) -> String {
    if member.is_started() { member.name.clone() } else { node::numbered(member.id).name }
}

fn writes(count: u32) -> String {
    if count == 1 { "a write".into() } else { format!("{count} writes") }
}
