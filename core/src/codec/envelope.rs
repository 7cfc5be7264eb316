//! The versioned envelope in which a service's changes travel.
//!
//! It is a magic number, a version byte and a protobuf message. Anything that an older release
//! would apply differently needs a new version, at which that release halts rather than diverges.

use alloc::collections::BTreeMap;

use super::carrier::{self, Carrier};
use super::entry::Decoded;
use super::proto::{Message, message};
use crate::prelude::*;
use crate::value::limits;
use crate::{Change, ClusterId, Dialect, EntryKind, Error, Member, MemberId, RequestId, Result};

/// No protobuf message starts with a zero, so none of etcd's requests can be mistaken for this.
const MAGIC: &[u8] = b"\0RR";
const VERSION: u8 = 1;
const WHAT: &str = "membership entry";

/// The conditions that an entry carries besides its change.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stamp {
    /// The index of the state on which the change was checked.
    pub(crate) checked_at: u64,
    /// The cluster's ID and learner limit, in a bootstrap entry.
    pub(crate) founding: Option<(ClusterId, u32)>,
    /// The sole survivor, in an entry that forces a new cluster.
    pub(crate) survivor: Option<MemberId>,
}

message! {
    struct Envelope {
        1 request_id: u64,
        2 checked_at: u64,
        /// One change; or the mark of a joint change, followed by its parts.
        3 items: Vec<Item>,
        4 cluster_id: Option<u64>,
        5 max_learners: u32,
        6 survivor: Option<u64>,
    }
}

message! {
    struct Item {
        1 operation: u32,
        2 id: u64,
        3 name: String,
        4 peer_urls: Vec<String>,
        5 client_urls: Vec<String>,
        6 is_learner: bool,
        7 labels: BTreeMap<String, String>,
        8 version: String,
        9 limit: u32,
    }
}

const ADD: u32 = 1;
const PROMOTE: u32 = 2;
const DEMOTE: u32 = 3;
const REMOVE: u32 = 4;
const UPDATE_PEER_URLS: u32 = 5;
const UPDATE_ATTRIBUTES: u32 = 6;
const SET_LABELS: u32 = 7;
const ENTER_JOINT: u32 = 8;
const LEAVE_JOINT: u32 = 9;
const SET_LEARNER_LIMIT: u32 = 10;
const SET_VERSION: u32 = 11;
const ENABLE_DOWNGRADE: u32 = 12;
const CANCEL_DOWNGRADE: u32 = 13;

impl Item {
    fn new(change: &Change) -> Self {
        let item = |operation| Self { operation, id: change.member_id().map_or(0, u64::from), ..Self::default() };
        match change.clone() {
            Change::Add { member: Member { name, peer_urls, client_urls, is_learner, labels, .. } } => {
                Self { name, peer_urls, client_urls, is_learner, labels, ..item(ADD) }
            }
            Change::Promote { .. } => item(PROMOTE),
            Change::Demote { .. } => item(DEMOTE),
            Change::Remove { .. } => item(REMOVE),
            Change::UpdatePeerUrls { peer_urls, .. } => Self { peer_urls, ..item(UPDATE_PEER_URLS) },
            Change::UpdateAttributes { name, client_urls, .. } => Self { name, client_urls, ..item(UPDATE_ATTRIBUTES) },
            Change::SetLabels { labels, .. } => Self { labels, ..item(SET_LABELS) },
            Change::EnterJoint { .. } => item(ENTER_JOINT),
            Change::LeaveJoint {} => item(LEAVE_JOINT),
            Change::SetLearnerLimit { limit } => Self { limit, ..item(SET_LEARNER_LIMIT) },
            Change::SetVersion { version } => Self { version: version.to_string(), ..item(SET_VERSION) },
            Change::EnableDowngrade { target } => Self { version: target.to_string(), ..item(ENABLE_DOWNGRADE) },
            Change::CancelDowngrade {} => item(CANCEL_DOWNGRADE),
        }
    }

    fn into_change(self) -> Result<Change> {
        let Self { operation, id, name, peer_urls, client_urls, is_learner, labels, version, limit } = self;
        let id = MemberId(id);
        Ok(match operation {
            ADD => Change::Add { member: Member { id, name, peer_urls, client_urls, is_learner, labels } },
            PROMOTE => Change::Promote { id },
            DEMOTE => Change::Demote { id },
            REMOVE => Change::Remove { id },
            UPDATE_PEER_URLS => Change::UpdatePeerUrls { id, peer_urls },
            UPDATE_ATTRIBUTES => Change::UpdateAttributes { id, name, client_urls },
            SET_LABELS => Change::SetLabels { id, labels },
            ENTER_JOINT => Change::EnterJoint { changes: Vec::new() },
            LEAVE_JOINT => Change::LeaveJoint {},
            SET_LEARNER_LIMIT => Change::SetLearnerLimit { limit },
            SET_VERSION => Change::SetVersion { version: version.parse()? },
            ENABLE_DOWNGRADE => Change::EnableDowngrade { target: version.parse()? },
            CANCEL_DOWNGRADE => Change::CancelDowngrade {},
            unknown => return Err(Error::malformed(WHAT, format!("unknown operation {unknown}"))),
        })
    }
}

pub(crate) fn is_envelope(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

pub(crate) fn encode(change: &Change, request_id: Option<RequestId>, stamp: Stamp) -> Vec<u8> {
    let mark = matches!(change, Change::EnterJoint { .. }).then_some(change);
    let envelope = Envelope {
        request_id: request_id.map_or(0, u64::from),
        checked_at: stamp.checked_at,
        items: mark.into_iter().chain(change.parts()).map(Item::new).collect(),
        cluster_id: stamp.founding.map(|(id, _)| id.0),
        max_learners: stamp.founding.map_or(0, |(_, limit)| limit),
        survivor: stamp.survivor.map(u64::from),
    };
    [MAGIC, &[VERSION], &envelope.encode()].concat()
}

pub(crate) fn decode_entry(kind: EntryKind, data: &[u8]) -> Result<Decoded> {
    let (carrier, mut decoded) = match kind {
        EntryKind::Normal | EntryKind::Foreign => (None, decode(data)?),
        EntryKind::ConfChange => {
            let (single, _, context) = carrier::unwrap_v1(data)?;
            (Some(Carrier::V1(single)), decode(context)?)
        }
        EntryKind::ConfChangeV2 => match carrier::unwrap_v2(data)? {
            // Raft's own entry for leaving a joint configuration has no context.
            (carrier, []) => (Some(carrier), Decoded::new(0, Ok(Change::LeaveJoint {}))),
            (carrier, context) => (Some(carrier), decode(context)?),
        },
    };
    // The envelope says what is meant. Were only our own dialect accepted, one wrong setting would split the replicas.
    let fits =
        |change| [Dialect::Etcd, Dialect::RaftRs].into_iter().any(|dialect| Carrier::of(change, dialect) == carrier);
    if decoded.change.as_ref().is_ok_and(|change| !fits(change)) {
        decoded.change = Err(Error::malformed(WHAT, "its type and node do not match its context"));
    }
    Ok(decoded)
}

fn decode(data: &[u8]) -> Result<Decoded> {
    let body = match data.strip_prefix(MAGIC) {
        Some([VERSION, body @ ..]) => body,
        Some([found, ..]) if *found > VERSION => {
            return Err(Error::NewerFormat { what: WHAT.into(), found: (*found).into(), supported: VERSION.into() });
        }
        _ => return Err(Error::malformed(WHAT, "it was not made by this library")),
    };
    limits::CHANGE_BYTES.check(data.len())?;
    let Envelope { request_id, checked_at, items, cluster_id, max_learners, survivor } = Message::decode(WHAT, body)?;
    let mut decoded = Decoded::new(request_id, assemble(items));
    let (founding, survivor) = (cluster_id.map(|id| (ClusterId(id), max_learners)), survivor.map(MemberId));
    decoded.stamp = Some(Stamp { checked_at, founding, survivor });
    decoded.details.survivor = survivor;
    Ok(decoded)
}

fn assemble(items: Vec<Item>) -> Result<Change> {
    let mut changes = items.into_iter().map(Item::into_change);
    match changes.next().transpose()? {
        Some(Change::EnterJoint { .. }) => Ok(Change::EnterJoint { changes: changes.collect::<Result<_>>()? }),
        Some(change) if changes.len() == 0 => Ok(change),
        _ => Err(Error::malformed(WHAT, "it does not hold exactly one change")),
    }
}
