"""What the host's storage must do, and a store in memory."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from raft_roster import _native
from raft_roster._codec import checked, shape_of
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
        """Stores a batch durably, and either all of it or none. After an exception it may be either."""


class MemoryStorage:
    """Storage that lasts as long as the object does."""

    @checked
    def __init__(self, records: Records = ()) -> None:
        self._values = {(bucket, key): value for bucket, key, value in records}

    def load(self) -> list[Record]:
        """Every record, in order of bucket and key."""
        return [Record(*place, value) for place, value in sorted(self._values.items())]

    @checked
    def write(self, batch: Sequence[Write]) -> None:
        """Stores a batch."""
        for bucket, key, value in batch:
            if value is None:
                self._values.pop((bucket, key), None)
            else:
                self._values[bucket, key] = value

    def __repr__(self) -> str:
        return f"<MemoryStorage of {len(self._values)} records>"


def check_storage(storage: Storage) -> None:
    """Tests that an empty store keeps what it is given, and leaves it empty again.

    It cannot test what happens in a crash: atomicity and durability are yours to get right.
    """
    _native.check_storage(Checked(storage))


class Checked:
    """The host's storage as the native module calls it. What this raises becomes a `StorageError`'s cause."""

    def __init__(self, storage: Storage) -> None:
        if isinstance(storage, type) or not all(callable(getattr(storage, name, None)) for name in ("load", "write")):
            raise wrong_type("storage", "an object with load and write methods", storage)
        self._storage = storage

    def load(self) -> object:
        records = self._storage.load()
        _refuse_awaitable(records, "load")
        return shape_of(Records).check(records, "storage.load()")

    def write(self, rows: Iterable[tuple[str, str, bytes | None]]) -> None:
        write: Callable[[Sequence[Write]], object] = self._storage.write
        result = write(load_writes(rows))
        _refuse_awaitable(result, "write")
        # `False` may mean that it failed, and a generator has not run at all.
        if result is not None:
            raise wrong_type("the result of storage.write()", "None", result)


def load_writes(rows: Iterable[tuple[str, str, bytes | None]]) -> tuple[Write, ...]:
    return tuple(map(Write._make, rows))


def _refuse_awaitable(result: object, method: str) -> None:
    if inspect.iscoroutine(result):
        result.close()
    if inspect.isawaitable(result) or inspect.isasyncgen(result):
        raise invalid(f"storage.{method}() is asynchronous: use Machine.from_records, prepare and commit instead")
