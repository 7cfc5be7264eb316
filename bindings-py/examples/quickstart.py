"""Founds a cluster, adds a learner through storage of our own, and reopens from it.

python quickstart.py [INITIAL_CLUSTER [TOKEN]]
"""

import argparse
import time
from collections.abc import Sequence

import raft_roster as roster


class DictStorage:
    """Any object with `load` and `write` is storage. A real one makes each batch atomic and durable."""

    def __init__(self) -> None:
        self.values: dict[tuple[str, str], bytes] = {}

    def load(self) -> list[tuple[str, str, bytes]]:
        return [(bucket, key, value) for (bucket, key), value in self.values.items()]

    def write(self, batch: Sequence[roster.Write]) -> None:
        for bucket, key, value in batch:
            if value is None:
                self.values.pop((bucket, key), None)
            else:
                self.values[bucket, key] = value


def run(initial_cluster: str, token: str) -> None:
    rules = roster.Rules.etcd("3.6.14")
    founders = roster.Cluster.from_initial_cluster(rules, initial_cluster, token)
    entries = founders.bootstrap_entries(roster.Dialect.ETCD)
    print(f"cluster ID: {founders.id:x}")

    storage = DictStorage()
    settings = roster.Settings(rules, roster.Dialect.ETCD, local_id=founders.members[0].id, cluster_id=founders.id)
    machine = roster.Machine.open(settings, storage)
    for entry in entries:
        machine.apply(entry)

    # The guards go by what the host sees. Here every member has been connected for a minute.
    seen = [roster.Observation(member.id, up=True, connected_ms=60_000) for member in founders.members]
    learner = machine.cluster.new_member(["http://learner.example:2380"], int(time.time())).learner()
    proposal = machine.propose(roster.Add(learner), roster.Observations(members=seen), request_id=1)

    # Raft would replicate `proposal.data`, and hand it back as a committed entry.
    outcome = machine.apply(proposal.into_entry(term=2, index=machine.applied_index + 1))
    print(f"learner {learner.id:x}: {outcome.status}")

    print("reopened:", roster.Machine.open(settings, storage).cluster)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("initial_cluster", nargs="?", default="default=http://localhost:2380")
    parser.add_argument("token", nargs="?", default="etcd-cluster")
    try:
        run(**vars(parser.parse_args()))
    except roster.RosterError as error:
        raise SystemExit(f"error: {error}") from None
