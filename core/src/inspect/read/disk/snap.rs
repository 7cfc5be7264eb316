//! `.snap` files: a Raft snapshot whose data is the v2 store.

use super::checkpoint::{Checkpoint, Witness};
use super::damaged;
use super::v2_keys::has_v2_keys;
use super::verdict::rules_at;
use crate::codec::proto::{Message, message, varint};
use crate::{Cluster, Configuration, Result};

message! {
    struct File<'a> {
        1 checksum: u64,
        2 snapshot: &'a [u8],
    }
}

message! {
    struct Snapshot<'a> {
        1 store: Option<&'a [u8]>,
        2 metadata: Option<Metadata>,
    }
}

message! {
    struct Metadata {
        1 configuration: Option<ConfState>,
        2 index: u64,
        3 term: u64,
    }
}

message! {
    struct ConfState {
        1 voters: Vec<u64>,
        2 learners: Vec<u64>,
        3 voters_outgoing: Vec<u64>,
        4 learners_next: Vec<u64>,
    }
}

/// Whether the checksum and two lengths are followed by the start of a v2 store.
pub(super) fn is_snap(mut leading: &[u8]) -> bool {
    let [first, _, second, _, third, _] = [(); 6].map(|()| varint(&mut leading));
    [first, second, third] == [0x08, 0x12, 0x0a].map(Ok) && leading.starts_with(b"{\"")
}

pub(super) fn read(name: &str, bytes: &[u8]) -> Result<Checkpoint> {
    let fault = |why: &dyn std::fmt::Display| damaged(".snap file", name, why);
    let File { checksum, snapshot } =
        File::read(bytes).map_err(|_| fault(&"it is cut short, or is another kind of file"))?;
    if snapshot.is_empty() {
        return Err(fault(&"it is empty"));
    }
    if u64::from(crc32c::crc32c(snapshot)) != checksum {
        return Err(fault(&"it fails its checksum"));
    }
    let Snapshot { store, metadata } = Message::decode("Raft snapshot", snapshot).map_err(|why| fault(&why))?;
    let (store, Metadata { configuration, index, term }) =
        store.zip(metadata).ok_or_else(|| fault(&"it holds no Raft snapshot"))?;
    let mut cluster = Cluster::from_v2_store(rules_at(None, None)?, store).map_err(|why| fault(&why))?;
    if let Some(ConfState { voters, learners, voters_outgoing, learners_next }) = configuration {
        cluster.configuration = Configuration::from_lists([voters, learners, voters_outgoing, learners_next]);
    }
    let witness =
        Witness::Snap { name: name.into(), term, has_v2_keys: has_v2_keys(store).map_err(|why| fault(&why))? };
    Ok(Checkpoint { cluster, index, witness, overrides: true })
}
