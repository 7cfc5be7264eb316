//! Checks of what a host's Raft holds, for mistakes that would otherwise go unnoticed or make Raft panic.

use crate::prelude::*;
use crate::value::sort::distinct;
use crate::{Configuration, Error, Machine, MemberId, Result};

impl Machine {
    /// Fails with [`Error::ConfigurationMismatch`] unless Raft has this machine's configuration.
    ///
    /// Call it with the configuration that Raft reports once it has started, and after each change that it is handed.
    pub fn check_raft_configuration(&self, raft: &Configuration) -> Result<()> {
        let own = self.cluster().configuration();
        let roles = |of: &Configuration, id: &MemberId| {
            [&of.voters, &of.learners, &of.voters_outgoing, &of.learners_next].map(|ids| ids.contains(id))
        };
        let members: Vec<MemberId> =
            distinct(own.ids().chain(raft.ids()).filter(|id| roles(own, id) != roles(raft, id)));
        if members.is_empty() { Ok(()) } else { Err(Error::ConfigurationMismatch { members }) }
    }

    /// Fails with [`Error::LogLost`] if this member has acknowledged more of the log than it has.
    ///
    /// Call it before handing Raft a heartbeat from the present leader, whose commit index is `acknowledged`. Both Raft
    /// libraries panic on such a heartbeat, which a member gets if it comes back with an empty disk under its old ID.
    pub fn check_log(&self, last_index: u64, acknowledged: u64) -> Result<()> {
        if acknowledged > last_index { Err(Error::LogLost { last_index, acknowledged }) } else { Ok(()) }
    }
}
