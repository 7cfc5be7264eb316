//! Standing repair: from what has been seen over time to the one goal that is due.
//!
//! A [`sight`] is one look, and [`memory`] says how long each state has lasted. [`needs`] lists what the cluster lacks,
//! with [`seats`] choosing where a newcomer goes. The planner then has the last word on each.

mod memory;
mod needs;
mod seats;
mod sight;

use serde::{Deserialize, Serialize};

use self::memory::Memory;
use self::needs::{Need, Needs};
use self::sight::Sight;
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::reasons::Cause;
use crate::inspect::live::applier_options::ApplierOptions;
use crate::inspect::live::premise::Premise;
use crate::inspect::plan::{Goal, Plan, PlanOptions, plan, plan_cluster};
use crate::inspect::read::declared::DeclaredCluster;
use crate::inspect::read::evidence::Evidence;
use crate::{Cluster, Error, Observations, Result};

/// A member that is slow to start needs nothing more from the run, and a longer wait would put off its replacement.
const RESTART_MS: u64 = 15_000;

/// What to keep a cluster at, and how patiently.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RepairPolicy {
    /// The members and the spares. Repair pays no heed to the version.
    pub declared: DeclaredCluster,
    /// How long any state must last before it is acted on, and the first pause after a failure. It is 15 seconds by
    /// default, and should span several looks.
    pub settle_ms: Option<u64>,
    /// How long a member must be dead before it is removed. It is 10 minutes by default.
    pub dead_after_ms: Option<u64>,
    /// How many voters may be removed in an hour, by anybody, before repair removes no more. It is 2 by default.
    pub max_replacements: Option<u32>,
    /// etcd's `--max-learners`, which is 1 by default.
    pub max_learners: Option<u32>,
    /// The name under which a repair of etcd holds the lock. Without one, nothing else may change the cluster.
    pub holder: Option<String>,
}

/// What a repair does. A replacement is a `remove-voter` and then a `join`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RepairKind {
    /// Gives a vote to a declared learner that has been stable.
    Promote,
    /// Removes a learner that does not run.
    RemoveLearner,
    /// Removes a voter that has stayed dead.
    RemoveVoter,
    /// Starts a dead voter on its own data.
    Restart,
    /// Makes a voter of a declared member or a spare, where one is missing.
    Join,
}

/// A change that is due now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Repair {
    /// What it does.
    pub kind: RepairKind,
    /// What it does and why, in a sentence or two.
    pub summary: String,
    /// The planner's way to it. Its `goal` is what to carry out.
    pub plan: Plan,
    /// The options for an applier, with which the run ends once the reason for the repair is gone.
    pub options: ApplierOptions,
}

/// What repair makes of one look.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RepairTurn {
    /// The text to pass back with the next look. Its form is not promised.
    pub memory: String,
    /// The change to carry out before that look, if one is due.
    pub repair: Option<Repair>,
    /// Why something that is amiss is left alone for now.
    pub causes: Vec<Cause>,
}

/// Says which repair of an etcd cluster is due, if any.
///
/// Call it after each look of an observer that reads metrics, with the last turn's `memory`, or at first with none.
/// Times are milliseconds on any clock that never goes back. A repair counts as failed until a look shows otherwise, so
/// the host reports nothing. Losing the memory begins every wait again, and forgets the replacements of the last hour.
pub fn next_repair(evidence: &Evidence, policy: &RepairPolicy, memory: &str, now_ms: u64) -> Result<RepairTurn> {
    let mut options = PlanOptions::default();
    options.advice.max_learners = policy.max_learners;
    decide(Sight::of_evidence(evidence, &options)?, &|goal| plan(evidence, goal, &options), policy, memory, now_ms)
}

/// [`next_repair`] for a cluster under either set of rules. The observations must be the leader's own.
pub fn next_cluster_repair(
    cluster: &Cluster,
    observations: &Observations,
    policy: &RepairPolicy,
    memory: &str,
    now_ms: u64,
) -> Result<RepairTurn> {
    let planner = |goal: &Goal| plan_cluster(cluster, observations, goal, &PlanOptions::default());
    decide(Sight::of_leader(cluster, observations), &planner, policy, memory, now_ms)
}

impl RepairPolicy {
    fn settle_ms(&self) -> u64 {
        self.settle_ms.unwrap_or(15_000)
    }

    fn dead_after_ms(&self) -> u64 {
        self.dead_after_ms.unwrap_or(600_000)
    }

    fn max_replacements(&self) -> u32 {
        self.max_replacements.unwrap_or(2)
    }

    fn check(&self) -> Result<()> {
        let invalid = |reason: String| Error::InvalidArgument { reason };
        self.declared.check().map_err(|reason| invalid(format!("the declared cluster is malformed: {reason}")))?;
        if self.settle_ms() == 0 || self.dead_after_ms() < self.settle_ms() {
            return Err(invalid(
                "the time to settle must be more than 0, and no longer than the time after which a dead member is \
                replaced"
                    .into(),
            ));
        }
        Ok(())
    }
}

/// Plans from the look that gave the sight.
type Planner<'a> = &'a dyn Fn(&Goal) -> Result<Plan>;

fn decide(
    sight: Result<Sight, Vec<Cause>>,
    planner: Planner,
    policy: &RepairPolicy,
    memory: &str,
    now_ms: u64,
) -> Result<RepairTurn> {
    policy.check()?;
    let mut memory = Memory::read(memory, now_ms)?;
    memory.note(sight.as_ref().ok(), policy.settle_ms(), now_ms);
    let (repair, causes) = match sight {
        Ok(sight) => choose(&sight, planner, policy, &mut memory)?,
        Err(causes) => (None, causes),
    };
    Ok(RepairTurn { memory: memory.write(), repair, causes })
}

/// The first need that is not backing off, and that the planner can meet without an outage.
fn choose(
    sight: &Sight,
    planner: Planner,
    policy: &RepairPolicy,
    memory: &mut Memory,
) -> Result<(Option<Repair>, Vec<Cause>)> {
    let Needs { due, mut causes } = needs::find(sight, policy, memory)?;
    for Need { kind, subject, summary, goal, id } in due {
        if memory.is_backing_off(kind, &subject) {
            let message = format!("This repair has not worked yet, and will be tried again after a pause: {summary}");
            causes.push(Cause::new(CauseCode::RepairBacksOff, id.as_slice(), message));
            continue;
        }
        let plan = planner(&goal)?;
        if plan.answer != Answer::Fine || plan.outage || plan.steps.is_empty() {
            causes.extend(plan.causes);
            continue;
        }
        memory.note_attempt(kind, subject, policy.settle_ms());
        let options = ApplierOptions {
            plan: sight.options.clone(),
            holder: policy.holder.clone(),
            premise: Some(Premise::new(&sight.cluster)),
            timeout_ms: (kind == RepairKind::Restart).then_some(RESTART_MS),
            ..ApplierOptions::default()
        };
        return Ok((Some(Repair { kind, summary, plan, options }), causes));
    }
    Ok((None, causes))
}
