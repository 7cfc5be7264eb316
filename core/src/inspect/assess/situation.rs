//! One definite cluster with all that is known of its members. Verdicts, plans and the simulator all judge this.

use super::flaws::{Flaw, Flaws};
use super::votes::Votes;
use crate::guard::observations::View;
use crate::{Cluster, Configuration, MemberId, Observations};

#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) seen: &'a Observations,
    pub(crate) flaws: &'a Flaws,
    pub(crate) insight: Option<&'a Insight>,
}

/// What a simulator knows, and a real cluster does not show.
pub(crate) struct Insight {
    /// The pairs of members that reach each other.
    pub(crate) links: Vec<(MemberId, MemberId)>,
    /// The members whose log is as new as any, and so get the vote of whoever they reach.
    pub(crate) foremost: Vec<MemberId>,
    /// The configurations that changes under way may still bring about.
    pub(crate) pending: Vec<Configuration>,
}

impl Insight {
    /// Whether these voters can elect a leader. One that alone reaches a majority wins only if its log is long enough.
    pub(crate) fn can_elect(&self, configuration: &Configuration, electors: &[MemberId]) -> Option<bool> {
        let reaches = |a: MemberId, b: MemberId| a == b || self.links.contains(&(a, b));
        let is_majority = |ids: &[MemberId]| configuration.failure_tolerance(|id| ids.contains(&id)).is_some();
        let around = |id: MemberId| Vec::from_iter(electors.iter().copied().filter(|&other| reaches(id, other)));
        let hubs = Vec::from_iter(electors.iter().filter(|&&id| is_majority(&around(id))));
        let is_certain = hubs.iter().any(|id| self.foremost.contains(id))
            || has_connected_majority(electors, &mut Vec::new(), &reaches, &is_majority);
        (is_certain || hubs.is_empty()).then_some(is_certain)
    }
}

impl Situation<'_> {
    pub(crate) fn is_up(self, id: MemberId) -> Option<bool> {
        is_up(self.cluster, self.seen, id)
    }

    /// A member's worst flaw.
    pub(crate) fn flaw(self, id: MemberId) -> Option<Flaw> {
        self.flaws.of(id, self.seen).min()
    }

    pub(crate) fn is_late(self, id: MemberId) -> bool {
        self.flaws.of(id, self.seen).any(Flaw::is_lateness)
    }

    pub(crate) fn is_reliable(self, id: MemberId) -> Option<bool> {
        match (self.is_up(id), self.flaw(id)) {
            (Some(false), _) => Some(false),
            (_, Some(flaw)) => flaw.reliability().holds,
            (is_up, None) => is_up,
        }
    }

    pub(crate) fn votes(self) -> Votes {
        self.votes_in(self.cluster.configuration(), &[])
    }

    /// The votes in a configuration, with these members out of action.
    pub(crate) fn votes_in(self, configuration: &Configuration, silent: &[MemberId]) -> Votes {
        let unless_silent = |id, health| if silent.contains(&id) { Some(false) } else { health };
        Votes::count(
            configuration,
            |id| unless_silent(id, self.is_up(id)),
            |id| unless_silent(id, self.is_reliable(id)),
        )
    }

    pub(crate) fn voters_with_health(self, health: Option<bool>) -> Vec<MemberId> {
        self.cluster.voters().map(|voter| voter.id).filter(|&id| self.is_up(id) == health).collect()
    }
}

/// A member's fresh health, as the guards see it. The member whose observations these are is always up.
pub(crate) fn is_up(cluster: &Cluster, seen: &Observations, id: MemberId) -> Option<bool> {
    View::new(cluster, seen).is_up(id).ok()
}

/// Whether `chosen` and some of `rest` are a majority in which all reach each other.
fn has_connected_majority(
    rest: &[MemberId],
    chosen: &mut Vec<MemberId>,
    reaches: &impl Fn(MemberId, MemberId) -> bool,
    is_majority: &impl Fn(&[MemberId]) -> bool,
) -> bool {
    is_majority(chosen)
        || rest.iter().enumerate().any(|(at, &id)| {
            let fits = chosen.iter().all(|&other| reaches(id, other));
            chosen.push(id);
            let is_found = fits && has_connected_majority(&rest[at + 1..], chosen, reaches, is_majority);
            chosen.pop();
            is_found
        })
}
