//! What the cluster records about one member.

use alloc::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::MemberId;
use crate::prelude::*;

/// One member of a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Member {
    /// Its Raft node ID.
    pub id: MemberId,
    /// Empty until the member has started and published its attributes. Founders are named at once.
    #[serde(default)]
    pub name: String,
    /// Where other members reach it.
    pub peer_urls: Vec<String>,
    /// Where clients reach it.
    #[serde(default)]
    pub client_urls: Vec<String>,
    /// A learner receives the log and has no vote.
    #[serde(default)]
    pub is_learner: bool,
    /// The service's own data, such as a zone. Always empty under etcd's rules.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

impl Member {
    /// An unnamed voter.
    pub fn new(id: impl Into<MemberId>, peer_urls: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            id: id.into(),
            name: String::new(),
            peer_urls: peer_urls.into_iter().map(Into::into).collect(),
            client_urls: Vec::new(),
            is_learner: false,
            labels: BTreeMap::new(),
        }
    }

    /// The same member as a learner.
    #[must_use]
    pub fn learner(self) -> Self {
        Self { is_learner: true, ..self }
    }

    /// The same member with a name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same member with one more label.
    #[must_use]
    pub fn labelled(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }

    /// Whether etcd counts it as started, which means only that it has a name.
    pub fn is_started(&self) -> bool {
        !self.name.is_empty()
    }
}
