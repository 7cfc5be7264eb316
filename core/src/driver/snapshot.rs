//! A Raft snapshot, whose data holds the machine's state and the service's.

use raft::eraftpb::Snapshot;

use crate::codec::proto::{Message, message};
use crate::{Configuration, Result};

message! {
    struct Parts<'a> {
        1 roster: &'a [u8],
        2 service: &'a [u8],
    }
}

pub(crate) fn join(
    roster: &[u8],
    service: &[u8],
    configuration: &Configuration,
    (index, term): (u64, u64),
) -> Snapshot {
    let mut snapshot = Snapshot::default();
    snapshot.set_data(Parts { roster, service }.encode().into());
    let metadata = snapshot.mut_metadata();
    (metadata.index, metadata.term) = (index, term);
    metadata.set_conf_state(configuration.into());
    snapshot
}

/// The machine's part, and the service's.
pub(super) fn split(snapshot: &Snapshot) -> Result<(&[u8], &[u8])> {
    let Parts { roster, service } = Message::decode("Raft snapshot", snapshot.get_data())?;
    Ok((roster, service))
}
