"""The replica that a host drives."""

from __future__ import annotations

from typing import Never, Self, final

from raft_roster import _native
from raft_roster._cluster import ClusterView
from raft_roster._codec import checked, load, shape_of
from raft_roster._entry import Entry, Proposal, load_entries
from raft_roster._scalars import U64, Id, invalid
from raft_roster._storage import Checked, Records, Storage, Write, load_writes
from raft_roster._types import Change, EntryKind, Fate, Observations, Outcome, Settings
from raft_roster._version import Version


@final
class Prepared:
    """A batch to store, and the outcome that holds once it is committed. Dropping it unwritten is harmless."""

    __slots__ = ("_handle",)
    _handle: _native.Prepared

    def __init__(self) -> None:
        raise invalid("a prepared change comes from Machine.prepare")

    @classmethod
    def _wrap(cls, handle: _native.Prepared) -> Self:
        prepared = object.__new__(cls)
        prepared._handle = handle
        return prepared

    @property
    def batch(self) -> tuple[Write, ...]:
        """The writes to store atomically. If there are none, storage need not be touched."""
        return load_writes(self._handle.batch())

    @property
    def outcome(self) -> Outcome:
        """What `Machine.commit` will return."""
        return load(Outcome, self._handle.outcome())

    @property
    def storage_version(self) -> Version | None:
        """The storage version that it moves to, if it is from `Machine.prepare_storage_version`."""
        return load(Version | None, self._handle.storage_version())

    def __repr__(self) -> str:
        return f"<Prepared {len(self.batch)} writes for {self.outcome!r}>"


@final
class Machine:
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

    __slots__ = ("__weakref__", "_handle", "_storage")
    _handle: _native.Machine
    _storage: Checked | None

    def __init__(self, *args: Never, **kwargs: Never) -> None:
        raise invalid("a machine comes from Machine.open or Machine.from_records")

    @classmethod
    def _wrap(cls, handle: _native.Machine, storage: Checked | None) -> Self:
        machine = object.__new__(cls)
        machine._handle, machine._storage = handle, storage
        return machine

    @classmethod
    def open(cls, settings: Settings, storage: Storage) -> Self:
        """Opens the replica in `storage`, or an empty one if there is none, and keeps that storage.

        It writes nothing. It raises if the storage is another member's or cluster's, or if this
        binary must not run on it.
        """
        shape_of(Settings).check(settings, "settings")
        kept = Checked(storage)
        return cls._wrap(_native.Machine.open(settings, kept), kept)

    @classmethod
    @checked
    def from_records(cls, settings: Settings, records: Records) -> Self:
        """Like `open`, for a host that loads and writes the records itself. The machine has no storage."""
        return cls._wrap(_native.Machine.from_records(settings, records), None)

    @property
    def cluster(self) -> ClusterView:
        """A live, read-only view of the membership as of the applied index. `copy` keeps a moment of it."""
        return ClusterView._wrap(self._handle.cluster())

    @property
    def settings(self) -> Settings:
        """The settings that it was opened with."""
        return load(Settings, self._handle.settings())

    @property
    def applied_index(self) -> int:
        """The index of the last entry that was ours. The host's own applied index may be higher."""
        return self._handle.applied_index()

    @property
    def applied_term(self) -> int:
        """The term of that entry."""
        return self._handle.applied_term()

    @property
    def needs_reload(self) -> bool:
        """Whether a write or a reload has failed since the last good reload."""
        return self._handle.needs_reload()

    @property
    def storage_version(self) -> Version | None:
        """The version of the format of this member's own data, if it has one."""
        return load(Version | None, self._handle.storage_version())

    def recovered(self) -> Outcome:
        """The whole state as one outcome, for the host to act on after opening."""
        return load(Outcome, self._handle.recovered())

    @checked
    def propose(self, change: Change, observations: Observations, request_id: Id) -> Proposal:
        """Checks a change and encodes it for Raft. Neither state nor storage changes.

        The request ID must not be zero, and this member must never have used it before.
        """
        kind, data = self._handle.propose(change, observations, request_id)
        return Proposal(request_id, load(EntryKind, kind), data)

    @checked
    def appended(self, request_id: Id, term: U64, index: U64) -> None:
        """Tells where this member's Raft, as leader, put a proposal. Call it before applying more entries.

        It is optional. With it, a proposal that Raft blanks or overwrites is known to be lost.
        """
        self._handle.appended(request_id, term, index)

    @checked
    def fate(self, request_id: Id) -> Fate:
        """How a proposal of this machine ended. The last 1024 are remembered."""
        return load(Fate, self._handle.fate(request_id))

    @checked
    def validate(self, entry: Entry) -> None:
        """Raises unless the entry would take effect if it were the next one committed."""
        self._handle.validate(entry)

    @checked
    def apply(self, entry: Entry) -> Outcome:
        """Applies a committed entry: `prepare`, then `persist`."""
        return load(Outcome, self._handle.apply(entry, self._require_storage()))

    @checked
    def prepare(self, entry: Entry) -> Prepared:
        """Works out what a committed entry does, and changes nothing.

        An entry that fails validation is a rejected outcome. An exception means that this replica cannot go on.
        """
        return Prepared._wrap(self._handle.prepare(entry))

    @checked
    def check_prepared(self, prepared: Prepared) -> None:
        """Raises unless `commit` would accept this. Ask before writing a batch that has been kept a while."""
        self._handle.check_prepared(prepared._handle)

    @checked
    def commit(self, prepared: Prepared) -> Outcome:
        """Adopts a prepared change, once its batch is in storage."""
        return load(Outcome, self._handle.commit(prepared._handle))

    @checked
    def persist(self, prepared: Prepared) -> Outcome:
        """Writes a prepared change to storage, and commits it. If the write fails, `reload` must come next."""
        return load(Outcome, self._handle.persist(prepared._handle, self._require_storage()))

    @checked
    def write_failed(self, prepared: Prepared) -> None:
        """Reports that the host's own write of a batch failed, and so may have landed. A reload must come next."""
        self._handle.write_failed(prepared._handle)

    def reload(self) -> Outcome:
        """Reads the state from storage again, as is needed after a failed write.

        If that write landed after all, this gives its outcome. Either way, apply the entry again.
        """
        return load(Outcome, self._handle.reload(self._require_storage()))

    @checked
    def reload_from_records(self, records: Records) -> Outcome:
        """Like `reload`, for a host that has loaded the records itself."""
        return load(Outcome, self._handle.reload_from_records(records))

    def snapshot(self) -> bytes:
        """The replicated state, for the host's Raft snapshot. Replicas at the same index give the same bytes."""
        return self._handle.snapshot()

    @checked
    def restore(self, snapshot: bytes) -> Outcome:
        """Adopts a snapshot: `prepare_restore`, then `persist`."""
        return load(Outcome, self._handle.restore(snapshot, self._require_storage()))

    @checked
    def prepare_restore(self, snapshot: bytes) -> Prepared:
        """Works out how to replace the replicated state with a snapshot's. An older or foreign one is refused."""
        return Prepared._wrap(self._handle.prepare_restore(snapshot))

    @checked
    def force_new_cluster(self, term: U64, next_index: U64) -> tuple[Entry, ...]:
        """The entries that make the local member the only one, like etcd's `--force-new-cluster`.

        This is for when a quorum is gone for good, and it loses whatever only the others had. With
        Raft stopped and all committed entries applied, drop the rest of the log, append these from
        `next_index`, and mark them committed.
        """
        return load_entries(self._handle.force_new_cluster(term, next_index))

    def push(self, storage: Storage | None = None) -> None:
        """Makes `storage`, by default the machine's own, hold exactly this replica's state, in one batch.

        Records that aren't ours are left alone.
        """
        self._handle.push(self._require_storage() if storage is None else Checked(storage))

    @checked
    def writes_over(self, records: Records) -> tuple[Write, ...]:
        """The batch that `push` would write to a store with these records."""
        return load_writes(self._handle.writes_over(records))

    @checked
    def prepare_storage_version(self, log_needs: Version | str | None = None) -> Prepared | None:
        """The next step of the storage version, if one is due. The host migrates its own data with the batch."""
        step = self._handle.prepare_storage_version(log_needs)
        return None if step is None else Prepared._wrap(step)

    def __repr__(self) -> str:
        return f"<Machine at index {self.applied_index} of {self.cluster!r}>"

    def __reduce__(self) -> Never:
        raise TypeError("a Machine cannot be copied or pickled: take a snapshot, or copy its cluster")

    def _require_storage(self) -> Checked:
        if self._storage is None:
            raise invalid("a machine from from_records has no storage: use prepare, commit and reload_from_records")
        return self._storage
