"""Runs the command's own binary."""

import dataclasses
import json
import os
import subprocess

import pytest
from support import ROSTER


@dataclasses.dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def findings(self):
        return [finding["code"] for finding in self.json["findings"]]


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    """Whoever runs the tests may have a real cluster in these."""
    for name in list(os.environ):
        if name.startswith(("ETCD_", "ETCDCTL_")) or name == "COLUMNS":
            monkeypatch.delenv(name)
    # readline sets this for child processes without telling `os.environ`.
    os.unsetenv("COLUMNS")


@pytest.fixture
def roster():
    def run(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        ended = subprocess.run([ROSTER, *map(str, arguments)], input=data, capture_output=True)
        done = Done(ended.returncode, ended.stdout.decode(), ended.stderr.decode())
        assert "internal error" not in done.err
        return done

    return run
