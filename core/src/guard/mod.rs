//! Decisions that also need to know what the host sees. They run when proposing, never when applying.

mod etcd;
pub(crate) mod leader;
pub(crate) mod observations;
pub(crate) mod progress;
mod service;
pub(crate) mod versions;

use crate::{Change, Cluster, Error, Observations, Result};
use observations::View;

impl Cluster {
    /// Whether a request for this change would be accepted: the guards, and then validation.
    ///
    /// Under etcd's rules this is the answer of that release, which accepts some unsafe changes.
    /// Under service rules a change passes only if the voters that are up are a quorum before and
    /// after it. If the answer depends on something unobserved, it is [`Error::NotObserved`].
    pub fn check(&self, change: &Change, observations: &Observations) -> Result<()> {
        self.admit(change.clone(), observations).map(drop)
    }

    /// Gives the change as it should enter the log.
    pub(crate) fn admit(&self, mut change: Change, observations: &Observations) -> Result<Change> {
        let view = View::new(self, observations);
        if self.rules.is_etcd() {
            etcd::accept_request(&view, &mut change)?;
            etcd::guard(&view, &change)?;
        }
        if let Some(index) = observations.pending_index.filter(|_| change.reconfigures()) {
            return Err(Error::ChangePending { index });
        }
        self.validate(&change)?;
        if !self.rules.is_etcd() {
            service::guard(&view, &change)?;
        }
        versions::guard(&view, &change)?;
        Ok(change)
    }

    /// The change that the leader should propose by itself now, if any.
    ///
    /// That is to leave a joint configuration, move the cluster version, or end a finished
    /// downgrade. It follows from the state alone, so a new leader picks up where the last one
    /// stopped. Ask every few seconds, and after each change.
    pub fn due_change(&self, observations: &Observations) -> Option<Change> {
        let view = View::new(self, observations);
        if !view.is_leader() || observations.pending_index.is_some() {
            return None;
        }
        if self.configuration.is_joint() {
            return Some(Change::LeaveJoint {});
        }
        if let Some(version) = self.decide_version(observations) {
            return Some(Change::SetVersion { version });
        }
        self.is_downgrade_finished(observations).then_some(Change::CancelDowngrade {})
    }
}
