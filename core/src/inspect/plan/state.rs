//! A cluster and what is seen of it, the moves that can be made on it, and what each does.

use std::collections::BTreeMap;

use super::marks::{Mark, Marks, Task};
use crate::guard::leader::next_leader;
use crate::guard::observations::View;
use crate::guard::progress::require_promotable;
use crate::inspect::advise::acceptance::{Reply, replies};
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::question::Subject;
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::advise::refusals::explain;
use crate::inspect::advise::safety::judge;
use crate::inspect::assess::candidates::Candidate;
use crate::inspect::assess::flaws::{Flaw, Flaws};
use crate::inspect::assess::situation::{Situation, is_up};
use crate::inspect::assess::votes::Votes;
use crate::value::release::Release;
use crate::{Change, Cluster, Error, MemberId, Observation, Observations, Result, Version};

/// One step, before it is put into words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Move {
    Propose(Change),
    HandOver(MemberId),
    /// The first start of a member, under this name.
    Join(MemberId, String),
    /// A start on the member's own data.
    Start(MemberId),
    /// The same while the cluster has no quorum, which may take several before any of them answers.
    Revive(MemberId),
    Restart {
        id: MemberId,
        task: Task,
        outage: bool,
    },
    Force(MemberId),
    Defragment {
        id: MemberId,
        outage: bool,
    },
    /// The NOSPACE alarm that names this ID, which need not be a member's.
    Disarm(MemberId),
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

impl Move {
    /// If it takes a member out of service for a while, whether the cluster has no quorum meanwhile.
    pub(super) fn outage(&self) -> Option<bool> {
        match *self {
            Self::Swap { outage, .. } | Self::Restart { outage, .. } | Self::Defragment { outage, .. } => Some(outage),
            Self::Force(_) => Some(true),
            _ => None,
        }
    }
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
    pub(super) reasons: Reasons,
}

impl Halt {
    /// The remedy is about the same members as the cause.
    pub(super) fn refuse<T>(
        members: &[MemberId],
        (cause, why): (CauseCode, String),
        (remedy, instead): (RemedyCode, impl Into<String>),
    ) -> Result<T, Self> {
        let reasons = Reasons::new(Cause::new(cause, members, why), Remedy::new(remedy, members, instead));
        Err(Self { is_refusal: true, reasons })
    }

    /// The remedy is to give what is missing.
    pub(super) fn unknown(members: &[MemberId], cause: CauseCode, why: impl Into<String>, give: &str) -> Self {
        let remedy = Remedy::new(RemedyCode::GiveSources, members, give);
        Self { is_refusal: false, reasons: Reasons::new(Cause::new(cause, members, why), remedy) }
    }
}

/// What a member reports of its process and its database.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gauges {
    pub(super) started_ms: Option<u64>,
    pub(super) size: Option<u64>,
    pub(super) in_use: Option<u64>,
    pub(super) quota: Option<u64>,
    pub(super) defrags: Option<u64>,
    /// Whether the plan defragments it, to a size that cannot be known beforehand.
    pub(super) is_to_shrink: bool,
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
    pub(super) flaws: Flaws,
    /// The version from before a downgrade, which a newcomer must run to get through the log.
    pub(super) newcomer_version: Option<Version>,
    /// What a newcomer starts on otherwise, if the goal has a version.
    pub(super) usual_release: Option<Version>,
    /// Members whose data is gone.
    pub(super) lost: Vec<MemberId>,
    /// Those that are running, and those that answer although the caller counts them as down.
    pub(super) answering: Vec<MemberId>,
    /// Whether any voter has a leader, even one that too few are seen to follow.
    pub(super) has_signs_of_leader: bool,
    /// The IDs that NOSPACE alarms name.
    pub(super) no_space: Vec<MemberId>,
    pub(super) gauges: BTreeMap<MemberId, Gauges>,
    /// Whether a member that is seen down counts as stopped. Otherwise only its start time shows a restart.
    pub(super) sees_stops: bool,
    pub(super) marks: Marks,
}

impl State {
    pub(super) fn new(cluster: &Cluster, observations: &Observations) -> Self {
        let current = |id| {
            let seen = observations.of(id).cloned().unwrap_or_else(|| Observation::new(id));
            let binary_version = View::new(cluster, observations).binary_version(id).ok().cloned();
            Observation { up: is_up(cluster, observations, id), age_ms: 0, binary_version, ..seen }
        };
        let former = observations.members.iter().map(|seen| seen.id).filter(|&id| cluster.is_removed(id));
        let mut seen = Observations::new(cluster.members().iter().map(|member| member.id).chain(former).map(current));
        seen.pending_index = observations.pending_index;
        seen.leader = observations.leader.filter(|&id| seen.of(id).is_some_and(|leader| leader.up != Some(false)));
        let via = observations.asked.or(cluster.local_id());
        Self {
            cluster: Cluster { local_id: None, ..cluster.clone() },
            has_signs_of_leader: seen.leader.is_some(),
            seen,
            via,
            storage_lags: false,
            running: Vec::new(),
            flaws: Flaws::default(),
            newcomer_version: None,
            usual_release: None,
            lost: Vec::new(),
            answering: Vec::new(),
            no_space: Vec::new(),
            gauges: BTreeMap::new(),
            sees_stops: false,
            marks: Marks::default(),
        }
    }

    pub(super) fn is_up(&self, id: MemberId) -> Option<bool> {
        self.seen.of(id)?.up
    }

    pub(super) fn binary(&self, id: MemberId) -> Option<&Version> {
        self.seen.of(id)?.binary_version.as_ref()
    }

    pub(super) fn gauges(&self, id: MemberId) -> Gauges {
        self.gauges.get(&id).copied().unwrap_or_default()
    }

    /// etcd learns a member's name when it first starts. A service's member may always have run.
    pub(super) fn has_run(&self, id: MemberId) -> bool {
        !self.cluster.rules().is_etcd() || self.cluster.member(id).is_some_and(|member| member.is_started())
    }

    /// What a newcomer must start on, if that matters.
    pub(super) fn newcomer_release(&self) -> Option<Version> {
        let after_downgrade = self.newcomer_version.as_ref().map(|version| Release::last_checked(Some(version)));
        after_downgrade.or_else(|| self.usual_release.clone())
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = MemberId> {
        self.cluster.members().iter().map(|member| member.id)
    }

    pub(super) fn live_voters(&self) -> impl Iterator<Item = MemberId> {
        self.cluster.voters().map(|member| member.id).filter(|&id| self.is_up(id) == Some(true))
    }

    pub(super) fn situation(&self) -> Situation<'_> {
        Situation { cluster: &self.cluster, seen: &self.seen, flaws: &self.flaws, insight: None }
    }

    pub(super) fn votes(&self) -> Votes {
        self.situation().votes()
    }

    pub(super) fn lacks_quorum(&self) -> bool {
        self.votes().has_quorum == Some(false)
    }

    pub(super) fn has_bad_data(&self, id: MemberId) -> bool {
        self.situation().flaw(id).is_some_and(Flaw::is_bad_data)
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
        let is_promotable = require_promotable(&View::new(&self.cluster, &self.paced()), id).is_ok();
        self.is_up(id) == Some(true) && is_promotable && !self.is_behind(id)
    }

    fn is_behind(&self, id: MemberId) -> bool {
        self.situation().is_late(id)
    }

    /// A member that has just started answers before it has found the leader.
    pub(super) fn bring_back(&self, id: MemberId) -> Move {
        if self.running.contains(&id) { Move::Wait(Awaited::CatchUp(id)) } else { Move::Start(id) }
    }

    pub(super) fn straggler(&self) -> Option<Move> {
        self.live_voters().find(|&id| self.is_behind(id)).map(|id| Move::Wait(Awaited::CatchUp(id)))
    }

    /// The move that hands leadership to one of these, or waits for one to be fit.
    pub(super) fn hand_over(&self, candidates: impl Iterator<Item = MemberId>) -> Option<Move> {
        let (late, ready): (Vec<_>, Vec<_>) = candidates.partition(|&id| self.is_behind(id));
        let heir = |candidates| next_leader(&View::new(&self.cluster, &self.seen), candidates);
        heir(ready).map(Move::HandOver).or_else(|| heir(late).map(|id| Move::Wait(Awaited::CatchUp(id))))
    }

    /// The change, if it is safe and the real guards accept it; or the wait after which it may be.
    pub(super) fn propose(&self, change: Change) -> Result<Move, Halt> {
        let candidate =
            Candidate { cluster: self.cluster.clone(), askers: Vec::from_iter(self.asker(change.member_id())) };
        let ask = |seen: &Observations| replies(&candidate, seen, &change, true);
        let mut seen = self.paced();
        let safety = judge(Situation { seen: &seen, ..self.situation() }, &Subject::Change(change.clone()));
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
        let mut reasons = Reasons::default();
        if let Some(Reply::Refused(error)) = answers.iter().find(|reply| matches!(reply, Reply::Refused(_))) {
            let explanation = explain(error, &self.cluster, &self.seen, is_refused);
            reasons = Reasons::new(explanation.cause, explanation.remedy);
        }
        if safety.safe != Some(true) && (safety.after.is_some() || reasons.causes.is_empty()) {
            reasons.merge(safety.reasons);
        }
        if reasons.causes.is_empty() {
            reasons.causes.push(Cause::new(CauseCode::NoReply, &[], "No voter that is up could take the request."));
        }
        Err(Halt { is_refusal: is_refused || safety.safe == Some(false), reasons })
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
                *self.observe(id) = Observation { binary_version: self.newcomer_release(), ..Observation::up(id) };
            }
            Move::Start(id) => self.start(id),
            Move::Revive(id) => self.revive(id),
            Move::Restart { id, task, .. } => {
                self.observe(id).up = Some(true);
                self.marks.set(task, id, Mark::Done);
            }
            Move::Force(id) => self.force(id)?,
            Move::Defragment { id, .. } => {
                self.gauges.entry(id).or_default().is_to_shrink = true;
                self.marks.set(Task::Defrag, id, Mark::Done);
            }
            Move::Disarm(id) => self.no_space.retain(|&other| other != id),
            Move::Stop(id) => {
                self.observe(id).up = Some(false);
                self.answering.retain(|&other| other != id);
            }
            Move::Swap { id, ref version, .. } => {
                self.as_run_by(version)?.check_binary()?;
                self.observe(id).binary_version = Some(version.clone());
            }
            Move::Wait(Awaited::CatchUp(id)) => {
                let newest = self.seen.members.iter().filter_map(|seen| seen.match_index).max().unwrap_or(0).max(1);
                self.observe(id).up = Some(true);
                self.flaws.end_backlog(id);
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

    fn start(&mut self, id: MemberId) {
        let oldest = self.ids().filter_map(|id| self.binary(id)).min().cloned();
        let binary_version = self.binary(id).cloned().or(oldest);
        *self.observe(id) = Observation { binary_version, ..Observation::up(id) };
        self.marks.settle_restart(id, |_| true);
    }

    /// Once every voter that has its data is running, they elect a leader. Which one is not known.
    fn revive(&mut self, id: MemberId) {
        self.start(id);
        self.answering.push(id);
        let runs = |state: &Self, id| state.answering.contains(&id) || state.is_up(id) == Some(true);
        let has_data = |state: &Self, id| state.has_run(id) && !state.lost.contains(&id);
        if self.cluster.voters().all(|voter| runs(self, voter.id) || !has_data(self, voter.id)) {
            for member in Vec::from_iter(self.ids()) {
                self.observe(member).up = Some(runs(self, member) && has_data(self, member));
            }
            self.marks.set(Task::Led, id, Mark::Done);
        }
    }

    fn force(&mut self, survivor: MemberId) -> Result<()> {
        for id in Vec::from_iter(self.ids().filter(|&id| id != survivor)) {
            self.cluster.apply(&Change::Remove { id })?;
            *self.observe(id) = Observation { up: Some(false), ..Observation::new(id) };
        }
        self.start(survivor);
        self.seen.leader = Some(survivor);
        self.marks.set(Task::Led, survivor, Mark::Done);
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
