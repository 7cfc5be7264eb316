//! Single values, and what they mean in whichever form they come.

use super::Damage;
use crate::inspect::read::errors::is_from_learner;
use crate::inspect::read::evidence::EndpointReport;
use crate::value::release::Behaviour;
use crate::value::url::Url;
use crate::{MemberId, Version};

/// The start of a user's text, made safe for a message.
pub(super) fn quote(text: &str) -> String {
    let start: String = text.chars().take(100).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// How the IDs of one output are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Base {
    Hex,
    Decimal,
}

impl Base {
    /// The base that the digits of these IDs prove, if they do.
    pub(super) fn of(ids: &[&str]) -> Option<Self> {
        if ids.iter().any(|id| id.len() > 16) {
            return Some(Self::Decimal);
        }
        ids.iter().any(|id| id.bytes().any(|byte| byte.is_ascii_alphabetic())).then_some(Self::Hex)
    }

    pub(super) fn parse(self, text: &str) -> Result<u64, Damage> {
        let (radix, name) = if self == Self::Hex { (16, "hex") } else { (10, "decimal") };
        let id = u64::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'));
        id.ok_or_else(|| format!("{} is not a 64-bit ID in {name}", quote(text)))
    }
}

pub(super) const UNKNOWN_BASE: &str = "the IDs could be hex or decimal; give the output of `-w json` without `--hex`";

pub(super) fn hex(text: &str) -> Result<u64, Damage> {
    Base::Hex.parse(text)
}

pub(super) fn member_id(text: &str) -> Result<MemberId, Damage> {
    nonzero(hex(text)?)
}

pub(super) fn nonzero(id: u64) -> Result<MemberId, Damage> {
    if id == 0 { Err("a member's ID is zero".into()) } else { Ok(MemberId(id)) }
}

pub(super) fn number(text: &str) -> Result<u64, Damage> {
    text.parse().map_err(|_| format!("{} is not a whole number", quote(text)))
}

pub(super) fn flag(text: &str) -> Result<bool, Damage> {
    text.to_ascii_lowercase().parse().map_err(|_| format!("{} is neither true nor false", quote(text)))
}

/// `None` for the words with which etcd says that it has no such version.
pub(super) fn version(text: &str) -> Result<Option<Version>, Damage> {
    if matches!(text, "" | "not_decided" | "unknown") {
        return Ok(None);
    }
    text.parse().map(Some).map_err(|_| format!("{} is not a version", quote(text)))
}

pub(super) fn name(text: &str) -> Result<String, Damage> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!("{} is not in UTF-8 or UTF-16; save the text in one of those", quote(text)));
    }
    Ok(text.into())
}

/// URLs from a form without delimiters of its own, where only their syntax shows that they are whole.
pub(super) fn urls(text: &str) -> Result<Vec<String>, Damage> {
    let read = |url: &str| {
        // Chat programs put links in angle brackets.
        let url = url.strip_prefix('<').and_then(|url| url.strip_suffix('>')).unwrap_or(url);
        Url::spell(without_slash(url), true).map_err(|_| format!("{} is not a whole URL", quote(url)))?;
        name(url)
    };
    text.split([',', ' ']).filter(|url| !url.is_empty()).map(read).collect()
}

pub(super) fn without_slash(url: &str) -> &str {
    url.strip_suffix('/').filter(|bare| bare.starts_with("http") && bare.matches('/').count() == 2).unwrap_or(url)
}

/// An endpoint that failed. `answered` is what to conclude unless the error is in a member's own words.
pub(super) fn failure(endpoint: &str, error: &str, answered: Option<bool>) -> EndpointReport {
    let is_members = ["etcdserver: ", "Active Alarm(s)"].iter().any(|words| error.contains(words));
    EndpointReport {
        endpoint: Some(endpoint.into()),
        answered: if is_members { Some(true) } else { answered },
        is_learner: is_from_learner(error).then_some(true),
        errors: errors(error),
        ..Default::default()
    }
}

/// The result of `etcdctl endpoint health`, whose check also times out on a live member without a quorum.
pub(super) fn health(endpoint: &str, healthy: bool, error: &str) -> EndpointReport {
    EndpointReport { healthy: Some(healthy), ..failure(endpoint, error, healthy.then_some(true)) }
}

/// The result of `etcdctl endpoint hashkv`. etcdctl gives the revision from 3.6 on, as 0 if the member is older.
pub(super) fn hash(endpoint: &str, hash: &str, revision: Option<&str>) -> Result<EndpointReport, Damage> {
    Ok(EndpointReport {
        endpoint: Some(endpoint.into()),
        answered: Some(true),
        hash: Some(hash.parse().map_err(|_| format!("{} is not a 32-bit hash", quote(hash)))?),
        revision: revision.map(number).transpose()?.filter(|&revision| revision != 0),
        ..Default::default()
    })
}

/// The result of `etcdctl auth status`.
pub(super) fn auth_status(is_enabled: bool) -> EndpointReport {
    EndpointReport { answered: Some(true), auth_enabled: Some(is_enabled), ..Default::default() }
}

pub(super) fn errors(text: &str) -> Vec<String> {
    text.trim().lines().map(String::from).collect()
}

/// A number of bytes. etcd gives 0 for one that it does not know, and a negative quota if there is none.
pub(super) fn size(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&bytes| bytes > 0)
}

/// Drops what etcdctl fills in by itself when it is newer than the member that it asks.
pub(super) fn without_defaults(mut status: EndpointReport) -> EndpointReport {
    if status.binary_version.as_ref().is_none_or(|version| !Behaviour::ReportsDowngrade.is_in(version)) {
        status.downgrade_enabled = None;
    }
    status
}
