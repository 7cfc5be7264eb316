"""`make bench-pauses`: the longest pause in one client's writes while real etcd is changed with no person.

Its arguments are the rows to run, by default all. Each run also checks that no acknowledged write is lost.
"""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path

from hooked import Hooked
from journeys import JOURNEYS, killed, straight

# The client gives a member this long, and then tries another. It writes again 50 ms after each try.
PATIENCE = 0.5
# etcd's default, in seconds.
ELECTION_TIMEOUT = 1.0
QUIET_SECONDS = 10


def measure(name: str) -> None:
    journey, line, size = JOURNEYS[name.removesuffix("-killed")]
    with tempfile.TemporaryDirectory() as folder, Hooked(Path(folder), line) as cluster:
        cluster.server_flags["election-timeout"] = round(1000 * ELECTION_TIMEOUT)
        cluster.found(size)
        # What the machine's load does by itself, for comparison.
        with cluster.writing(PATIENCE) as quiet:
            time.sleep(QUIET_SECONDS)
        began = time.monotonic()
        with cluster.writing(PATIENCE) as writes, contextlib.redirect_stdout(io.StringIO()):
            journey(cluster, killed if name.endswith("-killed") else straight)
        seconds = time.monotonic() - began
    rest, during = (it.longest_pause / ELECTION_TIMEOUT for it in (quiet, writes))
    print(f"{name:16} {seconds:8.0f} {len(writes):7} {rest:8.2f} {during:8.2f}", flush=True)


def main(names: list[str]) -> None:
    rows = [name + ending for name in JOURNEYS for ending in ("", "-killed")]
    if unknown := set(names) - set(rows):
        sys.exit(f"There is no row {min(unknown)}. The rows are {', '.join(rows)}.")
    print(f"The longest pause at rest and during the work, in election timeouts of {ELECTION_TIMEOUT:g} s.")
    print(f"{'':16} {'seconds':>8} {'writes':>7} {'at rest':>8} {'during':>8}")
    for name in names or rows:
        measure(name)


main(sys.argv[1:])
