"""The readers, for files on this machine. Nothing here opens a source for writing."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TypeAlias

from raft_roster._cluster import Cluster
from raft_roster._scalars import invalid, wrong_type
from raft_roster._types import Rules
from raft_roster.errors import MalformedError, StorageError
from raft_roster.inspect._operations import is_etcd_file, read_files, read_history, read_settings
from raft_roster.inspect._text_reader import TextReader
from raft_roster.inspect._types import Evidence, History, JoinSettings

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]
OnProgress: TypeAlias = Callable[[int], object]

_LEADING_BYTES = 64
_PIECE_BYTES = 1 << 20
# Beyond the limit that the core has for settings.
_TEXT_BYTES = 16 << 20
_ETCD_FOLDERS = ("member", "snap", "wal")


def read_path(source: Source, *, on_progress: OnProgress | None = None) -> Evidence:
    """Reads a data directory, or a file of any kind that the readers know, recognising it by content.

    `source` is a path or a binary stream. `on_progress` is told how many bytes of etcd's files have been read.
    """
    with _opened(source, on_progress) as opened:
        if opened.is_binary:
            return read_files(opened.name, opened)
        try:
            return opened.evidence()
        except MalformedError:
            # Damage at the very start hides what a file is, and then its name is the best clue.
            if not opened.has_etcd_name:
                raise
        return read_files(opened.name, opened)


def read_path_history(
    source: Source, rules: Rules | None = None, *, on_progress: OnProgress | None = None
) -> tuple[History, Cluster | None]:
    """`read_history` for a data directory, a `wal` folder or a WAL file."""
    with _opened(source, on_progress) as opened:
        return read_history(opened.name, opened, rules)


def read_path_settings(source: Source) -> JoinSettings:
    """`read_settings` for a path or a binary stream."""
    with _opened(source, None) as opened:
        return read_settings(opened.name, opened.text())


class _TooLongError(Exception):
    pass


class _Opened:
    """A file, a stream or a directory, as `Files`."""

    def __init__(self, name: str, source: Path | IO[bytes], on_progress: OnProgress | None) -> None:
        self.name = name
        self.stack = contextlib.ExitStack()
        self._source, self._on_progress, self._bytes_read = source, on_progress, 0
        self._leading = b"" if isinstance(source, Path) else source.read(_LEADING_BYTES)
        self.is_binary = isinstance(source, Path) or is_etcd_file(self._leading)
        self.has_etcd_name = os.path.basename(name) == "db" or name.endswith((".snap", ".wal"))

    def evidence(self) -> Evidence:
        reader, piece = TextReader(self.name), self._leading
        while piece and not isinstance(self._source, Path):
            reader.feed(piece)
            piece = self._source.read(_PIECE_BYTES)
            # It may yet be read as one of etcd's files, which a pipe cannot give twice.
            if self.has_etcd_name and len(self._leading) < _TEXT_BYTES:
                self._leading += piece
        return reader.finish()

    def text(self) -> bytes:
        if isinstance(self._source, Path):
            raise invalid(f"{self.name!r} is a directory; expected a file")
        self._leading += self._source.read(_TEXT_BYTES)
        if len(self._leading) > _TEXT_BYTES:
            raise _TooLongError
        return self._leading

    def list(self) -> list[tuple[str, int]]:
        if isinstance(self._source, Path):
            return list(_walk(self._source, ""))
        if not self._source.seekable() or self._source.tell() != len(self._leading):
            self._source = self._spooled(self._source)
        return [(os.path.basename(self.name), self._source.seek(0, os.SEEK_END))]

    def _spooled(self, stream: IO[bytes]) -> IO[bytes]:
        """A pipe cannot be read at random, and may be too large for memory. An endless one is not etcd's."""
        copy = self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.write(self._leading)
        while self.is_binary and (piece := stream.read(1 << 20)):
            self._count(copy.write(piece))
        return copy

    def read_at(self, path: str, offset: int, length: int) -> bytes:
        source = self._source
        with (source / path).open("rb") if isinstance(source, Path) else contextlib.nullcontext(source) as file:
            file.seek(offset)
            data = file.read(length)
        if len(data) < length:
            raise OSError(0, f"{path} shrank while it was read", self.name)
        self._count(length)
        return data

    def _count(self, length: int) -> None:
        self._bytes_read += length
        if self._on_progress:
            self._on_progress(self._bytes_read)


def _walk(folder: Path, prefix: str) -> Iterator[tuple[str, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file() and entry.name.isprintable():
                yield prefix + entry.name, entry.stat().st_size
            elif entry.name in _ETCD_FOLDERS and prefix.count("/") < 2:
                yield from _walk(folder / entry.name, f"{prefix}{entry.name}/")


@contextlib.contextmanager
def _opened(source: Source, on_progress: OnProgress | None) -> Iterator[_Opened]:
    with contextlib.ExitStack() as stack:
        target: Path | IO[bytes]
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            target = Path(name) if os.path.isdir(name) else stack.enter_context(open(name, "rb"))
        elif hasattr(source, "read") and isinstance(source.read(0), bytes):
            name, target = str(getattr(source, "name", "stream")), source
        else:
            raise wrong_type("source", "a path or a binary stream", source)
        opened = _Opened(name.encode(errors="backslashreplace").decode(), target, on_progress)
        try:
            with opened.stack:
                yield opened
        except _TooLongError:
            raise invalid(f"{opened.name!r} is too long to hold a member's settings") from None
        except StorageError as error:
            raise error.__cause__ or error from None
