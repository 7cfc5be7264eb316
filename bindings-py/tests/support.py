"""What several test files use."""

import os
import sys
from pathlib import Path

import raft_roster as roster

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "target/fixtures"
# ROSTER=dist/bin/roster tests that of `make dist`.
ROSTER = ROOT / os.environ.get("ROSTER", "target/debug/roster")
ROSTER_FROM_PIP = Path(sys.executable).with_name("roster")

RULES = roster.Rules.service("1.0.0")
SETTINGS = roster.Settings(RULES, roster.Dialect.ETCD, local_id=1)
MEMBERS = tuple(roster.Member(id, [f"node{id}:7000"], name=f"n{id}") for id in (1, 2, 3))
LEARNER = roster.Member(4, ["node4:7000"], is_learner=True)
SEEN = roster.Observations(
    leader=1,
    members=[roster.Observation(id, up=True, match_index=100, binary_version="1.0.0") for id in (1, 2, 3, 4)],
)


def founded(storage=None):
    """Member 1 of a service of three, at index 3."""
    machine = roster.Machine.open(SETTINGS, storage or roster.MemoryStorage())
    for entry in roster.Cluster.from_members(RULES, MEMBERS).bootstrap_entries(SETTINGS.dialect):
        machine.apply(entry)
    return machine


def next_entry(machine, change):
    """The entry that a proposal becomes. Its request ID is its index."""
    index = machine.applied_index + 1
    return machine.propose(change, SEEN, index).into_entry(2, index)
