"""Reading etcd's write-ahead log."""

from typing import final

from raft_roster.inspect._operations import ReplayOperations


@final
class Replay(ReplayOperations):
    """Replays etcd's write-ahead log, fed file by file in pieces of any size.

    It keeps only the membership entries, so a log of any length takes little memory. Give the rules
    of the etcd that wrote the log if they are known; without them, an event whose result depends on
    them has a `doubt`. Once the log has proved damaged, reading on raises the same error.
    """

    __slots__ = ()
