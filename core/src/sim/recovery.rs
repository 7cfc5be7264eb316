//! Forcing a new cluster out of one node's data.

use super::Simulation;
use super::node::Stop;
use super::process::Process;
use super::run::invalid;
use crate::{Error, MemberId, Result};

impl Simulation {
    pub(super) fn check_survivor(&self, id: MemberId) -> Result<()> {
        self.latest.0.require_not_removed(id)?;
        self.require_not_abandoned(id)?;
        let node = &self.nodes[self.position(id)?];
        if node.log().is_empty() {
            return invalid(format!("{} has no data to recover from", self.timeline.label(id)));
        }
        self.check_process(node, &node.rules)
    }

    pub(super) fn require_lost_quorum(&self) -> Result<()> {
        let reason = "the cluster has a quorum, and needs no recovery";
        self.most_spare_votes().map_or(Ok(()), |_| Err(Error::InvalidChange { reason: reason.into() }))
    }

    /// Old members could elect a leader of their own, and one simulation holds one cluster.
    pub(super) fn require_not_abandoned(&self, id: MemberId) -> Result<()> {
        match self.nodes[self.position(id)?].is_abandoned {
            true => invalid(format!("{} was left behind by a recovery, and must not run", self.timeline.label(id))),
            false => Ok(()),
        }
    }

    pub(super) fn force_new_cluster(&mut self, at: usize) -> Result<()> {
        let node = &self.nodes[at];
        let (config, kept) = (node.config(node.rules.clone(), self.latest.0.id()), node.log().hard_state.commit);
        let disk = Process::open(config, node.disk().remounted())?.driver.force_new_cluster()?.disk;
        for other in 0..self.nodes.len() {
            self.stop(other, if other == at { Stop::Crashed } else { Stop::Abandoned });
        }
        self.network.drop_messages();
        // What only the others had committed is undone, so the survivor's state is the newest whatever its index.
        self.timeline.history.retain(|outcome| outcome.index <= kept);
        self.latest.1 = 0;
        self.nodes[at].replace_disk(disk.remounted());
        self.start(at);
        Ok(())
    }
}
