//! The fourth stage: the way from a cluster as it is seen to a goal.
//!
//! A [`goal`] is read as a [`target`], each part of which has a module that chooses one move from the [`state`] alone.
//! [`run`] makes those moves on a copy, through the real guards and state machine, and [`writer`] puts them into words.

mod assumptions;
mod defrag;
mod encodings;
mod from_evidence;
mod goal;
mod leader;
mod marks;
mod members;
mod migrate;
mod pin;
#[cfg(feature = "driver")]
mod pursue;
mod recover;
mod recovery;
mod restart;
mod restore;
mod retry;
mod rounds;
mod run;
mod settings;
mod state;
mod step;
mod target;
mod versions;
mod writer;

use std::collections::BTreeMap;

pub use encodings::{EncodingAgreement, Encodings, Unreadable, check_encodings};
pub use goal::{Goal, PlanOptions};
pub use migrate::{Migration, MigrationAction, MigrationPlan, MigrationStep, plan_migration};
pub use recovery::{Recovery, Remnant, Sighting};
pub use restore::{Restore, plan_restore};
pub use retry::should_wait_out;
use serde::{Deserialize, Serialize};
pub use step::{Action, Condition, StartData, Step};

use self::marks::{Marks, Task};
use self::recovery::Remains;
use self::run::{Ending, run};
use self::state::{Halt, State};
use self::target::Target;
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode, sentences};
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::finding::{Answer, Finding};
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::assess::assess;
use crate::inspect::assess::directory::{Directory, spell_id};
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::assess::votes::Votes;
use crate::inspect::read::evidence::Evidence;
use crate::inspect::words::{Names, agree, count};
use crate::{Cluster, MemberId, Observations, Result};

/// The steps to a goal, or why there are none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Plan {
    /// Fine if the steps reach the goal; with no steps, it is met. After unknown, looking again may help.
    pub answer: Answer,
    /// The answer in a sentence.
    pub summary: String,
    /// The goal with its members held by ID, and its marks brought up to date. Use it from now on, or a newcomer may be
    /// replaced in turn, and a member restarted again.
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
    let assessment = assess(evidence, &options.advice)?;
    let back = &assessment.lost_yet_in_touch;
    if back.is_empty() || !matches!(goal, Goal::Recover { .. }) {
        return from_evidence::plan(&assessment, goal, options);
    }
    // A recovery that is run again in the same words finds the lost members' successors under their names.
    let lost = assessment.lost.iter().filter(|id| !back.contains(id)).map(|&id| spell_id(id)).collect();
    let mut plan =
        from_evidence::plan(&assess(evidence, &AdviceOptions { lost, ..options.advice.clone() })?, goal, options)?;
    let (who, is) = (assessment.members.labels(back), agree(back, "is", "are"));
    let message = format!("{who} {is} in touch with the leader, and so {is} not treated as lost.");
    plan.assume([Assumption::new(AssumptionCode::DataIsKept, message).about(back)]);
    Ok(plan)
}

/// Plans the way to a goal for a cluster under either set of rules.
pub fn plan_cluster(
    cluster: &Cluster,
    observations: &Observations,
    goal: &Goal,
    options: &PlanOptions,
) -> Result<Plan> {
    let lost = cluster.resolve_lost(&options.advice)?;
    let (target, pinned) = goal.pin(cluster, cluster, &lost)?;
    let mut state = State { sees_stops: true, lost, ..State::new(cluster, observations) };
    let mut plan = Plan::new(pinned, cluster.rules().is_etcd(), options);
    let in_touch = Vec::from_iter(state.lost.iter().copied().filter(|&id| state.is_up(id) == Some(true)));
    if let Err(halt) = require_absent(cluster, &in_touch) {
        plan.halt(halt);
        return Ok(plan);
    }
    state.lost.clone().into_iter().for_each(|id| state.observe(id).up = Some(false));
    state.usual_release = target.version.as_ref().and_then(|goal| versions::for_newcomers(&state, goal));
    run::take_proof(&mut state, &target);
    let recovery = state.lacks_quorum().then(|| recovery::recovery(&state, &Remains::default()));
    let ending = run(&state, &target, recovery.as_ref(), options)?;
    plan.conclude(state, &target, ending, recovery, options);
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

/// A name outlives its member, so the words that replaced a lost one would go on to replace its successor.
fn require_absent(cluster: &Cluster, in_touch: &[MemberId]) -> Result<(), Halt> {
    if in_touch.is_empty() {
        return Ok(());
    }
    let (who, is) = (cluster.labels(in_touch), agree(in_touch, "is", "are"));
    let reason = format!("{who} {is} named as lost, and yet {is} in touch with the leader.");
    let instead = "If the member has been replaced already, leave out --lost. If its data is gone, stop it first.";
    Halt::refuse(in_touch, (CauseCode::InvalidChange, reason), (RemedyCode::CorrectRequest, instead))
}

impl Plan {
    /// Whether the look behind this plan, or an earlier one, has proven a step that no member list shows.
    pub(super) fn proves(&self, step: &Step) -> bool {
        let marks = Marks::read(self.goal.marks()).unwrap_or_default();
        let is_done = |task| step.member_id.is_some_and(|id| marks.is_done(task, id));
        match step.action {
            Action::Restart => is_done(writer::task_of(step)),
            Action::Defragment => is_done(Task::Defrag),
            Action::ForceNewCluster => is_done(Task::Led) && self.votes.is_some_and(|votes| votes.voters == 1),
            _ => false,
        }
    }

    /// Whether it bears on what only the members' metrics say: when they started, or their quota.
    pub(super) fn needs_metrics(&self) -> bool {
        matches!(self.goal, Goal::Defrag { .. })
            || self.assumed.iter().any(|it| it.code == AssumptionCode::RestartUnproven)
    }

    /// The same plan or, if no look could prove one of its restarts, none. That restart would be due for ever.
    pub(super) fn if_provable(mut self) -> Self {
        if let Some(gap) = self.assumed.iter().find(|it| it.code == AssumptionCode::RestartUnproven).cloned() {
            let give = "If etcd runs with --listen-client-http-urls, its client URLs serve only gRPC, so add each \
                member's HTTP URL to --endpoints. Or restart the members yourself, as `roster plan` describes.";
            self.steps.clear();
            self.assumed.retain(|other| *other != gap);
            self.assume([]);
            self.halt(Halt::unknown(&gap.members, CauseCode::HealthUnknown, gap.message, give));
        }
        self
    }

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

    /// A `recovery` is given only if the quorum is proven to be lost.
    fn conclude(
        &mut self,
        mut state: State,
        target: &Target,
        ending: Ending,
        recovery: Option<Recovery>,
        options: &PlanOptions,
    ) {
        self.votes = Some(state.votes());
        if let Ending::Steps(steps) = &ending {
            steps.iter().take(1).for_each(|due| run::await_proof(&mut state, due, recovery.as_ref()));
        }
        self.goal.marks_mut().into_iter().for_each(|marks| *marks = state.marks.to_string());
        self.resume = self.resume.as_ref().map(|_| self.goal.command(options));
        self.recovery = recovery.filter(|_| target.recovers || matches!(ending, Ending::QuorumLost));
        match ending {
            Ending::Halted(halt) => self.halt(halt),
            Ending::QuorumLost => {
                let down = state.situation().voters_with_health(Some(false));
                let cause = Cause::new(
                    CauseCode::QuorumLost,
                    &down,
                    format!("The cluster cannot commit anything, with {}.", state.votes().tally()),
                );
                let start =
                    Remedy::new(RemedyCode::StartMember, &down, format!("Start {}.", state.cluster.labels(&down)));
                self.halt(Halt { is_refusal: true, reasons: Reasons::new(cause, start) });
                if self.recovery.is_some() {
                    self.summary =
                        "The quorum is lost. Start the voters that are down, or else recover the cluster.".into();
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
                self.assume(assumptions::of_steps(&steps, &state, target));
                self.steps = steps;
            }
        }
    }
}
