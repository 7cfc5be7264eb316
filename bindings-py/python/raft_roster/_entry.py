"""Entries of the Raft log."""

from dataclasses import dataclass

from raft_roster._scalars import U64, Id
from raft_roster._types import EntryKind
from raft_roster._value import Value


@dataclass(frozen=True, repr=False)
class Entry(Value):
    """A committed entry of the Raft log."""

    kind: EntryKind
    """What it holds."""
    term: U64
    """The term in which it was appended."""
    index: U64
    """Its place in the log."""
    data: bytes = b""
    """The entry's data, as proposed."""


@dataclass(frozen=True, repr=False)
class Proposal(Value):
    """A change that passed its checks, ready for the host's Raft."""

    request_id: Id
    """The ID under which to ask how it ended."""
    kind: EntryKind
    """The type of entry to propose."""
    data: bytes
    """A marshalled `ConfChange` or `ConfChangeV2`, or the bytes of a normal entry."""

    def into_entry(self, term: int, index: int) -> Entry:
        """The entry that it becomes at this place in the log."""
        return Entry(self.kind, term, index, self.data)
