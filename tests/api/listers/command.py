"""The `roster` command: its arguments and options from click, and its JSON keys from runs of it."""

import contextlib
import io
import json
from collections.abc import Iterator

import click

from listers import ROOT, block
from raft_roster import _cli
from raft_roster._cli.parts import EXIT_CODES
from raft_roster._cli.root import roster

DATA = str(ROOT / "core/examples/replay")
# Each has a file, so that ETCDCTL_ENDPOINTS is ignored. `apply` needs a live cluster. It prints a plan.
RUNS = {
    "status": ["--from", DATA],
    "check": ["add", "http://new:2380", "--from", DATA],
    "plan": ["version", "3.7", "--from", DATA],
    "join": ["--from", DATA, "--no-resolver", "--", "--name=new"],
    "history": [DATA],
    "ids": ["default=http://localhost:2380"],
}


def listing() -> Iterator[str]:
    codes = {code: str(answer) for answer, code in EXIT_CODES.items()}
    codes |= {code: name.strip("_").lower() for name, code in vars(_cli).items() if name.isupper()}
    yield block("exit codes", (f"{code} {name}" for code, name in sorted(codes.items())))
    yield from commands("roster", roster)
    for name, arguments in sorted(RUNS.items()):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            _cli.main([name, "--json", *arguments])
        yield block(f"keys of roster {name} --json", keys(json.loads(output.getvalue()), nested=name == "ids"))


def keys(report: dict[str, list[dict[str, object]]], nested: bool) -> list[str]:
    """forms.txt has what is inside the reports, but `ids` is not among them."""
    return sorted([*report, *(f"members[].{key}" for key in (report["members"][0] if nested else ()))])


def commands(path: str, command: click.Command) -> Iterator[str]:
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    options = [each for each in command.params if isinstance(each, click.Option)]
    usage = "".join(f" {each.metavar or str(each.name).upper()}" for each in arguments)
    yield block(path + usage, sorted(map(option, options)))
    for name, child in sorted(command.commands.items()) if isinstance(command, click.Group) else ():
        yield from commands(f"{path} {name}", child)


def option(option: click.Option) -> str:
    choices = "|".join(map(str, option.type.choices)) if isinstance(option.type, click.Choice) else None
    parts = [
        ", ".join(option.opts),
        not option.is_flag and (choices or option.metavar),
        option.required and "(required)",
        option.multiple and "(repeatable)",
        isinstance(option.default, str) and f"(default {option.default})",
        option.envvar and f"(or ${option.envvar})",
    ]
    return " ".join(str(part) for part in parts if part)
