"""Reading a text in pieces."""

from typing import final

from raft_roster.inspect._operations import TextReaderOperations


@final
class TextReader(TextReaderOperations):
    """Reads a text in pieces of any size, such as a log that is too long to hold. `read_path` does that for a file."""

    __slots__ = ()
