//! Peer URLs as etcd reads them.
//!
//! Member IDs hash the text that Go's `net/url` writes back, which keeps host case, default ports
//! and IPv6 spelling. A WHATWG parser rewrites those, and would derive other IDs.

use alloc::borrow::Cow;
use core::fmt::{self, Write};
use core::net::Ipv6Addr;

use super::bytes::split_run;
use crate::prelude::*;

/// Why a URL is refused, in etcd's or Go's words.
type Reason = String;

/// A parsed URL. Each part is held as Go would write it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Url {
    pub(crate) scheme: String,
    /// `//`, where the written form has it.
    slashes: bool,
    /// With its `@`.
    user: String,
    /// With its port.
    pub(crate) host: String,
    pub(crate) path: String,
    /// What follows the scheme when no slash does.
    opaque: String,
    /// The query and fragment, with their `?` and `#`.
    tail: String,
}

impl Url {
    /// Checks `text` as etcd checks a peer URL, and gives etcd's spelling of it.
    pub(crate) fn spell(text: &str, unix_paths: bool) -> Result<Cow<'_, str>, Reason> {
        if is_plain(text) {
            return Ok(text.into());
        }
        let text = text.trim();
        let url = Self::parse(text)?;
        if !url.is_unix() && !matches!(url.scheme.as_str(), "http" | "https") {
            return Err(format!("URL scheme must be http, https, unix, or unixs: {text}"));
        }
        if !(url.is_unix() && unix_paths) {
            if url.host_and_port().is_none() {
                return Err(format!("URL address does not have the form \"host:port\": {text}"));
            }
            if !url.path.is_empty() {
                return Err(format!("URL must not contain a path: {text}"));
            }
        }
        Ok(url.to_string().into())
    }

    pub(crate) fn parse(text: &str) -> Result<Self, Reason> {
        let (head, fragment) = text.split_once('#').unwrap_or((text, ""));
        let mut url = Self::parse_head(head).map_err(|why| format!("parse {head:?}: {why}"))?;
        if !fragment.is_empty() {
            let fragment = respell(fragment, Part::Fragment).map_err(|why| format!("parse {text:?}: {why}"))?;
            url.tail = format!("{}#{fragment}", url.tail);
        }
        Ok(url)
    }

    fn parse_head(text: &str) -> Result<Self, Reason> {
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return Err("net/url: invalid control character in URL".into());
        }
        let (scheme, rest) = split_scheme(text)?;
        let (mut rest, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), tail: query.into(), ..Self::default() };

        if !rest.starts_with('/') {
            if !scheme.is_empty() {
                url.opaque = rest.into();
                // With nothing after the scheme, Go writes no slashes either.
                return Ok(url);
            }
            if rest.split('/').next().is_some_and(|segment| segment.contains(':')) {
                return Err("first path segment in URL cannot contain colon".into());
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            let authority;
            (authority, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
            let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(u, h)| (Some(u), h));
            url.host = spell_host(host, url.scheme.starts_with("http"))?;
            url.user = user.map(spell_user).transpose()?.unwrap_or_default();
            url.slashes = !after.is_empty();
        }
        url.path = respell(rest, Part::Path)?;
        Ok(url)
    }

    pub(crate) fn decoded_path(&self) -> Vec<u8> {
        unescape(&self.path, Part::Path).unwrap_or_default()
    }

    pub(crate) fn is_unix(&self) -> bool {
        matches!(self.scheme.as_str(), "unix" | "unixs")
    }

    /// The host without its brackets, and the port, which may be empty.
    pub(crate) fn host_and_port(&self) -> Option<(&str, &str)> {
        let (host, port) = self.host.rsplit_once(':')?;
        let host = match host.strip_prefix('[') {
            Some(inside) => inside.strip_suffix(']')?,
            None if host.contains(':') => return None,
            None => host,
        };
        (!host.contains(['[', ']'])).then_some((host, port))
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { scheme, user, host, path, opaque, tail, .. } = self;
        let colon = if scheme.is_empty() { "" } else { ":" };
        let slashes = if self.slashes { "//" } else { "" };
        write!(f, "{scheme}{colon}{opaque}{slashes}{user}{host}{path}{tail}")
    }
}

/// Whether it is `http[s]://name:port`, which nearly every URL is and which needs no respelling.
fn is_plain(text: &str) -> bool {
    let Some(address) = text.strip_prefix("http://").or_else(|| text.strip_prefix("https://")) else {
        return false;
    };
    let (_name, rest) = split_run!(address.as_bytes(), b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'.' | b'-');
    rest.strip_prefix(b":").is_some_and(|port| port.iter().all(u8::is_ascii_digit))
}

fn split_scheme(text: &str) -> Result<(&str, &str), Reason> {
    let in_scheme = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
    match text.split_once(':') {
        Some(("", _)) => Err("missing protocol scheme".into()),
        Some((scheme, rest))
            if scheme.starts_with(|c: char| c.is_ascii_alphabetic()) && scheme.chars().all(in_scheme) =>
        {
            Ok((scheme, rest))
        }
        _ => Ok(("", text)),
    }
}

fn spell_user(user: &str) -> Result<String, Reason> {
    if !user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte)) {
        return Err("net/url: invalid userinfo".into());
    }
    let parts = user.splitn(2, ':').map(|part| Ok(escape(&unescape(part, Part::User)?, Part::User)));
    Ok(parts.collect::<Result<Vec<_>, Reason>>()?.join(":") + "@")
}

fn spell_host(host: &str, one_colon: bool) -> Result<String, Reason> {
    let bytes = match host.rfind('[') {
        Some(0) => {
            let (inside, port) = host[1..].rsplit_once(']').ok_or("missing ']' in host")?;
            check_port(port)?;
            [b"[", unescape_ipv6(inside)?.as_slice(), b"]", port.as_bytes()].concat()
        }
        Some(_) => return Err("invalid IP-literal".into()),
        None => {
            let colon = if one_colon { host.find(':') } else { host.rfind(':') };
            check_port(&host[colon.unwrap_or(host.len())..])?;
            unescape(host, Part::Host)?
        }
    };
    Ok(escape(&bytes, Part::Host))
}

fn check_port(port: &str) -> Result<(), Reason> {
    let digits = port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_digit()));
    if port.is_empty() || digits { Ok(()) } else { Err(format!("invalid port {port:?} after host")) }
}

/// An IPv6 address, and its zone with the `%25` in front.
pub(crate) fn split_zone(host: &str) -> (&str, &str) {
    host.split_at(host.find("%25").unwrap_or(host.len()))
}

fn unescape_ipv6(text: &str) -> Result<Vec<u8>, Reason> {
    let (address, zone) = split_zone(text);
    let bytes = [unescape(address, Part::Host)?, unescape(zone, Part::Zone)?].concat();
    if zone == "%25" || address.parse::<Ipv6Addr>().is_err() {
        return Err(format!("invalid host: ParseAddr({text:?}): unable to parse IP"));
    }
    Ok(bytes)
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    User,
    Host,
    Zone,
    Path,
    Fragment,
}

impl Part {
    /// Whether Go writes this byte unescaped here.
    fn keeps(self, byte: u8) -> bool {
        let punctuation: &[u8] = match self {
            Self::User => b"-_.~$&+,;=",
            Self::Host | Self::Zone => b"-_.~$&+,;=:!'()*[]<>\"",
            Self::Path => b"-_.~$&+,;=:/@",
            Self::Fragment => b"-_.~$&+,;=:/@?!()*",
        };
        byte.is_ascii_alphanumeric() || punctuation.contains(&byte)
    }
}

/// Go keeps a path or fragment as written if that is a valid encoding, and otherwise redoes all of it.
fn respell(text: &str, part: Part) -> Result<String, Reason> {
    let bytes = unescape(text, part)?;
    let valid = text.bytes().all(|byte| part.keeps(byte) || b"!'()*[]%".contains(&byte));
    Ok(if valid { text.into() } else { escape(&bytes, part) })
}

fn unescape(text: &str, part: Part) -> Result<Vec<u8>, Reason> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        if *first != b'%' {
            if matches!(part, Part::Host | Part::Zone) && first.is_ascii() && !part.keeps(*first) {
                return Err(format!("invalid character {:?} in host name", char::from(*first).to_string()));
            }
            bytes.push(*first);
            rest = after;
            continue;
        }
        let (code, after) = rest.split_at(rest.len().min(3));
        let digit = |at: usize| char::from(*code.get(at)?).to_digit(16);
        let byte = digit(1).zip(digit(2)).map(|(high, low)| (high << 4 | low) as u8).filter(|&byte| match part {
            Part::Host => byte == b'%' || !byte.is_ascii(),
            Part::Zone => byte == b'%' || byte == b' ' || part.keeps(byte),
            _ => true,
        });
        bytes.push(byte.ok_or_else(|| format!("invalid URL escape {:?}", String::from_utf8_lossy(code)))?);
        rest = after;
    }
    Ok(bytes)
}

fn escape(bytes: &[u8], part: Part) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        if part.keeps(byte) {
            text.push(byte.into());
        } else {
            let _ = write!(text, "%{byte:02X}");
        }
    }
    text
}
