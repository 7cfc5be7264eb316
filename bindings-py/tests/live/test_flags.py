"""The table of each release's flags, against the real binaries. None of them gets as far as listening."""

import functools
import re
import subprocess

import pytest
from support import ROOT

from raft_roster import inspect

LINES = ["3.4", "3.5", "3.6", "3.7"]
UNDEFINED = "flag provided but not defined"


def run(line, *args):
    done = subprocess.run([ROOT / "target/etcd" / line / "etcd", *args], capture_output=True, text=True, env={})
    return done.stdout + done.stderr


@functools.cache
def documented(line):
    return set(re.findall(r"^\s+--([\w-]+)", run(line, "--help"), re.MULTILINE))


@functools.cache
def release(line):
    return run(line, "--version").split()[2]


def judge(line, *args):
    options = inspect.JoinOptions(etcd_version=release(line))
    return inspect.check_join(inspect.Evidence(), inspect.JoinSettings.from_args(args), options)


@pytest.mark.parametrize("line", LINES)
def test_each_release_has_the_flags_that_its_binary_has(line):
    flags = set().union(*map(documented, LINES)) | {"experimental-max-learners", "initial-clustr"}
    assert len(flags) > 140
    for flag in sorted(flags):
        # The help of 3.7 still lists the flags of v2 discovery, so the binary itself is asked about the doubtful.
        is_plain = flag in documented(line) and not flag.startswith("discovery")
        logged = "" if is_plain else run(line, f"--{flag}=1", "--version")
        predicted = judge(line, f"--{flag}=1").etcd_error or ""
        assert predicted.startswith(UNDEFINED) == (UNDEFINED in logged), flag
        assert not predicted.startswith(UNDEFINED) or predicted in logged


@pytest.mark.parametrize("line", LINES)
def test_a_release_takes_the_flags_that_are_rewritten_for_it(line):
    rewritten = 0
    for flag in [
        "--experimental-initial-corrupt-check=true",
        "--experimental-enable-lease-checkpoint=true",
        "--experimental-max-learners=2",
        "--experimental-compaction-batch-limit=10",
        "--watch-progress-notify-interval=5s",
        "--feature-gates=InitialCorruptCheck=true",
        "--feature-gates=PriorityRequest=true",
        "--v2-deprecation=not-yet",
        "--v2-deprecation=write-only-skip-check",
        "--debug=true",
    ]:
        finding = judge(line, flag).findings[0]
        assert (finding.code == "invalid-setting") == ("etcd Version" not in run(line, flag, "--version")), flag
        if instead := re.search(r"^Replace \S+ with (\S+)\.$", finding.advice):
            assert "etcd Version" in run(line, instead[1], "--version"), flag
            rewritten += 1
    assert rewritten >= 2
