"""Asking a running cluster, and taking it to a goal."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import final

from raft_roster import _native
from raft_roster._codec import shape_of
from raft_roster.errors import LoginRefusedError
from raft_roster.inspect._operations import ApplierOperations, ObserverOperations, ReservationOperations
from raft_roster.inspect._types import (
    Answer,
    ApplierOptions,
    Evidence,
    Goal,
    ObserverOptions,
    Plan,
    PlanOptions,
    Progress,
)


@final
class Observer(ObserverOperations):
    """Looks at a running cluster through a transport of your own, such as an asynchronous one. `Client` has its own.

    Begin with `look`, and send the calls of each turn. Call `advance` whenever replies have come or the turn's
    `wake_at_ms` has, until a turn holds the evidence.
    """

    __slots__ = ()


@final
class Applier(ApplierOperations):
    """Takes a running cluster to a goal through a transport of your own. `Observer.applier` makes one.

    Call `advance` to begin, and again whenever replies have come or the last turn's `wake_at_ms` has. Answer a turn's
    `to_confirm` with `confirm`. If you stop before a turn has an ending, pass on the `withdrawals`.
    """

    __slots__ = ()


@final
class Reservation(ReservationOperations):
    """Asks whether a drain is safe and, if it is, leaves the lock held for it. `Observer.reservation` makes one.

    Call `advance` to begin, and again whenever replies have come or the last turn's `wake_at_ms` has, until a turn
    holds the verdict.
    """

    __slots__ = ()


class ClientError(Exception):
    """A live cluster turned the client away, and trying again will not help."""


class ApplyError(Exception):
    """`apply` stopped short of its goal."""

    answer: Answer
    """Whether the goal is blocked, or too little is known."""
    plan: Plan
    """The last that it made, which has the goal to resume with."""

    def __init__(self, message: str, answer: Answer, plan: Plan) -> None:
        super().__init__(message, answer, plan)
        self.answer, self.plan = answer, plan

    def __str__(self) -> str:
        return str(self.args[0])


@final
class Client:
    """Asks an etcd cluster about itself, over gRPC or else the gateway. The arguments are etcdctl's.

    `timeout` is in seconds, for each request. With `discover`, it also asks the client URLs that the cluster lists for
    one member alone, if they have the scheme of the endpoint that listed them. Credentials go nowhere else: it follows
    no redirect and uses no proxy. It holds no connection.
    """

    def __init__(
        self,
        endpoints: Iterable[str],
        *,
        cacert: str | os.PathLike[str] | None = None,
        cert: str | os.PathLike[str] | None = None,
        key: str | os.PathLike[str] | None = None,
        user: str | None = None,
        password: str | None = None,
        insecure_skip_tls_verify: bool = False,
        timeout: float = 5,
        discover: bool = True,
    ) -> None:
        options = ObserverOptions(
            endpoints=shape_of(Iterable[str]).check(endpoints, "endpoints"),
            user=user,
            password=password,
            timeout_ms=_milliseconds(timeout),
            no_discovery=not discover,
        )
        self._client = _native.Client(
            options, cacert or None, cert or None, key or None, bool(insecure_skip_tls_verify)
        )

    @property
    def endpoints(self) -> tuple[str, ...]:
        """Those given, and then those that the members listed when they were last asked."""
        return tuple(self._client.endpoints())

    def ask(self) -> Evidence:
        """Asks every member at once for its member list, status and version.

        A member that does not answer is part of the evidence. A wrong password raises `ClientError`.
        """
        with _refusal_as_client_error():
            return self._client.ask()


def apply(
    client: Client,
    goal: Goal,
    options: PlanOptions | None = None,
    *,
    stored: Evidence | None = None,
    allow_downtime: bool = False,
    timeout: float = 600,
    lock: bool = True,
    holder: str | None = None,
    no_irreversible: bool = False,
    confirm: Callable[[Plan], bool] = lambda plan: True,
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> Plan:
    """Takes a live cluster to a goal, and gives the plan that found it met. Otherwise it raises `ApplyError`.

    `confirm` sees the first plan before anything is sent, and that plan binds the run. `on_progress` must see to the
    work of `Stage.YOURS`, or have someone do so; it may block. `timeout` is the seconds that any one step may take, the
    time in these two apart. `stored` is evidence from members' disks, such as shows zombies.

    With `lock` it holds the lock in etcd throughout, under the name `holder` or else one of its own. If etcd will not
    take that write, `on_progress` hears `Stage.UNLOCKED` before `confirm` is asked. With `no_irreversible` it stops
    before the swap that ends rollback.

    Nothing is saved, so it may be killed at any point and called again with the `goal` of any of its plans.
    """
    settings = ApplierOptions(
        plan=options or PlanOptions(),
        stored=stored or Evidence(),
        allow_downtime=bool(allow_downtime),
        timeout_ms=_milliseconds(timeout),
        holder=(holder or _unique_holder()) if lock else None,
        no_irreversible=bool(no_irreversible),
    )
    with _refusal_as_client_error():
        ending = client._client.apply(shape_of(Goal).check(goal, "goal"), settings, confirm, on_progress)
    if ending.answer is not Answer.FINE:
        raise ApplyError(ending.summary, ending.answer, ending.plan)
    return ending.plan


def _unique_holder() -> str:
    return f"Python on {os.uname().nodename}, process {os.getpid()}, run {os.urandom(4).hex()}"


def _milliseconds(seconds: float) -> int:
    """Infinity becomes a time that never comes, and what is no time becomes the 0 that the core refuses."""
    return math.ceil(min(seconds * 1000, 2**53)) if seconds > 0 else 0


@contextlib.contextmanager
def _refusal_as_client_error() -> Iterator[None]:
    try:
        yield
    except LoginRefusedError as error:
        raise ClientError(str(error)) from None
