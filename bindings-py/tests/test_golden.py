"""Holds the SQLite file to those in tests/golden, which pin what a release wrote."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from support import ROOT

import raft_roster as roster

FORMATS = sorted((ROOT / "tests/golden").glob("v*"), key=lambda folder: int(folder.name[1:]))


def replica(folder: Path) -> tuple[roster.Settings, dict[str, Any], list[tuple[str, str, bytes]]]:
    """The settings, and the last state and records, of the replica that the file holds."""
    first, *_, last = map(json.loads, (folder / "replicas/service-on-raft-rs.jsonl").read_bytes().splitlines())
    records = [(bucket, key, bytes.fromhex(value)) for bucket, key, value in last["records"]]
    return roster.Settings.from_json(json.dumps(first["settings"])), last["state"], records


def dump(path: Path) -> list[str]:
    """The schema and the rows. The rest of a file is SQLite's own business."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        return [" ".join(statement.split()) for statement in connection.iterdump()]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_what_any_release_stored_opens_whole(folder: Path, tmp_path: Path) -> None:
    settings, state, records = replica(folder)
    with roster.SqliteStorage(shutil.copyfile(folder / "store.sqlite", tmp_path / "store")) as storage:
        assert storage.load() == records
        machine = roster.Machine.open(settings, storage)
    assert machine.applied_index == state["index"]
    assert machine.cluster.members == tuple(roster.Member.from_json(json.dumps(member)) for member in state["members"])


def test_this_release_writes_the_same_table() -> None:
    settings, _, records = replica(FORMATS[-1])
    path = ROOT / "target/golden/store.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with roster.SqliteStorage(path) as storage:
        roster.Machine.from_records(settings, records).push(storage)
    assert dump(path) == dump(FORMATS[-1] / path.name), "read tests/golden/README.md"
