//! Rules and versions.

use std::ffi::{c_int, c_void};

use raft_roster::{Result, Rules, RulesKind, Version};

use crate::convert::{Export, Import, number_of, numbered, require_unused};
use crate::error::roster_error;
use crate::ffi::{Arena, List, Out, Owned, Ref, answer, attempt, roster_str};

/// The two sets of rules.
pub type roster_rules_kind = u32;
/// Exactly what one release of etcd does, known faults included.
pub const ROSTER_RULES_ETCD: roster_rules_kind = 1;
/// For any Raft service: free-form addresses, any versions, demotion and joint consensus.
pub const ROSTER_RULES_SERVICE: roster_rules_kind = 2;

const KINDS: &[(u32, RulesKind)] = &[(ROSTER_RULES_ETCD, RulesKind::Etcd), (ROSTER_RULES_SERVICE, RulesKind::Service)];

/// The rules that a cluster follows. Start from `roster_rules_etcd` or `roster_rules_service`.
#[repr(C)]
pub struct roster_rules {
    kind: roster_rules_kind,
    /// The version of this process: the etcd release, or the service's own.
    binary_version: roster_str,
    /// How many learners there may be. etcd 3.4 and 3.5 always allow one.
    max_learners: u32,
    /// Turns etcd's `--strict-reconfig-check` off, so that proposals may endanger the quorum.
    no_strict_reconfig_check: bool,
    /// Whether etcd 3.4 may run in a cluster of version 3.5.
    next_cluster_version_compatible: bool,
    reserved: Ref<c_void>,
}

/// A parsed version. Everywhere else a version is its text.
#[repr(C)]
pub struct roster_version {
    /// In its usual spelling.
    text: roster_str,
    /// "major.minor.0": the cluster version that a binary of this version speaks.
    line: roster_str,
    major: u64,
    minor: u64,
    patch: u64,
}

impl roster_rules {
    fn new(rules: &Rules, kind: roster_rules_kind, binary_version: roster_str) -> Self {
        Self {
            kind,
            binary_version,
            max_learners: rules.max_learners(),
            no_strict_reconfig_check: !rules.strict_reconfig_check(),
            next_cluster_version_compatible: rules.next_cluster_version_compatible(),
            reserved: Ref::NULL,
        }
    }
}

impl Export for Rules {
    type C = roster_rules;

    fn export(&self, arena: &Arena) -> roster_rules {
        roster_rules::new(self, number_of(KINDS, &self.kind()), self.binary_version().export(arena))
    }
}

impl Import for roster_rules {
    type Core = Rules;

    fn import(&self, what: &str) -> Result<Rules> {
        require_unused(&self.reserved, what)?;
        let kind = numbered(KINDS, self.kind, "the kind of rules")?;
        let version = self.binary_version.version("binary_version")?;
        let rules = if kind == RulesKind::Etcd { Rules::etcd(version)? } else { Rules::service(version) };
        Ok(rules
            .with_max_learners(self.max_learners)
            .with_strict_reconfig_check(!self.no_strict_reconfig_check)
            .with_next_cluster_version_compatible(self.next_cluster_version_compatible))
    }
}

/// The rules of an etcd release, from 3.4.0 on, with etcd's default settings. They point to your
/// text, and are checked wherever they are used.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_etcd(release: roster_str) -> roster_rules {
    roster_rules { kind: ROSTER_RULES_ETCD, ..roster_rules_service(release) }
}

/// Service rules with the default settings, for a process whose own version is `binary_version`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_service(binary_version: roster_str) -> roster_rules {
    roster_rules::new(&Rules::service(Version::new(0, 0, 0)), ROSTER_RULES_SERVICE, binary_version)
}

/// Whether the rules are valid.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_check(rules: Ref<roster_rules>) -> Owned<roster_error> {
    attempt(|| rules.import("rules").map(drop))
}

/// The learner limit that applies: etcd 3.4 and 3.5 ignore `max_learners`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_max_learners_in_force(rules: Ref<roster_rules>, out: Out<u32>) -> Owned<roster_error> {
    answer(out, || Ok(rules.import("rules")?.max_learners()))
}

/// Whether this is an etcd release newer than any we know, which gets the newest known rules.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_is_newer_than_known(rules: Ref<roster_rules>, out: Out<bool>) -> Owned<roster_error> {
    answer(out, || Ok(rules.import("rules")?.is_newer_than_known()))
}

/// Whether a cluster version may ever move between these two. Only major and minor count.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_is_valid_version_change(
    rules: Ref<roster_rules>,
    current: roster_str,
    target: roster_str,
    out: Out<bool>,
) -> Owned<roster_error> {
    answer(out, || {
        Ok(rules.import("rules")?.is_valid_version_change(&current.version("current")?, &target.version("target")?))
    })
}

/// Checks a member's peer URLs, and gives them sorted and spelled as they are stored.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_parse_peer_urls(
    rules: Ref<roster_rules>,
    urls: List<roster_str>,
    out: Out<Owned<List<roster_str>>>,
) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(&*rules.import("rules")?.parse_peer_urls(urls.import("urls")?)?)))
}

/// Reads "major.minor.patch", with an optional "-pre" and "+build", as etcd does.
#[unsafe(no_mangle)]
pub extern "C" fn roster_version_parse(text: roster_str, out: Out<Owned<roster_version>>) -> Owned<roster_error> {
    answer(out, || {
        let version = text.version("text")?;
        Ok(Owned::new(|arena| roster_version {
            text: version.export(arena),
            line: version.line().export(arena),
            major: version.major(),
            minor: version.minor(),
            patch: version.patch(),
        }))
    })
}

/// Reads the target of a downgrade request: "3.5", or "3.5.9" with the patch dropped.
#[unsafe(no_mangle)]
pub extern "C" fn roster_version_parse_downgrade_target(
    text: roster_str,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    answer(out, || Ok(Owned::of(&Version::parse_downgrade_target(text.get("text")?)?)))
}

/// Gives -1, 0 or 1 as `a` is older than, equal to or newer than `b`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_version_compare(a: roster_str, b: roster_str, out: Out<c_int>) -> Owned<roster_error> {
    answer(out, || Ok(a.version("a")?.cmp(&b.version("b")?) as c_int))
}
