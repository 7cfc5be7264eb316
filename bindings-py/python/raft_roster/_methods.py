"""The operations of generated values. The generator makes `XMethods` the base of `X`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any, cast

import raft_roster
from raft_roster import _native
from raft_roster._codec import checked, load
from raft_roster._scalars import U32, Id
from raft_roster._value import Tagged, Value
from raft_roster._version import Version


class RulesMethods(Value):
    def __post_init__(self) -> None:
        super().__post_init__()
        rules = cast("raft_roster.Rules", self)
        if rules.kind is raft_roster.RulesKind.ETCD:
            _native.check_release(rules.binary_version)

    @staticmethod
    @checked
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
            release,
            max_learners=max_learners,
            strict_reconfig_check=strict_reconfig_check,
            next_cluster_version_compatible=next_cluster_version_compatible,
        )

    @staticmethod
    @checked
    def service(
        binary_version: Version | str, *, max_learners: U32 | None = None, strict_reconfig_check: bool | None = None
    ) -> raft_roster.Rules:
        """Service rules, for a process whose own version is `binary_version`."""
        kind = raft_roster.RulesKind.SERVICE
        return _rules(kind, binary_version, max_learners=max_learners, strict_reconfig_check=strict_reconfig_check)

    @property
    def max_learners_in_force(self) -> int:
        """The learner limit that applies: etcd 3.4 and 3.5 ignore `max_learners`."""
        return _native.max_learners(self)

    @property
    def is_newer_than_known(self) -> bool:
        """Whether this is an etcd release newer than any we know, which gets the newest known rules."""
        return _native.is_newer_than_known(self)

    @checked
    def is_valid_version_change(self, current: Version | str, target: Version | str) -> bool:
        """Whether a cluster version may ever move between these two. Only major and minor count."""
        return _native.is_valid_version_change(self, current, target)

    @checked
    def parse_peer_urls(self, urls: Iterable[str]) -> tuple[str, ...]:
        """Checks a member's peer URLs, and gives them sorted and spelled as they are stored."""
        return tuple(_native.parse_peer_urls(self, urls))


def _rules(kind: raft_roster.RulesKind, version: Version | str, **settings: Any) -> raft_roster.Rules:
    given = {name: value for name, value in settings.items() if value is not None}
    return raft_roster.Rules(kind, cast(Version, version), **given)


class MemberMethods(Value):
    @property
    def is_started(self) -> bool:
        """Whether etcd counts it as started, which means only that it has a name."""
        return _native.is_started(self)

    def learner(self) -> raft_roster.Member:
        """The same member as a learner."""
        return dataclasses.replace(cast("raft_roster.Member", self), is_learner=True)


class ChangeMethods(Tagged):
    @property
    def member_id(self) -> int | None:
        """The member that it is about, if there is exactly one."""
        return _native.change_member_id(self)


class ObservationsMethods(Value):
    @checked
    def of(self, id: Id) -> raft_roster.Observation | None:
        """The newest observation of a member, unless it is too old."""
        return load(raft_roster.Observation | None, _native.observation_of(self, id))


class ConfigurationMethods(Value):
    @property
    def is_joint(self) -> bool:
        """Whether decisions need a majority of two sets of voters."""
        return _native.is_joint(self)

    @checked
    def is_voter(self, id: Id) -> bool:
        """Whether `id` votes, in either half."""
        return _native.is_voter(self, id)

    @checked
    def contains(self, id: Id) -> bool:
        """Whether `id` is a voter or a learner."""
        return _native.contains(self, id)

    @checked
    def failure_tolerance(self, up: Iterable[Id]) -> int | None:
        """How many more voters may fail, in the worst case, before nothing can commit.

        It is `None` if the voters that are `up` are no quorum already.
        """
        return _native.failure_tolerance(self, up)


class RaftChangeMethods(Value):
    @checked
    def encode(self, dialect: raft_roster.Dialect) -> bytes:
        """This change as a marshalled `ConfChangeV2`."""
        return _native.encode_raft_change(self, dialect)
