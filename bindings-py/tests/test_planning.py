"""Plans for incidents from the field, through the command and the library."""

import os
import shlex
import subprocess

import pytest
import trustme
from pastes import hex_id, paste, url
from support import FIXTURES, MEMBERS, RULES, SEEN

from raft_roster import Cluster, inspect


def pairs(names):
    return ",".join(f"{name}={url(name)}" for name in names)


def joining(name):
    return f"add-learner {name}, start {name}, wait {name}, promote {name}"


@pytest.fixture
def plan(roster):
    return lambda cluster, *words, release="3.6.14": roster("plan", *words, "--from=-", stdin=paste(cluster, release))


def steps(done):
    return ", ".join(f"{step['action']} {step['member']}" for step in done.json["steps"])


@pytest.mark.parametrize(
    ("cluster", "goal", "expected"),
    [
        ("a*", ["add", pairs("b")], joining("b")),
        ("a* b c!", ["replace", "c", pairs("d")], f"remove c, {joining('d')}"),
        ("a* b c!", ["replace", "c", pairs("c")], f"remove c, {joining('c')}"),
        ("a* b c | d?", ["add", pairs("d")], "start d, wait d, promote d"),
        ("a* b c", ["members", pairs("abc")], ""),
        ("a* b", ["remove", hex_id("c")], ""),
    ],
)
def test_member_goals(plan, cluster, goal, expected):
    done = plan(cluster, *goal, "--json")
    assert (done.code, steps(done)) == (0, expected)
    shown = plan(cluster, *goal).out
    assert all(f"\n    {step['command']}\n" in shown.replace("Check: ", "") for step in done.json["steps"])


def test_a_lagging_learner_votes_before_the_leader_goes(plan):
    order = steps(plan("b* c | d~", "members", pairs("cde"), "--json")).split(", ")
    assert order[:2] == ["wait d", "promote d"]
    assert order[-3].startswith("move-leader")
    assert order[-2:] == ["remove b", "stop b"]


def test_an_orphan_goes_only_if_the_goal_leaves_it_out(plan):
    assert steps(plan("a* b c | d?", "members", pairs("abe"), "--json")).startswith(
        f"remove {hex_id('d')}, add-learner e"
    )
    assert plan("a* b c | d?", "add", pairs("e")).code == 1


def test_no_minor_is_skipped(plan):
    made = plan("a* b c", "version", "3.7.1", "--json", release="3.5.13").json["steps"]
    swaps = [step for step in made if step["action"] == "swap-binary"]
    assert [step["version"] for step in swaps] == ["3.5.37"] * 3 + ["3.6.18"] * 3 + ["3.7.1"] * 3
    assert [at for at, step in enumerate(swaps) if step["ends_rollback"]] == [5, 8]
    for release, goal, is_warned in (("3.5.33", "3.6", True), ("3.4.23", "3.5", False), ("3.6.14", "3.7", False)):
        assert ("etcdutl check v2store" in plan("a* b c", "version", goal, release=release).out) is is_warned
    lifted = plan("a* b c", "version", "3.6.14", "--upgrade-floor=3.5.0", "--json", release="3.5.13").json
    assert {step["version"] for step in lifted["steps"] if step["action"] == "swap-binary"} == {"3.6.14"}
    assert "--upgrade-floor=3.5.0" in lifted["resume"]


def test_marks(plan):
    assert steps(plan("a* b c", "version", "3.5", "--json")).startswith("enable-downgrade")
    assert "OUTAGE: ENDS EASY ROLLBACK: Stop a" in plan("a*", "version", "v3.7.1").out


def test_zombies_come_first(roster):
    data = FIXTURES / "3.5.16/zombie/data-dir.m1"
    done = roster("plan", "version", "3.6", "--from", data, "--assume-up", "--json")
    assert (done.code, done.findings, done.json["steps"]) == (1, ["zombie-member"], [])


def test_a_lost_quorum_and_an_unknown_one(plan):
    done = plan("a c!", "remove", "c")
    assert (done.code, "--force-new-cluster" in done.out, "a has the most complete" in done.out) == (1, True, True)
    assert plan("a_ b_ c_", "remove", "c").code == 3


@pytest.mark.parametrize(
    ("format", "line"), [("env", "ETCD_INITIAL_CLUSTER_STATE="), ("yaml", "initial-cluster-state: ")]
)
def test_a_joiners_settings(plan, format, line):
    assert f"\n    {line}" in plan("a*", "add", pairs("b"), "--format", format).out


def test_commands_repeat_the_options_but_no_password(plan, monkeypatch):
    monkeypatch.setenv("ETCDCTL_KEY", "from-the-environment")
    options = ["--cacert=my ca;.pem", "--user=root:secret", "--down=c", "--json"]
    done = plan("a* b c", "replace", "c", f"it's $(new)={url('d')}", *options)
    assert "secret" not in done.out
    assert "from-the-environment" not in done.out
    add = shlex.split(done.json["steps"][1]["command"])
    assert add[2:7] == ["--cacert=my ca;.pem", "--user=root", "member", "add", "it's $(new)"]
    resume = shlex.split(done.json["resume"])
    assert resume[:5] == ["roster", "apply", "replace", hex_id("c"), f"it's $(new)={url('d')}"]
    assert f"--down={hex_id('c')}" in resume


@pytest.mark.parametrize(
    "goal", [["add", "b"], ["add", "b=ftp://b:1"], ["remove", "z"], ["version", "new"], ["members", ","]]
)
def test_a_bad_goal(plan, goal):
    done = plan("a* b c", *goal)
    assert (done.code, done.out) == (2, "")


def test_a_service_swaps_members_jointly():
    cluster, goal = Cluster.from_members(RULES, MEMBERS), inspect.GoalReplace("n3", "n5=node5:7000")
    made = inspect.plan_cluster(cluster, SEEN, goal)
    assert inspect.Action.ENTER_JOINT in [step.action for step in made.steps]
    assert inspect.next_cluster_step(cluster, SEEN, goal).steps == made.steps[:1]


def test_only_the_next_step():
    evidence = inspect.read_text("paste", paste("a*"))
    assert [step.action for step in inspect.next_step(evidence, inspect.GoalAdd(pairs("b"))).steps] == ["add-learner"]


def test_kubernetes_migration():
    def migration(current):
        bundled = ["3.3.17", "3.4.18", "3.5.14"]
        return inspect.plan_migration(inspect.Migration("3.5.14-0", "etcd3", bundled, version_file=current))

    assert [step.action for step in migration("3.3.17/etcd3").steps] == ["start", "probe", "stop", "write-version-file"]
    assert "etcd2 storage" in migration("2.3.7/etcd2").refusal


def test_stored_encodings():
    reports = [inspect.Encodings("old", "v1", ["v1"]), inspect.Encodings("new", "v1", ["v1", "v2"])]
    agreement = inspect.check_encodings(reports, ["v1", "v2"])
    assert (agreement.common_encoding_version, agreement.all_read_writes, agreement.all_read_stored) == (
        "v1",
        True,
        False,
    )


@pytest.mark.parametrize(
    ("preset", "ca", "client"),
    [
        ("kubeadm", "/etc/kubernetes/pki/etcd/ca.crt", "/etc/kubernetes/pki/etcd/healthcheck-client"),
        ("k3s", "/var/lib/rancher/k3s/server/tls/etcd/server-ca.crt", "/var/lib/rancher/k3s/server/tls/etcd/client"),
        ("rke2", "/var/lib/rancher/rke2/server/tls/etcd/server-ca.crt", "/var/lib/rancher/rke2/server/tls/etcd/client"),
        ("k0s", "/var/lib/k0s/pki/etcd/ca.crt", "/var/lib/k0s/pki/apiserver-etcd-client"),
    ],
)
def test_a_preset_wins_over_variables_and_flags_win_over_it(roster, tmp_path, monkeypatch, preset, ca, client):
    """Each run fails on a file before it dials, and the error shows which file it wanted."""
    if any(os.path.exists(path) for path in (ca, f"{client}.crt", f"{client}.key")):
        pytest.skip(f"this machine runs {preset}")
    own = tmp_path / "own.pem"
    trustme.CA().cert_pem.write_to_path(own)
    monkeypatch.setenv("ETCDCTL_CACERT", str(own))
    status = ["status", "--preset", preset, f"--endpoints=unix://{tmp_path}/none"]
    assert f"cannot read '{ca}'" in roster(*status).err
    assert f"cannot read '{client}.crt'" in roster(*status, "--cacert", own).err
    assert f"cannot read '{client}.key'" in roster(*status, "--cacert", own, "--cert", own).err


@pytest.mark.parametrize("name", ["no\u00a0break", "zero\u200bwidth's"])
def test_an_unusual_name_is_pasted_as_it_is(plan, tmp_path, monkeypatch, name):
    for program in ("etcd", "etcdctl"):
        (tmp_path / program).write_text('#!/bin/sh\nprintf "%s\\n" "$@" "variable=${ETCDCTL_ENDPOINTS-unset}"')
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("ETCDCTL_ENDPOINTS", "exported:2379")
    shown = plan("a*", "add", f"{name}={url('b')}").out
    add, start = [line for line in shown.splitlines() if line.startswith(("    env ", "    etcd "))][:2]

    def words(line):
        return subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=True).stdout.split("\n")

    assert {name, "variable=unset"} <= set(words(add))
    assert f"--name={name}" in words(start)
    yaml = plan("a*", "add", f"{name}={url('b')}", "--format=yaml").out
    line = next(line.strip() for line in yaml.splitlines() if line.startswith("    name: "))
    assert inspect.read_settings("yaml", f"{line}\ninitial-cluster-state: new").config_file["name"] == name


def test_a_declared_cluster_is_planned_for_repaired_and_restored():
    evidence = inspect.read_text("paste", paste("a* b c"))
    listed = inspect.status(evidence).declared()
    assert sorted((member.name, *member.peer_urls) for member in listed.members) == [(it, url(it)) for it in "abc"]
    declared = inspect.read_declared("file", f"{listed.to_yaml()}  - {{name: d, peer-urls: ['{url('d')}']}}\n")
    steps = inspect.plan(evidence, inspect.GoalDeclared(declared)).steps
    assert ", ".join(f"{step.action} {step.member}" for step in steps) == joining("d")

    policy = inspect.RepairPolicy(declared=declared, settle_ms=1000)
    first = inspect.next_repair(evidence, policy, "", 0)
    assert first.repair is None
    assert inspect.next_repair(evidence, policy, first.memory, 1000).repair.kind is inspect.RepairKind.JOIN

    assert inspect.plan_restore(evidence, "backup.db").answer is inspect.Answer.BLOCKED
    stopped = inspect.read_text("paste", paste("a! b! c!"))
    commands = inspect.plan_restore(stopped, "backup.db", inspect.AdviceOptions(declared=declared)).commands
    assert sorted(commands) == list("abcd")
    assert commands["d"].startswith("etcdutl snapshot restore backup.db --name=d ")
