//! Changes.

use std::ffi::c_void;

use raft_roster::{Change, Error, MemberId, Result};

use crate::convert::{Export, Import, invalid, require_unused, roster_id};
use crate::error::roster_error;
use crate::ffi::{Arena, List, Out, Owned, Ref, answer, roster_str};
use crate::member::{roster_member, roster_pair};

/// Deeper than any valid change, and stops a cycle of pointers.
const MAX_NESTING: u64 = 2;

/// What a change does, and so which of its fields count.
pub type roster_change_kind = u32;
/// Adds `member`, a voter or a learner.
pub const ROSTER_CHANGE_ADD: roster_change_kind = 1;
/// Gives the learner `id` a vote.
pub const ROSTER_CHANGE_PROMOTE: roster_change_kind = 2;
/// Turns the voter `id` into a learner. Service rules only.
pub const ROSTER_CHANGE_DEMOTE: roster_change_kind = 3;
/// Removes the member `id`, and retires the ID for good.
pub const ROSTER_CHANGE_REMOVE: roster_change_kind = 4;
/// Replaces the `peer_urls` of member `id`.
pub const ROSTER_CHANGE_UPDATE_PEER_URLS: roster_change_kind = 5;
/// Replaces the `name` and `client_urls` of member `id`.
pub const ROSTER_CHANGE_UPDATE_ATTRIBUTES: roster_change_kind = 6;
/// Replaces the `labels` of member `id`. Service rules only.
pub const ROSTER_CHANGE_SET_LABELS: roster_change_kind = 7;
/// Makes `changes` at once, by entering a joint configuration. Service rules only.
pub const ROSTER_CHANGE_ENTER_JOINT: roster_change_kind = 8;
/// Leaves the joint configuration. Service rules only.
pub const ROSTER_CHANGE_LEAVE_JOINT: roster_change_kind = 9;
/// Sets the `limit` on learners. Service rules only.
pub const ROSTER_CHANGE_SET_LEARNER_LIMIT: roster_change_kind = 10;
/// Sets the cluster `version`.
pub const ROSTER_CHANGE_SET_VERSION: roster_change_kind = 11;
/// Starts a downgrade to `version`.
pub const ROSTER_CHANGE_ENABLE_DOWNGRADE: roster_change_kind = 12;
/// Ends a downgrade, finished or not.
pub const ROSTER_CHANGE_CANCEL_DOWNGRADE: roster_change_kind = 13;

/// A change to a cluster's membership or version. Leave zero the fields that its kind does not use.
#[repr(C)]
pub struct roster_change {
    kind: roster_change_kind,
    limit: u32,
    id: roster_id,
    member: Ref<roster_member>,
    peer_urls: List<roster_str>,
    name: roster_str,
    client_urls: List<roster_str>,
    labels: List<roster_pair>,
    changes: List<roster_change>,
    version: roster_str,
    reserved: Ref<c_void>,
}

impl Export for Change {
    type C = roster_change;

    fn export(&self, arena: &Arena) -> roster_change {
        let of = |kind| roster_change {
            kind,
            limit: 0,
            id: self.member_id().map_or(0, u64::from),
            member: Ref::NULL,
            peer_urls: List::EMPTY,
            name: roster_str::ABSENT,
            client_urls: List::EMPTY,
            labels: List::EMPTY,
            changes: List::EMPTY,
            version: roster_str::ABSENT,
            reserved: Ref::NULL,
        };
        match self {
            Self::Add { member } => roster_change { member: arena.maybe(Some(member)), ..of(ROSTER_CHANGE_ADD) },
            Self::Promote { .. } => of(ROSTER_CHANGE_PROMOTE),
            Self::Demote { .. } => of(ROSTER_CHANGE_DEMOTE),
            Self::Remove { .. } => of(ROSTER_CHANGE_REMOVE),
            Self::UpdatePeerUrls { peer_urls, .. } => {
                roster_change { peer_urls: peer_urls.export(arena), ..of(ROSTER_CHANGE_UPDATE_PEER_URLS) }
            }
            Self::UpdateAttributes { name, client_urls, .. } => roster_change {
                name: name.export(arena),
                client_urls: client_urls.export(arena),
                ..of(ROSTER_CHANGE_UPDATE_ATTRIBUTES)
            },
            Self::SetLabels { labels, .. } => {
                roster_change { labels: labels.export(arena), ..of(ROSTER_CHANGE_SET_LABELS) }
            }
            Self::EnterJoint { changes } => {
                roster_change { changes: changes.export(arena), ..of(ROSTER_CHANGE_ENTER_JOINT) }
            }
            Self::LeaveJoint {} => of(ROSTER_CHANGE_LEAVE_JOINT),
            Self::SetLearnerLimit { limit } => roster_change { limit: *limit, ..of(ROSTER_CHANGE_SET_LEARNER_LIMIT) },
            Self::SetVersion { version } => {
                roster_change { version: version.export(arena), ..of(ROSTER_CHANGE_SET_VERSION) }
            }
            Self::EnableDowngrade { target } => {
                roster_change { version: target.export(arena), ..of(ROSTER_CHANGE_ENABLE_DOWNGRADE) }
            }
            Self::CancelDowngrade {} => of(ROSTER_CHANGE_CANCEL_DOWNGRADE),
            _ => of(0),
        }
    }
}

impl Import for roster_change {
    type Core = Change;

    fn import(&self, _: &str) -> Result<Change> {
        self.import_at(0)
    }
}

impl roster_change {
    fn import_at(&self, depth: u64) -> Result<Change> {
        require_unused(&self.reserved, "change")?;
        let id = MemberId(self.id);
        Ok(match self.kind {
            ROSTER_CHANGE_ADD => Change::Add { member: self.member.import("member")? },
            ROSTER_CHANGE_PROMOTE => Change::Promote { id },
            ROSTER_CHANGE_DEMOTE => Change::Demote { id },
            ROSTER_CHANGE_REMOVE => Change::Remove { id },
            ROSTER_CHANGE_UPDATE_PEER_URLS => {
                Change::UpdatePeerUrls { id, peer_urls: self.peer_urls.import("peer_urls")? }
            }
            ROSTER_CHANGE_UPDATE_ATTRIBUTES => Change::UpdateAttributes {
                id,
                name: self.name.import("name")?,
                client_urls: self.client_urls.import("client_urls")?,
            },
            ROSTER_CHANGE_SET_LABELS => {
                Change::SetLabels { id, labels: self.labels.map("labels", |value| value.import("labels"))? }
            }
            ROSTER_CHANGE_ENTER_JOINT if depth == MAX_NESTING => {
                return Err(Error::LimitExceeded { what: "levels of nested changes".into(), limit: MAX_NESTING });
            }
            ROSTER_CHANGE_ENTER_JOINT => {
                let changes = self.changes.get("changes")?.iter().map(|change| change.import_at(depth + 1));
                Change::EnterJoint { changes: changes.collect::<Result<_>>()? }
            }
            ROSTER_CHANGE_LEAVE_JOINT => Change::LeaveJoint {},
            ROSTER_CHANGE_SET_LEARNER_LIMIT => Change::SetLearnerLimit { limit: self.limit },
            ROSTER_CHANGE_SET_VERSION => Change::SetVersion { version: self.version.version("version")? },
            ROSTER_CHANGE_ENABLE_DOWNGRADE => Change::EnableDowngrade { target: self.version.version("version")? },
            ROSTER_CHANGE_CANCEL_DOWNGRADE => Change::CancelDowngrade {},
            kind => return Err(invalid(format!("the kind of change has the unknown value {kind}"))),
        })
    }
}

/// The member that a change is about, or 0 unless there is exactly one.
#[unsafe(no_mangle)]
pub extern "C" fn roster_change_member_id(change: Ref<roster_change>, out: Out<roster_id>) -> Owned<roster_error> {
    answer(out, || Ok(change.import("change")?.member_id().map_or(0, u64::from)))
}
