//! How the core's structs get to and from their C forms.

use std::ffi::c_void;

use raft_roster::{
    Change, Configuration, Entry, Error, Member, MemberId, Observation, Observations, Peer, Proposal, RaftChange,
    RaftStep, Record, Result, Rules, RulesKind, Settings, Transition, Write,
};
use serde_json::json;

use crate::convert::{Export, Import, export, import};
use crate::layout::*;
use crate::pointer::{Arena, List, Ref, invalid, roster_str};

/// Deeper than any valid change, and stops a cycle of pointers.
const MAX_NESTING: u64 = 2;

/// Implements [`Export`] for structs whose fields have the same names in C.
macro_rules! export_fields {
    ($($core:ty => $c:ident { $($field:ident),* $(; $reserved:ident)? })*) => {
        export! {$(
            |value: $core, arena| -> $c { $c { $($field: value.$field.export(arena),)* $($reserved: Ref::NULL)? } }
        )*}
    };
}
pub(crate) use export_fields;

/// Gives `$value` with these fields imported from those of the same names in `$c`.
macro_rules! with_fields {
    ($value:expr, $c:ident: $($field:ident),*) => {{
        let mut value = $value;
        $(value.$field = $c.$field.import(stringify!($field))?;)*
        value
    }};
}

export_fields! {
    Member => roster_member { id, name, peer_urls, client_urls, is_learner, labels; reserved }
    Configuration => roster_configuration { voters, learners, voters_outgoing, learners_next; reserved }
    Settings => roster_settings { rules, dialect, local_id, cluster_id; reserved }
    Entry => roster_entry { kind, term, index, data }
    Proposal => roster_proposal { request_id, kind, data }
    RaftStep => roster_raft_step { action, id }
    RaftChange => roster_raft_change { transition, steps; reserved }
    Record => roster_record { bucket, key, value }
    Peer => roster_peer { id, peer_urls; reserved }
}

export! {
    |rules: Rules, arena| -> roster_rules {
        roster_rules {
            kind: rules.kind().export(arena),
            binary_version: rules.binary_version().export(arena),
            max_learners: rules.max_learners(),
            no_strict_reconfig_check: !rules.strict_reconfig_check(),
            next_cluster_version_compatible: rules.next_cluster_version_compatible(),
            reserved: Ref::NULL,
        }
    }
    |write: Write, arena| -> roster_write {
        roster_write {
            bucket: arena.text(write.bucket()),
            key: arena.text(write.key()),
            value: arena.bytes(write.value().unwrap_or_default()),
            is_delete: write.value().is_none(),
        }
    }
}

import! {
    |c: roster_rules, what| -> Rules {
        require_unused(&c.reserved, what)?;
        let (kind, version): (RulesKind, _) = (c.kind.import("the kind of rules")?, c.binary_version.import("binary_version")?);
        let rules = if kind == RulesKind::Etcd { Rules::etcd(version)? } else { Rules::service(version) };
        Ok(rules
            .with_max_learners(c.max_learners)
            .with_strict_reconfig_check(!c.no_strict_reconfig_check)
            .with_next_cluster_version_compatible(c.next_cluster_version_compatible))
    }
    |c: roster_settings, what| -> Settings {
        require_unused(&c.reserved, what)?;
        Ok(with_fields!(Settings::new(c.rules.import("rules")?, c.dialect.import("dialect")?), c: local_id, cluster_id))
    }
    |c: roster_member, what| -> Member {
        require_unused(&c.reserved, what)?;
        let named = Member::new(c.id, [""; 0]).named(c.name.optional("name")?.unwrap_or_default());
        Ok(with_fields!(named, c: peer_urls, client_urls, is_learner, labels))
    }
    |c: roster_configuration, what| -> Configuration {
        require_unused(&c.reserved, what)?;
        Ok(with_fields!(Configuration::default(), c: voters, learners, voters_outgoing, learners_next))
    }
    |c: roster_observations, what| -> Observations {
        require_unused(&c.reserved, what)?;
        let mut seen = with_fields!(Observations::default(), c: asked, leader, pending_index);
        seen.max_age_ms = c.max_age_ms.import("max_age_ms")?.unwrap_or(seen.max_age_ms);
        let members = c.members.get("members")?;
        seen.members = members.iter().map(|c| Observation::new(c.id)).collect();
        members.iter().zip(&mut seen.members).try_for_each(|(c, seen)| c.fill(seen))?;
        Ok(seen)
    }
    |c: roster_entry, _| -> Entry {
        let (kind, data) = (c.kind.import("the kind of entry")?, c.data.import("the entry's data")?);
        Ok(Entry { kind, term: c.term, index: c.index, data })
    }
    |c: roster_raft_step, _| -> RaftStep { Ok(RaftStep { action: c.action.import("action")?, id: MemberId(c.id) }) }
    |c: roster_raft_change, what| -> RaftChange {
        require_unused(&c.reserved, what)?;
        let (transition, steps): (Transition, Vec<RaftStep>) = (c.transition.import("transition")?, c.steps.import("steps")?);
        // The core gives it no constructor.
        serde_json::from_value(json!({ "transition": transition, "steps": steps })).map_err(|error| invalid(error.to_string()))
    }
    |c: roster_record, _| -> Record {
        let (bucket, key) = (c.bucket.import("a record's bucket")?, c.key.import("a record's key")?);
        Ok(Record { bucket, key, value: c.value.import("a record's value")? })
    }
    |c: roster_change, _| -> Change { c.import_at(0) }
}

impl roster_observation {
    /// Imports it in place, since moving an observation costs more than checking it.
    fn fill(&self, seen: &mut Observation) -> Result<()> {
        require_unused(&self.reserved, "an observation")?;
        // A forgotten ID would pass for news of a member that does not exist.
        if self.id == 0 {
            return Err(invalid("an observation has no ID"));
        }
        // The error has the code that it has when observations come as JSON.
        let refuse = |error: Error| invalid(format!("the observation of {}: {error}", seen.id));
        seen.age_ms = self.age_ms;
        seen.up = self.up.import("up")?;
        seen.connected_ms = self.connected_ms.import("connected_ms")?;
        seen.match_index = self.match_index.import("match_index")?;
        if let Some(text) = self.binary_version.optional("binary_version")? {
            seen.binary_version = Some(text.parse().map_err(refuse)?);
        }
        if let Some(text) = self.cluster_version.optional("cluster_version")? {
            seen.cluster_version = Some(text.parse().map_err(refuse)?);
        }
        Ok(())
    }
}

impl Export<roster_change> for Change {
    fn export(&self, arena: &Arena) -> roster_change {
        let of = |kind| roster_change {
            kind,
            limit: 0,
            id: self.member_id().export(arena),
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
            Self::Add { member } => roster_change { member: arena.keep(member.export(arena)), ..of(ROSTER_CHANGE_ADD) },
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

impl roster_change {
    fn import_at(&self, depth: u64) -> Result<Change> {
        require_unused(&self.reserved, "change")?;
        let id = MemberId(self.id);
        Ok(match self.kind {
            ROSTER_CHANGE_ADD => Change::Add { member: self.member.get("member")?.import("member")? },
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
            ROSTER_CHANGE_SET_LABELS => Change::SetLabels { id, labels: self.labels.import("labels")? },
            ROSTER_CHANGE_ENTER_JOINT if depth == MAX_NESTING => {
                return Err(Error::LimitExceeded { what: "levels of nested changes".into(), limit: MAX_NESTING });
            }
            ROSTER_CHANGE_ENTER_JOINT => {
                let changes = self.changes.get("changes")?.iter().map(|change| change.import_at(depth + 1));
                Change::EnterJoint { changes: changes.collect::<Result<_>>()? }
            }
            ROSTER_CHANGE_LEAVE_JOINT => Change::LeaveJoint {},
            ROSTER_CHANGE_SET_LEARNER_LIMIT => Change::SetLearnerLimit { limit: self.limit },
            ROSTER_CHANGE_SET_VERSION => Change::SetVersion { version: self.version.import("version")? },
            ROSTER_CHANGE_ENABLE_DOWNGRADE => Change::EnableDowngrade { target: self.version.import("version")? },
            ROSTER_CHANGE_CANCEL_DOWNGRADE => Change::CancelDowngrade {},
            kind => return Err(invalid(format!("the kind of change has the unknown value {kind}"))),
        })
    }
}

/// Refuses what a later header would put in a `reserved` field, since ignoring it would be a misread.
pub fn require_unused(reserved: &Ref<c_void>, what: &str) -> Result<()> {
    if reserved.is_null() { Ok(()) } else { Err(invalid(format!("the reserved field of {what} is not NULL"))) }
}
