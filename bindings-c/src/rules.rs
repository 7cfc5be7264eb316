//! The functions on rules, versions and quorums that have a shape of their own in C.

use raft_roster::{Rules, Version};

use crate::convert::{Export, Import};
use crate::error::{answer, attempt};
use crate::layout::{ROSTER_RULES_ETCD, roster_error, roster_rules, roster_version};
use crate::pointer::{Arena, Out, Owned, Ref, roster_str};

/// The rules of an etcd release, from 3.4.0 on, with etcd's default settings. They point to your
/// text, and are checked wherever they are used.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_etcd(release: roster_str) -> roster_rules {
    roster_rules { kind: ROSTER_RULES_ETCD, ..roster_rules_service(release) }
}

/// Service rules with the default settings, for a process whose own version is `binary_version`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_service(binary_version: roster_str) -> roster_rules {
    roster_rules { binary_version, ..Rules::service(Version::new(0, 0, 0)).export(&Arena::default()) }
}

/// Whether the rules are valid.
#[unsafe(no_mangle)]
pub extern "C" fn roster_rules_check(rules: Ref<roster_rules>) -> Owned<roster_error> {
    attempt(|| rules.get("rules")?.import("rules").map(drop))
}

/// Reads "major.minor.patch", with an optional "-pre" and "+build", as etcd does.
#[unsafe(no_mangle)]
pub extern "C" fn roster_version_parse(text: roster_str, out: Out<Owned<roster_version>>) -> Owned<roster_error> {
    answer(out, || {
        let version: Version = text.import("text")?;
        Ok(Owned::new(|arena| roster_version {
            text: version.export(arena),
            line: version.line().export(arena),
            major: version.major(),
            minor: version.minor(),
            patch: version.patch(),
        }))
    })
}

/// The votes needed among this many voters.
#[unsafe(no_mangle)]
pub extern "C" fn roster_quorum(voters: usize) -> usize {
    raft_roster::quorum(voters)
}
