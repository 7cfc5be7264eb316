"""What generated values have by hand. The generator makes `XMethods` the base of `X`."""

from __future__ import annotations

import dataclasses
from typing import Any, cast

import raft_roster
from raft_roster import _native
from raft_roster._codec import shape_of
from raft_roster._scalars import U32
from raft_roster._value import Value
from raft_roster._version import Version


class RulesMethods(Value):
    def __post_init__(self) -> None:
        super().__post_init__()
        rules = cast("raft_roster.Rules", self)
        if rules.kind is raft_roster.RulesKind.ETCD:
            _native.check_release(str(rules.binary_version))

    @staticmethod
    def etcd(
        release: Version | str,
        *,
        max_learners: U32 | None = None,
        strict_reconfig_check: bool | None = None,
        next_cluster_version_compatible: bool | None = None,
    ) -> raft_roster.Rules:
        """The rules of an etcd release, from 3.4.0 on. A setting left out has etcd's default."""
        return _rules(
            raft_roster.RulesKind.ETCD,
            shape_of(Version).check(release, "release"),
            max_learners=max_learners,
            strict_reconfig_check=strict_reconfig_check,
            next_cluster_version_compatible=next_cluster_version_compatible,
        )

    @staticmethod
    def service(
        binary_version: Version | str, *, max_learners: U32 | None = None, strict_reconfig_check: bool | None = None
    ) -> raft_roster.Rules:
        """Service rules, for a process whose own version is `binary_version`."""
        kind = raft_roster.RulesKind.SERVICE
        return _rules(kind, binary_version, max_learners=max_learners, strict_reconfig_check=strict_reconfig_check)


def _rules(kind: raft_roster.RulesKind, version: Version | str, **settings: Any) -> raft_roster.Rules:
    given = {name: value for name, value in settings.items() if value is not None}
    return raft_roster.Rules(kind, cast(Version, version), **given)


class MemberMethods(Value):
    def learner(self) -> raft_roster.Member:
        """The same member as a learner."""
        return dataclasses.replace(cast("raft_roster.Member", self), is_learner=True)
