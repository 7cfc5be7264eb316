//! What etcd checks in its own settings, in its order, before it talks to anyone.

use core::net::IpAddr;
use std::collections::BTreeSet;

use super::hosts::check_own_name;
use super::listeners::{self, check_ports};
use super::obstacle::{Obstacle, Step};
use super::startup::Startup;
use super::values;
use crate::cluster::join::urls_equal;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::words::list;
use crate::value::release::{Behaviour, Release};
use crate::value::url::Url;
use crate::{Addresses, Cluster, Error, Member, Rules};

/// A process whose settings have passed those checks.
pub(super) struct Joiner {
    /// Its `--initial-cluster` with the IDs that it derives, under its own rules.
    pub(super) listed: Cluster,
    /// Its own entry in that list.
    pub(super) own: Member,
    pub(super) is_new: bool,
}

fn invalid(message: impl AsRef<str>, advice: &str, etcd_error: impl Into<Option<String>>) -> Box<Obstacle> {
    Obstacle::new(FindingCode::InvalidSetting, message, advice).quoting(etcd_error)
}

fn unparsable(flag: &str, error: Error) -> Box<Obstacle> {
    match error {
        Error::InvalidUrl { url, reason } => {
            let advice = "Write each URL as scheme://host:port, with no slash at the end.";
            invalid(format!("--{flag} has the invalid URL {url:?}."), advice, reason)
        }
        _ => {
            invalid(format!("--{flag} is invalid: {error}."), "Correct it.", error.code().etcd_text().map(String::from))
        }
    }
}

impl Joiner {
    pub(super) fn new(startup: &Startup, rules: Rules, addresses: &Addresses) -> Step<Self> {
        let rules = with_flags(startup, rules)?;
        check_urls(startup, &rules)?;
        let is_new = match startup.get("initial-cluster-state")?.unwrap_or("new") {
            state @ ("new" | "existing") => state == "new",
            state => {
                return Err(invalid(
                    format!("etcd refuses the value {state:?} for --initial-cluster-state."),
                    "Use new or existing.",
                    None,
                ));
            }
        };
        check_discovery(startup, &rules, is_new)?;
        check_timeouts(startup)?;
        check_ports(startup, &rules)?;

        let (name, text) = (startup.name()?, startup.initial_cluster()?);
        // etcd parses the list first, and finds two members with one ID only after these checks.
        let parsed = match Cluster::from_initial_cluster(rules.clone(), &text, startup.token()?) {
            Err(error) if !matches!(error, Error::DuplicateMemberId { .. }) => {
                return Err(unparsable("initial-cluster", error));
            }
            parsed => parsed,
        };
        let entries = entries(&rules, &text);
        let own_urls: Vec<String> =
            entries.iter().filter(|entry| entry.0 == name).map(|entry| entry.1.clone()).collect();
        if own_urls.is_empty() {
            return Err(name_not_listed(name, &entries));
        }
        let as_advertised = if is_new { check_advertised(startup, &rules, &own_urls, addresses) } else { Ok(()) };
        let etcd_error = as_advertised.as_ref().err().and_then(|refusal| refusal.etcd_error.clone());
        check_own_name(startup, &rules, &own_urls, is_new).map_err(|shared| shared.quoting(etcd_error))?;
        as_advertised?;
        check_duplicates(&entries)?;

        let listed = parsed.map_err(|error| unparsable("initial-cluster", error))?;
        let own = listed.members().iter().find(|member| member.name == name).cloned();
        Ok(Self { own: own.ok_or_else(|| name_not_listed(name, &entries))?, listed, is_new })
    }

    pub(super) fn others(&self) -> impl Iterator<Item = &Member> {
        self.listed.members().iter().filter(|member| member.id != self.own.id)
    }
}

/// The valid `name=url` pairs of an `--initial-cluster`, in etcd's spelling.
pub(super) fn entries<'a>(rules: &Rules, text: &'a str) -> Vec<(&'a str, String)> {
    let entry = |pair: &'a str| {
        let (name, url) = pair.split_once('=')?;
        Some((name, rules.parse_peer_urls([url]).ok()?.pop()?))
    };
    text.split(',').filter_map(entry).collect()
}

/// The advertised peer URLs, in etcd's spelling.
pub(super) fn advertised(startup: &Startup, rules: &Rules) -> Step<Vec<String>> {
    let urls = rules.parse_peer_urls(startup.peer_urls()?.split(','));
    let mut urls = urls.map_err(|error| unparsable("initial-advertise-peer-urls", error))?;
    if !startup.is_from_file() {
        urls.dedup();
    }
    Ok(urls)
}

fn with_flags(startup: &Startup, rules: Rules) -> Step<Rules> {
    Release::of(rules.binary_version()).map_or(Ok(()), |release| values::check(startup, release))?;
    let limit = startup.get("max-learners")?.filter(|_| rules.has(Behaviour::LearnerLimitFlag)).unwrap_or("1");
    let limit = limit.parse().map_err(|_| {
        invalid(format!("etcd refuses the value {limit:?} for --max-learners."), "Use a whole number.", None)
    })?;
    Ok(rules
        .with_max_learners(limit)
        .with_next_cluster_version_compatible(startup.is_on("next-cluster-version-compatible")))
}

fn check_urls(startup: &Startup, rules: &Rules) -> Step {
    for flag in listeners::flags(rules).chain(["initial-advertise-peer-urls", "advertise-client-urls"]) {
        // A value that is not known matters only where membership depends on it.
        let Some(text) = startup.get(flag).ok().flatten().filter(|text| !text.is_empty()) else { continue };
        for text in rules.parse_peer_urls(text.split(',')).map_err(|error| unparsable(flag, error))? {
            let url = Url::parse(&text).unwrap_or_default();
            let Some((host, _)) = url.host_and_port().filter(|_| !url.is_unix()) else { continue };
            if flag.starts_with("listen") && host != "localhost" && host.parse::<IpAddr>().is_err() {
                let error = format!("expected IP in URL for binding ({text})");
                return Err(invalid(
                    format!("--{flag} has {text}, but etcd listens only on an IP address or on localhost."),
                    "Write one of the machine's IP addresses there, or 0.0.0.0.",
                    error,
                ));
            }
            if host.is_empty() {
                return Err(invalid(
                    format!("--{flag} has the URL {text}, which has no host."),
                    "Add the host to that URL.",
                    format!("unexpected empty host ({text})"),
                ));
            }
        }
    }
    if startup.is_set("listen-client-urls") && !startup.is_set("advertise-client-urls") && !startup.is_from_file() {
        let error = "--advertise-client-urls is required when --listen-client-urls is set explicitly".to_string();
        return Err(invalid(
            "etcd refuses --listen-client-urls without --advertise-client-urls.",
            "Set --advertise-client-urls.",
            error,
        ));
    }
    Ok(())
}

fn check_discovery(startup: &Startup, rules: &Rules, is_new: bool) -> Step {
    const ADVICE: &str = "To join a running cluster, drop discovery and use the corrected flags.";
    let exists = |flag| Release::of(rules.binary_version()).is_some_and(|release| release.has_flag(flag));
    let Some(flag) = ["discovery", "discovery-endpoints", "discovery-srv"]
        .into_iter()
        .find(|flag| startup.is_set(flag) && exists(flag))
    else {
        return Ok(());
    };
    Err(if startup.is_set("initial-cluster") {
        let error = "multiple discovery or bootstrap flags are set".to_string();
        invalid(format!("etcd refuses --{flag} together with --initial-cluster."), ADVICE, error)
    } else if flag != "discovery-srv" && !is_new {
        let error = "discovery URL should not be set when joining existing initial cluster".to_string();
        invalid(format!("--{flag} can only start a new cluster, and this member starts as `existing`."), ADVICE, error)
    } else {
        Obstacle::new(
            FindingCode::SettingsUnknown,
            format!("etcd gets its list of members through --{flag}, so that list is not known here."),
            ADVICE,
        )
    })
}

fn check_timeouts(startup: &Startup) -> Step {
    const LONGEST_ELECTION_MS: u64 = 50_000;
    let ms = |flag, default: u64| match startup.raw(flag) {
        Some(text) => text.parse().ok().filter(|_| text == "0" || !text.starts_with('0')),
        None => Some(default).filter(|_| startup.is_whole()),
    };
    let Some((heartbeat, election)) = ms("heartbeat-interval", 100).zip(ms("election-timeout", 1000)) else {
        return Ok(());
    };
    let error = match () {
        () if heartbeat == 0 || election == 0 => "must be >0",
        () if heartbeat.saturating_mul(5) > election => "should be at least as 5 times as --heartbeat-interval",
        () if election > LONGEST_ELECTION_MS => "is too long, and should be set less than",
        () => return Ok(()),
    };
    let message =
        format!("etcd refuses a --heartbeat-interval of {heartbeat} ms with an --election-timeout of {election} ms.");
    let advice = "Use the other members' values. The timeout must be at least 5 heartbeats, and at most 50000 ms.";
    Err(invalid(message, advice, error.to_owned()))
}

fn name_not_listed(name: &str, entries: &[(&str, String)]) -> Box<Obstacle> {
    let names: BTreeSet<String> = entries.iter().map(|entry| format!("{:?}", entry.0)).collect();
    let listed = if names.is_empty() { "nobody".into() } else { list(names) };
    let message = format!("The member is named {name:?}, but --initial-cluster lists {listed}.");
    Obstacle::new(FindingCode::NameNotListed, message, "List it under exactly its --name, with no space after a comma.")
        .quoting(format!("couldn't find local name {name:?} in the initial cluster configuration"))
}

fn check_advertised(startup: &Startup, rules: &Rules, listed: &[String], addresses: &Addresses) -> Step {
    let (name, advertised) = (startup.name()?, advertised(startup, rules)?);
    // Old releases resolve even equal URLs. That a member's own name resolves is part of its being reachable.
    let is_same_text = advertised.len() == listed.len() && listed.iter().all(|url| advertised.contains(url));
    let is_equal = urls_equal(rules, &advertised, listed, addresses);
    if is_equal.or_else(|hosts| if is_same_text { Ok(true) } else { Err(Obstacle::unresolved(hosts)) })? {
        return Ok(());
    }
    let named = |urls: &[String]| urls.iter().map(|url| format!("{name}={url}")).collect::<Vec<_>>().join(",");
    let only_in = |a: &[String], b: &[String]| a.iter().filter(|url| !b.contains(url)).cloned().collect::<Vec<_>>();
    let (missing, extra, all) = (only_in(listed, &advertised), only_in(&advertised, listed), advertised.join(","));
    // Where etcd means to print the listed URLs, it prints the advertised ones.
    let error = match (missing.is_empty(), extra.is_empty()) {
        (false, _) => {
            format!("--initial-cluster has {} but missing from --initial-advertise-peer-urls={all}", named(&missing))
        }
        (_, false) => format!(
            "--initial-advertise-peer-urls has {} but missing from --initial-cluster={}",
            extra.join(","),
            named(&advertised)
        ),
        _ => format!("failed to resolve {all} to match --initial-cluster={}", named(&advertised)),
    };
    let message = format!(
        "The member advertises {}, but its entry in --initial-cluster has {}.",
        list(&advertised),
        list(listed)
    );
    Err(Obstacle::new(
        FindingCode::AdvertisedUrlsDiffer,
        message,
        "Write the same URLs in --initial-advertise-peer-urls and in that entry.",
    )
    .quoting(error))
}

fn check_duplicates(entries: &[(&str, String)]) -> Step {
    let mut seen = BTreeSet::new();
    let Some((_, url)) = entries.iter().find(|entry| !seen.insert(&entry.1)) else { return Ok(()) };
    let mut pairs: Vec<String> = entries.iter().map(|(name, url)| format!("{name}={url}")).collect();
    pairs.sort_unstable();
    Err(Obstacle::new(
        FindingCode::DuplicatePeerUrl,
        format!("--initial-cluster lists {url} twice."),
        "List each peer URL once.",
    )
    .quoting(format!("initial cluster {} has duplicate url", pairs.join(","))))
}
