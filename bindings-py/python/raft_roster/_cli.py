"""The `roster` command, which is the same code as the program of that name."""

import sys

from raft_roster import _native


def main() -> int:
    """Runs the command on this process's arguments and standard streams, and gives its exit code."""
    return _native.run_command(sys.argv[1:])
