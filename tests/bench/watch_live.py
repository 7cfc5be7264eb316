"""Measures `roster watch` on three real members: the pause in writes during a replacement, and its memory over time."""

import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from etcd import eventually
from hooked import Hooked
from test_watch import has_voters, wipe
from watching import Watcher, declare

NAMES = ["m1", "m2", "m3"]
LOOKS = int(os.environ.get("WATCH_LOOKS", "100000"))


def replacement(cluster: Hooked, *, kills_watcher: bool) -> None:
    """A follower is wiped, so that the pause is repair's and not an election's."""
    victim = next(cluster[name] for name in NAMES if cluster[name] is not cluster.leader())
    names = sorted(NAMES, key=lambda name: name == victim.name)
    old, file = cluster.id_of(victim.name), declare(cluster, NAMES)
    watcher = Watcher.repairing(cluster, file)
    with cluster.writing(patience=0.3) as writes:
        started = time.monotonic()
        wipe(victim)
        if kills_watcher:
            watcher.wait_for("Z step: Add")
            watcher.kill()
            watcher = Watcher.repairing(cluster, file, dead_after="1m")
        eventually(lambda: has_voters(cluster, names, without=old), "the member is replaced")
        took = time.monotonic() - started
    watcher.process.terminate()
    watcher.process.wait()
    how = "killed and resumed" if kills_watcher else "undisturbed"
    print(
        f"{how}: replaced in {took:.0f} s; {len(writes)} writes, none lost; longest pause {writes.longest_pause:.2f} s"
    )


def memory(cluster: Hooked) -> None:
    watcher = Watcher(cluster, "--interval=0.01ms", "--repair", f"--file={declare(cluster, NAMES)}")
    for tenth in range(1, 11):
        looks = 0
        while looks < LOOKS * tenth // 10:
            time.sleep(0.2)
            looks = int(watcher.get("/metrics").text.split("\nroster_watch_looks_total ")[1].split()[0])
        sizes = dict(re.findall(r"(Vm\w+):\s+(\d+) kB", Path(f"/proc/{watcher.process.pid}/status").read_text()))
        print(f"{looks} looks: {sizes['VmRSS']} kB resident, at most {sizes['VmHWM']} kB", flush=True)
    watcher.kill()


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["pause", "memory"]
    folder = Path(tempfile.mkdtemp())
    with Hooked(folder, "3.6") as members:
        members.found(3)
        if "pause" in wanted:
            replacement(members, kills_watcher=False)
            replacement(members, kills_watcher=True)
        if "memory" in wanted:
            memory(members)
    shutil.rmtree(folder)
