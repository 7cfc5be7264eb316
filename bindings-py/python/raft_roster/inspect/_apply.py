"""Carrying out a plan on a live cluster: look, take the one step that is due, and look again."""

import dataclasses
import time
from collections.abc import Callable
from enum import StrEnum

from raft_roster._scalars import invalid
from raft_roster.inspect._gateway import error_in, is_unauthorized, requests_for
from raft_roster.inspect._live import Client
from raft_roster.inspect._operations import plan, should_wait_out, status
from raft_roster.inspect._types import (
    Action,
    AdviceOptions,
    Answer,
    Evidence,
    Goal,
    GoalRemove,
    Plan,
    PlanOptions,
    ResponseFailed,
    StatusReport,
    Step,
)

_PAUSE_SECONDS = 0.5
# Long enough for an election. Before the first step nobody wants to wait longer to hear that nothing is known.
_FIRST_LOOK_SECONDS = 10
_OPERATORS_WORK = (Action.START, Action.STOP, Action.SWAP_BINARY)


class Stage(StrEnum):
    """What `apply` has to tell."""

    DUE = "due"
    """A step's request is about to be sent, or its wait begins."""
    YOURS = "yours"
    """A process must be started, stopped or swapped, which is the caller's work."""
    WITHDRAWN = "withdrawn"
    """That work is no longer due, and must not be begun."""
    ACCEPTED = "accepted"
    """etcd accepted the step's request."""
    WAITING = "waiting"
    """Nothing can be done just now, and `detail` says why."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Progress:
    """One piece of news from `apply`."""

    stage: Stage
    step: Step | None
    """The step that it is about, if one is due."""
    plan: Plan
    """The way from here, as last seen."""
    detail: str = ""
    """etcd's error, or what is not known."""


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


def apply(
    client: Client,
    goal: Goal,
    options: PlanOptions | None = None,
    *,
    stored: Evidence | None = None,
    allow_downtime: bool = False,
    timeout: float = 600,
    confirm: Callable[[Plan], bool] = lambda plan: True,
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> Plan:
    """Takes a live cluster to a goal, and gives the plan that found it met. Otherwise it raises `ApplyError`.

    `confirm` sees the first plan before anything is sent. `on_progress` must see to the work of `Stage.YOURS`, or
    have someone do so; it may block. `timeout` is the seconds that any one step may take, the time in these two
    apart. `stored` is evidence from members' disks, such as shows zombies.

    Nothing is saved, so it may be killed at any point and called again with the `goal` of any of its plans.
    """
    options, stored = options or PlanOptions(), stored or Evidence()
    if options.advice.assume_up or options.advice.etcd_version:
        raise invalid("apply goes by what the members report, and supposes neither their health nor their release")
    if stored.endpoints or any(listed.source not in {disk.source for disk in stored.disks} for listed in stored.lists):
        raise invalid("apply takes only data directories and backends beside the live cluster; text would go stale")
    if not timeout > 0:
        raise invalid("the time limit of a step must be more than 0")
    return _Run(client, goal, options, stored, allow_downtime, timeout, on_progress).to_the_end(confirm)


def pin_members(evidence: Evidence, advice: AdviceOptions) -> AdviceOptions:
    """Holds the members in the options by ID, as a goal does, since a name may pass to a newcomer."""

    def pin(member: str) -> str:
        pinned = plan(evidence, GoalRemove(member)).goal
        return pinned.member if isinstance(pinned, GoalRemove) else member

    return dataclasses.replace(advice, down=[pin(member) for member in advice.down], via=advice.via and pin(advice.via))


def listed_ids(report: StatusReport) -> set[str]:
    """The members, in each spelling that `pin_members` may give."""
    return {f"{prefix}{member.id:x}" for member in report.members for prefix in ("", "0x")}


def _identity(step: Step) -> object:
    """What stays the same while a step is due, though votes and endpoints change."""
    return step.action, step.member_id or step.member, step.version, step.wait_for


@dataclasses.dataclass
class _Run:
    client: Client
    goal: Goal
    options: PlanOptions
    stored: Evidence
    allow_downtime: bool
    timeout: float
    on_progress: Callable[[Progress], object]
    live: Evidence = dataclasses.field(default_factory=Evidence)
    cluster_id: int | None = None
    deadline: float = 0
    step: Step | None = None
    """The last one announced."""
    detail: str = ""
    """The last reason given for waiting."""

    def to_the_end(self, confirm: Callable[[Plan], bool]) -> Plan:
        current = self._first_plan()
        if current.steps:
            self._check_outage(current)
            if not confirm(current):
                raise ApplyError("It was not confirmed, and nothing was changed.", Answer.BLOCKED, current)
        # A cluster that flaps between two steps makes no progress, and gains no time.
        seen: set[object] = set()
        self.deadline = time.monotonic() + self.timeout
        while current.answer is not Answer.FINE or current.steps:
            current = self._look()
            if current.steps and (mark := (_identity(current.steps[0]), len(current.steps))) not in seen:
                seen.add(mark)
                self.deadline = time.monotonic() + self.timeout
            if current.answer is Answer.FINE and not current.steps:
                break
            if time.monotonic() > self.deadline:
                waited = self.detail or (self.step.description if self.step else current.summary)
                answer = Answer.BLOCKED if current.answer is Answer.BLOCKED else Answer.UNKNOWN
                raise ApplyError(f"There was no progress in {self.timeout:g} s. {waited}", answer, current)
            if current.steps:
                self._take(current, current.steps[0])
            else:
                self._wait(current, None, " ".join(current.reasons) or current.summary)
            time.sleep(_PAUSE_SECONDS)
        return current

    def _first_plan(self) -> Plan:
        deadline = time.monotonic() + min(self.timeout, _FIRST_LOOK_SECONDS)
        while (first := self._look()).answer is Answer.UNKNOWN and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
        if first.answer is not Answer.FINE:
            raise ApplyError(first.summary, first.answer, first)
        return first

    def _look(self) -> Plan:
        self.live = self.client.ask()
        evidence = self.stored.merge(self.live)
        report = status(evidence)
        advice = pin_members(evidence, self.options.advice)
        self.options = dataclasses.replace(self.options, advice=advice)

        # A member that has left can be neither down nor asked.
        listed = listed_ids(report)
        down, via = [id for id in advice.down if id in listed], advice.via if advice.via in listed else None
        options = dataclasses.replace(
            self.options,
            advice=dataclasses.replace(advice, down=down, via=via),
            resume_args=[f"--endpoints={','.join(self.client.endpoints)}", *self.options.resume_args],
        )
        current = plan(evidence, self.goal, options)
        if self.cluster_id is not None and report.cluster_id not in (None, self.cluster_id):
            message = f"The endpoints now answer for cluster {report.cluster_id:x}, and not {self.cluster_id:x}."
            raise ApplyError(message, Answer.BLOCKED, current)
        self.goal, self.cluster_id = current.goal, self.cluster_id or report.cluster_id
        return current

    def _check_outage(self, current: Plan) -> None:
        if current.outage and not self.allow_downtime:
            raise ApplyError("A step interrupts the quorum, and downtime was not allowed.", Answer.BLOCKED, current)

    def _take(self, current: Plan, step: Step) -> None:
        self._check_outage(current)
        last = self.step
        if last and (last.action, step.action, last.member_id) == (Action.SWAP_BINARY, Action.START, step.member_id):
            self._wait(current, last, f"{step.member} is down, as it will be until it has been swapped.")
        elif last is None or _identity(last) != _identity(step):
            is_put_off = last is not None and _identity(last) in map(_identity, current.steps)
            if last and last.action is Action.SWAP_BINARY and is_put_off:
                self._tell(Stage.WITHDRAWN, last, current)
            self.step, self.detail = step, ""
            self._tell(Stage.YOURS if step.action in _OPERATORS_WORK else Stage.DUE, step, current)
        # A step is sent only straight after a look, and the caller may have been slow to hear of it.
        elif requests := requests_for(step):
            self._send(current, step, requests)

    def _send(self, current: Plan, step: Step, requests: list[tuple[str, dict[str, object]]]) -> None:
        answering = (r.endpoint for r in self.live.endpoints if r.member_id is not None and r.member_id == step.via)
        endpoint = next(answering, None)
        if endpoint is None:
            self._wait(current, step, "The member that must take the request does not answer.")
            return
        for path, body in requests:
            response = self.client._send(endpoint, path, body)
            if (error := error_in(response)) is None:
                continue
            # With no answer it may have taken effect. The next look shows that, and renews a token that has expired.
            is_expired = is_unauthorized(response) and "invalid auth token" in error
            if not (isinstance(response, ResponseFailed) or is_expired or should_wait_out(error)):
                raise ApplyError(f"etcd refused the step: {error}", Answer.BLOCKED, current)
            self._wait(current, step, error)
            return
        self._tell(Stage.ACCEPTED, step, current)

    def _wait(self, current: Plan, step: Step | None, detail: str) -> None:
        if detail != self.detail:
            self.detail = detail
            self._tell(Stage.WAITING, step, current, detail)

    def _tell(self, stage: Stage, step: Step | None, current: Plan, detail: str = "") -> None:
        started = time.monotonic()
        self.on_progress(Progress(stage=stage, step=step, plan=current, detail=detail))
        self.deadline += time.monotonic() - started
