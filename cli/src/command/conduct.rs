//! Carrying a goal out: who does the operator's steps, and how the run is shown.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::{Args, ValueEnum};
use raft_roster::MemberId;
use raft_roster::inspect::{
    Action, Answer, ApplierOptions, Ending, EndingCode, Goal, Plan, Progress, Stage, StatusReport, Step,
};
use serde_json::{Value, json};

use super::goal::{repeated, switch};
use super::hook::Hook;
use super::options::{Format, Json, duration};
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, Spinner, YELLOW, print_json_line, styled};
use super::parts::{answer_in_json, exit_code, name_of};
use super::plan::{INDENT, tolerance};
use super::{Failure, Result, backup, exit, interrupt};
use crate::client::{Client, Operator, milliseconds, unique_holder};

/// The options of a command that carries a goal out.
#[derive(Args)]
pub(super) struct Conduct {
    /// Carry out the first plan without asking, even if etcd cannot write the lock, as under an alarm.
    #[arg(long, short)]
    pub(super) yes: bool,
    /// Run this program to start, stop or restart a member, or to change its binary. Without it, you do that.
    #[arg(long, value_name = "PROGRAM")]
    hook: Option<PathBuf>,
    /// The time limit for each step, and for each run of the hook.
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = duration)]
    pub(super) timeout: Duration,
    /// How to show progress. With json, each event is a line on standard output, and the text goes to standard error.
    #[arg(long, value_enum, default_value = "text", conflicts_with = "is_wanted")]
    progress: ProgressFormat,
    /// Save and verify a snapshot in this folder before the first step.
    #[arg(long, value_name = "DIR")]
    backup: Option<PathBuf>,
    /// Do not take the lock in etcd, and go on even if somebody else holds it.
    #[arg(long)]
    no_lock: bool,
    /// Hold the lock under this name. A lock of the same name is taken over, so give concurrent runs different names.
    #[arg(long, value_name = "NAME", conflicts_with = "no_lock")]
    holder: Option<String>,
    #[command(flatten)]
    pub(super) format: Format,
    #[command(flatten)]
    pub(super) json: Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ProgressFormat {
    Text,
    Json,
}

impl Conduct {
    pub(super) fn hook(&self) -> Result<Option<Hook>> {
        self.hook.as_ref().map(|program| Hook::new(program, self.timeout)).transpose()
    }

    /// Where the text goes, which is not among JSON.
    pub(super) fn page(&self) -> Page {
        if self.json.is_wanted || self.progress == ProgressFormat::Json { Page::errors() } else { Page::output() }
    }

    /// Takes the cluster to the goal, shows how that goes, and gives the exit code.
    pub(super) fn carry_out(&self, client: &Client, goal: Goal, mut options: ApplierOptions) -> Result<u8> {
        options.timeout_ms = Some(milliseconds(self.timeout));
        options.ask_again = io::stdin().is_terminal() && io::stderr().is_terminal();
        options.holder = (!self.no_lock).then(|| self.holder.clone().unwrap_or_else(|| unique_holder("roster")));
        options.plan.resume_args.extend(self.resume_args());
        self.backup.iter().try_for_each(|folder| backup::check_folder(folder))?;

        let mut screen = Screen { waits: !options.until_yours, ..Screen::new(self, client)? };
        interrupt::defer(true);
        let ending = client.apply(goal, options, &mut screen);
        let Screen { mut page, plan: begun, .. } = screen.without_spinner();
        let Ending { code, answer, summary, mut plan, .. } = match (ending, &begun) {
            (Err(Failure::Hook(failure)), Some(plan)) => {
                failure.show(&mut page);
                page.resume(plan, "To resume");
                let mut plan = plan.clone();
                (plan.answer, plan.summary, plan.reasons) = (Answer::Blocked, failure.summary, failure.output);
                self.conclude("hook-failed", &plan)?;
                return page.finish(exit::BLOCKED);
            }
            (ending, _) => ending.inspect_err(|_| begun.iter().for_each(|plan| page.resume(plan, "To resume")))?,
        };

        (plan.answer, plan.summary) = (answer, summary);
        self.conclude(&name_of(code), &plan)?;
        let exit_code = if code == EndingCode::Yours { exit::YOURS } else { exit_code(answer) };
        if self.json.is_wanted {
            return Ok(exit_code);
        }
        page.answer(answer, &plan.summary);
        page.say(match code {
            EndingCode::OutageNotAllowed => {
                "`roster plan` shows which step that is. To accept the outage, add --allow-downtime."
            }
            EndingCode::Irreversible => "To take that step, run this again without --no-irreversible.",
            EndingCode::Locked => "Nothing more was changed. Run this again once the lock is free.",
            _ => "",
        });
        page.obstacles(&plan);
        // Marks that say that all is defragmented would keep a later run from doing it again.
        if begun.is_some() && answer != Answer::Fine && code != EndingCode::NoRoom {
            let is_overtaken = matches!(code, EndingCode::MembersChanged | EndingCode::PlanChanged);
            page.resume(
                &plan,
                if is_overtaken { "To see the new plan, and go on if it is right" } else { "To resume" },
            );
        }
        page.finish(exit_code)
    }

    fn resume_args(&self) -> Vec<String> {
        let path = |flag, path: &Option<PathBuf>| repeated(flag, path.as_deref().map(Path::display));
        let lock = [repeated("holder", &self.holder), switch("no-lock", self.no_lock)].concat();
        [path("hook", &self.hook), path("backup", &self.backup), lock].concat()
    }

    /// Tells a program how the run has ended.
    fn conclude(&self, code: &str, plan: &Plan) -> Result<()> {
        if self.json.is_wanted {
            answer_in_json(plan, plan.answer)?;
        }
        self.emit("ending", json!({ "code": code, "plan": plan }))
    }

    fn emit(&self, event: &str, mut fields: Value) -> Result<()> {
        if self.progress != ProgressFormat::Json {
            return Ok(());
        }
        fields["event"] = event.into();
        fields["time_ms"] = milliseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()).into();
        print_json_line(&fields)
    }
}

/// The operator's view of a run.
struct Screen<'a> {
    conduct: &'a Conduct,
    client: &'a Client,
    hook: Option<Hook>,
    /// Whether the run waits for the operator's work.
    waits: bool,
    page: Page,
    /// Whether the run has said that it cannot take the lock.
    is_unlocked: bool,
    /// The latest plan, once the work has begun.
    plan: Option<Plan>,
    steps_shown: usize,
    /// The step that is awaited, and the cluster as last seen.
    step: Option<Step>,
    status: Option<StatusReport>,
    spinner: Spinner,
}

impl<'a> Screen<'a> {
    fn new(conduct: &'a Conduct, client: &'a Client) -> Result<Self> {
        let (hook, page, spinner) = (conduct.hook()?, conduct.page(), Spinner::new());
        Ok(Self {
            conduct,
            client,
            hook,
            waits: true,
            is_unlocked: false,
            page,
            plan: None,
            steps_shown: 0,
            step: None,
            status: None,
            spinner,
        })
    }

    fn without_spinner(self) -> Self {
        Self { spinner: Spinner::new(), ..self }
    }

    fn announce(&mut self, stage: Stage, step: &Step) -> Result<()> {
        self.steps_shown += 1;
        self.page.gap();
        self.page.step_title(self.steps_shown, step, BOLD);
        match (stage, &self.hook) {
            (Stage::Yours, Some(hook)) => {
                self.page.check()?;
                interrupt::check()?;
                hook.run(step).map_err(Failure::Hook)?;
                self.page.hang(styled(format!("{INDENT}The hook has run. Waiting until: "), DIM), &step.wait_for);
                self.conduct.emit("hook-ran", json!({ "step": step }))
            }
            (Stage::Yours, None) => {
                let seconds = self.conduct.timeout.as_secs_f64();
                let order = match step.action {
                    Action::Stop => {
                        "Do this yourself, even if etcd has exited, because its supervisor may start it again.".into()
                    }
                    _ if !self.waits => "Do this yourself.".into(),
                    _ => format!("Do this yourself. roster waits for up to {seconds} s."),
                };
                self.page.hang(INDENT, styled(order, YELLOW.bold()));
                self.page.step_work(step, self.conduct.format.get())
            }
            _ => Ok(()),
        }
    }
}

impl Operator for Screen<'_> {
    type Error = Failure;

    fn tick(&mut self) -> Result<()> {
        self.spinner.show(|| awaited(self.step.as_ref(), self.status.as_ref()));
        interrupt::check()
    }

    fn see(&mut self, status: &StatusReport) {
        self.status = Some(status.clone());
    }

    fn confirm(&mut self, plan: &Plan) -> Result<bool> {
        self.spinner = Spinner::new();
        let (page, is_first) = (&mut self.page, self.plan.is_none());
        if !is_first {
            page.answer(Answer::Unknown, "The plan has changed, and its next step is one that you have not confirmed.");
        }
        page.answer(plan.answer, &plan.summary);
        (1..).zip(&plan.steps).for_each(|(number, step)| page.step_title(number, step, PLAIN));
        page.obstacles(plan);
        page.small_print(&plan.assumptions, &[]);
        page.resume(plan, "To resume from any step");
        page.check()?;
        self.conduct.emit("plan", json!({ "plan": plan }))?;

        let question =
            if is_first && self.is_unlocked { "Carry this out without the lock?" } else { "Carry this out?" };
        let is_confirmed = (is_first && self.conduct.yes) || interrupt::wait_for(|| is_answered_with_yes(question))?;
        if let Some(folder) = self.conduct.backup.as_ref().filter(|_| is_first && is_confirmed) {
            let path = backup::save(self.client, folder)?.display().to_string();
            self.page.answer(Answer::Fine, &format!("A snapshot has been saved and verified as {path}."));
            self.conduct.emit("backup", json!({ "path": path }))?;
        }
        if is_confirmed {
            self.plan = Some(plan.clone());
        }
        Ok(is_confirmed)
    }

    fn hear(&mut self, progress: &Progress) -> Result<()> {
        self.spinner = Spinner::new();
        let Progress { stage, step, detail, plan, .. } = progress;
        self.conduct.emit(&name_of(stage), json!({ "step": step, "detail": detail, "resume": plan.resume }))?;
        // New members are new endpoints, and the old ones may all be going. A step's own lines are kept together.
        if matches!(progress.stage, Stage::Due | Stage::Yours)
            && self.plan.replace(progress.plan.clone()).is_some_and(|last| last.resume != progress.plan.resume)
        {
            self.page.resume(&progress.plan, "To resume from here on");
        }
        match (progress.stage, &progress.step) {
            (Stage::Unlocked, _) => {
                self.is_unlocked = true;
                self.page.answer(Answer::Unknown, &progress.detail);
            }
            (Stage::Waiting, _) | (_, None) => {
                self.page.hang(styled(format!("{INDENT}Waiting: "), YELLOW), styled(&progress.detail, YELLOW));
            }
            (Stage::Accepted, Some(step)) => self.page.hang(styled(format!("{INDENT}Done: "), GREEN), tolerance(step)),
            // The hook has had its turn, so nobody is about to stop that member.
            (Stage::Withdrawn, _) if self.hook.is_some() => {}
            (Stage::Withdrawn, Some(step)) => {
                let who = step.member.as_deref().unwrap_or_default();
                let order = format!("Do not stop {who} after all. If you have already stopped it, start it again.");
                self.page.hang(INDENT, styled(order, RED));
            }
            (stage, Some(step)) => self.announce(stage, step)?,
        }
        self.step = progress.step.clone().filter(|_| matches!(progress.stage, Stage::Due | Stage::Yours));
        self.page.check()
    }
}

/// What the run waits for, with how far a member has come if it is catching up.
fn awaited(step: Option<&Step>, status: Option<&StatusReport>) -> String {
    let Some(step) = step else { return "Looking at the cluster".into() };
    let index = |id: Option<MemberId>| status?.members.iter().find(|member| Some(member.id) == id)?.raft_index;
    match (&step.member, index(step.member_id), index(status.and_then(|status| status.leader))) {
        (Some(who), Some(its), Some(leaders)) if step.action == Action::Wait => {
            format!("{who} is at index {its} of the leader's {leaders}")
        }
        _ => format!("Until: {}", step.wait_for),
    }
}

/// Only a clear yes counts, and the end of the input is none.
fn is_answered_with_yes(question: &str) -> bool {
    let _ = write!(io::stderr(), "\n{question} [y/N] ");
    let mut answer = String::new();
    if io::stdin().lock().take(100).read_line(&mut answer).is_ok_and(|length| length == 0) {
        let _ = writeln!(io::stderr(), "\nNo answer came on standard input. To go on without being asked, add --yes.");
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
