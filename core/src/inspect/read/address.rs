//! The parts of a URL or an endpoint, as people and etcdctl write them.

/// A URL without its scheme and trailing slash, which is how etcdctl may be given an endpoint.
pub(crate) fn address(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/')
}

/// The host of a URL, without brackets.
pub(crate) fn host(url: &str) -> &str {
    let address = address(url);
    address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']'])
}

/// Whether two URLs name one host and port, on which only one process can listen, whatever their schemes.
pub(crate) fn is_same_socket(a: &str, b: &str) -> bool {
    let socket = |url| address(url).to_ascii_lowercase().replacen("localhost:", "127.0.0.1:", 1);
    socket(a) == socket(b)
}

/// Whether a URL leads whoever dials it to their own machine, as a loopback or an unspecified address does.
pub(crate) fn is_local(url: &str) -> bool {
    let is_own = |address: core::net::IpAddr| address.is_loopback() || address.is_unspecified();
    url.starts_with("unix")
        || host(url).eq_ignore_ascii_case("localhost")
        || host(url).parse().is_ok_and(|address: core::net::IpAddr| is_own(address.to_canonical()))
}

/// Whether somebody hid the host before sharing the text, so that equal URLs may stand for different ones.
pub(crate) fn is_masked(url: &str) -> bool {
    let host = host(url);
    let is_crossed_out = |label: &str| !label.is_empty() && label.chars().all(|c| c.eq_ignore_ascii_case(&'x'));
    let is_numeric = |label: &str| label.chars().all(|c| c.is_ascii_digit() || c.eq_ignore_ascii_case(&'x'));
    let labels = || host.split('.');
    host.contains(['<', '*'])
        || host.eq_ignore_ascii_case("redacted")
        || (host.len() > 2 && labels().all(is_numeric) && labels().any(is_crossed_out))
}
