"""The replicated state, and what can be decided from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from ipaddress import IPv4Address, IPv6Address
from typing import Self

from raft_roster import _native
from raft_roster._codec import FrozenMap, checked, load
from raft_roster._entry import Entry, load_entries
from raft_roster._scalars import I64, Id, invalid
from raft_roster._storage import Record, Records
from raft_roster._types import Change, Configuration, Dialect, Member, Observations, Rules
from raft_roster._version import Version


class ClusterView:
    """All that can be asked of a cluster. `Machine.cluster` is one: read-only, and always current."""

    __slots__ = ("_handle",)
    _handle: _native.Cluster

    def __init__(self) -> None:
        raise invalid("a view comes from Machine.cluster; make a Cluster instead")

    @classmethod
    def _wrap(cls, handle: _native.Cluster) -> Self:
        cluster = object.__new__(cls)
        cluster._handle = handle
        return cluster

    @property
    def rules(self) -> Rules:
        """The rules that it follows."""
        return load(Rules, self._handle.rules())

    @property
    def id(self) -> int | None:
        """The cluster's ID, if it is known."""
        return self._handle.id()

    @property
    def local_id(self) -> int | None:
        """The member whose view this is, if any."""
        return self._handle.local_id()

    @property
    def members(self) -> tuple[Member, ...]:
        """All members, in ascending order of ID."""
        return load(Sequence[Member], self._handle.members())

    @property
    def voters(self) -> tuple[Member, ...]:
        """The members whose record says voter."""
        return load(Sequence[Member], self._handle.voters())

    @property
    def learners(self) -> tuple[Member, ...]:
        """The members whose record says learner."""
        return load(Sequence[Member], self._handle.learners())

    @property
    def removed_ids(self) -> tuple[int, ...]:
        """Every retired ID, in ascending order. `is_removed` asks about one without listing all."""
        return tuple(self._handle.removed_ids())

    @property
    def peer_urls(self) -> tuple[str, ...]:
        """All members' peer URLs, sorted."""
        return tuple(self._handle.peer_urls())

    @property
    def client_urls(self) -> tuple[str, ...]:
        """All members' client URLs, sorted."""
        return tuple(self._handle.client_urls())

    @property
    def initial_cluster(self) -> str:
        """The members as an `--initial-cluster` value."""
        return self._handle.initial_cluster()

    @property
    def configuration(self) -> Configuration:
        """Who votes, as Raft sees it. A restarting host seeds Raft with this."""
        return load(Configuration, self._handle.configuration())

    @property
    def role_conflicts(self) -> tuple[int, ...]:
        """The IDs on which the member records and Raft's configuration disagree, as some etcd faults leave them."""
        return tuple(self._handle.role_conflicts())

    @property
    def version(self) -> Version | None:
        """The cluster version, once it is decided."""
        return load(Version | None, self._handle.version())

    @property
    def downgrade_target(self) -> Version | None:
        """The target of the downgrade in progress."""
        return load(Version | None, self._handle.downgrade_target())

    @property
    def etcd_capabilities(self) -> tuple[str, ...]:
        """The capabilities that an etcd server has at this cluster version. A service has none."""
        return tuple(self._handle.etcd_capabilities())

    @checked
    def member(self, id: Id) -> Member | None:
        """The member with this ID."""
        return load(Member | None, self._handle.member(id))

    @checked
    def member_by_name(self, name: str) -> Member | None:
        """The member with this name. Raises `AmbiguousNameError` if there are several."""
        return load(Member | None, self._handle.member_by_name(name))

    def local_member(self) -> Member:
        """The local member's own record. Raises if there is no local ID, or no such member."""
        return load(Member, self._handle.local_member())

    @checked
    def is_removed(self, id: Id) -> bool:
        """Whether this ID is retired."""
        return self._handle.is_removed(id)

    def is_ready_to_add_voter(self) -> bool:
        """Whether enough voters have started to carry one more voter that has not."""
        return self._handle.is_ready_to_add_voter()

    @checked
    def is_ready_to_remove_voter(self, id: Id) -> bool:
        """Whether enough voters have started to do without this one."""
        return self._handle.is_ready_to_remove_voter(id)

    def is_ready_to_promote(self) -> bool:
        """Whether enough voters have started to carry a promoted learner."""
        return self._handle.is_ready_to_promote()

    @checked
    def new_member(self, peer_urls: Iterable[str], unix_seconds: I64) -> Member:
        """A voter for `Add`, with the ID that etcd would derive for a request at this time."""
        return load(Member, self._handle.new_member(peer_urls, unix_seconds))

    @checked
    def validate(self, change: Change) -> None:
        """Raises unless the change would take effect if it were committed now. `check` also asks if it is wise."""
        self._handle.validate(change)

    @checked
    def check(self, change: Change, observations: Observations) -> None:
        """Raises unless a request for this change would be accepted: the guards, and then validation.

        Under etcd's rules this is the answer of that release, which accepts some unsafe changes.
        If the answer depends on something unobserved, it raises `NotObservedError`.
        """
        self._handle.check(change, observations)

    @checked
    def due_change(self, observations: Observations) -> Change | None:
        """The change that the leader should propose by itself now. Ask every few seconds, and after each change.

        That is to leave a joint configuration, move the cluster version, or end a finished downgrade.
        """
        return load(Change | None, self._handle.due_change(observations))

    @checked
    def leader_transferee(self, observations: Observations) -> int | None:
        """The voter to hand over to; `None` if the asked member does not lead, or is the only voter."""
        return self._handle.leader_transferee(observations)

    @checked
    def check_move_leader(self, id: Id, observations: Observations) -> None:
        """Raises unless a request to move leadership to `id` would be accepted."""
        self._handle.check_move_leader(id, observations)

    @checked
    def decide_version(self, observations: Observations) -> Version | None:
        """The version that the cluster should move to now. A member of unknown version holds it still."""
        return load(Version | None, self._handle.decide_version(observations))

    @checked
    def is_downgrade_finished(self, observations: Observations) -> bool:
        """Whether every member has reached the target of the downgrade, so that it should be cancelled."""
        return self._handle.is_downgrade_finished(observations)

    @checked
    def is_feature_enabled(self, since: Version | str) -> bool:
        """Whether a feature that arrived in version `since` may be used. A downgrade below it turns it off."""
        return self._handle.is_feature_enabled(since)

    def check_binary(self) -> None:
        """Raises unless the binary in the rules may start on this state."""
        self._handle.check_binary()

    @checked
    def check_join(self, observations: Observations) -> None:
        """Raises unless the binary in the rules may join, going by the cluster versions that others report."""
        self._handle.check_join(observations)

    @checked
    def next_storage_version(
        self, current: Version | str | None, log_needs: Version | str | None = None
    ) -> Version | None:
        """The next version that a member's storage should move to on its way to the cluster version.

        `log_needs` is the lowest version that understands every entry still in the member's log.
        """
        return load(Version | None, self._handle.next_storage_version(current, log_needs))

    def records(self) -> tuple[Record, ...]:
        """The whole cluster as records, in order of bucket and key."""
        return tuple(map(Record._make, self._handle.records()))

    def to_v2_store(self) -> bytes:
        """The members, removed IDs and version as the JSON of a v2 store without users' data."""
        return self._handle.to_v2_store()

    @checked
    def bootstrap_entries(self, dialect: Dialect) -> tuple[Entry, ...]:
        """The entries that found this cluster. Every founder starts with them in its log, already committed."""
        return load_entries(self._handle.bootstrap_entries(dialect))

    def copy(self) -> Cluster:
        """The state as it is now, as a cluster of its own."""
        return Cluster._wrap(self._handle.copy())

    @checked
    def with_id(self, id: Id) -> Cluster:
        """A copy with this ID."""
        return Cluster._wrap(self._handle.with_id(id))

    @checked
    def with_local_id(self, id: Id) -> Cluster:
        """A copy as this member sees it."""
        return Cluster._wrap(self._handle.with_local_id(id))

    @checked
    def with_removed_ids(self, ids: Iterable[Id]) -> Cluster:
        """A copy with these IDs retired too."""
        return Cluster._wrap(self._handle.with_removed_ids(ids))

    @checked
    def with_version(self, version: Version | str) -> Cluster:
        """A copy at this version."""
        return Cluster._wrap(self._handle.with_version(version))

    @checked
    def with_downgrade_target(self, target: Version | str) -> Cluster:
        """A copy in the middle of a downgrade."""
        return Cluster._wrap(self._handle.with_downgrade_target(target))

    @checked
    def with_rules(self, rules: Rules) -> Cluster:
        """A copy under other rules, such as those of another etcd release."""
        return Cluster._wrap(self._handle.with_rules(rules))

    def __eq__(self, other: object) -> bool:
        return self._handle.equals(other._handle) if isinstance(other, ClusterView) else NotImplemented

    def __str__(self) -> str:
        """One line for the cluster and one for each member. Users' text is quoted, so it is safe to print."""
        return self._handle.text()

    def __repr__(self) -> str:
        id = "of unknown ID" if self.id is None else f"{self.id:x}"
        counts = f"voters={len(self.voters)} learners={len(self.learners)}"
        return f"<{type(self).__name__} {id} {counts} version={self.version}>"

    def __copy__(self) -> Cluster:
        return self.copy()

    def __reduce__(self) -> tuple[Callable[..., Cluster], tuple[object, ...]]:
        return Cluster.from_records, (self.rules, self.records())


class Cluster(ClusterView):
    """A cluster's members, removed IDs and version.

    It needs neither Raft nor storage, so a tool can build one from what it has read and try a
    change on it. `Cluster(rules)` has no members and no ID.
    """

    __slots__ = ()

    @checked
    def __init__(self, rules: Rules) -> None:
        self._handle = _native.Cluster.from_members(rules, ())

    @classmethod
    @checked
    def from_initial_cluster(cls, rules: Rules, initial_cluster: str, token: str) -> Self:
        """The cluster that etcd founds from `--initial-cluster` and `--initial-cluster-token`."""
        return cls._wrap(_native.Cluster.from_initial_cluster(rules, initial_cluster, token))

    @classmethod
    @checked
    def from_members(cls, rules: Rules, members: Iterable[Member]) -> Self:
        """A cluster with these members, taken as they are. Its ID is unknown until `with_id`."""
        return cls._wrap(_native.Cluster.from_members(rules, members))

    @classmethod
    @checked
    def from_records(cls, rules: Rules, records: Records) -> Self:
        """Reads a cluster from stored records: our own, or those of an etcd backend. Others are skipped."""
        return cls._wrap(_native.Cluster.from_records(rules, records))

    @classmethod
    @checked
    def from_v2_store(cls, rules: Rules, json: bytes) -> Self:
        """Reads the JSON of etcd's v2 store, which holds neither the cluster's ID nor the state of a downgrade."""
        return cls._wrap(_native.Cluster.from_v2_store(rules, json))

    @checked
    def apply(self, change: Change) -> None:
        """Makes a change as if it had been committed. A refused one raises, and changes nothing.

        Under etcd's rules this predicts the release, faults included.
        """
        self._handle.apply(change)

    @checked
    def assign_ids(
        self, existing: ClusterView, addresses: Mapping[str, IPv4Address | IPv6Address | str | None] = FrozenMap({})
    ) -> None:
        """Gives this cluster, built from a joiner's `--initial-cluster`, the IDs of the running one.

        Members are paired by peer URLs alone. `addresses` has the first address of each host name, or
        `None` if it does not resolve. `UnresolvedHostsError` lists those to resolve before calling again.
        """
        self._handle.assign_ids(existing._handle, addresses)
