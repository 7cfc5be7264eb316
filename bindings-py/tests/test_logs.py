"""Logs, through the path reader."""

import io

from support import FIXTURES

from raft_roster import inspect


def test_a_log_longer_than_any_limit_is_streamed() -> None:
    log = bytes(17 << 20) + (FIXTURES / "logs/removed.3.6-json.log").read_bytes()
    report = inspect.status(inspect.read_path(io.BytesIO(log)))
    assert report.findings[0].code == inspect.FindingCode.MEMBER_REMOVED
