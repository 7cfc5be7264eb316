"""The core's readers, which take bytes and do no I/O."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from raft_roster import _native
from raft_roster._cluster import Cluster
from raft_roster._codec import checked, load
from raft_roster._scalars import check_text
from raft_roster._types import Rules
from raft_roster.inspect._types import Evidence, History, JoinSettings, Reply


@runtime_checkable
class Files(Protocol):
    """Read-only access to one file, or to the files under a directory, wherever they are kept.

    What a method raises comes back as the `__cause__` of a `StorageError`.
    """

    def list(self) -> Sequence[tuple[str, int]]:
        """Each file's length by its path, which is relative and has `/` between its parts."""

    def read_at(self, path: str, offset: int, length: int) -> bytes:
        """Exactly these bytes of a listed file. They are never more than 256 KiB."""


def read_text(source: str, text: str | bytes) -> Evidence:
    """Reads every output of etcd's that a text holds, however it was pasted. `source` names it in messages."""
    return _read_text(source, _encoded(text))


def read_settings(source: str, text: str | bytes) -> JoinSettings:
    """Reads an environment file, a systemd unit, a script, etcd's YAML configuration or a pod manifest."""
    return _read_settings(source, _encoded(text))


def _encoded(text: str | bytes) -> bytes:
    return check_text(text, "text").encode() if isinstance(text, str) else text


@checked
def _read_text(source: str, text: bytes) -> Evidence:
    return load(Evidence, _native.read_text(source, text))


@checked
def _read_settings(source: str, text: bytes) -> JoinSettings:
    return load(JoinSettings, _native.read_settings(source, text))


@checked
def read_reply(reply: Reply) -> Evidence:
    """Turns a live reply into evidence. An answer that is not etcd's becomes a report with an error."""
    return load(Evidence, _native.read_reply(reply))


@checked
def is_etcd_file(leading: bytes) -> bool:
    """Whether a file that starts with these 64 bytes is a backend, a snapshot, a `.snap` file or a WAL file."""
    return _native.is_etcd_file(leading)


@checked
def read_files(source: str, files: Files) -> Evidence:
    """Reads what a member's data directory, or one of its files, says about its cluster."""
    return load(Evidence, _native.read_files(source, files))


@checked
def read_history(source: str, files: Files, rules: Rules | None = None) -> tuple[History, Cluster | None]:
    """Reads the history in a member's WAL, and the cluster at its commit index, as `Replay` does."""
    history, cluster = _native.read_history(source, files, rules)
    return load(History, history), None if cluster is None else Cluster._wrap(cluster)
