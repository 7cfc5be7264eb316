//! A member, and its parts, as etcd has them in JSON.

use super::read::{Reader, read_struct};
use super::write::Object;
use crate::prelude::*;
use crate::{Member, MemberId, Result};
use keys::Keys;

/// The keys of each Go struct that holds a member or a part of one. A key of another struct is skipped unread.
pub(crate) mod keys {
    pub(crate) type Keys = &'static [&'static str];

    /// Of an add or a promotion.
    pub(crate) const CONTEXT: Keys = &["id", "peerURLs", "isLearner", "name", "clientURLs", "isPromote"];
    pub(crate) const MEMBER: Keys = &["id", "peerURLs", "isLearner", "name", "clientURLs"];
    pub(crate) const SERVICE_MEMBER: Keys = &["id", "peerURLs", "isLearner", "name", "clientURLs", "labels"];
    pub(crate) const RAFT_ATTRIBUTES: Keys = &["peerURLs", "isLearner"];
    pub(crate) const ATTRIBUTES: Keys = &["name", "clientURLs"];
}

/// A member or any part of one.
pub(crate) struct MemberJson {
    pub(crate) member: Member,
    pub(crate) is_promote: bool,
}

impl MemberJson {
    /// `id` stands unless the JSON has one.
    pub(crate) fn parse(what: &str, json: &[u8], keys: Keys, id: MemberId) -> Result<Self> {
        let (mut member, mut is_promote) = (Member::new(id, [""; 0]), false);
        read_struct(what, json, keys, |key, input| match key {
            "id" => input.u64(&mut member.id.0),
            "peerURLs" => input.list(&mut member.peer_urls, Reader::string),
            "isLearner" => input.bool(&mut member.is_learner),
            "name" => input.string(&mut member.name),
            "clientURLs" => input.list(&mut member.client_urls, Reader::string),
            "isPromote" => input.bool(&mut is_promote),
            _ => input.map(&mut member.labels),
        })?;
        Ok(Self { member, is_promote })
    }
}

impl Object {
    /// The form of a member in contexts and in the backend. Only a service has labels.
    pub(crate) fn member(member: &Member) -> Self {
        let Member { id, name, client_urls, labels, .. } = member;
        let object = Self::new().field("id", id).raft_attributes(member).attributes(name, client_urls);
        object.field_if(!labels.is_empty(), "labels", labels)
    }

    pub(crate) fn raft_attributes(self, member: &Member) -> Self {
        let urls = Some(member.peer_urls.as_slice()).filter(|urls| !urls.is_empty());
        self.field("peerURLs", &urls).flag("isLearner", member.is_learner)
    }

    pub(crate) fn attributes(self, name: &str, client_urls: &[String]) -> Self {
        self.field_if(!name.is_empty(), "name", &name).field_if(!client_urls.is_empty(), "clientURLs", &client_urls)
    }
}
