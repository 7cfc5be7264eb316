//! What a simulation knows of its cluster beyond what the leader sees.

use raft::Storage;
use raft::eraftpb::MessageType;

use crate::inspect::assess::situation::Insight;
use crate::sim::Simulation;
use crate::sim::network::Network;
use crate::sim::node::Node;
use crate::{Configuration, Dialect, Entry, MemberId, Observations};

impl Simulation {
    /// What the leader sees or, if it is cut off, what the voter sees that is best placed to follow it. Verdicts go by
    /// this, and so should plans.
    pub fn vantage(&self) -> Observations {
        let spare = |node: &&Node| self.spare_votes(node.id());
        match self.nodes.iter().filter(|node| spare(node).is_some()).max_by_key(spare) {
            Some(best) if self.leader().is_none() || self.is_leader_cut_off() => {
                Observations { leader: None, ..self.observed_by(best) }
            }
            Some(_) => self.observations(),
            None => self.with_commit_indexes(self.observations()),
        }
    }

    /// Without a quorum, a recovery goes by how much each disk has committed.
    fn with_commit_indexes(&self, mut observations: Observations) -> Observations {
        for seen in &mut observations.members {
            seen.match_index = self.position(seen.id).ok().map(|at| self.nodes[at].log().hard_state.commit);
        }
        observations
    }

    /// The nodes whose logs still count.
    fn current_nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| !node.is_abandoned)
    }

    /// With the links of this network, which need not be the present one.
    pub(super) fn insight(&self, network: &Network) -> Insight {
        let pairs = self.running().flat_map(|a| self.running().map(move |b| (a, b)));
        let end = |node: &Node| node.log().last_index().ok().map(|index| (node.log().term(index).ok(), index));
        let newest = self.current_nodes().map(end).max();
        Insight {
            links: pairs.filter(|&(a, b)| network.connects(a, b)).collect(),
            foremost: self.current_nodes().filter(|node| Some(end(node)) == newest).map(Node::id).collect(),
            pending: self.pending_configurations(),
        }
    }

    pub(super) fn running(&self) -> impl Iterator<Item = MemberId> {
        self.nodes.iter().filter(|node| node.process().is_some()).map(Node::id)
    }

    /// A change may still commit if it is on its way to the leader, or in a log that could win an election.
    fn pending_configurations(&self) -> Vec<Configuration> {
        let (latest, applied) = &self.latest;
        let logs = || self.current_nodes().map(Node::log);
        // An entry of an older term than a committed one can only be overwritten.
        let committed_term = logs().filter_map(|log| log.term(log.hard_state.commit).ok()).max();
        let logged = logs()
            .flat_map(|log| &log.entries)
            .filter(|entry| entry.index > *applied && Some(entry.term) >= committed_term);
        let sent = self.network.messages().map(|(.., message)| message);
        let proposed = sent
            .filter(|message| message.get_msg_type() == MessageType::MsgPropose)
            .flat_map(|message| message.get_entries());

        let mut pending = vec![latest.configuration().clone()];
        for entry in logged.chain(proposed).map(Entry::from) {
            let decoded = latest.decode(entry.kind, &entry.data, Dialect::RaftRs).ok().flatten();
            let Some(change) = decoded.and_then(|decoded| decoded.change.ok()?.raft_change()) else { continue };
            for at in 0..pending.len() {
                let next = pending[at].after(&change).ok().filter(|next| !pending.contains(next));
                pending.extend(next);
            }
        }
        // A voter campaigns among the members that it has applied, and only a leader could tell it of a later change.
        let voters = self.nodes.iter().filter(|node| latest.configuration().is_voter(node.id()));
        let held: Vec<_> = voters.filter_map(|node| Some(node.driver()?.cluster().configuration())).collect();
        if self.leader().is_none() && !held.contains(&latest.configuration()) {
            pending.extend(held.into_iter().cloned());
        }
        pending.retain(|configuration| configuration != self.cluster().configuration());
        pending
    }
}
