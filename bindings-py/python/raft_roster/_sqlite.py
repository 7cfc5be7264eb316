"""A store in an SQLite file."""

import os
import threading
from collections.abc import Sequence
from typing import Self

from raft_roster._scalars import invalid, wrong_type
from raft_roster._storage import APPLIED_INDEX, Fence, Record, Write, checked_batch
from raft_roster.errors import ClosedError

_CREATE = """
    CREATE TABLE IF NOT EXISTS roster_records (
        bucket TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (bucket, key)
    ) WITHOUT ROWID
"""


class SqliteStorage:
    """Storage in the table `roster_records` of an SQLite file. Both are created if they are missing.

    A batch is one transaction, synced to disk before `write` returns. Any thread may use it. If another
    machine has written to the file meanwhile, from any process, `write` raises `StalePreparedError`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # Python can be built without it, and the rest of the package must still import.
        import sqlite3

        if not isinstance(path, str | os.PathLike):
            raise wrong_type("path", "str or a path", path)
        self._path = os.fspath(path)
        if not self._path:
            raise invalid("path is empty, which SQLite would take for a temporary file")
        self._lock = threading.Lock()
        self._closed = False
        self._fence = Fence()
        self._connection = sqlite3.connect(path, check_same_thread=False)
        try:
            # FULL does not sync the journal's deletion, and macOS syncs to the disk's cache by default.
            self._connection.executescript(f"PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; {_CREATE}")
        except BaseException:
            self._connection.close()
            raise

    def load(self) -> list[Record]:
        """Every record, in order of bucket and key."""
        with self._lock:
            self._require_open()
            rows = self._connection.execute("SELECT bucket, key, value FROM roster_records ORDER BY bucket, key")
            records = list(map(Record._make, rows))
            self._fence.loaded(next((record.value for record in records if record[:2] == APPLIED_INDEX), None))
            return records

    def write(self, batch: Sequence[Write]) -> None:
        """Stores a batch in one transaction."""
        batch = checked_batch(batch)
        with self._lock:
            self._require_open()
            with self._connection as transaction:
                # The write lock comes first, so that nobody writes between the check and the batch.
                transaction.execute("BEGIN IMMEDIATE")
                self._fence.admit(batch, self._applied_index())
                for write in batch:
                    if write.value is None:
                        transaction.execute("DELETE FROM roster_records WHERE bucket = ? AND key = ?", write[:2])
                    else:
                        transaction.execute("INSERT OR REPLACE INTO roster_records VALUES (?, ?, ?)", write)
                applied_index = self._applied_index()
            self._fence.written(applied_index)

    def close(self) -> None:
        """Closes the file. Leaving a `with` block does so too."""
        with self._lock:
            self._closed = True
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"SqliteStorage({self._path!r})"

    def _applied_index(self) -> bytes | None:
        rows = self._connection.execute("SELECT value FROM roster_records WHERE bucket = ? AND key = ?", APPLIED_INDEX)
        return next((value for (value,) in rows.fetchall()), None)

    def _require_open(self) -> None:
        if self._closed:
            raise ClosedError(f"{self!r} is closed")
