"""Logs, through the path reader and the command."""

import gzip
import io

from support import FIXTURES

from raft_roster import inspect


def test_a_log_longer_than_any_limit_is_streamed() -> None:
    log = bytes(17 << 20) + (FIXTURES / "logs/removed.3.6-json.log").read_bytes()
    report = inspect.status(inspect.read_path(io.BytesIO(log)))
    assert report.findings[0].code == inspect.FindingCode.MEMBER_REMOVED


def test_the_command_streams_a_log_from_a_file_a_pipe_and_an_archive(roster, tmp_path):
    log = bytes(17 << 20) + (FIXTURES / "logs/removed.3.6-json.log").read_bytes()
    (tmp_path / "etcd.log").write_bytes(log)
    (tmp_path / "etcd.log.1.gz").write_bytes(gzip.compress(log, compresslevel=1))
    for source, stdin in [(tmp_path / "etcd.log", b""), (tmp_path / "etcd.log.1.gz", b""), ("-", log)]:
        assert roster("status", "--json", "--from", source, stdin=stdin).findings[0] == "member-removed"


def test_a_joiners_log_is_all_that_join_needs(roster):
    done = roster("join", "--json", "--no-resolver", "--from", FIXTURES / "logs/never-added.3.6-json.log")
    assert (done.code, done.json["will_join"]) == (1, False)
    assert "member-count-unequal" in done.findings


def test_join_asks_for_settings_that_no_source_has(roster):
    done = roster("join", "--from", FIXTURES / "logs/v3-member-list.3.4-capnslog.log")
    assert done.code == 2
    assert "starting an etcd server" in done.err
