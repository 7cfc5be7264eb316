"""What `check` and `plan` say of real etcd under seeded faults, held to what then happens. See docs/testing.md."""

import collections
import os
import shutil
import threading

import pytest
from troubled import TroubledCluster, at_once
from walk import Walk

LINES = ["3.4", "3.5", "3.6", "3.7"]
FIRST_SEED = int(os.environ.get("TRUTH_FIRST_SEED", 0))


def walk_until(verdicts, folder, *, clusters, stops):
    """Walks side by side until that many verdicts were carried out. It fails if too few are ever safe."""
    tally, wrong, lock = collections.Counter(), [], threading.Lock()
    seeds = collections.deque(range(FIRST_SEED, FIRST_SEED + 10 + verdicts // stops))

    def work(_):
        while True:
            with lock:
                if tally["carried out"] >= verdicts or not seeds:
                    return
                seed = seeds.popleft()
            (own := folder / str(seed)).mkdir()
            with TroubledCluster(own, LINES[seed % len(LINES)]) as cluster:
                walk = Walk(cluster, seed)
                try:
                    walk.run(stops)
                except TimeoutError:
                    walk.tally["walks that ended early, as the cluster did not come up"] += 1
            for data in own.glob("*.etcd"):
                shutil.rmtree(data)
            with lock:
                tally.update(walk.tally)
                wrong.extend(walk.wrong)
                print(f"Seed {seed}: {dict(walk.tally)}", *walk.wrong, sep="\n\n", flush=True)

    at_once(work, range(clusters))
    print(*(f"{count:9}  {what}" for what, count in sorted(tally.items())), sep="\n")
    assert not wrong
    assert tally["carried out"] >= verdicts
    return tally


def test_a_few_verdicts(tmp_path):
    walk_until(12, tmp_path, clusters=2, stops=2)


@pytest.mark.soak
def test_many_verdicts(tmp_path):
    tally = walk_until(int(os.environ.get("TRUTH_VERDICTS", 500)), tmp_path, clusters=3, stops=8)
    assert 20 * tally["unknown, steady and whole"] < tally["verdicts, steady and whole"]
    assert tally["said lost"] > 0
