//! `roster plan`

use anstyle::Style;
use clap::{ArgMatches, Args};
use raft_roster::inspect::{Action, Finding, FindingCode, FlagFormat, Goal, Note, Plan, StartData, Step, plan, status};

use super::Result;
use super::goal::{Wanted, advice_for, repeated};
use super::options::{Format, Health, Json, Server};
use super::page::{BOLD, CYAN, DIM, Page, RED, styled};
use super::parts::{answer_in_json, exit_code};
use super::sources::{Gathered, Sources};

pub(super) const INDENT: &str = "    ";

/// Print the safe steps to a goal.
///
/// Nothing is changed. A member M is a name, an ID in hex or decimal, a URL or a host.
#[derive(Args)]
pub(super) struct PlanCommand {
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    health: Health,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    sources: Sources,
}

impl PlanCommand {
    pub(super) fn run(mut self, matches: &ArgMatches) -> Result<u8> {
        let goal = self.wanted.goal()?;
        self.sources.cluster.reads_start_times = true;
        let Gathered { evidence, cluster, endpoints } = self.sources.gather(matches)?;
        let advice = advice_for(&goal, self.server.add_to(self.health.advice()));
        let listed = status(&evidence, &advice)?.members.into_iter().filter_map(|member| member.client_urls).flatten();
        let endpoints = endpoints.unwrap_or_else(|| listed.collect()).join(",");
        let resume_args = repeated("endpoints", Some(endpoints).filter(|endpoints| !endpoints.is_empty()));
        let options = self.wanted.options(&cluster, advice.pinned(&evidence)?, resume_args)?;
        let plan = plan(&evidence, &goal, &options)?;
        if self.json.is_wanted {
            return answer_in_json(&plan, plan.answer);
        }
        show(&plan, self.format.get(), "To carry this out, or to resume it from any step", &evidence.notes)
    }
}

/// Prints a plan with its commands, and gives the exit code.
pub(super) fn show(plan: &Plan, format: FlagFormat, resume_title: &str, notes: &[Note]) -> Result<u8> {
    let mut page = Page::output();
    page.answer(plan.answer, &plan.summary);
    for (number, step) in (1..).zip(&plan.steps) {
        page.gap();
        page.step_title(number, step, BOLD);
        page.step_work(step, format)?;
        page.hang(styled(format!("{INDENT}Then:  "), DIM), styled(tolerance(step), DIM));
    }
    page.obstacles(plan);
    if !plan.flags.is_empty() {
        page.gap();
        page.say(styled("Use these settings instead", BOLD));
        page.flags(&plan.flags, format, "  ")?;
    }
    if !plan.steps.is_empty() {
        page.resume(plan, resume_title);
    }
    page.small_print(&plan.assumptions, notes);
    page.finish(exit_code(plan.answer))
}

pub(super) fn tolerance(step: &Step) -> String {
    let spare = step.failure_tolerance.map_or("an unknown number".into(), |spare| spare.to_string());
    format!("{} of {} voters up, {} needed; {spare} may fail.", step.votes.up, step.votes.voters, step.votes.quorum)
}

impl Page {
    pub(super) fn step_title(&mut self, number: usize, step: &Step, style: Style) {
        let marks = [(step.outage, "OUTAGE: "), (step.ends_rollback, "ENDS EASY ROLLBACK: ")];
        let mark: String = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        let title = styled(format!("{mark}{}", step.description), if mark.is_empty() { style } else { RED });
        self.hang(styled(format!("{number:2}. "), style), title);
    }

    /// What to run, and what shows that it is done.
    pub(super) fn step_work(&mut self, step: &Step, format: FlagFormat) -> Result<()> {
        // How a process is stopped or started again depends on its supervisor, so that step's command only checks.
        let is_check = match step.action {
            Action::Start => step.data == Some(StartData::Keep),
            action => matches!(action, Action::Wait | Action::Stop | Action::Restart | Action::SwapBinary),
        };
        let shows_flags = !step.flags.is_empty() && (is_check || format != FlagFormat::Args);
        if shows_flags {
            self.flags(&step.flags, format, INDENT)?;
        }
        if let Some(command) = step.command.as_ref().filter(|_| !is_check && !shows_flags) {
            self.line(styled(format!("{INDENT}{command}"), CYAN));
        }
        self.hang(styled(format!("{INDENT}Until: "), DIM), &step.wait_for);
        if let Some(command) = step.command.as_ref().filter(|_| is_check) {
            self.line(styled(format!("{INDENT}Check: {command}"), DIM));
        }
        Ok(())
    }

    /// A finding that is also a reason is shown once.
    pub(super) fn obstacles(&mut self, plan: &Plan) {
        let is_new = |text: &&String| plan.findings.iter().all(|it| it.message != **text && it.advice != **text);
        let is_recovery = matches!(plan.goal, Goal::Recover { .. });
        // Its advice is to run the very command that is printing this.
        let is_moot = |it: &Finding| it.code == FindingCode::QuorumLost && is_recovery && !plan.steps.is_empty();
        self.findings(plan.findings.iter().filter(|it| !is_moot(it)));
        self.list("Why", plan.reasons.iter().filter(is_new));
        self.list("Instead", plan.instead.iter().filter(is_new));
        if let Some(recovery) = &plan.recovery {
            self.remnants(recovery);
            if is_recovery {
                let is_forced = plan.steps.iter().any(|step| step.action == Action::ForceNewCluster);
                return self.section(
                    "Forcing a new cluster may lose",
                    recovery.may_lose.iter().filter(|_| is_forced),
                    RED,
                );
            }
            let of = if recovery.unseen.is_empty() { "" } else { " of those that were read" };
            let best = recovery.survivor_name.as_ref().map(|name| format!(" {name} has the most complete log{of}."));
            self.gap();
            self.say(styled(
                format!("`roster recover` gives the commands for a recovery.{}", best.unwrap_or_default()),
                BOLD,
            ));
            (1..).zip(&recovery.steps).for_each(|(number, sentence)| self.hang(format!("{number:2}. "), sentence));
            self.list("That recovery may lose", &recovery.may_lose);
        }
    }

    pub(super) fn resume(&mut self, plan: &Plan, title: &str) {
        self.gap();
        self.say(styled(format!("{title}:"), BOLD));
        plan.resume.iter().for_each(|command| self.line(styled(format!("{INDENT}{command}"), CYAN)));
    }
}
