//! Ways to come by a cluster, and by new members for it.

use alloc::collections::BTreeSet;

use super::Downgrade;
use crate::prelude::*;
use crate::value::limits;
use crate::value::sort::sorted;
use crate::{Change, Cluster, ClusterId, Configuration, Error, Member, MemberId, Result, Rules, Version};

impl Cluster {
    /// A cluster with no members and no ID.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            id: None,
            local_id: None,
            members: Vec::new(),
            removed: BTreeSet::new(),
            configuration: Configuration::default(),
            version: None,
            downgrade: Downgrade::Never,
            #[cfg(feature = "inspect")]
            expected_names: Vec::new(),
        }
    }

    /// The cluster that etcd founds from `--initial-cluster` and `--initial-cluster-token`.
    ///
    /// The text is `name=url` pairs joined by commas. A repeated name is one member with several URLs.
    pub fn from_initial_cluster(rules: Rules, initial_cluster: &str, token: &str) -> Result<Self> {
        limits::INITIAL_CLUSTER_BYTES.check(initial_cluster.len())?;
        let pairs = initial_cluster.split(',').filter(|pair| !pair.is_empty());
        let pairs = sorted(pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))));
        let mut founders = Vec::with_capacity(pairs.len().min(128));
        for pairs in pairs.chunk_by(|a, b| a.0 == b.0) {
            let name = pairs[0].0;
            let urls = rules.parse_peer_urls(pairs.iter().map(|(_, url)| url)).map_err(|error| match error {
                // With no URL to show, show what stood in place of `name=url`.
                Error::InvalidUrl { url, reason } if url.is_empty() => Error::InvalidUrl { url: name.into(), reason },
                other => other,
            })?;
            founders.push(Member::new(MemberId::derive(&urls, token, None), urls).named(name));
        }
        let id = ClusterId::derive(founders.iter().map(|member| member.id));
        Ok(Self::from_members(rules, founders)?.with_id(id))
    }

    /// A cluster with these members, taken as they are. Its ID is unknown until [`with_id`](Self::with_id).
    pub fn from_members(rules: Rules, members: impl IntoIterator<Item = Member>) -> Result<Self> {
        let mut cluster = Self::new(rules);
        for member in members {
            limits::MEMBERS.check(cluster.members.len() + 1)?;
            if cluster.rules.is_etcd() && !member.labels.is_empty() {
                return Err(Error::unsupported("labels"));
            }
            let at = cluster.position(member.id).err().ok_or(Error::DuplicateMemberId { id: member.id })?;
            cluster.members.insert(at, member);
        }
        if cluster.member(MemberId(0)).is_some() {
            return Err(Error::InvalidId { text: "0".into() });
        }
        cluster.configuration.voters = cluster.voters().map(|member| member.id).collect();
        cluster.configuration.learners = cluster.learners().map(|member| member.id).collect();
        Ok(cluster)
    }

    /// The same cluster with this ID.
    #[must_use]
    pub fn with_id(self, id: ClusterId) -> Self {
        Self { id: Some(id), ..self }
    }

    /// The same cluster as this member sees it.
    #[must_use]
    pub fn with_local_id(self, id: MemberId) -> Self {
        Self { local_id: Some(id), ..self }
    }

    /// The same cluster with these IDs retired too.
    #[must_use]
    pub fn with_removed_ids(mut self, ids: impl IntoIterator<Item = MemberId>) -> Self {
        self.removed.extend(ids);
        self
    }

    /// The same cluster at this version.
    #[must_use]
    pub fn with_version(self, version: Version) -> Self {
        Self { version: Some(version), ..self }
    }

    /// The same cluster in the middle of a downgrade.
    #[must_use]
    pub fn with_downgrade_target(self, target: Version) -> Self {
        Self { downgrade: Downgrade::Enabled(target), ..self }
    }

    /// The same cluster under other rules, such as those of another etcd release.
    #[must_use]
    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// A voter for [`Change::Add`], with the ID that etcd would derive for a request at this time.
    pub fn new_member(&self, peer_urls: impl IntoIterator<Item: AsRef<str>>, unix_seconds: i64) -> Result<Member> {
        let urls = self.rules.parse_peer_urls(peer_urls)?;
        Ok(Member::new(MemberId::derive(&urls, "", Some(unix_seconds)), urls))
    }

    /// The adds that found this cluster: voters first, each kind in ascending order of ID.
    pub(crate) fn founding_changes(&self) -> impl Iterator<Item = Change> {
        self.voters().chain(self.learners()).map(|member| Change::Add { member: member.clone() })
    }
}
