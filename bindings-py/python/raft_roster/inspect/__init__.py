"""Readers of etcd's files and output, and advice on what they show.

Readers give `Evidence`: `read_path` for files, `read_text` for a paste and `Client` for a live cluster.
`status`, `check` and `check_join` judge it, `plan` finds the way to a goal, and `apply` goes it.
"""

from raft_roster.inspect import _operations, _types
from raft_roster.inspect._files import Files
from raft_roster.inspect._live import Applier, ApplyError, Client, ClientError, Observer, Reservation, apply
from raft_roster.inspect._operations import *
from raft_roster.inspect._paths import read_path, read_path_history, read_path_settings
from raft_roster.inspect._replay import Replay
from raft_roster.inspect._text_reader import TextReader
from raft_roster.inspect._types import *

__all__ = [
    "Applier",
    "ApplyError",
    "Client",
    "ClientError",
    "Files",
    "Observer",
    "Replay",
    "Reservation",
    "TextReader",
    "apply",
    "read_path",
    "read_path_history",
    "read_path_settings",
]
__all__ += _operations.__all__
__all__ += _types.__all__
