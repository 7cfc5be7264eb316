//! Endpoints, as etcdctl takes them and as a host is given them.

use core::net::Ipv6Addr;

use crate::{Error, Result};

/// An endpoint as `scheme://address`. With `use_tls`, one whose scheme leaves that open gets TLS, as in etcdctl.
pub(super) fn spell(text: &str, use_tls: bool) -> Result<String> {
    let invalid = |reason: String| Err(Error::InvalidArgument { reason });
    let text = text.trim();
    if let Some((scheme @ ("unix" | "unixs"), path)) = text.split_once(':') {
        return match path.strip_prefix("//").unwrap_or(path) {
            "" => invalid(format!("{text:?} is not an endpoint, since it names no socket")),
            path => Ok(format!("{}://{path}", if use_tls { "unixs" } else { scheme })),
        };
    }
    // What stands before the `@` may be a password, so this endpoint is not quoted.
    if text.contains('@') {
        return invalid("an endpoint contains a user name; give the user as a separate option".into());
    }
    let (scheme, address) = text.split_once("://").unwrap_or((if use_tls { "https" } else { "http" }, text));
    let (scheme, address) = (scheme.to_ascii_lowercase(), address.strip_suffix('/').unwrap_or(address));
    if !matches!(scheme.as_str(), "http" | "https") || !is_host_and_port(address) {
        return invalid(format!(
            "{text:?} is not an endpoint; expected http://HOST:PORT, https://HOST:PORT, HOST:PORT or unix://PATH"
        ));
    }
    Ok(format!("{scheme}://{address}"))
}

pub(super) fn scheme(endpoint: &str) -> &str {
    endpoint.split_once("://").map_or("", |(scheme, _)| scheme)
}

fn is_host_and_port(address: &str) -> bool {
    let (host, port) = address.rsplit_once(':').filter(|_| !address.ends_with(']')).unwrap_or((address, "0"));
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(ip) => ip.parse::<Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)),
    };
    is_host && !port.starts_with('+') && port.parse::<u16>().is_ok()
}
