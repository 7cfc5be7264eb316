//! A cluster and what is seen of it, the moves that can be made on it, and what each does.

use crate::guard::observations::View;
use crate::guard::require_caught_up;
use crate::inspect::Votes;
use crate::inspect::advice::acceptance::{Reply, explain, replies};
use crate::inspect::advice::fitness::Unfit;
use crate::inspect::advice::safety::{Subject, assess};
use crate::inspect::advice::votes::health;
use crate::inspect::advice::worlds::World;
use crate::{Change, Cluster, Error, MemberId, Observation, Observations, Result, Version};

/// One step, before it is put into words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Move {
    Propose(Change),
    HandOver(MemberId),
    /// The first start of a member, under this name.
    Join(MemberId, String),
    /// A start on the member's own data.
    Restart(MemberId),
    Stop(MemberId),
    Swap {
        id: MemberId,
        version: Version,
        or_later: bool,
        outage: bool,
        ends_rollback: bool,
    },
    Wait(Awaited),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Awaited {
    CatchUp(MemberId),
    OldConnections,
    PendingChange,
    ClusterVersion(Version),
    DowngradeEnd,
}

/// The move that is due, or `None` once the goal is met.
pub(super) type Next = Result<Option<Move>, Halt>;

/// Why there is no next move.
#[derive(Clone, Debug)]
pub(super) struct Halt {
    /// Otherwise too little is known.
    pub(super) is_refusal: bool,
    pub(super) reasons: Vec<String>,
    pub(super) instead: Vec<String>,
}

impl Halt {
    pub(super) fn refuse<T>(reason: String, instead: impl Into<String>) -> Result<T, Self> {
        Err(Self { is_refusal: true, reasons: vec![reason], instead: vec![instead.into()] })
    }

    pub(super) fn unknown<T>(reason: String, instead: impl Into<String>) -> Result<T, Self> {
        Err(Self { is_refusal: false, reasons: vec![reason], instead: vec![instead.into()] })
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    pub(super) cluster: Cluster,
    /// One fresh observation for each member, and for any former one that is still running.
    pub(super) seen: Observations,
    /// The member that the caller would rather ask.
    pub(super) via: Option<MemberId>,
    /// Whether a member's storage has yet to follow the cluster version down.
    pub(super) storage_lags: bool,
    /// Members whose process answers, whether or not it is in touch with the rest.
    pub(super) running: Vec<MemberId>,
    pub(super) unfit: Unfit,
}

impl State {
    pub(super) fn new(cluster: &Cluster, observations: &Observations) -> Self {
        let current = |id| {
            let seen = observations.of(id).cloned().unwrap_or_else(|| Observation::new(id));
            let binary_version = View::new(cluster, observations).binary_version(id).ok().cloned();
            Observation { up: health(cluster, observations, id), age_ms: 0, binary_version, ..seen }
        };
        let former = observations.members.iter().map(|seen| seen.id).filter(|&id| cluster.is_removed(id));
        let mut seen = Observations::new(cluster.members().iter().map(|member| member.id).chain(former).map(current));
        seen.pending_index = observations.pending_index;
        seen.leader = observations.leader.filter(|&id| seen.of(id).is_some_and(|leader| leader.up != Some(false)));
        let via = observations.asked.or(cluster.local_id());
        Self {
            cluster: Cluster { local_id: None, ..cluster.clone() },
            seen,
            via,
            storage_lags: false,
            running: Vec::new(),
            unfit: Unfit::default(),
        }
    }

    pub(super) fn is_up(&self, id: MemberId) -> Option<bool> {
        self.seen.of(id)?.up
    }

    pub(super) fn binary(&self, id: MemberId) -> Option<&Version> {
        self.seen.of(id)?.binary_version.as_ref()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = MemberId> {
        self.cluster.members().iter().map(|member| member.id)
    }

    pub(super) fn live_voters(&self) -> impl Iterator<Item = MemberId> {
        self.cluster.voters().map(|member| member.id).filter(|&id| self.is_up(id) == Some(true))
    }

    pub(super) fn votes(&self) -> Votes {
        Votes::count(self.cluster.configuration(), |id| self.is_up(id))
    }

    /// Who should take a request: the caller's choice, the leader or any voter, but not the member that it is about.
    pub(super) fn asker(&self, about: Option<MemberId>) -> Option<MemberId> {
        let voters = self.cluster.voters().map(|member| member.id).filter(|&id| self.is_up(id) != Some(false));
        voters.min_by_key(|&id| {
            (self.is_up(id).is_none(), Some(id) == about, Some(id) != self.via, Some(id) != self.seen.leader)
        })
    }

    /// With an unknown leader, the voter with the most log stands in.
    fn pacesetter(&self) -> Option<MemberId> {
        let furthest = || self.live_voters().max_by_key(|&id| self.seen.of(id).and_then(|seen| seen.match_index));
        self.seen.leader.or_else(furthest)
    }

    fn paced(&self) -> Observations {
        Observations { leader: self.pacesetter(), ..self.seen.clone() }
    }

    pub(super) fn is_caught_up(&self, id: MemberId) -> bool {
        let is_promotable = require_caught_up(&View::new(&self.cluster, &self.paced()), id).is_ok();
        self.is_up(id) == Some(true) && is_promotable && !self.is_behind(id)
    }

    fn is_behind(&self, id: MemberId) -> bool {
        self.unfit.is_behind(&self.seen, id)
    }

    /// A member that has just started answers before it has found the leader.
    pub(super) fn bring_back(&self, id: MemberId) -> Move {
        if self.running.contains(&id) { Move::Wait(Awaited::CatchUp(id)) } else { Move::Restart(id) }
    }

    pub(super) fn straggler(&self) -> Option<Move> {
        self.live_voters().find(|&id| self.is_behind(id)).map(|id| Move::Wait(Awaited::CatchUp(id)))
    }

    /// The move that hands leadership to the candidate with the most log, or waits for it to be fit.
    pub(super) fn hand_over(&self, candidates: impl Iterator<Item = MemberId>) -> Option<Move> {
        let heir = candidates.min_by_key(|&id| self.is_behind(id))?;
        Some(if self.is_behind(heir) { Move::Wait(Awaited::CatchUp(heir)) } else { Move::HandOver(heir) })
    }

    /// The change, if it is safe and the real guards accept it; or the wait after which it may be.
    pub(super) fn propose(&self, change: Change) -> Result<Move, Halt> {
        let world = World { cluster: self.cluster.clone(), askers: Vec::from_iter(self.asker(change.member_id())) };
        let ask = |seen: &Observations| replies(&world, seen, &change, true);
        let mut seen = self.paced();
        let safety = assess(&self.cluster, &seen, &self.unfit, &Subject::Change(change.clone()));
        let answers = ask(&seen);
        let is_accepted = answers == [Reply::Accepted];
        if is_accepted && safety.safe == Some(true) {
            return Ok(Move::Propose(change));
        }
        if let Some(wait) = self.straggler() {
            return Ok(wait);
        }
        seen.members.iter_mut().for_each(|seen| seen.connected_ms = None);
        if !is_accepted && ask(&seen) == [Reply::Accepted] {
            return Ok(Move::Wait(Awaited::OldConnections));
        }

        let is_refused = !answers.contains(&Reply::Accepted);
        let mut halt = Halt { is_refusal: is_refused || safety.safe == Some(false), reasons: vec![], instead: vec![] };
        if let Some(Reply::Refused(error)) = answers.iter().find(|reply| matches!(reply, Reply::Refused(_))) {
            let explanation = explain(error, &self.cluster, &self.seen);
            let hedge = if is_refused { "" } else { "It may be refused: " };
            halt.reasons.push(format!("{hedge}{}", explanation.reason));
            halt.instead.extend(explanation.instead);
        }
        if safety.safe != Some(true) && (safety.after.is_some() || halt.reasons.is_empty()) {
            halt.reasons.extend(safety.reasons);
            halt.instead.extend(safety.instead);
            halt.instead.dedup();
        }
        Err(halt)
    }

    /// Makes the move, as the state machine and a willing operator would.
    pub(super) fn make(&mut self, step: &Move) -> Result<()> {
        match *step {
            Move::Propose(ref change) => {
                self.cluster.apply(change)?;
                if let Change::Add { member } = change {
                    self.observe(member.id).up = Some(false);
                }
            }
            Move::HandOver(id) => {
                self.cluster.check_move_leader(id, &Observations { asked: self.seen.leader, ..self.seen.clone() })?;
                self.seen.leader = Some(id);
            }
            Move::Join(id, ref name) => {
                self.cluster.apply(&Change::UpdateAttributes { id, name: name.clone(), client_urls: Vec::new() })?;
                *self.observe(id) = Observation::up(id);
            }
            Move::Restart(id) => {
                let oldest = self.ids().filter_map(|id| self.binary(id)).min().cloned();
                let binary_version = self.binary(id).cloned().or(oldest);
                *self.observe(id) = Observation { binary_version, ..Observation::up(id) };
            }
            Move::Stop(id) => self.observe(id).up = Some(false),
            Move::Swap { id, ref version, .. } => {
                self.as_run_by(version)?.check_binary()?;
                self.observe(id).binary_version = Some(version.clone());
            }
            Move::Wait(Awaited::CatchUp(id)) => {
                let newest = self.seen.members.iter().filter_map(|seen| seen.match_index).max().unwrap_or(0).max(1);
                self.observe(id).up = Some(true);
                self.unfit.backlogged.retain(|&other| other != id);
                for id in self.pacesetter().into_iter().chain([id]) {
                    self.observe(id).match_index = Some(newest);
                }
            }
            Move::Wait(Awaited::OldConnections) => self.seen.members.iter_mut().for_each(|m| m.connected_ms = None),
            Move::Wait(Awaited::PendingChange) => self.seen.pending_index = None,
            Move::Wait(Awaited::ClusterVersion(_) | Awaited::DowngradeEnd) => self.run_version_monitor()?,
        }
        Ok(())
    }

    /// The cluster as a member with this binary has it. A plan tells 3.4 to accept the next version.
    pub(super) fn as_run_by(&self, binary: &Version) -> Result<Cluster> {
        let rules = self.cluster.rules().clone().with_binary_version(binary.clone())?;
        Ok(self.cluster.clone().with_rules(rules.with_next_cluster_version_compatible(true)))
    }

    fn run_version_monitor(&mut self) -> Result<()> {
        let leader = self.pacesetter().ok_or(Error::NotLeader {})?;
        let mut cluster = self.as_run_by(self.binary(leader).unwrap_or(self.cluster.rules().binary_version()))?;
        // The version may have to follow the binaries before a downgrade can end.
        for _ in 0..2 {
            self.seen.members.iter_mut().for_each(|seen| seen.cluster_version = cluster.version().cloned());
            if let Some(change) = cluster.due_change(&self.seen.clone().with_asked(leader).with_leader(leader)) {
                cluster.apply(&change)?;
            }
        }
        self.seen.members.iter_mut().for_each(|seen| seen.cluster_version = cluster.version().cloned());
        (self.cluster, self.storage_lags) = (cluster, false);
        Ok(())
    }

    pub(super) fn observe(&mut self, id: MemberId) -> &mut Observation {
        let all = &mut self.seen.members;
        let at = all.iter().position(|seen| seen.id == id).unwrap_or_else(|| {
            all.push(Observation::new(id));
            all.len() - 1
        });
        &mut all[at]
    }
}
