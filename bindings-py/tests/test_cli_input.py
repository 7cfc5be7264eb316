"""Odd and bad input, and what reaches the terminal."""

import contextlib
import importlib.metadata
import json
import os
import pty
import select
import shutil
import signal
import subprocess

import pytest
from pastes import paste
from support import FIXTURES, ROSTER, ROSTER_FROM_PIP

from raft_roster import StorageError, inspect

SCENARIO = FIXTURES / "3.6.14/degraded"
TABLE = (SCENARIO / "member-list.table.txt").read_text()
SNAPSHOT = (SCENARIO / "snapshot.db").read_bytes()


def test_pip_gives_the_same_command_and_needs_no_other_package():
    for arguments in (["status", "--from", "-"], ["check", "stop", "m2", "--json", "--from", "-"], ["--help"], ["x"]):
        binary, script = (
            subprocess.run([program, *arguments], input=TABLE.encode(), capture_output=True)
            for program in (ROSTER, ROSTER_FROM_PIP)
        )
        assert (script.returncode, script.stdout, script.stderr) == (binary.returncode, binary.stdout, binary.stderr)
        assert script.stdout + script.stderr
    assert not importlib.metadata.requires("raft-roster")


@pytest.mark.parametrize(
    "data",
    [TABLE.encode("utf-16"), f"```\n$ etcdctl member list\n{TABLE}```".replace("\n", "\r\n  ").encode(), SNAPSHOT],
    ids=["utf-16", "fenced", "snapshot"],
)
def test_a_pipe(data):
    done = subprocess.run([ROSTER, "status", "--json", "--from", "-"], input=data, capture_output=True)
    assert sorted(member["name"] for member in json.loads(done.stdout)["members"]) == ["", "m1", "m2", "m3"]


def test_options_may_come_first(roster):
    assert (
        roster("--json", "check", "--down", "a", "--from", "-", "stop", "b", stdin=paste("a b c*")).json["safe"]
        is False
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty", b"", "empty"),
        ("notes.txt", b"Call the on-call.\n", "no member list"),
        ("cut.txt", TABLE[:700].encode(), "line"),
        ("cut.db", SNAPSHOT[:9000], "backend"),
        ("flipped.db", SNAPSHOT[:-1] + bytes([SNAPSHOT[-1] ^ 1]), "SHA-256"),
        ("db", bytes(40_000), "backend"),
        ("deep.json", b'{"members":' + b"[" * 100_000, "line 1"),
        ("huge.txt", b"x" * (17 << 20), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(roster, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    done = roster("status", "--from", tmp_path / name)
    assert (done.code, done.out) == (2, "")
    assert str(tmp_path / name) in done.err
    assert cause in done.err.replace(str(tmp_path / name), "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status"], "no default endpoint"),
        (["status", "--from", "missing"], "cannot read 'missing'"),
        (["status", "--from", "."], "is not a data directory"),
        (["status", "--from", "\udcff\x1b[2J"], "cannot read"),
        (["status", "--from", "-", "--etcd-version", "three"], "three"),
        (["status", "--endpoints", "ftp://127.0.0.1:1"], "not an endpoint"),
        (["status", "--endpoints", "unix://"], "names no socket"),
        (["status", "--preset", "k8s"], "kubeadm"),
        (["status", "--endpoints", "http://root:secret@127.0.0.1:1"], "contains a user name"),
        (["status", "--endpoints", "127.0.0.1:1", "--user", "root"], "needs a password"),
        (["status", "--endpoints", "127.0.0.1:1", "--cacert", "missing.pem"], "missing.pem"),
        (["status", "--endpoints", "127.0.0.1:1", "--cert", SCENARIO / "flags.json"], "flags.json"),
        (["status", "--endpoints", "127.0.0.1:1", "--command-timeout", "soon"], "not a duration"),
        (["check", "stop", "\udcff", "--from", "-"], "Unicode"),
        (["check", "stop", "a", "--from", "-", "--max-learners", "-1"], "must be from 0"),
        (["check", "evict", "a"], "evict"),
        (["check"], "Usage"),
        (["join", "--from", "-"], "settings"),
        (["join", "--config", "."], "directory"),
        (["join", "--resolve", "a=b", "--", "--name=a"], "address"),
        (["history", SCENARIO / "snapshot.db"], "WAL"),
        (["ids", "a=ftp://a:1"], "ftp://a:1"),
    ],
)
def test_bad_usage(roster, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    done = roster(*arguments, stdin=paste("a* b c"))
    assert (done.code, done.out) == (2, "")
    assert cause in done.err
    assert "secret" not in done.err
    assert "\x1b" not in done.err


def test_a_directory_is_left_as_it_was(roster, tmp_path):
    data = shutil.copytree(SCENARIO / "data-dir.m1", tmp_path / "data")
    os.mkfifo(data / "member/snap/pipe")
    (data / "member/member").symlink_to(data)
    before = {path: path.stat().st_mtime_ns for path in data.rglob("*")}
    assert len(roster("status", "--json", "--from", data).json["members"]) == 4
    assert before == {path: path.stat().st_mtime_ns for path in data.rglob("*")}


def test_a_huge_backend_is_barely_read(tmp_path):
    backend = shutil.copy(SCENARIO / "data-dir.m1/member/snap/db", tmp_path)
    os.truncate(backend, 8 << 30)
    progress = []
    assert len(inspect.read_path(backend, on_progress=progress.append).lists[0].members) == 4
    assert 0 < progress[-1] < 100_000
    os.remove(backend)


def test_files_of_ones_own():
    class Snapshot:
        def list(self):
            return [("backup", len(SNAPSHOT))]

        def read_at(self, path, offset, length):
            return SNAPSHOT[offset : offset + length]

    class Short(Snapshot):
        def read_at(self, path, offset, length):
            return b""

    assert len(inspect.read_files("bucket", Snapshot()).lists[0].members) == 4
    with pytest.raises(StorageError, match="gave 0 bytes"):
        inspect.read_files("bucket", Short())


def on_a_terminal(arguments, columns):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", "COLUMNS": str(columns), "LANG": "C.UTF-8"}
    with subprocess.Popen([ROSTER, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_names_stay_text(roster, tmp_path, monkeypatch):
    name = "[bold]:smile:\x1b[2J\x9b\u202e\x7f"
    source = tmp_path / "paste"
    source.write_text(paste("a* b c!").replace('"name": "c"', f'"name": {json.dumps(name)}'))
    monkeypatch.setenv("FORCE_COLOR", "1")
    plain, coloured = roster("status", "--from", source).out, on_a_terminal(["status", "--from", source], 80)
    assert plain.replace("\n", "").isprintable()
    assert "\x1b[1m" in coloured
    for shown in (plain, coloured):
        assert r"[bold]:smile:\x1b[2J\x9b\u202e\x7f" in shown
        assert not any(control in shown for control in ("\x1b[2J", "\x9b", "\u202e"))
    done = roster("status", "--json", "--from", source)
    assert done.out.replace("\n", "").isprintable()
    assert name in [member["name"] for member in done.json["members"]]


def test_a_long_read_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    command = [ROSTER, "status", "--json", "--from", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen(command, env={"TERM": "xterm"}, bufsize=0, **pipes) as process:
        os.close(theirs)
        # A backend may be followed by any amount of unused space.
        process.stdin.write((SCENARIO / "data-dir.m1/member/snap/db").read_bytes())
        shown = b""
        while b"Reading <stdin>: " not in shown:
            process.stdin.write(bytes(16 << 10))
            shown += os.read(ours, 4096) if select.select([ours], [], [], 0.05)[0] else b""
        assert len(json.loads(process.communicate()[0])["members"]) == 4
    os.close(ours)


def test_a_narrow_terminal_cuts_nothing(roster, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    shown = roster("status", "--from", "-", stdin=paste("a* b c!")).out
    assert max(map(len, shown.splitlines())) <= 50
    assert all(f"https://{name}.example.test:2380" in shown for name in "abc")


@pytest.mark.parametrize("arguments", [["ids", "a=http://a:1"], ["ids", "--json", "a=http://a:1"], ["--help"]])
def test_a_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([ROSTER, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("program", [ROSTER, ROSTER_FROM_PIP], ids=["binary", "pip"])
def test_ctrl_c(tmp_path, program):
    os.mkfifo(tmp_path / "pipe")
    with (
        subprocess.Popen(
            [program, "status", "--from", tmp_path / "pipe"],
            stderr=subprocess.PIPE,
            # A background job inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open(tmp_path / "pipe", "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"roster: interrupted\n", 130)
