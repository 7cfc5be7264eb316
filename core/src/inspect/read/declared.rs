//! The cluster that its owner wants, as a YAML file declares it.

use core::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::address::{host, is_same_socket};
use super::settings::yaml;
use super::stated_version::StatedVersion;
use super::text::paste;
use crate::inspect::words::list;
use crate::value::limits::{self, Limit};
use crate::{Error, Result};

const BYTES: Limit = Limit::new("bytes in a declared cluster", 1 << 20);
const DECLARED: Limit = Limit::new("members and spares in a declared cluster", 64);

/// The members that a cluster is to have, and the release that they are to run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DeclaredCluster {
    /// The name that the host gave the file. The command that resumes a plan reads it again.
    pub source: String,
    /// The release, such as `3.5.21` or `3.6`. Without one, any will do.
    pub version: Option<String>,
    /// The voters.
    pub members: Vec<DeclaredMember>,
    /// Machines that are no members, and may take the place of one that has died.
    pub spares: Vec<DeclaredMember>,
}

/// A member or a spare of a declared cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DeclaredMember {
    /// Its name.
    pub name: String,
    /// Its peer URLs.
    pub peer_urls: Vec<String>,
    /// What it fails together with, such as a rack or an availability zone.
    #[serde(default)]
    pub zone: Option<String>,
}

impl DeclaredMember {
    /// A member that is in no zone.
    pub fn new(name: impl Into<String>, peer_urls: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { name: name.into(), peer_urls: peer_urls.into_iter().map(Into::into).collect(), zone: None }
    }

    pub(crate) fn listens_at(&self, urls: &[String]) -> bool {
        self.peer_urls.iter().any(|own| urls.iter().any(|url| is_same_socket(own, url)))
    }
}

impl DeclaredCluster {
    /// The zone of the member or spare that has one of these peer URLs or, failing that, this name.
    #[doc(hidden)]
    pub fn zone_of(&self, name: &str, peer_urls: &[String]) -> Option<&str> {
        let by_url = self.all().find(|declared| declared.listens_at(peer_urls));
        by_url.or_else(|| self.all().find(|declared| declared.name == name))?.zone.as_deref()
    }

    /// The file that [`read_declared`] reads as this cluster.
    pub fn to_yaml(&self) -> String {
        let mut text = self.version.as_deref().map(|it| format!("version: {}\n", quote(it))).unwrap_or_default();
        for (key, members) in [("members", &self.members), ("spares", &self.spares)] {
            if !members.is_empty() {
                text += &format!("{key}:\n");
            }
            for DeclaredMember { name, peer_urls, zone } in members {
                let urls: Vec<String> = peer_urls.iter().map(|url| quote(url)).collect();
                text += &format!("  - name: {}\n    peer-urls: [{}]\n", quote(name), urls.join(", "));
                text.extend(zone.as_deref().map(|zone| format!("    zone: {}\n", quote(zone))));
            }
        }
        text
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &DeclaredMember> {
        self.members.iter().chain(&self.spares)
    }

    /// The error for something that is wrong with it, which names its file.
    pub(crate) fn malformed(&self, reason: impl ToString) -> Error {
        let file = if self.source.is_empty() { String::new() } else { format!(" {:?}", self.source) };
        Error::malformed(&format!("declared cluster{file}"), reason.to_string())
    }

    /// Says what is wrong under any rules. The syntax of a URL depends on the rules, and is checked by a plan.
    pub(crate) fn check(&self) -> Result<(), String> {
        DECLARED.check(self.all().count()).map_err(|error| error.to_string())?;
        if let Some(Err(error)) = self.version.as_deref().map(StatedVersion::read) {
            return Err(error.to_string());
        }
        if self.members.is_empty() {
            return Err("it lists no member under \"members\"".into());
        }
        for (at, DeclaredMember { name, peer_urls, .. }) in self.all().enumerate() {
            limits::PEER_URLS.check(peer_urls.len()).map_err(|error| error.to_string())?;
            // These would change the meaning of `--initial-cluster`.
            let is_unfit = |c: char| c.is_control() || matches!(c, ',' | '=');
            if name.is_empty() || name.starts_with('-') || name.contains(is_unfit) || name.trim() != name {
                return Err(format!("{name:?} cannot be a member's name in --initial-cluster"));
            }
            if peer_urls.is_empty() {
                return Err(format!("{name:?} has no peer URL"));
            }
            if let Some(url) = peer_urls.iter().find(|url| url.trim().is_empty() || url.contains(',')) {
                return Err(format!("{url:?} is empty or has a comma; give each peer URL as an item of its own"));
            }
            if let Some(url) =
                peer_urls.iter().find(|url| host(url).parse().is_ok_and(|it: IpAddr| it.is_unspecified()))
            {
                return Err(format!("{name:?} has the peer URL {url:?}, which no peer can dial; give its own address"));
            }
            for earlier in self.all().take(at) {
                if earlier.name == *name {
                    return Err(format!("the name {name:?} is given twice"));
                }
                if earlier.listens_at(peer_urls) {
                    return Err(format!("{:?} and {name:?} have the same host and port", earlier.name));
                }
            }
        }
        Ok(())
    }
}

/// Reads a declared cluster from YAML: `version`, and `members` and `spares` as lists of `name`, `peer-urls` and `zone`.
///
/// A key that is unknown or repeated is an error, since either could drop a member unnoticed.
pub fn read_declared(source: &str, bytes: &[u8]) -> Result<DeclaredCluster> {
    BYTES.check(bytes.len())?;
    let read = || {
        let mut documents = yaml::read_strictly(&paste::decode(bytes)?)?;
        documents.retain(|document| !document.is_null());
        let top = match documents.as_slice() {
            [] => return Err("it is empty".into()),
            [top] => mapping(top, "the file", &["version", "members", "spares"])?,
            _ => return Err("it holds more than one YAML document".into()),
        };
        let declared = DeclaredCluster {
            source: source.into(),
            version: text(top, "version", "the file")?,
            members: members(top, "members")?,
            spares: members(top, "spares")?,
        };
        declared.check().map(|()| declared)
    };
    read().map_err(|reason: String| Error::malformed(&format!("declared cluster {source:?}"), reason))
}

fn members(top: &Map<String, Value>, key: &str) -> Result<Vec<DeclaredMember>, String> {
    let items = match top.get(key) {
        None | Some(Value::Null) => return Ok(Vec::new()),
        Some(Value::Array(items)) => items,
        Some(_) => return Err(format!("{key:?} must be a list, in which each item starts with \"- name:\"")),
    };
    let member = |(number, item): (usize, &Value)| {
        let place = format!("item {number} of {key:?}");
        let item = mapping(item, &place, &["name", "peer-urls", "zone"])?;
        let urls: Option<Vec<&str>> = match item.get("peer-urls") {
            None | Some(Value::Null) => return Err(format!("{place} has no \"peer-urls\"")),
            // As in etcd's own configuration file.
            Some(Value::String(urls)) => Some(urls.split(',').collect()),
            Some(urls) => urls.as_array().and_then(|urls| urls.iter().map(Value::as_str).collect()),
        };
        let urls = urls.ok_or_else(|| format!("\"peer-urls\" in {place} must be a list of URLs"))?;
        let name = text(item, "name", &place)?.ok_or_else(|| format!("{place} has no \"name\""))?;
        let zone = text(item, "zone", &place)?.filter(|zone| !zone.is_empty());
        Ok(DeclaredMember { zone, ..DeclaredMember::new(name, urls.into_iter().map(str::trim)) })
    };
    (1..).zip(items).map(member).collect()
}

fn mapping<'a>(value: &'a Value, place: &str, keys: &[&str]) -> Result<&'a Map<String, Value>, String> {
    let known = list(keys.iter().map(|key| format!("{key:?}")));
    let mapping = value.as_object().ok_or_else(|| format!("{place} must be a mapping with the keys {known}"))?;
    match mapping.keys().find(|key| !keys.contains(&key.as_str())) {
        Some(key) => Err(format!("{place} has the unknown key {key:?}; the keys are {known}")),
        None => Ok(mapping),
    }
}

fn text(mapping: &Map<String, Value>, key: &str, place: &str) -> Result<Option<String>, String> {
    match mapping.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.clone())),
        Some(_) => Err(format!("{key:?} in {place} must be a single value")),
    }
}

/// In ASCII and in quotes, so that no reader takes it for a number, and no terminal for a command.
fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => format!("\\U{:08X}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
