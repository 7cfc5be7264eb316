//! Matching the members that a joiner lists to those of the running cluster.

use alloc::collections::BTreeMap;
use core::net::IpAddr;

use crate::prelude::*;
use crate::value::release::Behaviour;
use crate::value::sort::{distinct, sorted};
use crate::value::url::{Url, split_zone};
use crate::{Cluster, Error, Member, Result, Rules};

/// What host names resolve to: the first address of each, or `None` for a name that does not resolve.
pub type Addresses = BTreeMap<String, Option<IpAddr>>;

impl Cluster {
    /// Gives this cluster, built from a joiner's `--initial-cluster`, the IDs of the running one.
    ///
    /// Members are paired by peer URLs alone. If the answer depends on a name that is not in
    /// `addresses`, the error is [`Error::UnresolvedHosts`]: resolve those, and call again.
    pub fn assign_ids(&mut self, existing: &Cluster, addresses: &Addresses) -> Result<()> {
        if self.members.len() != existing.members.len() {
            let (listed, existing) = (self.members.len() as u64, existing.members.len() as u64);
            return Err(Error::MemberCountUnequal { listed, existing });
        }
        let mut listed = self.members.clone();
        let any_order = self.rules.has(Behaviour::MatchesInAnyOrder);
        let order = |members: &[Member]| -> Vec<usize> {
            let keys = members.iter().map(|member| member.peer_urls.first().filter(|_| !any_order));
            sorted(keys.zip(0..)).into_iter().map(|(_, at)| at).collect()
        };

        let mut unresolved = Vec::new();
        for (at, position) in order(&existing.members).into_iter().zip(order(&listed)) {
            let member = &existing.members[at];
            let candidates = if any_order { &mut listed[..] } else { &mut listed[position..=position] };
            let mut wanted = Vec::new();
            let found = candidates.iter_mut().find(|candidate| {
                let equal = urls_equal(&self.rules, &member.peer_urls, &candidate.peer_urls, addresses);
                equal.map_err(|hosts| wanted.extend(hosts)).unwrap_or(false)
            });
            match found {
                Some(candidate) => candidate.id = member.id,
                None if wanted.is_empty() => {
                    return Err(Error::PeerUrlsUnmatched { id: member.id, peer_urls: member.peer_urls.clone() });
                }
                None => unresolved = distinct(unresolved.into_iter().chain(wanted)),
            }
        }
        if !unresolved.is_empty() {
            return Err(Error::UnresolvedHosts { hosts: unresolved });
        }

        let assigned = Self::from_members(self.rules.clone(), listed)?;
        (self.members, self.configuration, self.id) = (assigned.members, assigned.configuration, existing.id);
        Ok(())
    }
}

/// Whether etcd takes two lists of URLs as equal, or else the names that it would have to resolve.
pub(crate) fn urls_equal(
    rules: &Rules,
    a: &[String],
    b: &[String],
    addresses: &Addresses,
) -> Result<bool, Vec<String>> {
    if !rules.is_etcd() {
        return Ok(sorted(a.to_vec()) == sorted(b.to_vec()));
    }
    let parse = |urls: &[String]| urls.iter().map(|url| Url::parse(url).ok()).collect::<Option<Vec<_>>>();
    let (Some(a), Some(b)) = (parse(a), parse(b)) else { return Ok(false) };
    if rules.has(Behaviour::ComparesBeforeResolving) && same(rules, &a, &b) {
        return Ok(true);
    }
    // No address can make up for another scheme or port.
    let outline = |urls: &[Url]| {
        sorted(urls.iter().map(|url| format!("{}:{}", url.scheme, port_number(url).map_or(-1, i32::from))))
    };
    if outline(&a) != outline(&b) {
        return Ok(false);
    }

    let mut unresolved = Vec::new();
    let mut resolve_all = |urls: Vec<Url>| -> Option<Vec<Url>> {
        urls.into_iter().map(|url| resolve(rules, url, addresses, &mut unresolved)).collect()
    };
    match (resolve_all(a), resolve_all(b)) {
        (Some(a), Some(b)) if unresolved.is_empty() => Ok(same(rules, &a, &b)),
        (Some(_), Some(_)) => Err(unresolved),
        _ => Ok(false),
    }
}

/// `None` if resolution fails. A name that we have no answer for is noted and left as it is.
fn resolve(rules: &Rules, mut url: Url, addresses: &Addresses, unresolved: &mut Vec<String>) -> Option<Url> {
    if url.is_unix() {
        return Some(url);
    }
    let (host, _) = url.host_and_port()?;
    let (address, zone) = if host.contains(':') { split_zone(host) } else { (host, "") };
    let address = match (address.parse::<IpAddr>(), addresses.get(host)) {
        _ if host == "localhost" => return Some(url),
        (Ok(_), _) if !rules.has(Behaviour::ResolvesLiterals) => return Some(url),
        (Ok(literal), _) => literal,
        (Err(_), Some(&address)) => address?,
        (Err(_), None) => {
            unresolved.push(host.into());
            return Some(url);
        }
    };
    url.host = join_host(address, zone, port_number(&url)?);
    Some(url)
}

fn join_host(address: IpAddr, zone: &str, port: impl core::fmt::Display) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => format!("{address}{zone}:{port}"),
        IpAddr::V6(address) => format!("[{address}{zone}]:{port}"),
    }
}

fn port_number(url: &Url) -> Option<u16> {
    let (_, port) = url.host_and_port()?;
    if port.is_empty() { Some(0) } else { port.parse().ok() }
}

/// etcd sorts by the written form and then compares pair by pair.
fn same(rules: &Rules, a: &[Url], b: &[Url]) -> bool {
    let keys = |urls: &[Url]| -> Vec<String> {
        let key = if rules.has(Behaviour::NormalisesHosts) { normalised } else { Url::to_string };
        sorted(urls.iter().map(|url| (url.to_string(), key(url)))).into_iter().map(|(_, key)| key).collect()
    };
    keys(a) == keys(b)
}

fn normalised(url: &Url) -> String {
    let literal = url.host_and_port().and_then(|(host, port)| Some((host.parse::<IpAddr>().ok()?, port)));
    let host = literal.map_or_else(|| url.host.clone(), |(ip, port)| join_host(ip, "", port));
    format!("{}://{host}{}", url.scheme, url.decoded_path().escape_ascii())
}
