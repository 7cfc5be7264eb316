//! What a member asks of the cluster: for its host, and by itself.

use super::{Driver, Service};
use crate::{Change, Error, Member, MemberId, RequestId, Result, Storage};

impl<D: Storage, S: Service> Driver<D, S> {
    /// Moves the clock on by one tick, and proposes what is due: the leader's changes of version and its way out of a joint
    /// configuration, and this member's name.
    pub fn tick(&mut self) {
        if self.failure.is_some() {
            return;
        }
        self.raft.tick();
        self.tick_peers();
        self.ticks_to_chores = self.ticks_to_chores.saturating_sub(1);
        if self.ticks_to_chores == 0 {
            self.ticks_to_chores = self.config.raft.election_tick;
            let due = self.is_leader().then(|| self.cluster().due_change(&self.observations())).flatten();
            // What is refused now is due again later.
            self.unpublished().into_iter().chain(due).for_each(|change| drop(self.request(change)));
        }
    }

    /// Hands Raft an entry of the service's own. A follower passes it on to the leader.
    ///
    /// Raft may lose it without a word, so a client waits for it to be applied, with a timeout.
    pub fn submit(&mut self, data: Vec<u8>) -> Result<()> {
        if data.is_empty() {
            return Err(Error::InvalidArgument { reason: "an entry must not be empty, as Raft's own are".into() });
        }
        self.require_leader()?;
        self.raft.propose(Vec::new(), data).map_err(|_| Error::NotLeader {})
    }

    /// Proposes a change, if this member leads and the guards accept it. The [machine](Self::machine) tells its fate.
    pub fn propose(&mut self, change: Change) -> Result<RequestId> {
        if self.is_leader() { self.request(change) } else { Err(Error::NotLeader {}) }
    }

    /// Asks another voter to take over from this member as leader.
    pub fn move_leader(&mut self, id: MemberId) -> Result<()> {
        self.cluster().check_move_leader(id, &self.observations())?;
        self.raft.transfer_leader(id.0);
        Ok(())
    }

    fn request(&mut self, change: Change) -> Result<RequestId> {
        let change = self.machine.admit(change, &self.observations())?;
        // A member leads a term in one run only, so the term keeps a leader's IDs from repeating after a restart.
        self.requests = self.requests.wrapping_add(1);
        let id = RequestId((self.raft.raft.term << 32) | u64::from(self.requests));
        self.propose_unchecked(&change, id).map(|()| id)
    }

    /// The guards are the caller's business.
    pub(crate) fn propose_unchecked(&mut self, change: &Change, id: RequestId) -> Result<()> {
        self.require_leader()?;
        let proposal = self.machine.propose_unchecked(change, id)?;
        self.raft.step(proposal.into()).map_err(|_| Error::NotLeader {})?;
        if self.is_leader() {
            self.machine.appended(id, self.raft.raft.term, self.raft.raft.raft_log.last_index());
        }
        Ok(())
    }

    /// Whether Raft would take a proposal now. It takes none while leadership is being handed over.
    pub(crate) fn require_leader(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.leader().filter(|_| self.raft.raft.lead_transferee.is_none()).map(drop).ok_or(Error::NotLeader {})
    }

    /// Each run publishes its attributes once, and leaves later changes to them alone.
    fn unpublished(&mut self) -> Option<Change> {
        let Member { id, name, client_urls, .. } = &self.config.member;
        let listed = self.machine.cluster().member(*id)?;
        self.has_published |= name.is_empty() || (&listed.name, &listed.client_urls) == (name, client_urls);
        (!self.has_published).then(|| Change::UpdateAttributes {
            id: *id,
            name: name.clone(),
            client_urls: client_urls.clone(),
        })
    }
}
