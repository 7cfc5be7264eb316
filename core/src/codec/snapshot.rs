//! A snapshot: a magic number, a version byte, the replicated records, and a CRC-32C of all that.

use prost::Message;

use super::{checksum, decode_proto};
use crate::{Error, Record, Result};

const MAGIC: &[u8] = b"raft-roster\0";
const VERSION: u8 = 1;
const WHAT: &str = "membership snapshot";

#[derive(Message)]
struct Body {
    #[prost(message, repeated, tag = "1")]
    records: Vec<Item>,
}

#[derive(Message)]
struct Item {
    #[prost(string, tag = "1")]
    bucket: String,
    #[prost(string, tag = "2")]
    key: String,
    #[prost(bytes = "vec", tag = "3")]
    value: Vec<u8>,
}

pub(crate) fn encode(records: Vec<Record>) -> Vec<u8> {
    let records = records.into_iter().map(|Record { bucket, key, value }| Item { bucket, key, value }).collect();
    let mut bytes = [MAGIC, &[VERSION], &Body { records }.encode_to_vec()].concat();
    bytes.extend(checksum(&bytes).to_be_bytes());
    bytes
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<Record>> {
    let Some([version @ 1..=u8::MAX, rest @ ..]) = bytes.strip_prefix(MAGIC) else {
        return Err(Error::malformed(WHAT, "it was not made by this library"));
    };
    if *version > VERSION {
        return Err(Error::NewerFormat { what: WHAT.into(), found: (*version).into(), supported: VERSION.into() });
    }
    let intact = |(_, crc): &(&[u8], &[u8; 4])| checksum(&bytes[..bytes.len() - 4]).to_be_bytes() == **crc;
    let (body, _) =
        rest.split_last_chunk().filter(intact).ok_or_else(|| Error::malformed(WHAT, "it is cut short or damaged"))?;
    let Body { records } = decode_proto(WHAT, body)?;
    Ok(records.into_iter().map(|Item { bucket, key, value }| Record { bucket, key, value }).collect())
}
