//! Host names, as this machine resolves them.

use std::net::{IpAddr, ToSocketAddrs};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// The addresses of each name that resolves in time. One that fails here may resolve elsewhere, so it stays unknown.
pub(super) fn look_up<'a>(names: impl Iterator<Item = &'a String>, limit: Duration) -> Vec<(String, Vec<IpAddr>)> {
    let (started, (sender, receiver)) = (Instant::now(), mpsc::channel());
    for name in names.cloned() {
        let sender = sender.clone();
        thread::spawn(move || {
            let addresses = (name.as_str(), 0).to_socket_addrs().ok()?.map(|address| address.ip()).collect();
            sender.send((name, addresses)).ok()
        });
    }
    drop(sender);
    std::iter::from_fn(|| receiver.recv_timeout(limit.saturating_sub(started.elapsed())).ok()).collect()
}
