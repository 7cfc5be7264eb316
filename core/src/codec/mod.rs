//! Bytes: log entries, stored records and snapshots.

pub(crate) mod carrier;
pub(crate) mod entry;
pub(crate) mod envelope;
pub(crate) mod etcd;
pub(crate) mod go_json;
pub(crate) mod proto;
#[cfg(feature = "raft-rs")]
mod raft_rs;
pub(crate) mod record;
pub(crate) mod snapshot;
pub(crate) mod stored;
mod v2_store;

/// CRC-32C. The faster crate that reads WALs has 8 kB of tables, and the browser does without even the one here.
pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    type Table = crc::Table<{ if cfg!(target_family = "wasm") { 0 } else { 1 } }>;
    const CRC: crc::Crc<u32, Table> = crc::Crc::<u32, Table>::new(&crc::CRC_32_ISCSI);
    CRC.checksum(bytes)
}
