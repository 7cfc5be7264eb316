"""The goals that `plan` and `apply` take, and the options for planning."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from raft_roster import inspect
from raft_roster._cli.options import Given, together
from raft_roster._cli.sources import is_from_environment, user_name

floor_options = together(
    click.option(
        "--upgrade-floor",
        metavar="V",
        multiple=True,
        help="The oldest release of its line from which to upgrade; 3.5.0 lifts that of 3.5. Repeatable.",
    ),
    click.option("--downgrade-floor", metavar="V", multiple=True, help="Likewise, the oldest to downgrade to."),
    click.option("--allow-unsupported-auth", is_flag=True, help="Go between 3.4 and 3.5 with authentication on."),
)
_member = click.argument("member", metavar="M")
_newcomer = click.argument("newcomer", metavar="NAME=URL")


def add_goals(group: click.Group, options: Callable[[Any], Any], act: Callable[[inspect.Goal, Given], int]) -> None:
    """Gives the group a command for each goal."""

    @group.command()
    @_newcomer
    @options
    def add(newcomer: str, **given: Any) -> int:
        """Add a voter, with this name and peer URL."""
        return act(inspect.GoalAdd(newcomer), given)

    @group.command()
    @_member
    @options
    def remove(member: str, **given: Any) -> int:
        """Remove a member, live or dead."""
        return act(inspect.GoalRemove(member), given)

    @group.command()
    @_member
    @_newcomer
    @options
    def replace(member: str, newcomer: str, **given: Any) -> int:
        """Replace a member. Its name and URL may be used again."""
        return act(inspect.GoalReplace(member, newcomer), given)

    @group.command()
    @click.argument("pairs", metavar="NAME=URL,...", nargs=-1, required=True)
    @options
    def members(pairs: tuple[str, ...], **given: Any) -> int:
        """Have exactly these voters."""
        return act(inspect.GoalMembers(",".join(pairs)), given)

    @group.command()
    @click.argument("target", metavar="V")
    @options
    @floor_options
    def version(target: str, **given: Any) -> int:
        """Upgrade or downgrade to a version such as 3.6 or 3.5.21."""
        return act(inspect.GoalVersion(target), given)


def plan_options(given: Given, advice: inspect.AdviceOptions, resume_with: Iterable[str] = ()) -> inspect.PlanOptions:
    """The commands in a plan repeat this one's options, but never a password.

    They leave out what the environment gives, since etcdctl refuses a flag together with its variable.
    """
    connection = {name: given[name] for name in ("cacert", "cert", "key", "insecure_skip_tls_verify")}
    connection["user"] = user_name(given)
    etcdctl_args = _spelled({name: value for name, value in connection.items() if not is_from_environment(name)})
    own = ("no_discovery", "max_learners", "no_strict_reconfig_check", "upgrade_floor", "downgrade_floor")
    repeated = {name: given.get(name) for name in (*own, "allow_downtime")} | {"down": advice.down, "via": advice.via}
    return inspect.PlanOptions(
        advice=advice,
        upgrade_floors=given.get("upgrade_floor", ()),
        downgrade_floors=given.get("downgrade_floor", ()),
        allow_unsupported_auth=given.get("allow_unsupported_auth", False),
        etcdctl_args=etcdctl_args,
        resume_args=[*resume_with, *etcdctl_args, *_spelled(repeated)],
    )


def _spelled(options: Given) -> list[str]:
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, values in options.items()
        for value in (values if isinstance(values, tuple) else [values])
        if value is not None and value is not False
    ]
