//! The `ConfChange` and `ConfChangeV2` messages that carry a change, in both dialects.

use super::proto::{Message, message};
use crate::prelude::*;
use crate::value::limits;
use crate::value::release::Behaviour;
use crate::{Change, Dialect, EntryKind, MemberId, RaftAction, RaftChange, RequestId, Result, Rules, Transition};

message! {
    /// Fields are optional because etcd up to 3.6 writes zeros, which proto3 would drop.
    struct ConfChange<'a> {
        1 id: Option<u64>,
        2 change_type: Option<i32>,
        3 node_id: Option<u64>,
        4 context: &'a [u8],
    }
}

message! {
    struct ConfChangeV2<'a> {
        1 transition: i32,
        2 changes: Vec<Single>,
        3 context: &'a [u8],
    }
}

message! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub(crate) struct Single {
        1 change_type: i32,
        2 node_id: u64,
    }
}

const TRANSITION_AUTO: i32 = 0;
/// Neither library reliably leaves a joint configuration by itself across a change of leader.
const TRANSITION_EXPLICIT: i32 = 2;

/// What a change type means, before the dialect gives it a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChangeType {
    Raft(RaftAction),
    Update,
}

impl Dialect {
    /// Each type at the index of its number.
    fn change_types(self) -> &'static [ChangeType] {
        use ChangeType::{Raft, Update};
        use RaftAction::{AddLearner, AddVoter, Remove};
        match self {
            Self::Etcd => &[Raft(AddVoter), Raft(Remove), Update, Raft(AddLearner)],
            Self::RaftRs => &[Raft(AddVoter), Raft(Remove), Raft(AddLearner)],
        }
    }
}

impl Single {
    fn new(change_type: ChangeType, id: MemberId, dialect: Dialect) -> Option<Self> {
        let number = dialect.change_types().iter().position(|&known| known == change_type)?;
        Some(Self { change_type: number as i32, node_id: id.0 })
    }

    pub(crate) fn id(self) -> MemberId {
        MemberId(self.node_id)
    }

    /// The unknown number as the error.
    pub(crate) fn meaning(self, dialect: Dialect) -> Result<ChangeType, i32> {
        let number = usize::try_from(self.change_type).ok();
        number.and_then(|number| dialect.change_types().get(number)).copied().ok_or(self.change_type)
    }
}

/// The part of a conf change that Raft reads.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Carrier {
    V1(Single),
    V2 { transition: i32, changes: Vec<Single> },
}

impl Carrier {
    /// `None` for a change that travels as a normal entry.
    pub(crate) fn of(change: &Change, dialect: Dialect) -> Option<Self> {
        if let Change::UpdatePeerUrls { id, .. } = *change {
            return Single::new(ChangeType::Update, id, dialect).map(Self::V1);
        }
        match change.raft_step() {
            Some(step) => Single::new(ChangeType::Raft(step.action), step.id, dialect).map(Self::V1),
            None => change.raft_change().map(|change| change.carrier(dialect)),
        }
    }

    pub(crate) fn wrap(self, context: &[u8], request_id: Option<RequestId>, rules: &Rules) -> (EntryKind, Vec<u8>) {
        match self {
            Self::V1(Single { change_type, node_id }) => {
                let id = request_id.map(u64::from).or((!rules.has(Behaviour::OmitsUnsetFields)).then_some(0));
                let message = ConfChange { id, change_type: Some(change_type), node_id: Some(node_id), context };
                (EntryKind::ConfChange, message.encode())
            }
            Self::V2 { transition, changes } => {
                (EntryKind::ConfChangeV2, ConfChangeV2 { transition, changes, context }.encode())
            }
        }
    }
}

/// Gives the change, its request ID and its context.
pub(crate) fn unwrap_v1(data: &[u8]) -> Result<(Single, u64, &[u8])> {
    limits::CHANGE_BYTES.check(data.len())?;
    let ConfChange { id, change_type, node_id, context } = Message::decode("ConfChange", data)?;
    let single = Single { change_type: change_type.unwrap_or(0), node_id: node_id.unwrap_or(0) };
    Ok((single, id.unwrap_or(0), context))
}

/// Gives the change and its context.
pub(crate) fn unwrap_v2(data: &[u8]) -> Result<(Carrier, &[u8])> {
    limits::CHANGE_BYTES.check(data.len())?;
    let ConfChangeV2 { transition, changes, context } = Message::decode("ConfChangeV2", data)?;
    Ok((Carrier::V2 { transition, changes }, context))
}

impl RaftChange {
    /// This change as a marshalled `ConfChangeV2`.
    pub fn encode(&self, dialect: Dialect) -> Vec<u8> {
        let (transition, changes) = self.wire_form(dialect);
        ConfChangeV2 { transition, changes, context: &[] }.encode()
    }

    fn carrier(&self, dialect: Dialect) -> Carrier {
        let (transition, changes) = self.wire_form(dialect);
        Carrier::V2 { transition, changes }
    }

    fn wire_form(&self, dialect: Dialect) -> (i32, Vec<Single>) {
        let transition = if self.transition == Transition::EnterJoint { TRANSITION_EXPLICIT } else { TRANSITION_AUTO };
        let changes = self.steps.iter().filter_map(|step| Single::new(ChangeType::Raft(step.action), step.id, dialect));
        (transition, changes.collect())
    }
}
