"""The Python worker of table.py."""

import itertools
import time
from collections.abc import Callable

import raft_roster as roster

BATCH = 100


def report(name: str, call: Callable[[], bool]) -> None:
    for _ in ("warm up", "measure"):
        start, count = time.process_time_ns(), 0
        while (spent := time.process_time_ns() - start) < 300_000_000:
            for _ in range(BATCH):
                if not call():
                    raise SystemExit(f"{name} gave a wrong answer")
            count += BATCH
    print(name, spent / count)


rules = roster.Rules.etcd("3.7.5")
initial_cluster = ",".join(f"infra{n}=http://10.0.0.{n}:2380" for n in range(5))
cluster = roster.Cluster.from_initial_cluster(rules, initial_cluster, "etcd-cluster")
ids = [member.id for member in cluster.members]

remove = roster.Remove(ids[4])
members = [roster.Observation(id, up=True, connected_ms=60_000) for id in ids]
seen = roster.Observations(asked=ids[0], leader=ids[0], members=members)

machine = roster.Machine.open(roster.Settings(rules, roster.Dialect.ETCD), roster.MemoryStorage(cluster.records()))
moves = [machine.propose(roster.UpdatePeerUrls(ids[4], [f"http://10.0.1.{n}:2380"]), seen, n) for n in (1, 2)]
indexes = itertools.count(1)


def check() -> bool:
    cluster.check(remove, seen)
    return True


def apply() -> bool:
    index = next(indexes)
    return machine.apply(moves[index % 2].into_entry(1, index)).status is roster.Status.APPLIED


report("query", lambda: not cluster.is_removed(ids[4]))
report("check", check)
report("apply", apply)
