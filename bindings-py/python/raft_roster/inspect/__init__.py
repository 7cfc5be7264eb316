"""Readers of etcd's files and output, and advice on what they show.

Readers give `Evidence`: `read_path` for files, `read_text` for a paste and `Client` for a live cluster.
`status`, `check` and `check_join` judge it, `plan` finds the way to a goal, and `apply` goes it.
"""

from raft_roster.inspect import _types
from raft_roster.inspect._advice import (
    check,
    check_cluster,
    check_join,
    joiner_flags,
    observe,
    render_flags,
    status,
)
from raft_roster.inspect._apply import ApplyError, Progress, Stage, apply
from raft_roster.inspect._live import Client, ClientError
from raft_roster.inspect._paths import read_path, read_path_history, read_path_settings
from raft_roster.inspect._plan import (
    check_encodings,
    next_cluster_step,
    next_step,
    plan,
    plan_cluster,
    plan_migration,
    should_wait_out,
)
from raft_roster.inspect._read import (
    Files,
    is_etcd_file,
    read_files,
    read_history,
    read_reply,
    read_settings,
    read_text,
)
from raft_roster.inspect._replay import Replay
from raft_roster.inspect._types import *

__all__ = [
    "ApplyError",
    "Client",
    "ClientError",
    "Files",
    "Progress",
    "Replay",
    "Stage",
    "apply",
    "check",
    "check_cluster",
    "check_encodings",
    "check_join",
    "is_etcd_file",
    "joiner_flags",
    "next_cluster_step",
    "next_step",
    "observe",
    "plan",
    "plan_cluster",
    "plan_migration",
    "read_files",
    "read_history",
    "read_path",
    "read_path_history",
    "read_path_settings",
    "read_reply",
    "read_settings",
    "read_text",
    "render_flags",
    "should_wait_out",
    "status",
]
__all__ += _types.__all__
