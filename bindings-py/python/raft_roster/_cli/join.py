"""`roster join`"""

import functools
import ipaddress
import socket
from collections.abc import Iterable
from typing import Any

import click

from raft_roster import inspect
from raft_roster._cli.options import down_option, format_option, json_option
from raft_roster._cli.page import Page, print_json
from raft_roster._cli.parts import EXIT_CODES, show_answer, show_findings, show_flags, show_small_print
from raft_roster._cli.sources import gather, path_or_input, source_options
from raft_roster.inspect._jobs import Jobs

_SUMMARIES = {True: "It will join", False: "It will not join", None: "Too little is known to say whether it will join"}


def _address(text: str) -> tuple[str, str | None]:
    name, equals, address = text.partition("=")
    if not name or not equals:
        raise ValueError(f"expected NAME=IP, and found {text!r}")
    return name, str(ipaddress.ip_address(address.strip("[]"))) if address else None


@click.command()
@click.argument("flags", metavar="[-- ETCD_FLAGS...]", nargs=-1)
@click.option(
    "--config",
    "configs",
    metavar="PATH",
    multiple=True,
    help="An environment file, systemd unit, script, etcd's YAML or a pod manifest. Repeatable.",
)
@source_options
@down_option
@click.option("--etcd-version", metavar="V", help="The joiner's release.")
@click.option(
    "--resolve",
    "addresses",
    type=_address,
    metavar="NAME=IP",
    multiple=True,
    help="What a host name resolves to for the joiner; NAME= if it does not. Repeatable. Implies --no-resolver.",
)
@click.option("--no-resolver", is_flag=True, help="Do not look host names up on this machine.")
@format_option
@json_option
def join(flags: tuple[str, ...], configs: tuple[str, ...], as_json: bool, **given: Any) -> int:
    """Ask whether a member with these settings will join.

    It starts with an empty disk. If it will not join, this says why, and corrects its flags.
    """
    if not flags and not configs:
        raise click.UsageError("Give the member's settings: etcd's flags after --, or --config PATH.")
    if "-" in configs and "-" in given["paths"]:
        raise click.UsageError("Standard input cannot be both --config and --from.")
    files = [inspect.read_path_settings(path_or_input(path)) for path in configs]
    settings = inspect.JoinSettings.merge(*files, *[inspect.JoinSettings(args=flags)] * bool(flags))
    evidence = gather(given, required=False)

    def judge(addresses: dict[str, str | None]) -> inspect.JoinVerdict:
        options = inspect.JoinOptions(etcd_version=given["etcd_version"], down=given["down"], addresses=addresses)
        return inspect.check_join(evidence, settings, options)

    verdict = judge(dict(given["addresses"]))
    found: dict[str, str | None] = {}
    while not given["addresses"] and not given["no_resolver"]:
        if not (more := _resolve(set(verdict.unresolved_hosts) - set(found), given["command_timeout"])):
            break
        found |= more
        verdict = judge(found)

    if as_json:
        print_json(verdict.to_json())
    else:
        _show(Page(), verdict, given["flag_format"], evidence)
    return EXIT_CODES[verdict.answer]


def _resolve(names: Iterable[str], seconds: float) -> dict[str, str | None]:
    """A name that fails here may resolve where the joiner runs, so it stays unknown."""

    def look_up(name: str) -> str | None:
        try:
            found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            return None
        # Go prefers IPv4.
        return str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0])

    jobs: Jobs[str, str | None] = Jobs(seconds)
    for name in names:
        jobs.start(name, functools.partial(look_up, name))
    return {name: address for name, address in jobs if address}


def _show(page: Page, verdict: inspect.JoinVerdict, format: inspect.FlagFormat, evidence: inspect.Evidence) -> None:
    who = f", as member {verdict.member_id:x}" if verdict.member_id is not None else ""
    show_answer(page, verdict.answer, f"{_SUMMARIES[verdict.will_join]}{who}.")
    if verdict.etcd_error:
        page.say(verdict.etcd_error, lead="etcd logs: ")
    show_findings(page, verdict.findings)
    page.section("To go on, add", (f"--resolve {name}=IP" for name in verdict.unresolved_hosts))
    if verdict.flags:
        page.gap()
        page.say("Settings" if verdict.will_join else "Settings that work once that is done", "bold")
        show_flags(page, verdict.flags, format, "  ")
    show_small_print(page, verdict.assumptions, evidence.notes)
