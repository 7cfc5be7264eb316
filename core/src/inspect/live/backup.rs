//! Where to get a snapshot, and how to read etcd's stream of it. The host keeps the bytes, which may be gigabytes.

use super::call::Call;
use super::observer::Observer;
use crate::Result;
use crate::codec::proto::{Message, message};
use crate::inspect::assess::assess;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::read::evidence::Evidence;

impl Observer {
    /// The call that streams a snapshot from the best voter in the last look, whose evidence this is. There is none if
    /// no voter with sound data has answered. Its `timeout_ms` is for each message.
    ///
    /// Give each message of the stream to [`snapshot_piece`]. The pieces are the file that `etcdctl snapshot save` writes.
    #[doc(hidden)]
    pub fn snapshot_call(&self, evidence: &Evidence) -> Result<Option<Call>> {
        let options = AdviceOptions::default();
        let assessment = assess(evidence, &options)?;
        let seen = assessment.observations();
        let is_sound = |voter: &&MemberStatus| !assessment.flaws.of(voter.id, &seen).any(|flaw| flaw.is_bad_data());
        let voters = assessment.members.all.iter().filter(|member| member.may_vote()).filter(is_sound);
        let answering = voters.filter_map(|voter| Some((voter, self.endpoint_of(voter.id)?)));
        let best = answering.max_by_key(|(voter, _)| (Some(voter.id) == seen.leader, voter.raft_index));
        Ok(best.map(|(_, endpoint)| self.session.stream(endpoint, "/etcdserverpb.Maintenance/Snapshot")))
    }
}

/// The bytes of the file that one message of the stream holds.
#[doc(hidden)]
pub fn snapshot_piece(message: &[u8]) -> Result<&[u8]> {
    Piece::decode("piece of a snapshot", message).map(|piece| piece.blob)
}

message! { struct Piece<'a> { 3 blob: &'a [u8] } }
