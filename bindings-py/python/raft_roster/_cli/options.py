"""The options that commands share."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import click

from raft_roster.inspect import AdviceOptions, FlagFormat

Command = TypeVar("Command", bound=Callable[..., Any])
Given = Mapping[str, Any]
"""The options of a command, by name."""


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            option(command)
        return command

    return decorate


class Group(click.Group):
    """Lists its commands in the order given, and takes their options before their names too."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = {name for option in _options(self) if not option.is_flag for name in option.opts}
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] != "--":
            at += 2 if args[at] in takes_value else 1
        if at < len(args) and args[at] in self.commands:
            args = [args[at], *args[:at], *args[at + 1 :]]
        return super().parse_args(ctx, args)


def _options(command: click.Command) -> Iterator[click.Option]:
    yield from (param for param in command.params if isinstance(param, click.Option))
    for child in command.commands.values() if isinstance(command, click.Group) else ():
        yield from _options(child)


def seconds(text: str) -> float:
    """Reads a duration as Go writes it, or a bare number of seconds."""
    units = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
    number = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
    parts = re.findall(f"({number})(ms|s|m|h|)", text) if re.fullmatch(f"{number}|({number}(ms|s|m|h))+", text) else []
    if not (total := sum(float(amount) * units[unit] for amount, unit in parts)):
        raise ValueError(f"{text!r} is not a duration such as 500ms, 30s or 1m30s")
    return total


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON. What is unknown is null.")
format_option = click.option(
    "--format",
    "flag_format",
    type=click.Choice(FlagFormat, case_sensitive=False),
    default="args",
    help="How to write a member's settings: as arguments, an environment file or etcd's YAML.",
)
down_option = click.option("--down", metavar="M", multiple=True, help="Count this member as down. Repeatable.")
health_options = together(
    down_option,
    click.option("--assume-up", is_flag=True, help="Count members with no health data as up."),
    click.option("--etcd-version", metavar="V", help="The release that every member runs, whatever the sources say."),
)
max_learners_option = click.option("--max-learners", type=int, metavar="N", help="etcd's own, if it is not 1.")
server_options = together(
    click.option("--via", metavar="M", help="The member that takes the request."),
    max_learners_option,
    click.option("--no-strict-reconfig-check", is_flag=True, help="etcd runs with --strict-reconfig-check=false."),
)


def advice_options(given: Given) -> AdviceOptions:
    names = {field.name for field in dataclasses.fields(AdviceOptions)}
    return AdviceOptions(**{name: value for name, value in given.items() if name in names})
