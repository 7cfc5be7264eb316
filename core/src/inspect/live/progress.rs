//! What an applier tells its host.

use serde::{Deserialize, Serialize};

use super::call::Call;
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::status::StatusReport;
use crate::inspect::plan::{Plan, Step};

/// What a piece of news is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// A step's request is about to be sent, or its wait begins.
    Due,
    /// A process must be started, stopped or swapped, which is the caller's work.
    Yours,
    /// That work is no longer due, and must not be begun.
    Withdrawn,
    /// A look has shown that the step's request took effect.
    Accepted,
    /// Nothing can be done just now, and `detail` says why.
    Waiting,
    /// The lock cannot be taken, and `detail` says why. Unless the plan is then declined, the run goes on without it.
    Unlocked,
}

/// One piece of news from a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Progress {
    /// What it is about.
    pub stage: Stage,
    /// The step that it is about, if one is due.
    pub step: Option<Step>,
    /// The way from here, as last seen.
    pub plan: Plan,
    /// etcd's error, or what is not known.
    #[serde(default)]
    pub detail: String,
}

/// Why a run has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EndingCode {
    /// A look has shown that the goal is met.
    GoalMet,
    /// The first plan is blocked or unknown, and nothing was changed.
    NoPlan,
    /// The host did not confirm a plan.
    NotConfirmed,
    /// A step interrupts the quorum, and downtime was not allowed.
    OutageNotAllowed,
    /// A removal, a stop or an outage has come due that the confirmed plan lacked.
    PlanChanged,
    /// The members have changed in a way that this run did not cause.
    MembersChanged,
    /// The endpoints answer for another cluster than they did.
    ClusterChanged,
    /// etcd has refused a step, for a reason that will not pass.
    StepRefused,
    /// A step has taken longer than it may.
    TimedOut,
    /// The run was to take one step, and has sent or announced it. Only another run can show what came of it.
    Unfinished,
    /// Somebody else holds the lock.
    Locked,
    /// The run held the lock, and no longer does.
    LockLost,
    /// The host has given the run up.
    GivenUp,
    /// The run was to end at the operator's next step, which is the first of its plan.
    Yours,
    /// The step that is due ends rollback, and that was not allowed.
    Irreversible,
    /// The members have been defragmented, and one still has no room under its quota.
    NoRoom,
}

/// How a run has ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ending {
    /// Why it has ended.
    pub code: EndingCode,
    /// Fine if the goal is met. Otherwise it is blocked, or too little is known.
    pub answer: Answer,
    /// Why it has ended, in a sentence or two.
    pub summary: String,
    /// The last plan, which has the goal to resume with.
    pub plan: Plan,
    /// After a run of one step that did not find the goal met, how long to wait before the next.
    #[serde(default)]
    pub retry_after_ms: Option<u64>,
}

/// What an applier wants of its host now.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ApplierTurn {
    /// The calls to send, side by side.
    pub calls: Vec<Call>,
    /// When to advance again if no reply has come by then.
    pub wake_at_ms: u64,
    /// The cluster, if a look has just ended.
    pub status: Option<StatusReport>,
    /// The news, in order. No look or step is under way while there is any, so the host may take its time over it.
    pub progress: Vec<Progress>,
    /// A plan that the host must confirm or decline before the run goes on.
    pub to_confirm: Option<Plan>,
    /// How the run has ended, if it has.
    pub ending: Option<Ending>,
}
