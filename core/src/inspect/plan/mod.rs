//! The fourth stage: the way from a cluster as it is seen to a goal.
//!
//! [`members`] and [`versions`] each choose one move from the [`state`] alone. [`run`] makes those
//! moves on a copy, through the real guards and state machine, and [`writer`] puts them into words.

mod assumptions;
mod encodings;
mod from_evidence;
mod goal;
mod members;
mod migrate;
mod pin;
#[cfg(feature = "driver")]
mod pursue;
mod recovery;
mod retry;
mod run;
mod settings;
mod state;
mod step;
mod versions;
mod writer;

use std::collections::BTreeMap;

pub use encodings::{EncodingAgreement, Encodings, Unreadable, check_encodings};
pub use goal::{Goal, PlanOptions};
pub use migrate::{Migration, MigrationAction, MigrationPlan, MigrationStep, plan_migration};
pub use recovery::Recovery;
pub use retry::should_wait_out;
use serde::{Deserialize, Serialize};
pub use step::{Action, Condition, StartData, Step};

use self::goal::Target;
use self::recovery::Remains;
use self::run::{Ending, run};
use self::state::{Halt, State};
use crate::inspect::advise::assumptions::{Assumption, sentences};
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::finding::{Answer, Finding};
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::assess::assess;
use crate::inspect::assess::votes::Votes;
use crate::inspect::read::evidence::Evidence;
use crate::inspect::words::{Names, count};
use crate::{Cluster, Observations, Result};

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
    /// The causes in words.
    pub reasons: Vec<String>,
    /// The remedies in words.
    pub instead: Vec<String>,
    /// The blocking findings about the cluster, any alarm, and others that bear on the goal.
    pub findings: Vec<Finding>,
    /// The way back, if the quorum is proven to be lost.
    pub recovery: Option<Recovery>,
    /// The assumptions in words.
    pub assumptions: Vec<String>,
    /// Why the answer is blocked or unknown. It is empty if the answer is fine.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// What to do instead, or first.
    #[serde(default)]
    pub remedies: Vec<Remedy>,
    /// What was taken for granted.
    #[serde(default)]
    pub assumed: Vec<Assumption>,
    /// The flags that take the place of the given settings that the goal's release refuses or ignores.
    #[serde(default)]
    pub flags: BTreeMap<String, String>,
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
    from_evidence::plan(&assess(evidence, &options.advice)?, goal, options)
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
    plan.conclude(&state, &target, run(&state, &target, options)?, Some(&Remains::default()));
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
            causes: Vec::new(),
            remedies: Vec::new(),
            assumed: Vec::new(),
            flags: BTreeMap::new(),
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
        (self.reasons, self.instead) = (halt.reasons.why(), halt.reasons.instead());
        (self.causes, self.remedies) = (halt.reasons.causes, halt.reasons.remedies);
    }

    fn assume(&mut self, assumed: impl IntoIterator<Item = Assumption>) {
        self.assumed.extend(assumed);
        self.assumptions = sentences(&self.assumed);
    }

    /// `remains` are given only if too few votes prove the quorum lost. Without them no recovery is offered.
    fn conclude(&mut self, state: &State, target: &Target, ending: Ending, remains: Option<&Remains>) {
        self.votes = Some(state.votes());
        match ending {
            Ending::Halted(halt) => self.halt(halt),
            Ending::QuorumLost => {
                let down = state.situation().voters_with_health(Some(false));
                let cause = Cause::new(
                    CauseCode::QuorumLost,
                    &down,
                    format!("Nothing can commit, with {}.", state.votes().tally()),
                );
                let start =
                    Remedy::new(RemedyCode::StartMember, &down, format!("Start {}.", state.cluster.labels(&down)));
                self.halt(Halt { is_refusal: true, reasons: Reasons::new(cause, start) });
                if let Some(remains) = remains {
                    self.summary = "The quorum is lost. Unless voters come back, only recovery remains.".into();
                    self.recovery = Some(recovery::recovery(state, remains));
                }
            }
            Ending::Steps(steps) => {
                self.answer = Answer::Fine;
                self.outage = steps.iter().any(|step| step.outage);
                self.summary = match steps.len() as u32 {
                    0 => "The goal is met.".into(),
                    left if self.outage => format!("The goal is {} away, with an outage.", count(left, "step")),
                    left => format!("The goal is {} away.", count(left, "step")),
                };
                self.assume(assumptions::of_steps(&steps, state, target));
                self.steps = steps;
            }
        }
    }
}
