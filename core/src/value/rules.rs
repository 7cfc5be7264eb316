//! Which rules a cluster follows, and the settings that go with them.

use serde::{Deserialize, Serialize};

use super::limits;
use super::release::{Behaviour, Release};
use super::sort::sorted;
use super::url::Url;
use crate::prelude::*;
use crate::{Error, Result, Version};

/// The two sets of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RulesKind {
    /// Exactly what one release of etcd does, known faults included.
    Etcd,
    /// For any Raft service: free-form addresses, any versions, demotion and joint consensus.
    Service,
}

/// The rules that a cluster follows, and this process's settings for them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "RulesSpec", into = "RulesSpec")]
pub struct Rules {
    spec: RulesSpec,
    release: Release,
}

/// The rules that a cluster follows, and this process's settings for them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct RulesSpec {
    /// etcd's rules or a service's.
    kind: RulesKind,
    /// The version of this process: the etcd release, or the service's own.
    binary_version: Version,
    /// How many learners there may be.
    #[serde(default = "one")]
    max_learners: u32,
    /// Whether proposals that endanger the quorum are refused.
    #[serde(default = "on")]
    strict_reconfig_check: bool,
    /// Whether etcd 3.4 may run in a cluster of version 3.5.
    #[serde(default)]
    next_cluster_version_compatible: bool,
}

const fn one() -> u32 {
    1
}

const fn on() -> bool {
    true
}

impl RulesSpec {
    fn new(kind: RulesKind, binary_version: Version) -> Self {
        Self {
            kind,
            binary_version,
            max_learners: one(),
            strict_reconfig_check: on(),
            next_cluster_version_compatible: false,
        }
    }
}

impl TryFrom<RulesSpec> for Rules {
    type Error = Error;

    fn try_from(spec: RulesSpec) -> Result<Self> {
        let release = match spec.kind {
            RulesKind::Service => Release::SERVICE,
            RulesKind::Etcd => Release::of(&spec.binary_version)
                .ok_or_else(|| Error::UnsupportedRelease { release: spec.binary_version.clone() })?,
        };
        Ok(Self { spec, release })
    }
}

impl From<Rules> for RulesSpec {
    fn from(rules: Rules) -> Self {
        rules.spec
    }
}

impl Rules {
    /// The rules of an etcd release, from 3.4.0 on, with etcd's default settings.
    pub fn etcd(release: Version) -> Result<Self> {
        RulesSpec::new(RulesKind::Etcd, release).try_into()
    }

    /// Service rules, for a process whose own version is `binary_version`.
    pub fn service(binary_version: Version) -> Self {
        Self { spec: RulesSpec::new(RulesKind::Service, binary_version), release: Release::SERVICE }
    }

    /// Sets the learner limit, which is 1 by default.
    ///
    /// etcd 3.4 and 3.5 have no such setting and ignore it. Under service rules the founders'
    /// limit is replicated, and replaces that of every later member.
    #[must_use]
    pub fn with_max_learners(mut self, limit: u32) -> Self {
        self.set_max_learners(limit);
        self
    }

    /// Sets etcd's `--strict-reconfig-check`, which is on by default.
    #[must_use]
    pub fn with_strict_reconfig_check(mut self, on: bool) -> Self {
        self.spec.strict_reconfig_check = on;
        self
    }

    /// Sets `--next-cluster-version-compatible`, which only etcd 3.4.31 and later 3.4 have.
    #[must_use]
    pub fn with_next_cluster_version_compatible(mut self, on: bool) -> Self {
        self.spec.next_cluster_version_compatible = on;
        self
    }

    /// The same rules and settings, for another binary.
    pub fn with_binary_version(self, binary_version: Version) -> Result<Self> {
        RulesSpec { binary_version, ..self.spec }.try_into()
    }

    /// Which set of rules this is.
    pub fn kind(&self) -> RulesKind {
        self.spec.kind
    }

    /// The version of this process: the etcd release, or the service's own.
    pub fn binary_version(&self) -> &Version {
        &self.spec.binary_version
    }

    /// The learner limit in force.
    pub fn max_learners(&self) -> u32 {
        if self.has(Behaviour::LearnerLimitFlag) { self.spec.max_learners } else { one() }
    }

    /// Whether proposals that endanger the quorum are refused.
    pub fn strict_reconfig_check(&self) -> bool {
        self.spec.strict_reconfig_check
    }

    /// Whether `--next-cluster-version-compatible` is set, be it heeded or not.
    pub fn next_cluster_version_compatible(&self) -> bool {
        self.spec.next_cluster_version_compatible
    }

    /// Whether this is an etcd release newer than any we know, which gets the newest known rules.
    pub fn is_newer_than_known(&self) -> bool {
        self.is_etcd() && !self.release.is_checked()
    }

    /// Whether a cluster version may ever move between these two. Only major and minor count.
    ///
    /// etcd allows any rise within a major and one minor down. A service may move to any other version.
    pub fn is_valid_version_change(&self, current: &Version, target: &Version) -> bool {
        let rises = target.line() > current.line() && (target.major() == current.major() || !self.is_etcd());
        let may_fall = self.has(Behaviour::DowngradeApi) || self.accepts_next_version();
        rises || (may_fall && self.is_valid_downgrade(current, target))
    }

    pub(crate) fn is_valid_downgrade(&self, current: &Version, target: &Version) -> bool {
        if self.is_etcd() { current.line_below() == Some(target.line()) } else { target.line() < current.line() }
    }

    /// Checks a member's peer URLs, and gives them sorted and spelled as they are stored.
    pub fn parse_peer_urls(&self, urls: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<String>> {
        let mut spelled = Vec::with_capacity(1);
        for url in urls {
            spelled.push(self.spell(url.as_ref())?.into_owned());
        }
        check_url_count(spelled.len())?;
        Ok(sorted(spelled))
    }

    pub(crate) fn check_peer_urls(&self, urls: &[String]) -> Result<()> {
        check_url_count(urls.len())?;
        urls.iter().try_for_each(|url| self.spell(url).map(drop))
    }

    fn spell<'a>(&self, url: &'a str) -> Result<alloc::borrow::Cow<'a, str>> {
        match self.kind() {
            RulesKind::Etcd => Url::spell(url, self.has(Behaviour::UnixPaths)),
            RulesKind::Service if url.is_empty() => Err("an address must not be empty".into()),
            RulesKind::Service => Ok(url.into()),
        }
        .map_err(|reason| Error::InvalidUrl { url: url.into(), reason })
    }

    pub(crate) fn is_etcd(&self) -> bool {
        self.kind() == RulesKind::Etcd
    }

    pub(crate) fn has(&self, behaviour: Behaviour) -> bool {
        self.release.has(behaviour)
    }

    pub(crate) fn accepts_next_version(&self) -> bool {
        self.spec.next_cluster_version_compatible && self.has(Behaviour::NextVersionFlag)
    }

    pub(crate) fn set_max_learners(&mut self, limit: u32) {
        self.spec.max_learners = limit;
    }
}

fn check_url_count(count: usize) -> Result<()> {
    if count == 0 {
        return Err(Error::InvalidUrl { url: String::new(), reason: "no valid URLs given".into() });
    }
    limits::PEER_URLS.check(count)
}
