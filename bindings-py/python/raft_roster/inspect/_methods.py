"""The operations of generated values. The generator makes `XMethods` the base of `X`."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum

from raft_roster import _native, inspect
from raft_roster._codec import load, shape_of
from raft_roster._value import Value


class EvidenceMethods(Value):
    def merge(self, *others: inspect.Evidence) -> inspect.Evidence:
        """What this and other sources said, together."""
        checked = shape_of(Iterable[inspect.Evidence]).check(others, "others")
        return load(inspect.Evidence, _native.merge_evidence([self, *checked]))


class JoinSettingsMethods(Value):
    def merge(self, *others: inspect.JoinSettings) -> inspect.JoinSettings:
        """The settings of one process from several sources, such as a unit and its environment file. Later ones win."""
        checked = shape_of(Iterable[inspect.JoinSettings]).check(others, "others")
        return load(inspect.JoinSettings, _native.merge_settings([self, *checked]))


class RequestMethods(StrEnum):
    @property
    def path(self) -> str:
        """The path to ask."""
        return _native.request_path(self)

    @property
    def body(self) -> str | None:
        """The body to POST, or `None` for a GET."""
        return _native.request_body(self)


class FindingCodeMethods(StrEnum):
    @property
    def severity(self) -> inspect.Severity:
        """How much findings with this code matter."""
        return load(inspect.Severity, _native.finding_severity(self))
