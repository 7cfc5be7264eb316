"""Readers of etcd's files and output, and advice on what they show."""

from raft_roster.inspect import _types
from raft_roster.inspect._replay import Replay
from raft_roster.inspect._types import *

__all__ = ["Replay"]
__all__ += _types.__all__
