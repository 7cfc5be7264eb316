"""`roster status`"""

from typing import Any

import click

from raft_roster import inspect
from raft_roster._cli.options import advice_options, health_options, json_option
from raft_roster._cli.page import UNKNOWN, Cell, Page, print_json
from raft_roster._cli.parts import EXIT_CODES, known, minor, show_answer, show_findings, show_small_print
from raft_roster._cli.sources import gather, source_options

_HEALTH: dict[bool | None, Cell] = {True: ("up", "green"), False: ("down", "bold red"), None: UNKNOWN}
_ROLES: dict[bool | None, Cell] = {True: ("learner", "cyan"), False: "voter", None: UNKNOWN}


@click.command()
@source_options
@health_options
@click.option("--verbose", is_flag=True, help="Show every finding in full.")
@json_option
def status(as_json: bool, verbose: bool, **given: Any) -> int:
    """Show the members, the quorum, and what is wrong.

    A member M is a name, an ID in hex or decimal, a URL or a host.
    """
    evidence = gather(given)
    report = inspect.status(evidence, advice_options(given))
    if as_json:
        print_json(report.to_json())
    else:
        _show(Page(), report, evidence, verbose)
    return EXIT_CODES[report.answer]


def _show(page: Page, report: inspect.StatusReport, evidence: inspect.Evidence, verbose: bool) -> None:
    facts = [
        "Cluster ID unknown" if report.cluster_id is None else f"Cluster {report.cluster_id:x}",
        report.cluster_version and f"version {minor(report.cluster_version)}",
        report.downgrade_target and f"downgrading to {minor(report.downgrade_target)}",
    ]
    page.say(", ".join(filter(None, facts)), "bold")
    for disk in evidence.disks:
        if disk.member_id is not None:
            page.say(f"{disk.source} is the data of member {disk.member_id:x}.")
    page.gap()
    if report.members:
        _show_members(page, report)
    if report.other_endpoints:
        page.gap()
        rows: list[list[Cell]] = [[e.endpoint or "", "; ".join(e.errors) or "answered"] for e in report.other_endpoints]
        page.table(["OTHER ENDPOINT", "RESULT"], rows)
    if report.removed_ids:
        page.gap()
        page.say(", ".join(f"{id:x}" for id in report.removed_ids), "dim", lead=("Removed: ", "dim"))
    show_answer(page, report.answer, report.summary)
    show_findings(page, report.findings, verbose)
    show_small_print(page, report.assumptions, report.notes)


def _show_members(page: Page, report: inspect.StatusReport) -> None:
    members = sorted(report.members, key=lambda member: (not member.name, member.name or ""))
    columns: dict[str, list[Cell]] = {
        "NAME": [known(m.name) or ("(no name)", "dim") for m in members],
        "ID": [f"{m.id:x}" for m in members],
        "ROLE": [("leader", "bold") if m.id == report.leader else _ROLES[m.is_learner] for m in members],
        **({} if report.members_source else {"ENDPOINT": [" ".join(m.endpoints) for m in members]}),
        "HEALTH": [_HEALTH[m.up] for m in members],
        "ETCD": [known(m.binary_version) for m in members],
        "INDEX": [known(m.raft_index) for m in members],
        "PEER URLS": [known(m.peer_urls and " ".join(m.peer_urls)) or "" for m in members],
        "ERRORS": ["; ".join(m.errors) for m in members],
    }
    # That health is unknown is news. That the rest is, is not.
    shown = {title: cells for title, cells in columns.items() if title == "HEALTH" or set(cells) - {UNKNOWN, ""}}
    page.table(list(shown), list(zip(*shown.values(), strict=True)))
