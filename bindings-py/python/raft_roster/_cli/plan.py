"""`roster plan`"""

import os

import click

from raft_roster import inspect
from raft_roster._cli.goals import add_goals, plan_options
from raft_roster._cli.options import (
    Given,
    Group,
    advice_options,
    format_option,
    health_options,
    json_option,
    server_options,
    together,
)
from raft_roster._cli.page import Page, print_json
from raft_roster._cli.parts import EXIT_CODES, show_answer, show_findings, show_flags, show_small_print
from raft_roster._cli.sources import client_if_asked, gather, source_options
from raft_roster.inspect._apply import pin_members

INDENT = "    "


@click.group(cls=Group)
def plan() -> None:
    """Print the safe steps to a goal.

    Nothing is changed. A member M is a name, an ID in hex or decimal, a URL or a host.
    """


def _plan(goal: inspect.Goal, given: Given) -> int:
    client = client_if_asked(given)
    evidence = gather(given, client)
    advice = advice_options(given)
    members = inspect.status(evidence, advice).members
    endpoints = client.endpoints if client else [url for member in members for url in member.client_urls or ()]
    resume_with = [f"--endpoints={','.join(endpoints)}"] if endpoints else []
    made = inspect.plan(evidence, goal, plan_options(given, pin_members(evidence, advice), resume_with))
    if given["as_json"]:
        print_json(made.to_json())
        return EXIT_CODES[made.answer]

    page = Page()
    show_answer(page, made.answer, made.summary)
    if made.steps and "ETCDCTL_ENDPOINTS" in os.environ:
        page.say("Unset ETCDCTL_ENDPOINTS first: etcdctl refuses it beside the --endpoints in these commands.")
    for number, step in enumerate(made.steps, 1):
        page.gap()
        show_title(page, number, step)
        show_work(page, step, given["flag_format"])
        page.say(tolerance(step), "dim", lead=(f"{INDENT}Then:  ", "dim"))
    show_obstacles(page, made)
    if made.steps:
        show_resume(page, made, "To have this carried out, or to resume it from any step")
    show_small_print(page, made.assumptions, evidence.notes)
    return EXIT_CODES[made.answer]


add_goals(plan, together(source_options, health_options, server_options, format_option, json_option), _plan)


def show_title(page: Page, number: int, step: inspect.Step, style: str = "bold") -> None:
    mark = "OUTAGE: " * step.outage + "NO PLAIN ROLLBACK: " * step.ends_rollback
    page.say(mark + step.description, "bold red" if mark else style, lead=(f"{number:2}. ", style))


def show_work(page: Page, step: inspect.Step, format: inspect.FlagFormat) -> None:
    """What to run, and what shows that it is done."""
    is_joining = step.action is inspect.Action.START and step.flags
    if step.flags and format is not inspect.FlagFormat.ARGS:
        show_flags(page, step.flags, format, INDENT)
    if step.command and not (is_joining and format is not inspect.FlagFormat.ARGS):
        page.line(INDENT + step.command, "cyan")
    page.say(step.wait_for, lead=(f"{INDENT}Until: ", "dim"))


def tolerance(step: inspect.Step) -> str:
    votes, spare = step.votes, "an unknown number" if step.failure_tolerance is None else step.failure_tolerance
    return f"{votes.up} of {votes.voters} voters up, {votes.quorum} needed; {spare} may fail."


def show_obstacles(page: Page, made: inspect.Plan) -> None:
    """A finding that is also a reason is shown once."""
    said = {sentence for finding in made.findings for sentence in (finding.message, finding.advice)}
    show_findings(page, made.findings)
    page.section("Why", (reason for reason in made.reasons if reason not in said))
    page.section("Instead", (advice for advice in made.instead if advice not in said))
    if recovery := made.recovery:
        page.gap()
        of = " of those that were seen" if recovery.unseen else ""
        best = f" The best log{of} is on {recovery.survivor_name}." if recovery.survivor_name else ""
        page.say(f"Recovery is yours to carry out.{best}", "bold")
        for number, sentence in enumerate(recovery.steps, 1):
            page.say(sentence, lead=f"{number:2}. ")
        page.section("It may lose", recovery.may_lose)


def show_resume(page: Page, made: inspect.Plan, title: str) -> None:
    page.gap()
    page.say(f"{title}:", "bold")
    page.line(f"{INDENT}{made.resume}", "cyan")
