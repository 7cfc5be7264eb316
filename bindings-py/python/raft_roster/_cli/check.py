"""`roster check`"""

from typing import Any

import click

from raft_roster import inspect
from raft_roster._cli.options import Given, Group, advice_options, health_options, json_option, server_options, together
from raft_roster._cli.page import Cell, Page, print_json
from raft_roster._cli.parts import EXIT_CODES, known, show_answer, show_small_print
from raft_roster._cli.sources import gather, source_options

_options = together(source_options, health_options, server_options, json_option)
_member = click.argument("member", metavar="M")
_urls = click.argument("urls", metavar="URL...", nargs=-1, required=True)
_ANSWERS = {True: ("yes", "green"), False: ("no", "bold red"), None: ("unknown", "yellow")}


@click.group(cls=Group)
def check() -> None:
    """Ask whether etcd will accept a change, and whether it is safe.

    Nothing is changed. A member M is a name, an ID in hex or decimal, a URL or a host.
    """


@check.command()
@_urls
@click.option("--learner", is_flag=True, help="Add it without a vote.")
@_options
def add(urls: tuple[str, ...], learner: bool, **given: Any) -> int:
    """Add a member with these peer URLs."""
    return _answer(inspect.QuestionAdd(_split(urls), is_learner=learner), given)


@check.command()
@_member
@_options
def remove(member: str, **given: Any) -> int:
    """Remove a member."""
    return _answer(inspect.QuestionRemove(member), given)


@check.command()
@_member
@_options
def promote(member: str, **given: Any) -> int:
    """Give a learner a vote."""
    return _answer(inspect.QuestionPromote(member), given)


@check.command()
@_member
@_urls
@_options
def update(member: str, urls: tuple[str, ...], **given: Any) -> int:
    """Replace a member's peer URLs."""
    return _answer(inspect.QuestionUpdate(member, _split(urls)), given)


@check.command()
@click.argument("members", metavar="M...", nargs=-1, required=True)
@_options
def stop(members: tuple[str, ...], **given: Any) -> int:
    """Stop these members at the same time."""
    return _answer(inspect.QuestionStop(members), given)


@check.command()
@click.argument("version", metavar="V")
@_options
def downgrade(version: str, **given: Any) -> int:
    """Enable a downgrade to a version such as 3.5."""
    return _answer(inspect.QuestionDowngrade(version), given)


def _split(urls: tuple[str, ...]) -> list[str]:
    """etcdctl joins them with commas."""
    return ",".join(urls).split(",")


def _answer(question: inspect.Question, given: Given) -> int:
    evidence = gather(given)
    verdict = inspect.check(evidence, question, advice_options(given))
    if given["as_json"]:
        print_json(verdict.to_json())
        return EXIT_CODES[verdict.answer]

    page = Page()
    show_answer(page, verdict.answer, verdict.summary)
    page.gap()
    if not isinstance(question, inspect.QuestionStop):
        page.say(*_ANSWERS[verdict.etcd_accepts], lead="etcd accepts  ")
    if verdict.etcd_error:
        page.say(verdict.etcd_error, lead="etcd says     ")
    page.say(*_ANSWERS[verdict.safe], lead="safe          ")
    page.gap()
    moments = {"before": verdict.before, "after": verdict.after}
    if rows := [_row(moment, votes) for moment, votes in moments.items() if votes]:
        page.table(["", "VOTERS", "NEEDED", "UP", "MAY FAIL"], rows)
    page.section("Why", verdict.reasons)
    page.section("Instead", verdict.instead)
    show_small_print(page, verdict.assumptions, evidence.notes)
    return EXIT_CODES[verdict.answer]


def _row(moment: str, votes: inspect.Votes) -> list[Cell]:
    up = f"{votes.up} to {votes.up + votes.unknown}" if votes.unknown else str(votes.up)
    spare = ("no quorum", "bold red") if votes.has_quorum is False else known(votes.failure_tolerance)
    return [moment, str(votes.voters), str(votes.quorum), up, spare]
