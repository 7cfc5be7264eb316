"""From `--from` and `--endpoints` to evidence."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO

import click
from click.core import ParameterSource
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from raft_roster._cli.options import Given, seconds, together
from raft_roster._cli.page import Page, harmless
from raft_roster.inspect import Client, Evidence, read_path

_QUIET_SECONDS = 0.5
# What a server's or a library's words mean for someone at this command.
_HINTS = {
    "CERTIFICATE_VERIFY_FAILED": "Give the cluster's CA with --cacert, and a host that its certificate names.",
    "CERTIFICATE_REQUIRED": "Give a client certificate with --cert and --key.",
    "BAD_CERTIFICATE": "Give a client certificate that the cluster trusts, with --cert and --key.",
    "user name is empty": "Authentication is on: give --user.",
    "CommonName of client": "With authentication on, the gateway needs --user and a certificate with no common name.",
    "HTTP 404": "This may be a peer port, or etcd's gateway may be off. Give etcdctl's output with --from instead.",
}


def _etcdctl(flag: str, **settings: object) -> Callable[..., object]:
    variable = "ETCDCTL_" + flag.upper().replace("-", "_")
    return click.option(f"--{flag}", envvar=variable, **settings)  # type: ignore[arg-type]


from_option = click.option(
    "--from",
    "paths",
    metavar="PATH",
    multiple=True,
    help="etcdctl's output, a log, a snapshot or a data directory; - is standard input. Repeatable.",
)
source_options = together(
    from_option,
    _etcdctl(
        "endpoints",
        metavar="URL,...",
        multiple=True,
        help="Ask a live cluster. This option and the next seven are etcdctl's, as are their ETCDCTL_* variables.",
    ),
    _etcdctl("cacert", metavar="FILE", help="Trust this CA."),
    _etcdctl("cert", metavar="FILE", help="The client certificate."),
    _etcdctl("key", metavar="FILE", help="Its key."),
    _etcdctl("user", metavar="NAME[:PASSWORD]", help="Log in. A terminal is asked for a missing password."),
    _etcdctl("password", metavar="PASSWORD", help="The password, if it is not in --user."),
    _etcdctl("insecure-skip-tls-verify", is_flag=True, help="Trust any server."),
    _etcdctl("command-timeout", type=seconds, default="5s", metavar="TIME", help="For each request. [default: 5s]"),
    click.option("--no-discovery", is_flag=True, help="Ask only the endpoints given, not all that they list."),
)


def path_or_input(path: str) -> str | IO[bytes]:
    if path != "-":
        return path
    if sys.stdin is None:
        raise click.UsageError("Standard input is closed.")
    if sys.stdin.isatty():
        Page(errors=True).say("Paste the text, then press Ctrl-D on an empty line.", "dim")
    return sys.stdin.buffer


@contextlib.contextmanager
def progress(path: str) -> Iterator[Callable[[int], None]]:
    """Shows on a terminal how far a long read has come."""
    page, started = Page(errors=True), time.monotonic()
    spinner = Spinner("line")
    live = Live(spinner, console=page.console, transient=True, redirect_stdout=False)

    def show(bytes_read: int) -> None:
        if page.is_terminal and time.monotonic() - started > _QUIET_SECONDS:
            spinner.update(text=Text(f"Reading {harmless(path)}: {bytes_read / 1e6:,.0f} MB"))
            live.start(refresh=True)

    try:
        yield show
    finally:
        live.stop()


def read_paths(paths: Sequence[str]) -> Evidence:
    parts = []
    for path in dict.fromkeys(paths):
        with progress(path) as show:
            parts.append(read_path(path_or_input(path), on_progress=show))
    return Evidence().merge(*parts)


def is_from_environment(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.ENVIRONMENT


def user_name(given: Given) -> str | None:
    """As in etcdctl, a name may hold a colon only if the password comes apart."""
    user: str | None = given["user"]
    return user and (user if given["password"] else user.partition(":")[0])


def _password(given: Given) -> str | None:
    if not given["user"]:
        return None
    if given["password"] or ":" in given["user"]:
        return str(given["password"] or given["user"].partition(":")[2])
    if sys.stdin is None or not sys.stdin.isatty():
        raise click.UsageError("--user needs a password: add :PASSWORD to it, or set ETCDCTL_PASSWORD.")
    return str(click.prompt("Password", hide_input=True, err=True))


def make_client(given: Given) -> Client:
    # Those of the environment are split at spaces too.
    endpoints = [url for listed in given["endpoints"] for url in listed.split(",") if url.strip()]
    return Client(
        endpoints,
        cacert=given["cacert"],
        cert=given["cert"],
        key=given["key"],
        user=user_name(given) or None,
        password=_password(given),
        insecure_skip_tls_verify=given["insecure_skip_tls_verify"],
        timeout=given["command_timeout"],
        discover=not given["no_discovery"],
    )


def client_if_asked(given: Given) -> Client | None:
    """A question about files does not go to whichever cluster the environment happens to name."""
    is_live = given["endpoints"] and not (given["paths"] and is_from_environment("endpoints"))
    return make_client(given) if is_live else None


def gather(given: Given, client: Client | None = None, *, required: bool = True) -> Evidence:
    """Files come first, so that live answers are fresh however long those take."""
    client = client or client_if_asked(given)
    if required and not client and not given["paths"]:
        raise click.UsageError("Give a source: --from PATH, or --endpoints URL. There is no default endpoint.")
    stored = read_paths(given["paths"])
    if not client:
        return stored
    live = client.ask()
    explain_silence(live)
    return stored.merge(live)


def explain_silence(live: Evidence) -> None:
    """Reports speak of members. If no endpoint named one, its errors would go unseen."""
    if any(report.member_id is not None for report in live.endpoints):
        return
    page = Page(errors=True)
    errors: dict[str | None, str] = {}
    for report in live.endpoints:
        for error in report.errors:
            errors.setdefault(report.endpoint, error)
    for endpoint, error in errors.items():
        page.say(f"{endpoint}: {error}", lead=("roster: ", "bold red"))
    for words, hint in _HINTS.items():
        if any(words in error for error in errors.values()):
            page.say(hint, lead=("roster: ", "bold red"))
