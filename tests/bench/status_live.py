"""The row `status-live` of `make bench`: `roster status` against etcdctl, on five members with mutual TLS.

It adds its row to the table's JSON file, which is its argument.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from setups import ETCDCTL, Kubeadm
from support import ROSTER

Command = list[str | Path]

ROUNDS = 21
GOAL = 2


def nanoseconds(*commands: Command) -> int:
    started = time.perf_counter_ns()
    printed = [subprocess.run(command, env={}, capture_output=True, check=True).stdout for command in commands]
    elapsed = time.perf_counter_ns() - started
    assert all(output.count(b"https://") >= 5 for output in printed), printed
    return elapsed


def mebibytes(command: Command, stdin: bytes = b"") -> float:
    """By GNU time, since a child of this process would start with this process's peak."""
    done = subprocess.run(["time", "--format=%M", *command], input=stdin, env={"PATH": "/usr/bin"}, capture_output=True)
    return int(done.stderr.split()[-1]) / 1024


def main(results: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, Kubeadm(Path(folder), "3.7") as cluster:
        options = cluster.found(5).options()
        ours = [ROSTER, "status", *options]
        theirs = [[ETCDCTL, *options, "member", "list"], [ETCDCTL, *options, "endpoint", "status", "--cluster"]]
        # The sides take turns, so that a busy spell falls on both.
        samples = [(nanoseconds(ours), nanoseconds(*theirs)) for _ in range(ROUNDS)]
        ours_mib, etcd_mib = mebibytes(ours), max(map(mebibytes, theirs))
        paste = b"".join(subprocess.run(command, env={}, capture_output=True).stdout for command in theirs)
    ours_ns, etcd_ns = (statistics.median(side) for side in zip(*samples, strict=True))
    ratio = etcd_ns / ours_ns
    row = f"{'status-live':14} {ours_ns:15.1f} {etcd_ns:15.1f} {ratio:7.1f}x {GOAL:4}x {ours_mib:9.0f} {etcd_mib:9.0f}"
    print(row + "  short of the goal" * (ratio < GOAL))
    print(f"From a paste of that cluster, roster peaks at {mebibytes([ROSTER, 'status', '--from=-'], paste):.1f} MiB.")
    rows = json.loads(results.read_text()) if results.exists() else []
    rows.append({"name": "status-live", "ours_ns": ours_ns, "etcd_ns": etcd_ns})
    results.write_text(json.dumps(rows, indent=2) + "\n")


main(Path(sys.argv[1]))
