//! Which members go down with a host or a zone.

use core::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::assumptions::{Assumption, AssumptionCode};
use super::codes::CauseCode;
use super::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::assess::directory::Directory;
use crate::inspect::assess::votes::Votes;
use crate::inspect::read::address::{host, is_local};
use crate::inspect::read::declared::DeclaredCluster;
use crate::inspect::read::evidence::Evidence;
use crate::inspect::words::{agree, count, list, printable};
use crate::value::limits::Limit;
use crate::value::sort::distinct;
use crate::{Error, Member, MemberId, Result};

const PLACES: Limit = Limit::new("hosts and zones in a drain", 256);
const ADDRESSES: Limit = Limit::new("addresses in a drain", 1024);

/// What is to be taken down at the same time, as a tool that drains or reboots machines has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Drain {
    /// Members, each by name, hex or decimal ID, URL or host.
    pub members: Vec<String>,
    /// Hosts, each with every member that has a URL there or bears its name. A short name matches its FQDN.
    pub hosts: Vec<String>,
    /// Zones of the declared cluster, each with all of its members.
    pub zones: Vec<String>,
    /// How many failures the cluster must still survive afterwards.
    pub keep: u32,
    /// Whether a host may have no member. Otherwise that is an error, since its name may be misspelt.
    pub allow_non_member: bool,
    /// What names resolve to, as `NAME=IP`, with a name repeated for each of its addresses.
    pub addresses: Vec<String>,
}

/// The members of a drain, as far as they are known.
#[derive(Default)]
pub(crate) struct Located {
    pub(crate) ids: Vec<MemberId>,
    /// Why there may be more.
    pub(super) doubts: Reasons,
    pub(super) assumed: Vec<Assumption>,
}

impl Drain {
    /// The names whose addresses would show more exactly who is on the hosts: those hosts', and the members'.
    #[doc(hidden)]
    pub fn names_to_resolve(&self, evidence: &Evidence) -> Vec<String> {
        let listed = evidence.lists.iter().flat_map(|list| &list.members).filter(|_| !self.hosts.is_empty());
        let theirs = listed.flat_map(|member| &member.peer_urls).filter(|url| !is_local(url)).map(|url| host(url));
        let mut names: Vec<String> = self.hosts.iter().map(String::as_str).chain(theirs).map(spelled).collect();
        names.retain(|name| !name.is_empty() && ip(name).is_none());
        names.sort();
        names.dedup();
        names
    }

    pub(crate) fn locate(
        &self,
        directory: &impl Directory,
        members: &[Member],
        declared: Option<&DeclaredCluster>,
    ) -> Result<Located> {
        PLACES.check(self.hosts.len() + self.zones.len())?;
        if self.members.is_empty() && self.hosts.is_empty() && self.zones.is_empty() {
            return invalid("no member, host or zone to stop was given".into());
        }
        let ids = self.members.iter().map(|member| directory.resolve(member)).collect::<Result<_>>()?;
        let (mut located, book) = (Located { ids, ..Located::default() }, AddressBook::read(&self.addresses)?);
        for given in &self.hosts {
            self.locate_host(given, directory, members, &book, &mut located)?;
        }
        for zone in &self.zones {
            locate_zone(zone, directory, members, declared, &mut located)?;
        }
        located.ids = distinct(located.ids);
        Ok(located)
    }

    fn locate_host(
        &self,
        given: &str,
        directory: &impl Directory,
        members: &[Member],
        book: &AddressBook,
        located: &mut Located,
    ) -> Result<()> {
        let name = spelled(given);
        if ip(&name).is_none() && (name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-._".contains(c))) {
            return invalid(format!("{given:?} is not a host; expected a name or an IP address, without a port"));
        }
        let own = book.of(&name);
        let is_here = |member: &&Member| {
            // Every machine has a loopback address, so such a client URL says nothing of where a member is.
            let urls = member.peer_urls.iter().chain(member.client_urls.iter().filter(|url| !is_local(url)));
            let mut hosts = urls.map(|url| spelled(host(url)));
            is_same_name(&name, &spelled(&member.name))
                || hosts.any(|host| is_same_name(&name, &host) || book.of(&host).iter().any(|ip| own.contains(ip)))
        };
        let here: Vec<MemberId> = members.iter().filter(is_here).map(|member| member.id).collect();
        if !here.is_empty() {
            located.ids.extend(here);
            return Ok(());
        }
        if !self.allow_non_member {
            let hosts = distinct(members.iter().flat_map(|it| &it.peer_urls).map(|url| host(url)));
            let hint = format!("no member is on that host, and the members are on {}", printable(&list(hosts)));
            return Err(Error::NoSuchMember { text: given.into(), hint });
        }

        // A machine's own name often resolves to a loopback address, and IPv4 says nothing of a member on IPv6.
        let is_comparable = |theirs: &IpAddr| {
            is_routable(theirs) && own.iter().any(|own| is_routable(own) && own.is_ipv4() == theirs.is_ipv4())
        };
        let is_elsewhere = |member: &&Member| {
            let mut remote = member.peer_urls.iter().filter(|url| !is_local(url)).peekable();
            remote.peek().is_some() && remote.all(|url| book.of(&spelled(host(url))).iter().any(is_comparable))
        };
        let unplaced: Vec<MemberId> = members.iter().filter(|it| !is_elsewhere(it)).map(|it| it.id).collect();
        if unplaced.is_empty() {
            let message =
                format!("No member runs on {name} under another address, such as a pod's or a second network's.");
            located.assumed.push(Assumption::new(AssumptionCode::AddressesComplete, message));
        } else {
            let (who, is) = (directory.labels(&unplaced), agree(&unplaced, "is", "are"));
            let why = format!("The known addresses do not show whether {who} {is} on {name}.");
            let what = format!("Give the addresses at which other machines reach {name} and the members' hosts.");
            located.doubt(CauseCode::HostsUnresolved, &unplaced, why, what);
        }
        Ok(())
    }

    /// Whether the votes afterwards leave as many failures to spare as must be kept, and if not, why.
    pub(super) fn shortfall(&self, after: Votes) -> Option<(Option<bool>, Reasons)> {
        let surely = after.failure_tolerance.unwrap_or(after.reliable.saturating_sub(after.quorum));
        let wanted = count(self.keep, "failure");
        let (safe, why) = match after.failure_tolerance {
            _ if surely >= self.keep => return None,
            Some(spare) => (
                Some(false),
                format!("The cluster must still survive {wanted} afterwards, but it would survive {spare}."),
            ),
            None => (None, format!("It is not known whether the cluster would still survive {wanted}.")),
        };
        let advice = "Stop fewer members, or first bring back those that are down.";
        let cause = Cause::new(CauseCode::TooFewToSpare, &[], why);
        Some((safe, Reasons::new(cause, Remedy::new(RemedyCode::StopFewer, &[], advice))))
    }
}

impl Located {
    fn doubt(&mut self, code: CauseCode, ids: &[MemberId], why: String, what: String) {
        self.doubts.merge(Reasons::new(Cause::new(code, ids, why), Remedy::new(RemedyCode::GiveSources, ids, what)));
    }
}

fn locate_zone(
    zone: &str,
    directory: &impl Directory,
    members: &[Member],
    declared: Option<&DeclaredCluster>,
    located: &mut Located,
) -> Result<()> {
    let Some(declared) = declared else {
        return invalid("a zone needs the declared cluster, which says where each member is".into());
    };
    if declared.all().all(|member| member.zone.as_deref() != Some(zone)) {
        return invalid(format!("{:?} has no member or spare in the zone {zone:?}", declared.source));
    }
    let in_zone = |wanted: Option<&str>| -> Vec<MemberId> {
        members.iter().filter(|it| declared.zone_of(&it.name, &it.peer_urls) == wanted).map(|it| it.id).collect()
    };
    located.ids.extend(in_zone(Some(zone)));
    let unplaced = in_zone(None);
    if !unplaced.is_empty() {
        let who = directory.labels(&unplaced);
        let why = format!("The declared cluster gives no zone for {who}, which may be in {}.", printable(zone));
        located.doubt(CauseCode::ZoneUnknown, &unplaced, why, "Declare every member, each with its zone.".into());
    }
    Ok(())
}

struct AddressBook(Vec<(String, IpAddr)>);

impl AddressBook {
    fn read(pairs: &[String]) -> Result<Self> {
        ADDRESSES.check(pairs.len())?;
        let read = |pair: &String| match pair.split_once('=').map(|(name, at)| (spelled(name), ip(&spelled(at)))) {
            Some((name, Some(address))) if !name.is_empty() => Ok((name, address)),
            _ => invalid(format!("{pair:?} is not a host's address; expected NAME=IP")),
        };
        pairs.iter().map(read).collect::<Result<_>>().map(Self)
    }

    fn of(&self, name: &str) -> Vec<IpAddr> {
        self.0.iter().filter(|(known, _)| known == name).map(|&(_, address)| address).chain(ip(name)).collect()
    }
}

fn spelled(name: &str) -> String {
    name.trim().trim_matches(['[', ']']).trim_end_matches('.').to_lowercase()
}

fn ip(name: &str) -> Option<IpAddr> {
    name.parse().ok().map(|address: IpAddr| address.to_canonical())
}

fn is_routable(address: &IpAddr) -> bool {
    !address.is_loopback() && !address.is_unspecified()
}

/// Whether one is the other, or the other with more labels after it.
fn is_same_name(a: &str, b: &str) -> bool {
    let extends = |long: &str, short| long.strip_prefix(short).is_some_and(|rest: &str| rest.starts_with('.'));
    a == b || (ip(a).is_none() && ip(b).is_none() && (extends(a, b) || extends(b, a)))
}

fn invalid<T>(reason: String) -> Result<T> {
    Err(Error::InvalidArgument { reason })
}
