"""The `roster` command: its arguments and options from its definition, and its JSON keys from runs of it."""

import json
import subprocess
from collections.abc import Iterator

from listers import ROOT, Json, block, run

DATA = str(ROOT / "core/examples/replay")
# Each has a file, so that ETCDCTL_ENDPOINTS is ignored. `apply` needs a live cluster. It prints a plan.
RUNS = {
    "status": ["--from", DATA],
    "check": ["add", "http://new:2380", "--from", DATA],
    "plan": ["version", "3.7", "--from", DATA],
    "join": ["--from", DATA, "--no-resolver", "--", "--name=new"],
    "history": [DATA],
    "explain": ["quorum-lost"],
    "ids": ["default=http://localhost:2380"],
}
# forms.txt has what is inside the other reports.
NESTED = {"ids": "members", "explain": "explanations"}
PROGRAMS = ROOT / "target/debug"


def listing() -> Iterator[str]:
    described = json.loads(run(str(PROGRAMS / "examples/describe")))
    yield block("exit codes", (f"{code} {name}" for code, name in described["exit_codes"]))
    yield from commands("roster", described["command"])
    for name, arguments in sorted(RUNS.items()):
        # The exit code is the answer, which need not be fine.
        done = subprocess.run([PROGRAMS / "roster", name, "--json", *arguments], cwd=ROOT, stdout=subprocess.PIPE)
        yield block(f"keys of roster {name} --json", keys(json.loads(done.stdout), NESTED.get(name)))


def keys(report: dict[str, list[dict[str, object]]], nested: str | None) -> list[str]:
    return sorted([*report, *(f"{nested}[].{key}" for key in (report[nested][0] if nested else ()))])


def commands(path: str, command: Json) -> Iterator[str]:
    usage = "".join(f" {operand(each)}" for each in command["arguments"] if not each["long"])
    yield block(path + usage, sorted(option(each) for each in command["arguments"] if each["long"]))
    for child in sorted(command["commands"], key=lambda child: child["name"]):
        yield from commands(f"{path} {child['name']}", child)


def operand(argument: Json) -> str:
    name: str = argument["value"] + "..." * argument["is_repeatable"]
    return name if argument["is_required"] else f"[{'-- ' * argument['is_repeatable']}{name}]"


def option(option: Json) -> str:
    parts = [
        f"--{option['long']}" + (f", -{option['short']}" if option["short"] else ""),
        option["value"],
        option["is_required"] and "(required)",
        option["is_repeatable"] and "(repeatable)",
        option["default"] and f"(default {option['default']})",
        option["variable"] and f"(or ${option['variable']})",
    ]
    return " ".join(str(part) for part in parts if part)
