"""What the host's storage must do, and a store in memory."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import raft_roster
from raft_roster._codec import shape_of
from raft_roster._scalars import invalid, wrong_type


class Record(NamedTuple):
    """One stored value. Wherever etcd's backend has the same record, all three parts equal etcd's."""

    bucket: str
    key: str
    value: bytes


Records: TypeAlias = Iterable[Record | tuple[str, str, bytes]]


class Write(NamedTuple):
    """Stores one record, or deletes it if `value` is `None`. A batch has at most one for each record."""

    bucket: str
    key: str
    value: bytes | None


class Storage(Protocol):
    """Where a replica keeps its records: any object with these methods. Test yours with `check_storage`."""

    def load(self) -> Iterable[tuple[str, str, bytes]]:
        """Gives every stored record as `(bucket, key, value)`, in any order."""

    def write(self, batch: Sequence[Write], /) -> None:
        """Stores a batch durably, and either all of it or none. After an exception it may be either.

        Only one machine may write to a store. One that could be shared must refuse a stale batch.
        """


class Batch(tuple[Write, ...]):
    """Writes that come from a machine, and so need no checking."""

    prepared_at: int | None = None
    """The machine's applied index, if the writes hold only what has changed since."""


_check_records = shape_of(Records).check
_check_writes = shape_of(Sequence[Write]).check


def checked_batch(batch: Sequence[Write]) -> Batch:
    return batch if isinstance(batch, Batch) else Batch(_check_writes(batch, "batch"))


APPLIED_INDEX = ("meta", "consistent_index")


class Fence:
    """Keeps a second writer out of one store, going by the record of the applied index."""

    def __init__(self) -> None:
        self._seen: int | None = None
        self._is_just_loaded = False

    def loaded(self, record: bytes | None) -> None:
        self._seen, self._is_just_loaded = _index(record), True

    def written(self, record: bytes | None) -> None:
        self._seen, self._is_just_loaded = _index(record), False

    def admit(self, batch: Batch, record: bytes | None) -> None:
        """Raises if the batch is stale, for a store that holds this record."""
        stored = _index(record)
        if batch.prepared_at is not None:
            is_stale = stored > batch.prepared_at
        else:
            # `push` loads first, and may take the index back.
            indexes = [] if self._is_just_loaded else [write.value for write in batch if write[:2] == APPLIED_INDEX]
            is_stale = self._seen not in (None, stored) or any(new and _index(new) <= stored for new in indexes)
        if is_stale:
            raise raft_roster.StalePreparedError(
                f"another writer has brought the store to index {stored}, so this write is stale and was not stored; "
                "only one machine may write to a store"
            )


def _index(record: bytes | None) -> int:
    return int.from_bytes(record) if record else 0


class MemoryStorage:
    """Storage that lasts as long as the object does."""

    def __init__(self, records: Records = ()) -> None:
        self._values = {(bucket, key): value for bucket, key, value in _check_records(records, "records")}
        self._fence = Fence()

    def load(self) -> list[Record]:
        """Every record, in order of bucket and key."""
        self._fence.loaded(self._values.get(APPLIED_INDEX))
        return [Record(*place, value) for place, value in sorted(self._values.items())]

    def write(self, batch: Sequence[Write]) -> None:
        """Stores a batch, or raises `StalePreparedError` if another machine has written since it was prepared."""
        batch = checked_batch(batch)
        self._fence.admit(batch, self._values.get(APPLIED_INDEX))
        for bucket, key, value in batch:
            if value is None:
                self._values.pop((bucket, key), None)
            else:
                self._values[bucket, key] = value
        self._fence.written(self._values.get(APPLIED_INDEX))

    def __repr__(self) -> str:
        return f"<MemoryStorage of {len(self._values)} records>"


class Checked:
    """The host's storage as the native module calls it. What this raises becomes a `StorageError`'s cause."""

    def __init__(self, storage: Storage) -> None:
        if isinstance(storage, type) or not all(callable(getattr(storage, name, None)) for name in ("load", "write")):
            raise wrong_type("storage", "an object with load and write methods", storage)
        self._storage = storage

    def load(self) -> object:
        records = self._storage.load()
        _refuse_awaitable(records, "load")
        return _check_records(records, "storage.load()")

    def write(self, writes: Iterable[Write], prepared_at: int | None) -> None:
        batch = Batch(writes)
        batch.prepared_at = prepared_at
        write: Callable[[Sequence[Write]], object] = self._storage.write
        # `False` may mean that it failed, and a generator has not run at all.
        if (result := write(batch)) is not None:
            _refuse_awaitable(result, "write")
            raise wrong_type("the result of storage.write()", "None", result)


def _refuse_awaitable(result: object, method: str) -> None:
    if inspect.iscoroutine(result):
        result.close()
    if inspect.isawaitable(result) or inspect.isasyncgen(result):
        raise invalid(f"storage.{method}() is asynchronous: use Machine.from_records, prepare and commit instead")
