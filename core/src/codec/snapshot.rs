//! A snapshot: a magic number, a version byte, the replicated records, and a CRC-32C of all that.

use super::checksum;
use super::proto::{Message, message};
use crate::prelude::*;
use crate::{Error, Record, Result};

const MAGIC: &[u8] = b"raft-roster\0";
const VERSION: u8 = 1;
const WHAT: &str = "membership snapshot";

message! {
    struct Body<'a> {
        1 records: Vec<Item<'a>>,
    }
}

message! {
    struct Item<'a> {
        1 bucket: &'a str,
        2 key: &'a str,
        3 value: &'a [u8],
    }
}

pub(crate) fn encode(records: &[Record]) -> Vec<u8> {
    let records = records.iter().map(|Record { bucket, key, value }| Item { bucket, key, value }).collect();
    let mut bytes = [MAGIC, &[VERSION], &Body { records }.encode()].concat();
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
    let Body { records } = Message::decode(WHAT, body)?;
    let own = |item: &Item| Record { bucket: item.bucket.into(), key: item.key.into(), value: item.value.into() };
    Ok(records.iter().map(own).collect())
}
