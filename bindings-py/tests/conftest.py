"""Runs the command in this process."""

import dataclasses
import io
import json
import os
import sys

import pytest

from raft_roster._cli import main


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


@pytest.fixture
def roster(capsys, monkeypatch):
    def run(*arguments, stdin=""):
        buffer = io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin)
        buffer.name = "<stdin>"
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(buffer))
        capsys.readouterr()
        done = Done(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert "internal error" not in done.err
        return done

    return run
