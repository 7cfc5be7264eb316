"""`roster history`"""

import re
from collections.abc import Callable

import click

import raft_roster as roster
from raft_roster import inspect
from raft_roster._cli.options import json_option, max_learners_option
from raft_roster._cli.page import Cell, Page, print_json
from raft_roster._cli.parts import minor
from raft_roster._cli.sources import path_or_input, progress

_STYLES = {inspect.EventStatus.APPLIED: "green", inspect.EventStatus.REJECTED: "bold red"}
_DOUBTS = {
    inspect.Doubt.PATCH_LEVEL: "This depends on the release: give --etcd-version.",
    inspect.Doubt.LEARNER_LIMIT: "This depends on the learner limit: give --etcd-version and --max-learners.",
}


def _release(text: str) -> str:
    if not (release := re.fullmatch(r"v?([0-9]+\.[0-9]+\.[0-9]+)([-+/].*)?", text)):
        raise ValueError(f"expected a release with its patch number, such as 3.5.21, and found {text!r}")
    return release[1]


@click.command()
@click.argument("path", metavar="[PATH]", required=False)
@click.option("--from", "paths", metavar="PATH", multiple=True, help="The same as PATH; - is standard input.")
@click.option("--etcd-version", type=_release, metavar="V", help="The release that wrote the log.")
@max_learners_option
@json_option
def history(
    path: str | None, paths: tuple[str, ...], etcd_version: str | None, max_learners: int | None, as_json: bool
) -> int:
    """List every membership and version change in a WAL.

    PATH is a data directory, its wal folder, or one WAL file. Rejected changes are listed too.
    """
    sources = paths if path is None else (path, *paths)
    if len(sources) != 1:
        raise click.UsageError("Give one member's data directory, wal folder or WAL file.")
    if max_learners is not None and not etcd_version:
        raise click.UsageError("--max-learners needs --etcd-version.")
    rules = roster.Rules.etcd(etcd_version, max_learners=max_learners) if etcd_version else None
    with progress(sources[0]) as show:
        read, cluster = inspect.read_path_history(path_or_input(sources[0]), rules, on_progress=show)
    if as_json:
        print_json(read.to_json())
    else:
        _show(Page(), read, cluster)
    return 0


def _show(page: Page, history: inspect.History, cluster: roster.Cluster | None) -> None:
    names = {member.id: member.name for member in cluster.members} if cluster else {}
    for event in history.events:
        match event.change:
            case roster.UpdateAttributes(id, name) | roster.Add(roster.Member(id, name=name)) if name:
                names.setdefault(id, name)

    def label(id: int) -> str:
        return f"{names[id]} ({id:x})" if names.get(id) else f"{id:x}"

    page.say(f"The log of {label(history.member_id)} in cluster {history.cluster_id:x}", "bold")
    page.gap()
    index_width = max(len("INDEX"), len(str(history.last_index)), *(len(str(e.index)) for e in history.events))
    term_width = max([len("TERM"), *(len(str(event.term)) for event in history.events)])
    status_width = max([len("RESULT"), *(len(event.status) for event in history.events)])

    def lead(index: object, term: object, status: str, style: str) -> Cell:
        return f"{index:>{index_width}}  {term:>{term_width}}  {status:{status_width}}  ", style

    page.say("CHANGE", "bold", lead=lead("INDEX", "TERM", "RESULT", "bold"))
    for event in history.events:
        style = _STYLES.get(event.status, "yellow")
        status = event.status.replace("_", " ")
        page.say(_describe(event.change, label), lead=lead(event.index, event.term, status, style))
        for remark in filter(None, (str(event.error or ""), event.doubt and _DOUBTS[event.doubt])):
            page.say(remark, style, lead=lead("", "", "", ""))

    page.gap()
    extent = "The history is complete" if history.is_complete else "The history is partial"
    page.say(f"{extent}. The log ends at {history.last_index}, and is committed up to {history.commit_index}.")
    for title, members in (("Voters", cluster.voters), ("Learners", cluster.learners)) if cluster else ():
        page.say(", ".join(label(member.id) for member in members), lead=f"{title} by then: ")
    page.section("Notes", history.notes, "dim")


def _describe(change: roster.Change | None, label: Callable[[int], str]) -> str:
    match change:
        case roster.Add(member):
            return (
                f"add {'learner' if member.is_learner else 'voter'} {label(member.id)} at {' '.join(member.peer_urls)}"
            )
        case roster.Promote(id) | roster.Demote(id) | roster.Remove(id):
            return f"{change.kind} {label(id)}"
        case roster.UpdatePeerUrls(id, urls):
            return f"move {label(id)} to {' '.join(urls)}"
        case roster.UpdateAttributes(id, name, urls):
            return f"start {name} ({id:x}), serving {' '.join(urls) or 'no client URL'}"
        case roster.SetVersion(version):
            return f"set the cluster version to {minor(version)}"
        case roster.EnableDowngrade(target):
            return f"enable a downgrade to {minor(target)}"
        case roster.CancelDowngrade():
            return "end the downgrade"
        case None:
            return "an entry that cannot be read"
    return repr(change)
