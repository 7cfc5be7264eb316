//! Whether the cluster can commit throughout some work.

use super::{GIVE_STATUS, Judge};
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode};
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::findings::quorum::RECOVER;
use crate::inspect::advise::reasons::RemedyCode;
use crate::inspect::advise::refusals::bring_back_or_remove;
use crate::inspect::assess::flaws::Flaw;
use crate::inspect::assess::situation::Insight;
use crate::inspect::assess::votes::is_quorum;
use crate::inspect::words::{Names, survives};
use crate::{Configuration, MemberId};

impl Judge<'_> {
    /// `silent` are the members that cannot vote afterwards, whatever they can now.
    pub(super) fn count_votes(&mut self, next: &Configuration, silent: &[MemberId]) {
        let (before, after) = (self.safety.before, self.situation.votes_in(next, silent));
        self.safety.after = Some(after);
        let mut down = self.situation.voters_with_health(Some(false));
        match (before.has_quorum, after.has_quorum) {
            (Some(false), _) => {
                self.object(
                    true,
                    Code::QuorumLost,
                    &down,
                    format!("The cluster has no quorum now, with {}.", before.tally()),
                );
                self.advise(RemedyCode::StartMember, &down, RECOVER);
            }
            (_, Some(false)) => {
                down.retain(|id| next.is_voter(*id) && !silent.contains(id));
                self.object(
                    true,
                    Code::WouldLoseQuorum,
                    &down,
                    format!("The cluster would lose its quorum, with {}.", after.tally()),
                );
                self.safety
                    .reasons
                    .remedies
                    .extend((!down.is_empty()).then(|| bring_back_or_remove(self.cluster, &down)));
            }
            (Some(true), Some(true)) => {
                self.mind_flaws(next, silent);
                self.mind_pending_changes(next, silent);
                self.mind_election(next, silent);
                if self.safety.safe == Some(true) {
                    let spare = after.failure_tolerance.map(|spare| format!(" After that it {}.", survives(spare)));
                    self.remark(format!(
                        "The cluster would keep its quorum, with {}.{}",
                        after.tally(),
                        spare.unwrap_or_default()
                    ));
                }
            }
            _ => self.object_to_unknown_health(),
        }
    }

    fn object_to_unknown_health(&mut self) {
        let unknown = self.situation.voters_with_health(None);
        let message = format!(
            "Whether the cluster keeps its quorum depends on the health of {}, which is unknown.",
            self.cluster.labels(&unknown)
        );
        self.object(false, Code::HealthUnknown, &unknown, message);
        self.advise(RemedyCode::GiveSources, &[], GIVE_STATUS);
    }

    /// The voters that are up are a quorum. Those that are reliable must be one too.
    fn mind_flaws(&mut self, next: &Configuration, silent: &[MemberId]) {
        let situation = self.situation;
        let holds = is_quorum(next, |id| if silent.contains(&id) { Some(false) } else { situation.is_reliable(id) });
        if holds == Some(true) {
            return;
        }
        let counted = self.cluster.members().iter().map(|member| member.id);
        let counted =
            counted.filter(|&id| next.is_voter(id) && !silent.contains(&id) && situation.is_up(id) == Some(true));
        for (id, flaw) in counted.filter_map(|id| Some((id, situation.flaw(id)?))) {
            let who = self.cluster.label(id);
            let (code, fault) = match flaw {
                Flaw::Corrupt => (Code::CorruptAlarm, "is corrupt".into()),
                Flaw::Diverged => (Code::DataDiverged, "holds different data from the majority".into()),
                Flaw::Suspect => (Code::DataMayDiffer, "may hold different data from the others".into()),
                Flaw::Lagging { index, leader_index } => {
                    (Code::LaggingVoter, format!("is {} entries behind the leader", leader_index - index))
                }
                Flaw::Backlogged { applied, committed } => {
                    (Code::ApplyBacklog, format!("has {} entries left to apply", committed - applied))
                }
            };
            self.object(holds.is_some(), code, &[id], format!("The quorum would depend on {who}, which {fault}."));
            if flaw.is_lateness() {
                self.advise_wait(&[id]);
            }
        }
    }

    /// A change commits by the votes from before it, and every write after it waits with it.
    pub(super) fn mind_commit(&mut self) {
        let situation = self.situation;
        let lag = |id| {
            situation.flaws.of(id, situation.seen).find_map(|flaw| match flaw {
                Flaw::Lagging { index, leader_index } => Some(leader_index - index),
                _ => None,
            })
        };
        let is_prompt = |id| if lag(id).is_some() { Some(false) } else { situation.is_up(id) };
        let holds = is_quorum(self.cluster.configuration(), is_prompt);
        if holds == Some(true) || self.safety.before.has_quorum != Some(true) {
            return;
        }
        let is_named = |id: &MemberId| self.safety.reasons.causes.iter().any(|cause| cause.members == [*id]);
        let unnamed: Vec<MemberId> =
            situation.voters_with_health(Some(true)).into_iter().filter(|id| !is_named(id)).collect();
        for (id, entries) in unnamed.into_iter().filter_map(|id| Some((id, lag(id)?))) {
            let who = self.cluster.label(id);
            let message =
                format!("The change cannot commit until {who} has caught up, and it is {entries} entries behind.");
            self.object(holds.is_some(), Code::LaggingVoter, &[id], message);
            self.advise_wait(&[id]);
        }
    }

    /// A verdict must hold both before and after any change that is known to be under way.
    fn mind_pending_changes(&mut self, next: &Configuration, silent: &[MemberId]) {
        let situation = self.situation;
        let (is_certain, message) = match situation.insight {
            Some(Insight { pending, .. }) if pending.is_empty() => return,
            None if situation.seen.pending_index.is_none() => return,
            Some(Insight { pending, .. }) if next == self.cluster.configuration() => {
                let is_reliable = |id| Some(!silent.contains(&id) && situation.is_reliable(id) == Some(true));
                let Some(worst) = pending.iter().find(|pending| is_quorum(pending, is_reliable) != Some(true)) else {
                    return pending.iter().for_each(|pending| self.mind_election(pending, silent));
                };
                let tally = situation.votes_in(worst, silent).tally();
                (
                    true,
                    format!(
                        "A change of members is under way. Once it commits, the quorum would be lost, with {tally}."
                    ),
                )
            }
            _ => (false, "Another change of members is under way, so it is not known who will vote.".into()),
        };
        self.object(is_certain, Code::ChangePending, &[], message);
        self.advise(RemedyCode::Wait, &[], "Wait until that change has been applied.");
    }

    /// The followers are known to reach the leader. If it goes, they must reach each other.
    fn mind_election(&mut self, next: &Configuration, silent: &[MemberId]) {
        let situation = self.situation;
        let stays = |id: &MemberId| next.is_voter(*id) && !silent.contains(id);
        let loses_voter = !self.cluster.voters().all(|voter| stays(&voter.id));
        let electors: Vec<MemberId> = next.ids().filter(|id| stays(id) && situation.is_up(*id) == Some(true)).collect();
        let keeps_leader = situation.seen.leader.as_ref().map_or(!loses_voter, stays);
        if keeps_leader || next.voters.len() < 2 || self.safety.safe != Some(true) {
            return;
        }
        let Some(insight) = situation.insight else {
            let message =
                "The other voters reach each other, as they must to elect a leader. etcd does not report that.";
            return self.safety.assumed.push(Assumption::new(AssumptionCode::PeersConnected, message));
        };
        let is_certain = match insight.can_elect(next, &electors) {
            Some(true) => return,
            can_elect => can_elect.is_some(),
        };
        let can = if is_certain { "could not" } else { "might not be able to" };
        let message =
            format!("{} do not all reach each other, so they {can} elect a leader.", self.cluster.labels(&electors));
        self.object(is_certain, Code::PeersDisconnected, &electors, message);
        self.advise(RemedyCode::FixNetwork, &electors, "Fix the network between them first.");
    }
}
