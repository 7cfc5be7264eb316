"""etcd's cluster membership and version state machine.

- A `Cluster` is the state. Tools build one and `check` a `Change` against it.
- A `Machine` is one replica of it, which a host drives from its Raft log and keeps in its own `Storage`.
- `Rules` say whether to behave as a release of etcd, or as any Raft service would want.

Time, health and addresses come in as values, and what the host must do goes out as an `Outcome`.
"""

from raft_roster import _native, _operations, _types, errors
from raft_roster._cluster import Cluster, ClusterView
from raft_roster._entry import Entry, Proposal
from raft_roster._error import RosterError
from raft_roster._machine import Machine, Prepared
from raft_roster._operations import *
from raft_roster._sqlite import SqliteStorage
from raft_roster._storage import MemoryStorage, Record, Storage, Write
from raft_roster._types import *
from raft_roster._version import Version
from raft_roster.errors import *

__version__ = _native.VERSION

__all__ = [
    "Cluster",
    "ClusterView",
    "Entry",
    "Machine",
    "MemoryStorage",
    "Prepared",
    "Proposal",
    "Record",
    "RosterError",
    "SqliteStorage",
    "Storage",
    "Version",
    "Write",
]
__all__ += errors.__all__
__all__ += _operations.__all__
__all__ += _types.__all__
