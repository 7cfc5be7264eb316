"""What the readers of etcd's disk need of the host."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable


@runtime_checkable
class Files(Protocol):
    """Read-only access to one file, or to the files under a directory, wherever they are kept.

    What a method raises comes back as the `__cause__` of a `StorageError`.
    """

    def list(self) -> Sequence[tuple[str, int]]:
        """Each file's length by its path, which is relative and has `/` between its parts."""

    def read_at(self, path: str, offset: int, length: int) -> bytes:
        """Exactly these bytes of a listed file. They are never more than 256 KiB."""
