//! What the caller knows, or wants supposed, beyond the evidence.

use serde::{Deserialize, Serialize};

use crate::Observations;
use crate::inspect::read::declared::DeclaredCluster;
use crate::inspect::read::evidence::EndpointReport;

/// What to suppose beyond the evidence. A member is given by name, hex or decimal ID, URL or host.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AdviceOptions {
    /// Members that count as down whatever the evidence says, such as one about to be rebooted.
    pub down: Vec<String>,
    /// Whether started members count as up if no status or health check says anything about them.
    pub assume_up: bool,
    /// The member that would take the request. By default any voter might.
    pub via: Option<String>,
    /// The release that every member runs, such as `3.5.21`, `v3.6` or `3.5.14-0`. It overrides the evidence.
    pub etcd_version: Option<String>,
    /// etcd's `--max-learners`, which is 1 by default.
    pub max_learners: Option<u32>,
    /// Whether etcd runs with `--strict-reconfig-check=false`.
    pub no_strict_reconfig_check: bool,
    /// Health older than this counts as unknown. It is 10 seconds by default.
    pub max_age_ms: Option<u64>,
    /// Members whose data is gone for good. They count as down, and a plan replaces them instead of starting them.
    pub lost: Vec<String>,
    /// The cluster as it is declared, which says in which zone each member is.
    pub declared: Option<DeclaredCluster>,
}

impl AdviceOptions {
    /// Whether a report is young enough to tell of health. One from a file has no age, and counts as current.
    pub(super) fn is_fresh(&self, report: &EndpointReport) -> bool {
        report.age_ms.is_none_or(|age| age <= self.max_age_ms.unwrap_or(Observations::default().max_age_ms))
    }
}
