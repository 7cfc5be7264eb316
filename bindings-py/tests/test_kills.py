"""SQLite storage under SIGKILL. `KILL_ROUNDS` is how many processes to kill."""

import os
import subprocess
import sys
from pathlib import Path


def kill(folder: Path, rounds: str, store: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-B", Path(__file__).with_name("kills.py"), folder, rounds, store]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_killed_writer_leaves_a_whole_store_with_every_acknowledged_change(tmp_path: Path) -> None:
    done = kill(tmp_path, os.environ.get("KILL_ROUNDS", "60"), "atomic")
    print(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_store_that_is_not_atomic_is_caught(tmp_path: Path) -> None:
    assert "the store is torn" in kill(tmp_path, "1000", "torn").stderr
