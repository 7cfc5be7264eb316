"""Kills processes while they write to SQLite, and checks what each leaves.

Usage: kills.py FOLDER ROUNDS atomic|torn

It is a program of its own, because only a process without threads may fork.
"""

import json
import os
import random
import signal
import sqlite3
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import raft_roster as roster

RULES = roster.Rules.service("1.0.0", strict_reconfig_check=False)
SETTINGS = roster.Settings(RULES, roster.Dialect.ETCD, local_id=1)
CLUSTER_ID = 0xC1
ROUNDS_PER_FILE = 10
CREATION_SECONDS = 0.02
# What a writer reports, a byte each.
READY, WRITING, APPLIED = b"r", b"w", b"a"


def newcomer(index: int) -> tuple[int, int]:
    """After the founder's entry, one member after another is added, promoted and removed. Gives it and its stage."""
    return divmod(index + 4, 3)


def name(id: int) -> str:
    """Some span several pages."""
    return "n" * (1 + id * 997 % 9000)


def term(index: int) -> int:
    return 1 + index // 2


def model(index: int) -> dict[tuple[str, str], bytes]:
    """The records at an index, worked out without the library."""
    if index == 0:
        return {}
    id, stage = newcomer(index)
    members: dict[int, dict[str, object]] = {1: {"id": 1, "peerURLs": ["node1"]}}
    lists = [{"voters": [1], "learners": [id]}, {"voters": [1, id]}, {"voters": [1]}][stage]
    if stage < 2:
        members[id] = {"id": id, "peerURLs": [f"node{id}"], **({} if stage else {"isLearner": True}), "name": name(id)}

    def compact(value: object) -> bytes:
        return json.dumps(value, separators=(",", ":")).encode()

    return {
        **{("members", f"{id:x}"): compact(member) for id, member in members.items()},
        **{("members_removed", f"{gone:x}"): b"removed" for gone in range(2, id + (stage == 2))},
        ("meta", "confState"): compact({**lists, "auto_leave": False}),
        ("meta", "consistent_index"): index.to_bytes(8),
        ("meta", "term"): term(index).to_bytes(8),
        ("roster", "clusterID"): b"c1",
        ("roster", "configurationIndex"): index.to_bytes(8),
        ("roster", "format"): b"1",
        ("roster", "localID"): b"1",
        ("roster", "maxLearners"): b"1",
        ("roster", "rules"): b"service/1",
    }


def next_entry(machine: roster.Machine) -> roster.Entry:
    index = machine.applied_index + 1
    if index == 1:
        founders = roster.Cluster.from_members(RULES, [roster.Member(1, ["node1"])]).with_id(CLUSTER_ID)
        return founders.bootstrap_entries(SETTINGS.dialect)[0]
    id, stage = newcomer(index)
    learner = roster.Member(id, [f"node{id}"], name=name(id), is_learner=True)
    change = [roster.Add(learner), roster.Promote(id), roster.Remove(id)][stage]
    return machine.propose(change, roster.Observations(), index).into_entry(term(index), index)


def write_for_ever(path: Path, is_atomic: bool, reports: BinaryIO) -> None:
    class Reporting(roster.SqliteStorage):
        def write(self, batch: Sequence[roster.Write]) -> None:
            reports.write(WRITING)
            for part in [batch] if is_atomic else [[write] for write in batch]:
                super().write(part)

    reports.write(READY)
    machine = roster.Machine.open(SETTINGS, Reporting(path))
    while True:
        assert machine.apply(next_entry(machine)).status == roster.Status.APPLIED
        reports.write(APPLIED)


def kill_a_writer(path: Path, is_atomic: bool, dice: random.Random) -> bytes:
    """Gives all that it reported."""
    is_new = not path.exists()
    ours, theirs = os.pipe()
    if not (pid := os.fork()):
        try:
            # If the killer dies first, the next report ends the writer.
            os.close(ours)
            write_for_ever(path, is_atomic, open(theirs, "wb", buffering=0))  # noqa: SIM115
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    os.close(theirs)
    with open(ours, "rb") as reports:
        # The moment is a seeded part of the time that a write takes here, or of the first ones to a new file.
        first, span = reports.read(1 if is_new else 2), CREATION_SECONDS
        if not is_new:
            started = time.monotonic()
            first += reports.read(2)
            span = time.monotonic() - started
        time.sleep(dice.random() * span)
        os.kill(pid, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL, "the writer ended by itself"
        return first + reports.read()


def check(path: Path, acknowledged: int) -> int:
    """Gives the index that the store is at."""
    # The store comes first, so that it is the one to meet a journal that was left behind.
    with roster.SqliteStorage(path) as storage:
        records = {(bucket, key): value for bucket, key, value in storage.load()}
        index = int.from_bytes(records.get(("meta", "consistent_index"), b""))
        differences = sorted({place for place, _ in records.items() ^ model(index).items()})
        assert not differences, f"the store is torn: at index {index} it differs from the model in {differences}"
        assert acknowledged <= index <= acknowledged + 1, f"index {acknowledged} was acknowledged, and it is at {index}"
        assert roster.Machine.open(SETTINGS, storage).applied_index == index
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return index


def main(folder: Path, rounds: int, is_atomic: bool) -> None:
    index = during_writes = landed = 0
    for seed in range(rounds):
        path = folder / f"{seed // ROUNDS_PER_FILE}.sqlite"
        index = index if path.exists() else 0
        reports = kill_a_writer(path, is_atomic, random.Random(seed))
        acknowledged = index + reports.count(APPLIED)
        index = check(path, acknowledged)
        during_writes += reports.endswith(WRITING)
        landed += index - acknowledged
    print(f"{rounds} kills, {during_writes} during a write, of which {landed} had landed")
    assert during_writes > 0


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "atomic")
