//! The lock that keeps two runs, or a run and a drain, from each stopping a member.

use serde::{Deserialize, Serialize};

use crate::MemberId;

/// It is outside `/registry`, where Kubernetes keeps its keys.
pub(crate) const LOCK_KEY: &str = "/raft-roster/lock";
pub(crate) const LONGEST_HOLDER: usize = 200;

/// What the key `/raft-roster/lock` says while somebody holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Lock {
    /// Who holds it, in their own words.
    pub holder: String,
    /// The members whose stop the holder has ordered or reserved.
    #[serde(default)]
    pub stopping: Vec<MemberId>,
}

impl Lock {
    /// Any other value than our JSON was put there by hand, and stands for the holder's name.
    pub(crate) fn read(value: &[u8]) -> Self {
        let by_hand = |_| Self { holder: String::from_utf8_lossy(value).trim().into(), stopping: Vec::new() };
        let lock: Self = serde_json::from_slice(value).unwrap_or_else(by_hand);
        let holder = if lock.holder.is_empty() { "somebody" } else { &lock.holder };
        Self { holder: holder.chars().take(LONGEST_HOLDER).collect(), stopping: lock.stopping }
    }

    pub(crate) fn covers(&self, stopped: &[MemberId]) -> bool {
        stopped.iter().all(|id| self.stopping.contains(id))
    }
}
