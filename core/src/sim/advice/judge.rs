//! The verdict on an action, before it is taken.

use serde::Serialize;

use super::with_node_names;
use crate::inspect::advise::check::check_with_insight;
use crate::inspect::assess::situation::Insight;
use crate::inspect::words::sentence;
use crate::inspect::{Question, Verdict};
use crate::sim::{Action, Simulation};
use crate::{Configuration, Error, MemberId, Result, Version};

/// What an action would come to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Judgement {
    /// The answer in a word.
    pub outlook: Outlook,
    /// Why, in sentences. They hold users' names for nodes, so show them as text.
    pub reasons: Vec<String>,
    /// What to do instead, or first.
    pub instead: Vec<String>,
    /// etcd's own text for its refusal.
    pub etcd_error: Option<String>,
}

/// Whether an action would be taken, and whether it should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outlook {
    /// It would be taken, and does no harm.
    Safe,
    /// It would be taken, and too little is known to call it safe.
    Unknown,
    /// It would be taken, and does harm.
    Unsafe,
    /// A guard refuses it, unless it is forced.
    Refused,
    /// Not even force would get it done.
    Impossible,
}

impl Simulation {
    /// What [`act`](Self::act) would answer now, and whether that is safe. Nothing changes.
    pub fn judge(&self, action: &Action) -> Judgement {
        if let Err(error) = self.check_possible(action) {
            return Judgement::new(Outlook::Impossible, self.plainly(&error));
        }
        let insight = self.insight(&self.network);
        let names = self.nodes.iter().map(|node| (node.id(), node.identity.name.clone()));
        let cluster = with_node_names(self.cluster().clone(), names);
        let ask = |question| check_with_insight(&cluster, &self.vantage(), Some(&insight), &question).ok();
        let verdict = self.question(action).and_then(ask);
        let is_explained = verdict.as_ref().is_some_and(|verdict| verdict.etcd_accepts == Some(false));
        let mut judgement = verdict.map_or_else(|| self.judge_unasked(action), Judgement::of_verdict);

        if let Some(harm) = self.harm(action) {
            judgement.add_harm(harm);
        } else if let Action::SwapBinary { id, ref version } = *action
            && self.rules_with(id, version).is_ok_and(|rules| rules.accepts_next_version())
        {
            judgement.reasons.push(format!("{version} is run with `--next-cluster-version-compatible`."));
        }
        match self.check(action) {
            Ok(()) => judgement.etcd_error = None,
            Err(error) => {
                judgement.outlook = Outlook::Refused;
                if !is_explained && !judgement.reasons.contains(&self.plainly(&error)) {
                    judgement.reasons.insert(0, self.plainly(&error));
                }
            }
        }
        judgement
    }

    /// The harm that a count of votes does not show.
    fn harm(&self, action: &Action) -> Option<Judgement> {
        let harm = |reason: String, instead: Option<String>| {
            Some(Judgement { instead: Vec::from_iter(instead), ..Judgement::new(Outlook::Unsafe, reason) })
        };
        match *action {
            Action::WipeDisk { id } if self.cluster().member(id).is_some() && self.has_log(id) => {
                let who = self.timeline.label(id);
                let reason = format!("{who} forgets its log and its votes, so it can never rejoin.");
                harm(reason, Some(format!("Remove {who} first.")))
            }
            Action::ForceNewCluster { id } => {
                let who = self.timeline.label(id);
                let reason = format!("Every other member is given up, with any write that {who} does not know of.");
                harm(reason, Some("If enough voters still have their data, start them instead.".into()))
            }
            Action::SwapBinary { id, ref version } => harm(self.harm_of_binary(id, version)?, None),
            Action::Request { via, .. } if self.is_leader_cut_off() => {
                let leader = self.leader()?.id();
                via.is_none_or(|via| self.reaches(via, leader)).then_some(())?;
                let who = self.timeline.label(leader);
                let reason = format!("{who} still acts as the leader but reaches no quorum, so it can commit nothing.");
                harm(reason, Some("Wait until a leader has a quorum.".into()))
            }
            _ => None,
        }
    }

    fn has_log(&self, id: MemberId) -> bool {
        self.position(id).is_ok_and(|at| !self.nodes[at].log().is_empty())
    }

    fn plainly(&self, error: &Error) -> String {
        let clause = self.timeline.explain(error);
        match error {
            Error::NotLeader {} => "There is no leader to take it.".into(),
            // A clause of our own may begin with a name, which must keep its case.
            _ if clause != error.to_string() => format!("As it stands, {clause}."),
            _ => sentence(error),
        }
    }

    /// Why a node should not have this binary, whatever its restart does to the quorum.
    fn harm_of_binary(&self, id: MemberId, version: &Version) -> Option<String> {
        if let Err(error) = self.check_binary_on(id, version) {
            return Some(self.plainly(&error));
        }
        let cluster = Some(self.cluster()).filter(|cluster| cluster.rules().is_etcd())?;
        let others = self.nodes.iter().filter(|node| node.id() != id && cluster.member(node.id()).is_some());
        let binaries = others
            .map(|node| (format!("the binary of {}", self.timeline.label(node.id())), node.rules.binary_version()));
        let (what, other) =
            [("the cluster version", cluster.version()), ("the downgrade's target", cluster.downgrade_target())]
                .into_iter()
                .filter_map(|(what, other)| Some((what.to_owned(), other?)))
                .chain(binaries)
                .find(|(_, other)| other.major() != version.major() || other.minor().abs_diff(version.minor()) > 1)?;
        Some(format!("{version} is more than one minor version from {what}, {other}. etcd supports no such mix."))
    }

    /// The binary has to accept both the node's own disk and the state that it will catch up to.
    fn check_binary_on(&self, id: MemberId, version: &Version) -> Result<()> {
        let (node, mut cluster) = (&self.nodes[self.position(id)?], self.cluster().clone());
        cluster.rules = self.rules_with(id, version)?;
        if !node.log().is_empty() {
            self.check_process(node, &cluster.rules)?;
        }
        cluster.check_binary()
    }

    /// The same thing as an operator would ask it of a real cluster.
    fn question(&self, action: &Action) -> Option<Question> {
        match *action {
            Action::Request { ref change, .. } => Some(Question::Propose { change: change.clone() }),
            Action::Crash { id } | Action::Restart { id } | Action::WipeDisk { id } | Action::SwapBinary { id, .. } => {
                let is_running = self.nodes[self.position(id).ok()?].process().is_some();
                is_running.then(|| Question::Stop { members: vec![format!("0x{id}")] })
            }
            _ => None,
        }
    }

    fn judge_unasked(&self, action: &Action) -> Judgement {
        let mut network = self.network.clone();
        match *action {
            Action::Partition { ref groups } => network.partition(groups),
            Action::Cut { from, to } => network.cut(from, to),
            Action::Request { .. } => return Judgement::new(Outlook::Unknown, "No verdict could be reached."),
            Action::SetFaults { faults } if faults != Default::default() => {
                return Judgement::new(Outlook::Unknown, "Chance decides what is lost.");
            }
            Action::Write { .. } | Action::MoveLeader { .. } => {}
            _ => return Judgement::new(Outlook::Safe, "It takes no vote away."),
        }
        let insight = self.insight(&network);
        let latest = self.latest.0.configuration();
        let judge_in = |configuration| match *action {
            Action::MoveLeader { id } => self.judge_handover(id, configuration, &insight),
            _ => self.judge_links(matches!(action, Action::Write { .. }), configuration, &insight),
        };
        let now = judge_in(latest);
        let mut later = insight.pending.iter().map(judge_in).filter(|_| now.outlook == Outlook::Safe);
        let Some(mut worse) = later.find(|judgement| judgement.outlook != Outlook::Safe) else { return now };
        worse.reasons.insert(0, "A change of members has yet to reach every voter, so this may follow.".into());
        worse
    }

    fn judge_handover(&self, id: MemberId, configuration: &Configuration, insight: &Insight) -> Judgement {
        let who = self.timeline.label(id);
        let obstacle = if !self.running().any(|running| running == id) {
            "is not running"
        } else if !self.leader().is_some_and(|leader| insight.links.contains(&(leader.id(), id))) {
            "is cut off from the leader"
        } else if !configuration.is_voter(id) {
            return Judgement::new(Outlook::Unsafe, format!("{who} has no vote, so it cannot lead."));
        } else if !reaches_quorum(id, configuration, insight) {
            "reaches no quorum"
        } else {
            return Judgement::new(Outlook::Safe, format!("{who} is in touch with the leader and with a quorum."));
        };
        let reason = format!("{who} {obstacle}, so it cannot take over. No write is taken during the attempt.");
        Judgement::new(Outlook::Unsafe, reason)
    }

    fn judge_links(&self, is_write: bool, configuration: &Configuration, insight: &Insight) -> Judgement {
        let electors: Vec<MemberId> = self.running().filter(|&id| configuration.is_voter(id)).collect();
        let leader_stays = self.leader().map(|leader| reaches_quorum(leader.id(), configuration, insight));
        let (outlook, reason) = match (leader_stays, insight.can_elect(configuration, &electors)) {
            (Some(true), _) | (None, Some(true)) => (Outlook::Safe, "A quorum would stay in touch."),
            (_, Some(false)) => (Outlook::Unsafe, "No voter would reach a quorum."),
            _ if is_write => (Outlook::Unsafe, "The leader reaches no quorum, so what it takes now may be lost."),
            (_, Some(true)) => (Outlook::Safe, "The leader would be cut off, and a quorum would elect another."),
            (_, None) => (Outlook::Unknown, "The voters would not all reach each other, and might not elect a leader."),
        };
        Judgement::new(outlook, reason)
    }
}

fn reaches_quorum(id: MemberId, configuration: &Configuration, insight: &Insight) -> bool {
    configuration.is_voter(id) && configuration.failure_tolerance(|peer| insight.links.contains(&(id, peer))).is_some()
}

impl Judgement {
    fn new(outlook: Outlook, reason: impl Into<String>) -> Self {
        Self { outlook, reasons: vec![reason.into()], instead: Vec::new(), etcd_error: None }
    }

    /// What made the action seem safe is then no longer worth saying.
    fn add_harm(&mut self, mut harm: Self) {
        if self.outlook != Outlook::Safe {
            harm.reasons.append(&mut self.reasons);
            harm.instead.append(&mut self.instead);
        }
        *self = Self { etcd_error: self.etcd_error.take(), ..harm };
    }

    fn of_verdict(Verdict { safe, reasons, instead, etcd_error, .. }: Verdict) -> Self {
        let outlook = safe.map_or(Outlook::Unknown, |safe| if safe { Outlook::Safe } else { Outlook::Unsafe });
        Self { outlook, reasons, instead, etcd_error }
    }
}
