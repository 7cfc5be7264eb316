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

/// CRC-32C. The faster crate that reads WALs needs `std`.
pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    CRC.checksum(bytes)
}
