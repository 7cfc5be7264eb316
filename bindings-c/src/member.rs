//! Members, their IDs, and Raft's view of them.

use std::collections::BTreeMap;
use std::ffi::c_void;

use raft_roster::{ClusterId, Configuration, Member, MemberId, Result};

use crate::convert::{Export, Import, invalid, require_unused, roster_id};
use crate::error::roster_error;
use crate::ffi::{Arena, List, Out, Owned, Ref, answer, roster_str};

/// One entry of a map of texts.
#[repr(C)]
pub struct roster_pair {
    key: roster_str,
    value: roster_str,
}

/// One member of a cluster.
#[repr(C)]
pub struct roster_member {
    id: roster_id,
    /// Empty until the member has started and published its attributes. You may leave it absent.
    name: roster_str,
    /// Where other members reach it.
    peer_urls: List<roster_str>,
    /// Where clients reach it.
    client_urls: List<roster_str>,
    /// A learner receives the log and has no vote.
    is_learner: bool,
    /// The service's own data, such as a zone. Always empty under etcd's rules.
    labels: List<roster_pair>,
    reserved: Ref<c_void>,
}

/// Who votes and who learns, as Raft sees it: its `ConfState`. Each list is in ascending order.
#[repr(C)]
pub struct roster_configuration {
    /// The voters; while joint, those of the incoming half.
    voters: List<roster_id>,
    /// The members without a vote in either half.
    learners: List<roster_id>,
    /// The voters of the outgoing half; empty unless joint.
    voters_outgoing: List<roster_id>,
    /// Outgoing voters that become learners when the joint configuration is left.
    learners_next: List<roster_id>,
    reserved: Ref<c_void>,
}

impl Export for BTreeMap<String, String> {
    type C = List<roster_pair>;

    fn export(&self, arena: &Arena) -> Self::C {
        arena.list(self.iter().map(|(key, value)| roster_pair { key: arena.text(key), value: arena.text(value) }))
    }
}

impl List<roster_pair> {
    /// The pairs as a map.
    pub fn map<T>(&self, what: &str, read: impl Fn(&roster_str) -> Result<T>) -> Result<BTreeMap<String, T>> {
        let mut map = BTreeMap::new();
        for pair in self.get(what)? {
            let key = pair.key.get(what)?;
            if map.insert(key.into(), read(&pair.value)?).is_some() {
                return Err(invalid(format!("{what} has the key {key:?} twice")));
            }
        }
        Ok(map)
    }
}

impl Export for Member {
    type C = roster_member;

    fn export(&self, arena: &Arena) -> roster_member {
        roster_member {
            id: self.id.0,
            name: self.name.export(arena),
            peer_urls: self.peer_urls.export(arena),
            client_urls: self.client_urls.export(arena),
            is_learner: self.is_learner,
            labels: self.labels.export(arena),
            reserved: Ref::NULL,
        }
    }
}

impl Import for roster_member {
    type Core = Member;

    fn import(&self, what: &str) -> Result<Member> {
        require_unused(&self.reserved, what)?;
        let mut member = Member::new(self.id, self.peer_urls.import("peer_urls")?);
        member.name = self.name.optional("name")?.unwrap_or_default().into();
        member.client_urls = self.client_urls.import("client_urls")?;
        member.is_learner = self.is_learner;
        member.labels = self.labels.map("labels", |value| value.import("labels"))?;
        Ok(member)
    }
}

impl Export for Configuration {
    type C = roster_configuration;

    fn export(&self, arena: &Arena) -> roster_configuration {
        roster_configuration {
            voters: self.voters.export(arena),
            learners: self.learners.export(arena),
            voters_outgoing: self.voters_outgoing.export(arena),
            learners_next: self.learners_next.export(arena),
            reserved: Ref::NULL,
        }
    }
}

impl Import for roster_configuration {
    type Core = Configuration;

    fn import(&self, what: &str) -> Result<Configuration> {
        require_unused(&self.reserved, what)?;
        let mut configuration = Configuration::default();
        configuration.voters = self.voters.import("voters")?;
        configuration.learners = self.learners.import("learners")?;
        configuration.voters_outgoing = self.voters_outgoing.import("voters_outgoing")?;
        configuration.learners_next = self.learners_next.import("learners_next")?;
        Ok(configuration)
    }
}

/// Whether etcd counts it as started, which means only that it has a name.
#[unsafe(no_mangle)]
pub extern "C" fn roster_member_is_started(member: Ref<roster_member>, out: Out<bool>) -> Owned<roster_error> {
    answer(out, || Ok(member.import("member")?.is_started()))
}

/// The ID that etcd gives a member with these peer URLs, which must be in etcd's spelling.
///
/// A founder is hashed with the cluster token and no time (NULL); a member added later with an
/// empty token and the time of the request.
#[unsafe(no_mangle)]
pub extern "C" fn roster_member_id_derive(
    peer_urls: List<roster_str>,
    token: roster_str,
    unix_seconds: Ref<i64>,
    out: Out<roster_id>,
) -> Owned<roster_error> {
    answer(out, || {
        Ok(MemberId::derive(&peer_urls.import("peer_urls")?, token.get("token")?, unix_seconds.optional().copied()).0)
    })
}

/// The ID that etcd gives a cluster with these founders.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_id_derive(founders: List<roster_id>, out: Out<roster_id>) -> Owned<roster_error> {
    answer(out, || Ok(ClusterId::derive(founders.import("founders")?).0))
}

/// Reads an ID in hex, as etcd prints it.
#[unsafe(no_mangle)]
pub extern "C" fn roster_id_parse(text: roster_str, out: Out<roster_id>) -> Owned<roster_error> {
    answer(out, || Ok(text.get("text")?.parse::<MemberId>()?.0))
}

/// The votes needed among this many voters.
#[unsafe(no_mangle)]
pub extern "C" fn roster_quorum(voters: usize) -> usize {
    raft_roster::quorum(voters)
}

/// Whether decisions need a majority of two sets of voters.
#[unsafe(no_mangle)]
pub extern "C" fn roster_configuration_is_joint(
    configuration: Ref<roster_configuration>,
    out: Out<bool>,
) -> Owned<roster_error> {
    answer(out, || Ok(configuration.import("configuration")?.is_joint()))
}

/// Whether `id` votes, in either half.
#[unsafe(no_mangle)]
pub extern "C" fn roster_configuration_is_voter(
    configuration: Ref<roster_configuration>,
    id: roster_id,
    out: Out<bool>,
) -> Owned<roster_error> {
    answer(out, || Ok(configuration.import("configuration")?.is_voter(MemberId(id))))
}

/// Whether `id` is a voter or a learner.
#[unsafe(no_mangle)]
pub extern "C" fn roster_configuration_contains(
    configuration: Ref<roster_configuration>,
    id: roster_id,
    out: Out<bool>,
) -> Owned<roster_error> {
    answer(out, || Ok(configuration.import("configuration")?.contains(MemberId(id))))
}

/// How many more voters may fail, in the worst case, before nothing can commit. It is -1 if the
/// voters that are `up` are no quorum already.
#[unsafe(no_mangle)]
pub extern "C" fn roster_configuration_failure_tolerance(
    configuration: Ref<roster_configuration>,
    up: List<roster_id>,
    out: Out<i64>,
) -> Owned<roster_error> {
    answer(out, || {
        let up = up.get("up")?;
        let spare = configuration.import("configuration")?.failure_tolerance(|id| up.contains(&id.0));
        Ok(spare.map_or(-1, |spare| spare as i64))
    })
}
