"""The replica that a host drives."""

from __future__ import annotations

from typing import Never, Self, final

from raft_roster import _native
from raft_roster._cluster import ClusterView
from raft_roster._codec import shape_of
from raft_roster._operations import MachineOperations, PreparedOperations
from raft_roster._scalars import invalid
from raft_roster._storage import Checked, Storage
from raft_roster._types import Settings


@final
class Prepared(PreparedOperations):
    """A batch to store, and the outcome that holds once it is committed. Dropping it unwritten is harmless."""

    __slots__ = ()

    def __init__(self) -> None:
        raise invalid("a prepared change comes from Machine.prepare")

    def __repr__(self) -> str:
        return f"<Prepared {len(self.batch)} writes for {self.outcome!r}>"


@final
class Machine(MachineOperations):
    """One replica of the membership: a cluster, its place in the Raft log, and its storage.

    The host's loop is:

    1. `propose` a change, and hand the bytes to Raft.
    2. `apply` every committed entry, in order. A host with asynchronous storage or a transaction
       of its own calls `prepare`, stores the batch, and calls `commit`.
    3. Do what the `Outcome` says.
    4. On the leader, propose any `cluster.due_change`.

    After a restart, seed Raft with `cluster.configuration` and not with that of the last snapshot.
    Calls from several threads take turns. One from inside the storage's methods raises `ReenteredError`.
    """

    __slots__ = ("__weakref__",)

    def __init__(self, *args: Never, **kwargs: Never) -> None:
        raise invalid("a machine comes from Machine.open or Machine.from_records")

    @classmethod
    def open(cls, settings: Settings, storage: Storage) -> Self:
        """Opens the replica in `storage`, or an empty one if there is none, and keeps that storage.

        It writes nothing. It raises if the storage is another member's or cluster's, or if this
        binary must not run on it.
        """
        shape_of(Settings).check(settings, "settings")
        kept = Checked(storage)
        machine = cls._wrap(_native.machine_open(settings, kept))
        machine._storage = kept
        return machine

    @property
    def cluster(self) -> ClusterView:
        """A live, read-only view of the membership as of the applied index. `copy` keeps a moment of it."""
        return ClusterView._wrap(self._handle)

    def push(self, storage: Storage | None = None) -> None:
        """Makes `storage`, by default the machine's own, hold exactly this replica's state, in one batch.

        Records that aren't ours are left alone.
        """
        _native.machine_push(self._handle, self._kept_storage() if storage is None else Checked(storage))

    def __repr__(self) -> str:
        return f"<Machine at index {self.applied_index} of {self.cluster!r}>"

    def __reduce__(self) -> Never:
        raise TypeError("a Machine cannot be copied or pickled: take a snapshot, or copy its cluster")
