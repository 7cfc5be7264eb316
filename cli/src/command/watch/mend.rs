//! `roster watch --repair`: it asks the core what is due, and carries that out with the hook.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use raft_roster::inspect::{
    DeclaredCluster, EndingCode, Evidence, Plan, Progress, Repair, RepairPolicy, Stage, StatusReport, next_repair,
};

use super::journal::Journal;
use crate::client::{Client, Operator, milliseconds, unique_holder};
use crate::command::hook::Hook;
use crate::command::options::{MaxLearners, count, duration};
use crate::command::parts::name_of;
use crate::command::{Failure, Result, interrupt};

#[derive(Args)]
#[command(next_help_heading = "Repair")]
pub(super) struct RepairOptions {
    /// Keep the cluster as -f declares it, by restarting or replacing dead members and promoting or removing learners.
    #[arg(long, requires_all = ["file", "hook"])]
    repair: bool,
    /// The program that starts a member, as for `apply`.
    #[arg(long, value_name = "PROGRAM", requires = "repair")]
    hook: Option<PathBuf>,
    /// How long a member must be dead before it is replaced; 10m by default.
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "repair")]
    dead_after: Option<Duration>,
    /// How long a fault must last before repair acts, and the first pause after a failed repair; 15s by default.
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "repair")]
    settle: Option<Duration>,
    /// How many voters may be replaced in an hour; 2 by default. A restarted watcher counts from 0 again.
    #[arg(long, value_name = "N", value_parser = count, requires = "repair")]
    max_replacements: Option<u32>,
    /// The time limit for each step of a repair, and for each run of the hook.
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = duration)]
    timeout: Duration,
    #[command(flatten)]
    max_learners: MaxLearners,
}

pub(super) struct Mender {
    policy: RepairPolicy,
    memory: String,
    epoch: Instant,
    hook: Hook,
    timeout: Duration,
}

impl RepairOptions {
    pub(super) fn mender(&self, declared: Option<DeclaredCluster>) -> Result<Option<Mender>> {
        let Some((program, declared)) = self.hook.as_ref().zip(declared) else { return Ok(None) };
        let mut policy = RepairPolicy::default();
        (policy.declared, policy.holder) = (declared, Some(unique_holder("roster watch")));
        (policy.settle_ms, policy.dead_after_ms) = (self.settle.map(milliseconds), self.dead_after.map(milliseconds));
        (policy.max_replacements, policy.max_learners) = (self.max_replacements, self.max_learners.limit);
        // This refuses a malformed policy before anything is asked or served.
        let memory = next_repair(&Evidence::default(), &policy, "", 0)?.memory;
        let hook = Hook::new(program, self.timeout)?;
        Ok(Some(Mender { policy, memory, epoch: Instant::now(), hook, timeout: self.timeout }))
    }
}

impl Mender {
    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(super) fn mend(
        &mut self,
        client: &Client,
        evidence: &Evidence,
        declared: DeclaredCluster,
        journal: &mut Journal,
    ) -> Result<()> {
        self.policy.declared = declared;
        let turn = next_repair(evidence, &self.policy, &self.memory, milliseconds(self.epoch.elapsed()))?;
        self.memory = turn.memory;
        journal.note_holds(&turn.causes);
        let Some(Repair { kind, summary, plan, mut options, .. }) = turn.repair else { return Ok(()) };
        let topic = format!("repair {}", name_of(kind));
        journal.say(&topic, &summary);
        journal.check()?;

        options.timeout_ms.get_or_insert(milliseconds(self.timeout));
        // A signal waits for the hook, and for the lock to be given back.
        interrupt::defer(true);
        let mut operator = Unattended { hook: &self.hook, journal, sees_lock: false };
        let ending = client.apply(plan.goal, options, &mut operator);
        interrupt::defer(false);
        let (result, lines) = match ending {
            Ok(ending) => (result_of(ending.code, operator.sees_lock), vec![ending.summary]),
            Err(Failure::Hook(failure)) => ("failed", [vec![failure.summary], failure.output].concat()),
            Err(Failure::Input(message)) => ("failed", vec![message]),
            Err(failure) => return Err(failure),
        };
        journal.board.count_repair(name_of(kind), result);
        lines.iter().for_each(|line| journal.say(&format!("{topic} {result}"), line));
        interrupt::check()
    }
}

/// That another watcher came first is no failure to alert on. That etcd will not take the lock is one.
fn result_of(code: EndingCode, sees_lock: bool) -> &'static str {
    match code {
        EndingCode::GoalMet => "done",
        EndingCode::Locked if sees_lock => "yielded",
        _ => "failed",
    }
}

/// The run's premise stands in for the person who would confirm its plan.
struct Unattended<'a> {
    hook: &'a Hook,
    journal: &'a mut Journal,
    /// Whether the last look showed the lock to be held.
    sees_lock: bool,
}

impl Operator for Unattended<'_> {
    type Error = Failure;

    fn tick(&mut self) -> Result<()> {
        interrupt::check()
    }

    fn see(&mut self, status: &StatusReport) {
        self.sees_lock = status.lock.is_some();
        self.journal.board.note_status(status);
    }

    fn confirm(&mut self, _plan: &Plan) -> Result<bool> {
        Ok(true)
    }

    fn hear(&mut self, Progress { stage, step, detail, .. }: &Progress) -> Result<()> {
        match (stage, step) {
            (Stage::Due, Some(step)) => self.journal.say("step", &step.description),
            (Stage::Yours, Some(step)) => {
                self.journal.say("hook", &step.description);
                self.journal.check()?;
                interrupt::check()?;
                self.hook.run(step).map_err(Failure::Hook)?;
            }
            (Stage::Waiting, _) => self.journal.say("waiting", detail),
            _ => {}
        }
        self.journal.check()
    }
}

#[test]
fn only_a_lock_that_is_held_excuses_a_repair() {
    assert_eq!([true, false].map(|sees_lock| result_of(EndingCode::Locked, sees_lock)), ["yielded", "failed"]);
    assert_eq!(result_of(EndingCode::TimedOut, true), "failed");
}
