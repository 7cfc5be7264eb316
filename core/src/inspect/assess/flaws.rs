//! Why the quorum cannot rely on a member that is in touch. etcd's own guards heed none of this.

use super::alarms::Alarms;
use super::attribution::{Heard, current};
use super::divergence::Divergence;
use super::members::{MemberStatus, Members};
use super::proof::{Basis, Proof};
use crate::guard::progress::{LARGEST_GAP, is_caught_up};
use crate::{MemberId, Observations};

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flaw {
    Corrupt,
    Diverged,
    /// Its log is far behind the leader's.
    Lagging {
        index: u64,
        leader_index: u64,
    },
    /// It has so many entries left to apply that it refuses proposals.
    Backlogged {
        applied: u64,
        committed: u64,
    },
    /// Some member's keys are wrong, and they may be this one's.
    Suspect,
}

impl Flaw {
    pub(crate) fn is_lateness(self) -> bool {
        matches!(self, Self::Lagging { .. } | Self::Backlogged { .. })
    }

    pub(crate) fn is_bad_data(self) -> bool {
        matches!(self, Self::Corrupt | Self::Diverged)
    }

    pub(crate) fn reliability(self) -> Proof {
        match self {
            Self::Corrupt => Proof::no(Basis::Corrupt),
            Self::Diverged => Proof::no(Basis::Diverged),
            Self::Lagging { .. } | Self::Backlogged { .. } => Proof::no(Basis::Behind),
            Self::Suspect => Proof::unknown(Basis::MayHaveDiverged),
        }
    }
}

/// The flaws that reports show and [`Observations`] do not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flaws(Vec<(MemberId, Flaw)>);

impl Flaws {
    pub(super) fn new(members: &Members, heard: &[Heard], alarms: &Alarms, divergence: Option<&Divergence>) -> Self {
        let mut flaws = Vec::new();
        match alarms.corrupt.as_deref() {
            Some([]) => flaws.extend(members.all.iter().map(|member| (member.id, Flaw::Suspect))),
            named => flaws.extend(named.into_iter().flatten().map(|&id| (id, Flaw::Corrupt))),
        }
        if let Some(divergence) = divergence {
            let flaw = if divergence.is_proven && divergence.has_majority { Flaw::Diverged } else { Flaw::Suspect };
            flaws.extend(divergence.members.iter().map(|&id| (id, flaw)));
        }
        // One answer has both indexes, so no time lies between them.
        let backlog = |heard: Heard| {
            let (applied, committed) = heard.report.applied_index.zip(heard.report.raft_index)?;
            let flaw = (heard.member?, Flaw::Backlogged { applied, committed });
            (committed.saturating_sub(applied) > LARGEST_GAP).then_some(flaw)
        };
        flaws.extend(current(heard).filter_map(backlog));
        Self(flaws)
    }

    /// Every flaw of a member.
    pub(crate) fn of(&self, id: MemberId, seen: &Observations) -> impl Iterator<Item = Flaw> {
        self.0.iter().filter(move |flaw| flaw.0 == id).map(|flaw| flaw.1).chain(lag(id, seen))
    }

    pub(crate) fn end_backlog(&mut self, id: MemberId) {
        self.0.retain(|&(other, flaw)| other != id || !flaw.is_lateness());
    }

    pub(super) fn reliability(&self, member: &MemberStatus, seen: &Observations) -> Proof {
        match self.of(member.id, seen).min() {
            Some(flaw) if member.in_touch.holds != Some(false) => {
                Proof { source: member.in_touch.source.clone().filter(|_| flaw.is_lateness()), ..flaw.reliability() }
            }
            _ => member.in_touch.clone(),
        }
    }
}

/// With no index from the leader, the longest log stands in.
fn lag(id: MemberId, seen: &Observations) -> Option<Flaw> {
    let index_of = |id| seen.of(id)?.match_index;
    let longest = || seen.members.iter().filter_map(|member| index_of(member.id)).max();
    let (index, leader_index) = (index_of(id)?, seen.leader.and_then(index_of).or_else(longest)?);
    (!is_caught_up(index, leader_index)).then_some(Flaw::Lagging { index, leader_index })
}
