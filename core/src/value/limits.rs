//! Bounds far above any real cluster, which keep hostile input from costing much.

use crate::{Error, Result};

pub(crate) struct Limit {
    what: &'static str,
    most: usize,
}

pub(crate) const MEMBERS: Limit = Limit::new("members in a cluster", 1024);
pub(crate) const PEER_URLS: Limit = Limit::new("peer URLs of a member", 64);
pub(crate) const CHANGE_BYTES: Limit = Limit::new("bytes in an encoded change", 1 << 20);
pub(crate) const INITIAL_CLUSTER_BYTES: Limit = Limit::new("bytes in an initial cluster", 1 << 20);

impl Limit {
    pub(crate) const fn new(what: &'static str, most: usize) -> Self {
        Self { what, most }
    }

    pub(crate) fn check(&self, found: usize) -> Result<()> {
        if found <= self.most {
            return Ok(());
        }
        Err(Error::LimitExceeded { what: self.what.into(), limit: self.most as u64 })
    }
}
