"""Reading etcd's write-ahead log."""

from typing import final

from raft_roster import _native
from raft_roster._cluster import Cluster, ClusterView
from raft_roster._codec import checked, load
from raft_roster._scalars import U64
from raft_roster._types import Rules
from raft_roster.inspect._types import History


@final
class Replay:
    """Replays etcd's write-ahead log, fed file by file in pieces of any size.

    It keeps only the membership entries, so a log of any length takes little memory. Give the rules
    of the etcd that wrote the log if they are known; without them, an event whose result depends on
    them has a `doubt`. Once the log has proved damaged, reading on raises the same error.
    """

    __slots__ = ("_handle",)

    @checked
    def __init__(self, rules: Rules | None = None) -> None:
        self._handle = _native.Replay(rules)

    @checked
    def add_snap(self, name: str, data: bytes) -> None:
        """Gives a whole `.snap` file as a base, which a log needs once its start is purged."""
        self._handle.add_snap(name, data)

    @checked
    def add_base(self, cluster: ClusterView, index: U64) -> None:
        """Gives the cluster as it was once entry `index` had been applied, as a base."""
        self._handle.add_base(cluster._handle, index)

    @checked
    def begin_file(self, name: str) -> None:
        """Starts the next file. Files come in order of name, and none may be missing between them."""
        self._handle.begin_file(name)

    @checked
    def feed(self, data: bytes) -> None:
        """Reads the next bytes of the current file."""
        self._handle.feed(data)

    def finish(self) -> tuple[History, Cluster | None]:
        """Ends the log. Gives its history, and the cluster at the commit index if the files lead to one.

        Any later call raises `ClosedError`.
        """
        history, cluster = self._handle.finish()
        return load(History, history), None if cluster is None else Cluster._wrap(cluster)
