"""Asks as an operator does: real etcdctl makes the paste, and the package reads it."""

import subprocess

from support import ROOT

from raft_roster import inspect

PASTED = ["table", "simple", "json"]


def etcdctl(nodes, *arguments):
    """Both streams. That of 3.4 is the one that the tests have, and it speaks to every line."""
    endpoints = ",".join(node.client_url for node in nodes)
    command = [ROOT / "target/etcd/3.4/etcdctl", f"--endpoints={endpoints}", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env={}).stdout


def paste(node, form, seconds=5):
    """etcdctl spends the whole time-out on each member that is down."""
    members = etcdctl([node], "member", "list", "-w", form)
    return members + etcdctl([node], "endpoint", "status", "--cluster", "-w", form, f"--command-timeout={seconds}s")


def read(text):
    return inspect.read_text("paste", text)


def look(node, seconds=5):
    return inspect.Client([node.client_url], timeout=seconds).ask()


def codes(items):
    return {item.code.value for item in items}


def says_lost(answer):
    """Of a verdict or a plan."""
    votes = answer.before if isinstance(answer, inspect.Verdict) else answer.votes
    return "quorum-lost" in codes(answer.causes) or (votes is not None and votes.has_quorum is False)
