//! A replicated key-value service on the driver, as real processes that talk over TCP and keep their data on disk.
//!
//! `node.rs` is the service, `disk.rs` its storage and `wire.rs` its transport. Without arguments this program starts
//! several copies of itself on loopback, and takes them through the life of a cluster.

mod demo;
mod disk;
mod node;
mod wire;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, raft_roster::StorageError>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.as_slice() {
        [] => demo::run(),
        [file, version, own, founders @ ..] => node::serve(file, version, own, founders),
        _ => Err("usage: cluster [FILE VERSION ID=HOST:PORT [FOUNDER_ID=HOST:PORT]...]".into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
