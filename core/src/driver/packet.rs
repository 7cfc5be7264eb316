//! What members send each other.

use protobuf::Message as _;
use raft::eraftpb;

use crate::codec::proto::{Message, message};
use crate::{ClusterId, Error, MemberId, Result, Version};

const MAGIC: &[u8] = b"RRP";
const FORMAT: u8 = 1;
const WHAT: &str = "packet";

/// A message from one member to another. The transport may lose, double or reorder packets, but must not alter them or
/// let strangers send them.
#[derive(Clone, Debug, PartialEq)]
pub struct Packet {
    pub(super) address: String,
    pub(crate) to: MemberId,
    pub(crate) from: MemberId,
    /// A newcomer knows no addresses yet, so the sender gives its own.
    pub(super) reply_address: String,
    pub(super) cluster_id: Option<ClusterId>,
    pub(super) binary_version: Version,
    pub(super) cluster_version: Option<Version>,
    pub(crate) body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Body {
    Raft(Box<eraftpb::Message>),
    /// The sender hears from no leader, and asks whether it is still a member.
    Hello,
    /// The sender is a voter, and has applied the removal of the recipient.
    Removed,
}

message! {
    struct Wire<'a> {
        1 to: u64,
        2 from: u64,
        3 reply_address: &'a str,
        4 cluster_id: u64,
        5 binary_version: &'a str,
        6 cluster_version: &'a str,
        7 raft: Option<&'a [u8]>,
        8 is_removed: bool,
    }
}

impl Packet {
    /// The peer URL to send it to.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The bytes to send. They do not say where they end, so a transport over a stream sends their length first.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let raft = if let Body::Raft(message) = &self.body { Some(message.write_to_bytes()) } else { None };
        let raft = raft.transpose().map_err(|error| Error::malformed(WHAT, error))?;
        let wire = Wire {
            to: self.to.0,
            from: self.from.0,
            reply_address: &self.reply_address,
            cluster_id: self.cluster_id.map_or(0, |id| id.0),
            binary_version: &self.binary_version.to_string(),
            cluster_version: &self.cluster_version.as_ref().map(Version::to_string).unwrap_or_default(),
            raft: raft.as_deref(),
            is_removed: self.body == Body::Removed,
        };
        Ok([MAGIC, &[FORMAT], &wire.encode()].concat())
    }

    /// Reads what [`encode`](Self::encode) wrote. The result has no address, since it has arrived.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let Some([format @ 1..=u8::MAX, rest @ ..]) = bytes.strip_prefix(MAGIC) else {
            return Err(Error::malformed(WHAT, "it was not made by this library"));
        };
        if *format > FORMAT {
            return Err(Error::NewerFormat { what: WHAT.into(), found: (*format).into(), supported: FORMAT.into() });
        }
        let wire: Wire = Message::decode(WHAT, rest)?;
        let raft = wire.raft.map(eraftpb::Message::parse_from_bytes).transpose();
        Ok(Self {
            address: String::new(),
            to: MemberId(wire.to),
            from: MemberId(wire.from),
            reply_address: wire.reply_address.into(),
            cluster_id: (wire.cluster_id != 0).then_some(ClusterId(wire.cluster_id)),
            binary_version: wire.binary_version.parse()?,
            cluster_version: (!wire.cluster_version.is_empty()).then(|| wire.cluster_version.parse()).transpose()?,
            body: match raft.map_err(|error| Error::malformed(WHAT, error))? {
                Some(message) => Body::Raft(Box::new(message)),
                None if wire.is_removed => Body::Removed,
                None => Body::Hello,
            },
        })
    }
}
