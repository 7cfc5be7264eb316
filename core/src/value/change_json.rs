//! Reading a [`Change`] from JSON.
//!
//! serde's own reader for tagged enums first copies its input into a tree, which is slow and hides each field's type
//! from the deserializer. This one reads the fields as they come.

use alloc::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{Deserializer, Error};

use crate::prelude::*;
use crate::{Change, Member, MemberId, Version};

/// The fields of all kinds of change.
#[derive(Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a change")]
struct Fields {
    kind: String,
    member: Option<Member>,
    id: Option<MemberId>,
    name: Option<String>,
    peer_urls: Option<Vec<String>>,
    client_urls: Option<Vec<String>>,
    labels: Option<BTreeMap<String, String>>,
    changes: Option<Vec<Change>>,
    limit: Option<u32>,
    version: Option<Version>,
    target: Option<Version>,
}

impl<'de> Deserialize<'de> for Change {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut fields = Fields::deserialize(input)?;
        macro_rules! take {
            ($variant:ident { $($field:ident),* }) => {
                Self::$variant { $($field: fields.$field.take().ok_or_else(|| Error::missing_field(stringify!($field)))?),* }
            };
        }
        let kind = core::mem::take(&mut fields.kind);
        let change = match kind.as_str() {
            "add" => take!(Add { member }),
            "promote" => take!(Promote { id }),
            "demote" => take!(Demote { id }),
            "remove" => take!(Remove { id }),
            "update_peer_urls" => take!(UpdatePeerUrls { id, peer_urls }),
            "update_attributes" => take!(UpdateAttributes { id, name, client_urls }),
            "set_labels" => take!(SetLabels { id, labels }),
            "enter_joint" => take!(EnterJoint { changes }),
            "leave_joint" => take!(LeaveJoint {}),
            "set_learner_limit" => take!(SetLearnerLimit { limit }),
            "set_version" => take!(SetVersion { version }),
            "enable_downgrade" => take!(EnableDowngrade { target }),
            "cancel_downgrade" => take!(CancelDowngrade {}),
            _ => return Err(Error::custom(format_args!("unknown kind of change {kind:?}"))),
        };
        if fields != Fields::default() {
            return Err(Error::custom(format_args!("a change of kind {kind} has a field of another kind")));
        }
        Ok(change)
    }
}
