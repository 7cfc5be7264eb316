//! The way from a cluster as it is seen to a goal.
//!
//! [`members`] and [`versions`] each choose one move from the [`state`] alone. [`run`] makes those
//! moves on a copy, through the real guards and state machine, and [`step`] puts them into words.

mod encodings;
mod goal;
mod members;
mod migrate;
mod recovery;
mod retry;
mod run;
mod setting;
mod shell;
mod state;
mod step;
mod versions;

pub use encodings::{EncodingAgreement, Encodings, Unreadable, check_encodings};
pub use goal::{Goal, PlanOptions};
pub use migrate::{Migration, MigrationAction, MigrationPlan, MigrationStep, plan_migration};
pub use recovery::Recovery;
pub use retry::should_wait_out;
use serde::{Deserialize, Serialize};
pub use step::{Action, Step};

use self::goal::Target;
use self::run::{Ending, run};
use self::state::{Halt, State};
use super::advice::lists::TRUSTS_BACKEND;
use super::advice::picture::Picture;
use super::advice::words::{count, line};
use super::{Answer, Disk, Evidence, Finding, Severity, Votes};
use crate::value::release::Release;
use crate::{Cluster, Observations, Result, Version};

/// The steps to a goal, or why there are none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Plan {
    /// Fine if the steps reach the goal; with no steps, it is met. After unknown, looking again may help.
    pub answer: Answer,
    /// The answer in a sentence.
    pub summary: String,
    /// The goal with its outgoing member held by ID. Use it from now on, or a newcomer may be replaced in turn.
    pub goal: Goal,
    /// The `roster` command that carries on with that goal from any point, under etcd's rules.
    pub resume: Option<String>,
    /// The votes now.
    pub votes: Option<Votes>,
    /// The steps, in order. Only the first is known to be due.
    pub steps: Vec<Step>,
    /// Whether any step on the way to the goal is an outage.
    pub outage: bool,
    /// Why the goal is refused, or what is not known.
    pub reasons: Vec<String>,
    /// What to do instead, or first.
    pub instead: Vec<String>,
    /// The blocking findings about the cluster, and any alarm.
    pub findings: Vec<Finding>,
    /// The way back, if the quorum is lost.
    pub recovery: Option<Recovery>,
    /// What was taken for granted.
    pub assumptions: Vec<String>,
}

/// Plans the way to a goal for the etcd cluster that the evidence shows.
///
/// It fails if the goal or the options are malformed, or name a member that does not fit exactly one.
///
/// ```
/// use raft_roster::inspect::{Action, Goal, PlanOptions, plan, read_text};
///
/// let list = "f66726ee3788d811, started, a, http://10.0.0.1:2380, http://10.0.0.1:2379, false";
/// let mut options = PlanOptions::default();
/// options.advice.assume_up = true;
/// let goal = Goal::Add { newcomer: "b=http://10.0.0.2:2380".into() };
/// let plan = plan(&read_text("list", list.as_bytes())?, &goal, &options)?;
/// let actions: Vec<Action> = plan.steps.iter().map(|step| step.action).collect();
/// assert_eq!(actions, [Action::AddLearner, Action::Start, Action::Wait, Action::Promote]);
/// # Ok::<(), raft_roster::Error>(())
/// ```
pub fn plan(evidence: &Evidence, goal: &Goal, options: &PlanOptions) -> Result<Plan> {
    setting::plan(&Picture::new(evidence, &options.advice)?, goal, options)
}

/// Plans the way to a goal for a cluster under either set of rules.
pub fn plan_cluster(
    cluster: &Cluster,
    observations: &Observations,
    goal: &Goal,
    options: &PlanOptions,
) -> Result<Plan> {
    let (target, pinned) = goal.pin(cluster, cluster)?;
    let state = State::new(cluster, observations);
    let mut plan = Plan::new(pinned, cluster.rules().is_etcd(), options);
    plan.conclude(&state, &target, run(&state, &target, options)?, &[]);
    Ok(plan)
}

/// [`plan`], with only the step that is due now. Carry it out, look again, and call this with the plan's `goal`.
///
/// It needs no saved progress. Like a plan, it refuses a goal that would get stuck later on.
pub fn next_step(evidence: &Evidence, goal: &Goal, options: &PlanOptions) -> Result<Plan> {
    plan(evidence, goal, options).map(Plan::first_step)
}

/// [`plan_cluster`], with only the step that is due now.
pub fn next_cluster_step(
    cluster: &Cluster,
    observations: &Observations,
    goal: &Goal,
    options: &PlanOptions,
) -> Result<Plan> {
    plan_cluster(cluster, observations, goal, options).map(Plan::first_step)
}

impl Plan {
    fn new(goal: Goal, is_etcd: bool, options: &PlanOptions) -> Self {
        Self {
            answer: Answer::Unknown,
            summary: String::new(),
            resume: is_etcd.then(|| goal.command(options)),
            goal,
            votes: None,
            steps: Vec::new(),
            outage: false,
            reasons: Vec::new(),
            instead: Vec::new(),
            findings: Vec::new(),
            recovery: None,
            assumptions: Vec::new(),
        }
    }

    fn first_step(mut self) -> Self {
        self.steps.truncate(1);
        self
    }

    fn halt(&mut self, halt: Halt) {
        (self.answer, self.summary) = match halt.is_refusal {
            true => (Answer::Blocked, "The goal cannot be reached safely from here.".into()),
            false => (Answer::Unknown, "Too little is known to plan this.".into()),
        };
        (self.reasons, self.instead) = (halt.reasons, halt.instead);
    }

    fn conclude(&mut self, state: &State, target: &Target, ending: Ending, disks: &[&Disk]) {
        self.votes = Some(state.votes());
        match ending {
            Ending::Halted(halt) => self.halt(halt),
            Ending::QuorumLost => {
                (self.answer, self.summary) = (Answer::Blocked, "The quorum is lost; only recovery remains.".into());
                self.reasons.push(format!("Nothing can commit, with {}.", state.votes().tally()));
                self.recovery = Some(recovery::recovery(state, disks));
            }
            Ending::Steps(steps) => {
                self.answer = Answer::Fine;
                self.outage = steps.iter().any(|step| step.outage);
                self.summary = match steps.len() as u32 {
                    0 => "The goal is met.".into(),
                    left if self.outage => format!("The goal is {} away, with an outage.", count(left, "step")),
                    left => format!("The goal is {} away.", count(left, "step")),
                };
                self.steps = steps;
                self.assume(state, target);
            }
        }
    }

    fn assume(&mut self, state: &State, target: &Target) {
        let has = |action| self.steps.iter().any(|step| step.action == action);
        let takes_voter = |step: &Step| {
            let is_live_voter = step.member_id.is_some_and(|id| state.live_voters().any(|voter| voter == id));
            is_live_voter && matches!(step.action, Action::Remove | Action::SwapBinary)
        };
        let is_version = matches!(target, Target::Version(_));
        let is_past_v2 = |version: Option<&Version>| version.is_some_and(|version| version.line() >= TRUSTS_BACKEND);
        let leaves_v2 = |step: &Step| {
            step.action == Action::SwapBinary
                && is_past_v2(step.version.as_ref())
                && !is_past_v2(step.member_id.and_then(|id| state.binary(id)))
        };
        let assumed = [
            (
                state.seen.leader.is_none() && self.steps.iter().any(takes_voter),
                "The leader is unknown. Before you remove or stop it, move leadership to a voter that stays.",
            ),
            (is_version && has(Action::Start), "A member that is down comes back on the oldest version running."),
            (has(Action::SwapBinary), "You have a fresh backup."),
            (
                state.cluster.rules().is_etcd() && self.steps.iter().any(leaves_v2),
                "No member's log holds a v2 request since its last snapshot, or 3.6 panics on it. Each /health probe \
                of 3.4, or of 3.5 with --enable-v2, leaves one. Run `etcdutl check v2store` while the member is \
                stopped; a spell on 3.5 without v2 and with a low --snapshot-count clears the log.",
            ),
            (
                state.cluster.rules().is_etcd() && (has(Action::EnableDowngrade) || has(Action::CancelDowngrade)),
                "Your etcdctl is 3.6 or later, which has the downgrade commands.",
            ),
        ];
        self.assumptions.extend(assumed.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.into()));

        let newest = Release::last_checked(None).line();
        match target {
            Target::Version(goal) if state.cluster.rules().is_etcd() && goal.version.line() > newest => {
                let (goal, newest) = (line(&goal.version), line(&newest));
                self.assumptions.push(format!(
                    "etcd {goal} is newer than any release known here. Each line after {newest} is taken to exist \
                    and to follow its rules, with no floor; read their upgrade guides."
                ));
            }
            Target::Version(_) => {}
            Target::Members(goal) => {
                let absent = goal.outgoing.iter().filter(|&&id| state.cluster.member(id).is_none());
                self.assumptions
                    .extend(absent.map(|id| format!("No member has the ID {id}, so it counts as removed.")));
            }
        }
    }
}

fn is_blocking(finding: &Finding) -> bool {
    finding.severity == Severity::Blocking
}
