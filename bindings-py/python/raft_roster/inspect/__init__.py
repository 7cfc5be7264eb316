"""Readers of etcd's files and output, and advice on what they show."""

from raft_roster.inspect import _types
from raft_roster.inspect._types import *

__all__: list[str] = []
__all__ += _types.__all__
