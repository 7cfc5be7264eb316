"""The replicated state, and what can be decided from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from raft_roster import _native
from raft_roster._operations import ClusterOperations, ClusterViewOperations
from raft_roster._scalars import invalid


class ClusterView(ClusterViewOperations):
    """All that can be asked of a cluster. `Machine.cluster` is one: read-only, and always current."""

    __slots__ = ()

    def __init__(self) -> None:
        raise invalid("a view comes from Machine.cluster; make a Cluster instead")

    def to_dict(self) -> dict[str, Any]:
        """The state as plain data, in which IDs are strings of hex digits. To store a cluster, use `records`."""
        now = self.copy()
        return {
            "rules": now.rules.to_dict(),
            "id": None if now.id is None else f"{now.id:x}",
            "local_id": None if now.local_id is None else f"{now.local_id:x}",
            "members": [member.to_dict() for member in now.members],
            "removed_ids": [f"{id:x}" for id in now.removed_ids],
            "configuration": now.configuration.to_dict(),
            "version": None if now.version is None else str(now.version),
            "downgrade_target": None if now.downgrade_target is None else str(now.downgrade_target),
        }

    def __eq__(self, other: object) -> bool:
        return _native.cluster_equal(self._handle, other._handle) if isinstance(other, ClusterView) else NotImplemented

    def __repr__(self) -> str:
        id = "of unknown ID" if self.id is None else f"{self.id:x}"
        counts = f"voters={len(self.voters)} learners={len(self.learners)}"
        return f"<{type(self).__name__} {id} {counts} version={self.version}>"

    def __copy__(self) -> Cluster:
        return self.copy()

    def __reduce__(self) -> tuple[Callable[..., Cluster], tuple[object, ...]]:
        return Cluster.from_records, (self.rules, self.records())


class Cluster(ClusterOperations, ClusterView):
    """A cluster's members, removed IDs and version.

    It needs neither Raft nor storage, so a tool can build one from what it has read and try a
    change on it. `Cluster(rules)` has no members and no ID.
    """

    __slots__ = ()
