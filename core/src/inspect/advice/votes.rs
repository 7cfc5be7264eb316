//! Counting votes when some members' health is unknown.

use serde::{Deserialize, Serialize};

use super::words::count;
use crate::{Cluster, Configuration, MemberId, Observations, quorum};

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
    /// How many more voters may fail. It is 0 too if there is no quorum.
    pub failure_tolerance: Option<u32>,
}

impl Votes {
    pub(crate) fn count(configuration: &Configuration, is_up: impl Fn(MemberId) -> Option<bool>) -> Self {
        let at_worst = configuration.failure_tolerance(|id| is_up(id) == Some(true));
        let at_best = configuration.failure_tolerance(|id| is_up(id) != Some(false));
        let number = |half: &[MemberId], health| half.iter().filter(|&&id| is_up(id) == health).count();
        let spare = |half: &&[MemberId]| number(half, Some(true)) as i64 - quorum(half.len()) as i64;
        let half = configuration.halves().min_by_key(spare).unwrap_or_default();
        Self {
            voters: half.len() as u32,
            quorum: quorum(half.len()) as u32,
            up: number(half, Some(true)) as u32,
            unknown: number(half, None) as u32,
            has_quorum: (at_worst.is_some() == at_best.is_some()).then_some(at_worst.is_some()),
            failure_tolerance: (at_worst == at_best).then_some(at_worst.unwrap_or(0) as u32),
        }
    }

    /// `2 of 3 voters up and 2 needed`.
    pub(crate) fn tally(&self) -> String {
        let unknown = if self.unknown > 0 { format!(", {} unknown,", self.unknown) } else { String::new() };
        format!("{} of {} up{unknown} and {} needed", self.up, count(self.voters, "voter"), self.quorum)
    }
}

/// A member's fresh health. The member whose observations these are is up, unless they say otherwise.
pub(crate) fn health(cluster: &Cluster, observations: &Observations, id: MemberId) -> Option<bool> {
    let is_observer = observations.asked.or(cluster.local_id()) == Some(id);
    observations.of(id).and_then(|seen| seen.up).or(is_observer.then_some(true))
}

/// Whether a voter would hold up commits that need it. Indexes are read at different moments, so a small gap is none.
pub(crate) fn is_far_behind(index: u64, leader_index: u64) -> bool {
    const SMALL_GAP: u64 = 1_000;
    // Several seconds of the fastest writes. A tenth of an old cluster's log may be weeks of them.
    const LARGE_GAP: u64 = 100_000;
    leader_index.saturating_sub(index) > (leader_index / 10).clamp(SMALL_GAP, LARGE_GAP)
}

pub(crate) fn is_lagging(observations: &Observations, id: MemberId) -> bool {
    let index = |id| observations.of(id)?.match_index;
    let newest = || observations.members.iter().filter_map(|seen| index(seen.id)).max();
    let leader_index = observations.leader.and_then(index).or_else(newest);
    index(id).zip(leader_index).is_some_and(|(index, leader_index)| is_far_behind(index, leader_index))
}
