//! What a run is allowed to do, and how it is to go about it.

use serde::{Deserialize, Serialize};

use super::premise::Premise;
use crate::inspect::plan::PlanOptions;
use crate::inspect::read::evidence::Evidence;
use crate::{Error, Result};

/// How to carry out a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ApplierOptions {
    /// How to plan. A run goes by what the members report, so it refuses `assume_up` and `etcd_version`.
    pub plan: PlanOptions,
    /// Evidence from members' disks, such as shows zombies.
    pub stored: Evidence,
    /// Whether a step may interrupt the quorum.
    pub allow_downtime: bool,
    /// How long any one step may take. It is 10 minutes by default.
    pub timeout_ms: Option<u64>,
    /// Whether the host is asked again when a removal, a stop or an outage comes due that the confirmed plan lacked.
    /// Otherwise that ends the run.
    pub ask_again: bool,
    /// Whether the run looks once, sends or announces the step that is due, and ends, as a reconciler needs. It never
    /// pauses, asks for no confirmation and withdraws nothing, so its host must do its work before it begins another.
    /// It takes no lock, and does nothing while somebody holds that.
    pub one_step: bool,
    /// The name under which the run holds the lock. Without one it neither takes the lock nor heeds it.
    ///
    /// No two runs at once may have the same name, since a run takes over a lock that is held under its own.
    pub holder: Option<String>,
    /// Whether the run ends at its first step of the stage `yours`, and leaves that order standing.
    pub until_yours: bool,
    /// Whether the run ends before a swap after which the old binary cannot simply be put back.
    pub no_irreversible: bool,
    /// What takes the place of a person's confirmation, as in a repair.
    pub premise: Option<Premise>,
}

impl ApplierOptions {
    pub(super) fn check(&self) -> Result<()> {
        let invalid = |reason: &str| Err(Error::InvalidArgument { reason: reason.into() });
        let (advice, stored) = (&self.plan.advice, &self.stored);
        if advice.assume_up || advice.etcd_version.is_some() {
            return invalid("apply uses the health and the release that the members report, so neither can be assumed");
        }
        let is_on_disk = |source: &String| stored.disks.iter().any(|disk| disk.source == *source);
        if !stored.endpoints.is_empty() || !stored.lists.iter().all(|list| is_on_disk(&list.source)) {
            return invalid(
                "besides the live cluster, apply reads only data directories and backends, since saved output goes \
                stale",
            );
        }
        if self.timeout_ms == Some(0) {
            return invalid("the time limit of a step must be more than 0");
        }
        if self.one_step && self.holder.is_some() {
            return invalid("one_step cannot be combined with holder, since such a run takes no lock");
        }
        Ok(())
    }
}
