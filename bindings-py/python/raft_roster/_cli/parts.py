"""What several reports show alike."""

from collections.abc import Iterable, Mapping, Sequence

from raft_roster import Version
from raft_roster._cli.page import UNKNOWN, Cell, Page
from raft_roster.inspect import Answer, Finding, FlagFormat, Note, Severity, render_flags

EXIT_CODES = {Answer.FINE: 0, Answer.BLOCKED: 1, Answer.UNKNOWN: 3}
_ANSWER_STYLES = {Answer.FINE: "bold green", Answer.BLOCKED: "bold red", Answer.UNKNOWN: "bold yellow"}
_SEVERITY_STYLES = {Severity.BLOCKING: "bold red", Severity.WARNING: "bold yellow", Severity.INFO: "bold cyan"}


def known(value: object) -> Cell:
    return UNKNOWN if value is None else str(value)


def minor(version: Version) -> str:
    return f"{version.major}.{version.minor}"


def show_answer(page: Page, answer: Answer, summary: str) -> None:
    page.gap()
    page.say(summary, _ANSWER_STYLES[answer])


def show_findings(page: Page, findings: Sequence[Finding], verbose: bool = True) -> None:
    brief = [] if verbose else [finding for finding in findings if finding.background]
    for finding in (finding for finding in findings if finding not in brief):
        page.gap()
        page.say(finding.code, "bold", lead=(f"{finding.severity}: ", _SEVERITY_STYLES[finding.severity]))
        page.say(finding.message, lead="  ")
        page.say(finding.advice, lead=("  -> ", "cyan"))
    if brief:
        page.gap()
        codes = ", ".join(dict.fromkeys(finding.code for finding in brief))
        page.say(f"Before an upgrade, see also {codes}. --verbose shows them.", "dim")


def show_small_print(page: Page, assumptions: Iterable[str], notes: Iterable[Note] = ()) -> None:
    page.section("Assumed", assumptions, "dim")
    page.section("Notes", (f"{note.source}: {note.message}" for note in notes), "dim")


def show_flags(page: Page, flags: Mapping[str, str], format: FlagFormat, indent: str) -> None:
    """Arguments get a line each, and can still be pasted as one command."""
    if format is FlagFormat.ARGS:
        lines = " \\\n".join(render_flags({flag: value}) for flag, value in flags.items())
    else:
        lines = render_flags(flags, format).rstrip("\n")
    for line in lines.split("\n"):
        page.line(indent + line, "cyan")
