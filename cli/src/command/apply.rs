//! `roster apply`

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::time::Duration;

use clap::{ArgMatches, Args};
use raft_roster::MemberId;
use raft_roster::inspect::{
    Action, Answer, ApplierOptions, Ending, EndingCode, Plan, Progress, Stage, StatusReport, Step,
};

use super::cluster::{Cluster, ask};
use super::files::is_standard_input;
use super::goal::{Wanted, repeated, switch};
use super::options::{Down, Format, Json, Server, duration};
use super::page::{BOLD, GREEN, PLAIN, Page, RED, Spinner, YELLOW, styled};
use super::parts::{answer_in_json, exit_code};
use super::plan::{INDENT, tolerance};
use super::sources::Sources;
use super::{Failure, Result, bad_input, interrupt};
use crate::client::{Client, Operator, milliseconds};

/// Carry out the steps to a goal on a live cluster.
///
/// It sends etcd's requests. Starting, stopping and swapping a process are yours: it says when, and waits. It can be
/// stopped at any point, and prints the command that resumes.
#[derive(Args)]
pub(super) struct Apply {
    #[command(subcommand)]
    wanted: Wanted,
    /// Confirm the first plan without being asked.
    #[arg(long, short)]
    yes: bool,
    /// Go on even if a restart must interrupt the quorum.
    #[arg(long)]
    allow_downtime: bool,
    /// For each step.
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = duration)]
    timeout: Duration,
    #[command(flatten)]
    down: Down,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    sources: Sources,
}

impl Apply {
    pub(super) fn run(&self, matches: &ArgMatches) -> Result<u8> {
        let cluster = self.sources.cluster.settle(matches);
        if !cluster.is_named() {
            return bad_input("Give --endpoints URL or --preset NAME. There is no default endpoint.");
        }
        let client = cluster.client()?;
        let mut page = if self.json.is_wanted { Page::errors() } else { Page::output() };
        let options = self.options(&cluster, &client, &mut page)?;

        let mut screen = Screen::new(self, page);
        let ending = client.apply(self.wanted.goal(), options, &mut screen);
        let Screen { mut page, plan: begun, .. } = screen.without_spinner();
        let Ending { code, answer, summary, mut plan, .. } =
            ending.inspect_err(|_| begun.iter().for_each(|plan| page.resume(plan, "To resume")))?;

        if self.json.is_wanted {
            (plan.answer, plan.summary) = (answer, summary);
            return answer_in_json(&plan, answer);
        }
        page.answer(answer, &summary);
        if code == EndingCode::OutageNotAllowed {
            page.say("`roster plan` shows which. Add --allow-downtime to accept that.");
        }
        page.obstacles(&plan);
        if begun.is_some() && answer != Answer::Fine {
            let is_overtaken = matches!(code, EndingCode::MembersChanged | EndingCode::PlanChanged);
            page.resume(
                &plan,
                if is_overtaken { "To see the new plan, and go on if it is right" } else { "To resume" },
            );
        }
        page.finish(exit_code(answer))
    }

    /// The command that resumes names members by ID, which takes a look of its own.
    fn options(&self, cluster: &Cluster, client: &Client, page: &mut Page) -> Result<ApplierOptions> {
        let mut options = ApplierOptions::default();
        options.stored = self.sources.read_files()?;
        let live = ask(client)?;
        let mut evidence = options.stored.clone();
        evidence.merge(live.clone());
        let advice = self.server.add_to(self.down.advice()).pinned(&evidence)?;

        let listed: Vec<MemberId> = live.lists.iter().flat_map(|list| &list.members).map(|member| member.id).collect();
        for member in advice.down.iter().chain(&advice.via).filter(|_| !listed.is_empty()) {
            if !member.trim_start_matches("0x").parse().is_ok_and(|id| listed.contains(&id)) {
                page.say(styled(format!("{member} is not a member, so the option that names it is ignored."), YELLOW));
            }
        }

        let files = self.sources.paths.iter().filter(|path| !is_standard_input(path)).map(|path| path.display());
        let resume_args = [
            repeated("from", files),
            repeated("wal-dir", self.sources.files.wal_dir.iter().map(|path| path.display())),
            switch("skip-hash-check", self.sources.files.skip_hash_check),
            switch("allow-downtime", self.allow_downtime),
        ]
        .concat();
        options.plan = self.wanted.options(cluster, advice, resume_args)?;
        options.allow_downtime = self.allow_downtime;
        options.timeout_ms = Some(milliseconds(self.timeout));
        options.ask_again = io::stdin().is_terminal() && io::stderr().is_terminal();
        Ok(options)
    }
}

/// The operator's view of a run.
struct Screen<'a> {
    command: &'a Apply,
    page: Page,
    /// The latest plan, once the work has begun.
    plan: Option<Plan>,
    steps_shown: usize,
    /// The step that is awaited, and the cluster as last seen.
    step: Option<Step>,
    status: Option<StatusReport>,
    spinner: Spinner,
}

impl<'a> Screen<'a> {
    fn new(command: &'a Apply, page: Page) -> Self {
        Self { command, page, plan: None, steps_shown: 0, step: None, status: None, spinner: Spinner::new() }
    }

    fn without_spinner(self) -> Self {
        Self { spinner: Spinner::new(), ..self }
    }

    fn announce(&mut self, stage: Stage, step: &Step) -> Result<()> {
        self.steps_shown += 1;
        self.page.gap();
        self.page.step_title(self.steps_shown, step, BOLD);
        if stage == Stage::Yours {
            let seconds = self.command.timeout.as_secs_f64();
            let order = match step.action {
                Action::Stop => "This is yours to do, even if it has exited: its supervisor may start it again.".into(),
                _ => format!("This is yours to do, within {seconds} s."),
            };
            self.page.hang(INDENT, styled(order, YELLOW.bold()));
            self.page.step_work(step, self.command.format.get())?;
        }
        Ok(())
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
            page.answer(Answer::Unknown, "The plan has changed: its first step is not one that was confirmed.");
        }
        page.answer(plan.answer, &plan.summary);
        (1..).zip(&plan.steps).for_each(|(number, step)| page.step_title(number, step, PLAIN));
        page.obstacles(plan);
        page.small_print(&plan.assumptions, &[]);
        page.resume(plan, "To resume from any step");
        page.check()?;

        // No order stands while the question is open, and a read cannot be interrupted.
        interrupt::defer(false);
        interrupt::check()?;
        let is_confirmed = (is_first && self.command.yes) || is_answered_with_yes();
        interrupt::defer(true);
        if is_confirmed {
            self.plan = Some(plan.clone());
        }
        Ok(is_confirmed)
    }

    fn hear(&mut self, progress: &Progress) -> Result<()> {
        self.spinner = Spinner::new();
        // New members are new endpoints, and the old ones may all be going. A step's own lines are kept together.
        if matches!(progress.stage, Stage::Due | Stage::Yours)
            && self.plan.replace(progress.plan.clone()).is_some_and(|last| last.resume != progress.plan.resume)
        {
            self.page.resume(&progress.plan, "To resume from here on");
        }
        match (progress.stage, &progress.step) {
            (Stage::Waiting, _) | (_, None) => {
                self.page.hang(styled(format!("{INDENT}Waiting: "), YELLOW), styled(&progress.detail, YELLOW));
            }
            (Stage::Accepted, Some(step)) => self.page.hang(styled(format!("{INDENT}Done: "), GREEN), tolerance(step)),
            (Stage::Withdrawn, Some(step)) => {
                let who = step.member.as_deref().unwrap_or_default();
                let order = format!("Do not stop {who}: that step is no longer due. If you have, start it again.");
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
fn is_answered_with_yes() -> bool {
    let _ = write!(io::stderr(), "\nCarry this out? [y/N] ");
    let mut answer = String::new();
    if io::stdin().lock().take(100).read_line(&mut answer).is_ok_and(|length| length == 0) {
        let _ = writeln!(io::stderr(), "\nThere is no input to answer with; --yes goes on without asking.");
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
