"""The tree of commands, and how bad input ends them."""

from collections.abc import Sequence

import click

import raft_roster
from raft_roster._cli import BAD_INPUT
from raft_roster._cli.apply import apply
from raft_roster._cli.check import check
from raft_roster._cli.history import history
from raft_roster._cli.ids import ids
from raft_roster._cli.join import join
from raft_roster._cli.options import Group
from raft_roster._cli.page import Page
from raft_roster._cli.plan import plan
from raft_roster._cli.status import status
from raft_roster.inspect import ClientError


@click.group(cls=Group, commands=[status, check, plan, apply, join, history, ids])
@click.version_option(raft_roster.__version__, message="%(prog)s %(version)s")
def roster() -> None:
    """Read an etcd cluster, and say what is wrong and what is safe.

    \b
      etcdctl member list | roster status --from -
      roster check remove m3 --endpoints https://10.0.0.1:2379

    Exit codes: 0 fine; 1 refused, unsafe or a blocking finding; 2 bad input; 3 not enough known to say.
    """


def run(arguments: Sequence[str]) -> int:
    try:
        with roster.make_context("roster", list(arguments), help_option_names=["-h", "--help"]) as context:
            return int(roster.invoke(context))
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.UsageError as error:
        page = Page(errors=True)
        page.line(f"roster: {error.format_message()}")
        page.line(f"Try '{error.ctx.command_path if error.ctx else 'roster'} --help'.", "dim")
    except (raft_roster.RosterError, ClientError) as error:
        Page(errors=True).line(f"roster: {error}")
    return BAD_INPUT
