"""`roster apply`"""

import json
import sys

import click

from raft_roster import inspect
from raft_roster._cli.goals import add_goals, plan_options
from raft_roster._cli.options import (
    Given,
    Group,
    advice_options,
    down_option,
    format_option,
    json_option,
    seconds,
    server_options,
    together,
)
from raft_roster._cli.page import Page, print_json
from raft_roster._cli.parts import EXIT_CODES, show_answer, show_small_print
from raft_roster._cli.plan import INDENT, show_obstacles, show_resume, show_title, show_work, tolerance
from raft_roster._cli.sources import explain_silence, make_client, read_paths, source_options
from raft_roster.inspect._apply import listed_ids, pin_members

_options = together(
    source_options,
    down_option,
    server_options,
    click.option("--yes", "-y", is_flag=True, help="Do not ask first."),
    click.option("--allow-downtime", is_flag=True, help="Go on even if a restart must interrupt the quorum."),
    click.option("--timeout", type=seconds, default="10m", metavar="TIME", help="For each step. [default: 10m]"),
    format_option,
    json_option,
)


@click.group(cls=Group)
def apply() -> None:
    """Carry out the steps to a goal on a live cluster.

    It sends etcd's requests. Starting, stopping and swapping a process are yours: it says when, and waits. It can be
    stopped at any point, and prints the command that resumes.
    """


def _apply(goal: inspect.Goal, given: Given) -> int:
    if not given["endpoints"]:
        raise click.UsageError("Give --endpoints URL. There is no default endpoint.")
    client = make_client(given)
    stored, live = read_paths(given["paths"]), client.ask()
    explain_silence(live)
    advice = pin_members(stored.merge(live), advice_options(given))
    screen = _Screen(Page(errors=given["as_json"]), given)
    if listed := listed_ids(inspect.status(live)):
        for member in sorted({*advice.down, advice.via or ""} - listed - {""}):
            screen.page.say(f"{member} is not a member, so the option that names it is ignored.", "yellow")
    try:
        last = inspect.apply(
            client,
            goal,
            plan_options(given, advice, [f"--from={path}" for path in given["paths"] if path != "-"]),
            stored=stored,
            allow_downtime=given["allow_downtime"],
            timeout=given["timeout"],
            confirm=screen.confirm,
            on_progress=screen.show,
        )
        answer, summary = last.answer, last.summary
    except inspect.ApplyError as error:
        last, answer, summary = error.plan, error.answer, str(error)
    except (KeyboardInterrupt, inspect.ClientError):
        if screen.plan:
            show_resume(screen.page, screen.plan, "To resume")
        raise

    if given["as_json"]:
        print_json(json.dumps(json.loads(last.to_json()) | {"answer": answer, "summary": summary}))
        return EXIT_CODES[answer]
    show_answer(screen.page, answer, summary)
    if last.outage and not given["allow_downtime"]:
        screen.page.say("`roster plan` shows which. Add --allow-downtime to accept that.")
    show_obstacles(screen.page, last)
    if answer is not inspect.Answer.FINE and screen.plan:
        show_resume(screen.page, screen.plan, "To resume")
    return EXIT_CODES[answer]


add_goals(apply, _options, _apply)


class _Screen:
    def __init__(self, page: Page, given: Given) -> None:
        self.page, self._given, self._number = page, given, 0
        self.plan: inspect.Plan | None = None
        """The latest, once the work has begun."""

    def confirm(self, plan: inspect.Plan) -> bool:
        page = self.page
        show_answer(page, plan.answer, plan.summary)
        for number, step in enumerate(plan.steps, 1):
            show_title(page, number, step, "")
        show_obstacles(page, plan)
        show_small_print(page, plan.assumptions)
        show_resume(page, plan, "To resume from any step")
        if not self._given["yes"] and not _is_confirmed():
            return False
        self.plan = plan
        return True

    def show(self, progress: inspect.Progress) -> None:
        page, step = self.page, progress.step
        # New members are new endpoints, and the old ones may all be going.
        if self.plan and self.plan.resume != progress.plan.resume:
            show_resume(page, progress.plan, "To resume from here on")
        self.plan = progress.plan
        if step is None or progress.stage is inspect.Stage.WAITING:
            page.say(progress.detail, "yellow", lead=(f"{INDENT}Waiting: ", "yellow"))
        elif progress.stage is inspect.Stage.ACCEPTED:
            page.say(tolerance(step), lead=(f"{INDENT}Done: ", "green"))
        elif progress.stage is inspect.Stage.WITHDRAWN:
            page.say(f"Leave {step.member} running for now: something else must come first.", "bold red", lead=INDENT)
        else:
            self._number += 1
            page.gap()
            show_title(page, self._number, step)
            if progress.stage is inspect.Stage.YOURS:
                page.say(f"This is yours to do, within {self._given['timeout']:g} s.", "bold yellow", lead=INDENT)
                show_work(page, step, self._given["flag_format"])


def _is_confirmed() -> bool:
    """Only a clear yes counts, and the end of the input is none."""
    print("\nCarry this out? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.buffer.readline(100) if sys.stdin else b""
    if not answer:
        print("\nThere is no input to answer with; --yes goes on without asking.", file=sys.stderr)
    return answer.strip().lower() in (b"y", b"yes")
