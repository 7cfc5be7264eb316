//! 64-bit IDs, and the hashes from which etcd derives them.

use core::fmt;
use core::str::FromStr;

use sha1::{Digest, Sha1};

use super::sort::sorted;
use crate::Error;
use crate::prelude::*;

macro_rules! id {
    ($(#[$doc:meta])* $type:ident) => {
        $(#[$doc])*
        ///
        /// As text and in JSON it is lower-case hex without padding, as etcd prints IDs.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub u64);

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::LowerHex::fmt(&self.0, f)
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                parse_hex(text).map(Self)
            }
        }

        impl From<u64> for $type {
            fn from(id: u64) -> Self {
                Self(id)
            }
        }

        impl From<$type> for u64 {
            fn from(id: $type) -> Self {
                id.0
            }
        }

        super::serde_as_text!($type, "A 64-bit ID as a string of hex digits");
    };
}

id! {
    /// Identifies a member for life: once removed, it is never accepted again. Zero is not an ID.
    MemberId
}

id! {
    /// Identifies a cluster. It is fixed when the cluster is founded.
    ClusterId
}

id! {
    /// Identifies a proposal, so that its proposer can learn how it ended. Zero is not an ID.
    RequestId
}

impl MemberId {
    /// The ID that etcd gives a member with these peer URLs, which must be in etcd's spelling.
    ///
    /// A founder is hashed with the cluster token and no time; a member added later with an empty
    /// token and the time of the request.
    pub fn derive(peer_urls: &[impl AsRef<str>], token: &str, unix_seconds: Option<i64>) -> Self {
        let mut hash = Sha1::new();
        match peer_urls {
            [only] => hash.update(only.as_ref()),
            several => sorted(several.iter().map(AsRef::as_ref)).iter().for_each(|url| hash.update(url)),
        }
        hash.update(token);
        if let Some(seconds) = unix_seconds {
            hash.update(seconds.to_string());
        }
        Self(leading_bits(hash))
    }

    /// `to_string`, at a third of the cost.
    pub(crate) fn hex(self) -> String {
        let digits: [u8; 16] = core::array::from_fn(|at| b"0123456789abcdef"[(self.0 >> (60 - 4 * at)) as usize & 0xf]);
        let zeros = self.0.max(1).leading_zeros() as usize / 4;
        str::from_utf8(&digits[zeros..]).unwrap_or_default().into()
    }
}

impl ClusterId {
    /// The ID that etcd gives a cluster with these founders.
    pub fn derive(founders: impl IntoIterator<Item = MemberId>) -> Self {
        let mut hash = Sha1::new();
        sorted(founders).iter().for_each(|id| hash.update(id.0.to_be_bytes()));
        Self(leading_bits(hash))
    }
}

fn leading_bits(hash: Sha1) -> u64 {
    hash.finalize().iter().take(8).fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn parse_hex(text: &str) -> Result<u64, Error> {
    // `from_str_radix` takes a plus sign, and etcd does not.
    match u64::from_str_radix(text, 16) {
        Ok(id) if !text.starts_with('+') => Ok(id),
        _ => Err(Error::InvalidId { text: text.into() }),
    }
}
