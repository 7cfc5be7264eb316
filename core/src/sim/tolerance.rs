//! How many more voters may fail, given who runs and who reaches whom.

use raft::Storage;

use super::Simulation;
use super::node::Node;
use crate::MemberId;

impl Simulation {
    /// How many of the voters that this one reaches it could do without. It is absent if it reaches no quorum.
    pub(super) fn spare_votes(&self, id: MemberId) -> Option<usize> {
        let configuration = self.latest.0.configuration();
        configuration.failure_tolerance(|peer| self.reaches(id, peer)).filter(|_| configuration.is_voter(id))
    }

    /// The spare votes of the voter that is best placed.
    pub(super) fn most_spare_votes(&self) -> Option<usize> {
        self.nodes.iter().filter_map(|node| self.spare_votes(node.id())).max()
    }

    /// A leader takes up to an election timeout to find that it reaches no quorum.
    pub(super) fn is_leader_cut_off(&self) -> bool {
        self.leader().is_some_and(|leader| self.spare_votes(leader.id()).is_none())
    }

    /// How many voters may fail, whichever they are. The best placed voter may be among them, and behind a cut link the
    /// others may not find a quorum without it.
    pub(super) fn failure_tolerance(&self) -> Option<usize> {
        let spare = self.most_spare_votes()?;
        let configuration = self.latest.0.configuration();
        let is_counted = |node: &&Node| node.process().is_some() && configuration.is_voter(node.id());
        let voters: Vec<&Node> = self.nodes.iter().filter(is_counted).collect();
        if voters.iter().all(|a| voters.iter().all(|b| self.reaches(a.id(), b.id()))) {
            return Some(spare);
        }
        // Each bit of `failed` stands for a voter.
        let is_fatal = |failed: &u32| {
            let left = voters.iter().enumerate().filter(|(at, _)| failed >> at & 1 == 0).map(|(_, node)| *node);
            !self.can_one_lead(&left.collect::<Vec<_>>())
        };
        let failures = (1..1_u32 << voters.len()).filter(|failed| failed.count_ones() as usize <= spare);
        Some(failures.filter(is_fatal).map(|failed| failed.count_ones() as usize - 1).min().unwrap_or(spare))
    }

    /// A candidate gets the votes of those that it reaches, unless their logs are newer than its own.
    fn can_one_lead(&self, voters: &[&Node]) -> bool {
        let leader = self.leader().filter(|leader| voters.iter().any(|voter| self.reaches(leader.id(), voter.id())));
        let log_end = |node: &Node| {
            // What is on its way from the leader counts, or the answer would flicker with every write.
            let log = leader.filter(|leader| self.reaches(leader.id(), node.id())).unwrap_or(node).log();
            (log.term(log.last()).ok(), log.last())
        };
        voters.iter().any(|candidate| {
            let backs = |voter: &Node| self.reaches(candidate.id(), voter.id()) && log_end(voter) <= log_end(candidate);
            let gives_vote = |id| voters.iter().any(|voter| voter.id() == id && backs(voter));
            self.latest.0.configuration().failure_tolerance(gives_vote).is_some()
        })
    }

    /// Whether both run, and hear each other.
    pub(super) fn reaches(&self, a: MemberId, b: MemberId) -> bool {
        self.network.connected_ms(a, b, self.now_ms).is_some()
    }
}
