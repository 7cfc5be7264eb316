//! Counting votes when some members' health is unknown.

use serde::{Deserialize, Serialize};

use crate::inspect::words::count;
use crate::{Configuration, MemberId, quorum};

/// The votes of a cluster at one moment. While joint, they are those of the half with fewer to spare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Votes {
    /// How many members vote.
    pub voters: u32,
    /// How many of them a commit needs.
    pub quorum: u32,
    /// How many are known to be up.
    pub up: u32,
    /// How many are not known to be up or down.
    pub unknown: u32,
    /// Whether those that are up are a quorum.
    pub has_quorum: Option<bool>,
    /// How many more reliable voters may fail. It is 0 too if there is no quorum.
    pub failure_tolerance: Option<u32>,
    /// How many of those that are up have caught up, and are neither corrupt nor diverged.
    #[serde(default)]
    pub reliable: u32,
}

impl Votes {
    pub(crate) fn count(
        configuration: &Configuration,
        is_up: impl Fn(MemberId) -> Option<bool>,
        is_reliable: impl Fn(MemberId) -> Option<bool>,
    ) -> Self {
        let at_worst = configuration.failure_tolerance(|id| is_reliable(id) == Some(true));
        let at_best = configuration.failure_tolerance(|id| is_reliable(id) != Some(false));
        let number = |half: &[MemberId], health| half.iter().filter(|&&id| is_up(id) == health).count();
        let spare = |half: &&[MemberId]| number(half, Some(true)) as i64 - quorum(half.len()) as i64;
        let half = configuration.halves().min_by_key(spare).unwrap_or_default();
        Self {
            voters: half.len() as u32,
            quorum: quorum(half.len()) as u32,
            up: number(half, Some(true)) as u32,
            unknown: number(half, None) as u32,
            has_quorum: is_quorum(configuration, &is_up),
            failure_tolerance: (at_worst == at_best).then_some(at_worst.unwrap_or(0) as u32),
            reliable: half.iter().filter(|&&id| is_reliable(id) == Some(true)).count() as u32,
        }
    }

    /// `2 of 3 voters up and 2 needed`.
    pub(crate) fn tally(&self) -> String {
        let unknown = if self.unknown > 0 { format!(", {} unknown,", self.unknown) } else { String::new() };
        format!("{} of {} up{unknown} and {} needed", self.up, count(self.voters, "voter"), self.quorum)
    }
}

/// Whether the voters that count are a quorum. It is unknown if that depends on those of which it is not known.
pub(crate) fn is_quorum(configuration: &Configuration, counts: impl Fn(MemberId) -> Option<bool>) -> Option<bool> {
    let at_worst = configuration.failure_tolerance(|id| counts(id) == Some(true)).is_some();
    let at_best = configuration.failure_tolerance(|id| counts(id) != Some(false)).is_some();
    (at_worst == at_best).then_some(at_worst)
}
