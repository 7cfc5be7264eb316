"""Troubles on which the evidence misleads, as real etcd shows them."""

import contextlib
import shutil
import subprocess

import pytest
import trustme
from asking import PASTED, codes, etcdctl, look, paste, read, says_lost
from etcd import encoded, eventually
from support import ROOT
from troubled import TroubledCluster

from raft_roster import inspect
from raft_roster.inspect import Answer

ADD = inspect.GoalAdd("m9=http://127.0.0.1:9")


def on(usual):
    """The test runs on this line, and in the soak on the others too."""
    lines = [pytest.param(it, marks=[] if it == usual else pytest.mark.soak) for it in ["3.4", "3.5", "3.6", "3.7"]]
    return pytest.mark.parametrize("line", lines)


@pytest.fixture
def troubled(tmp_path, line):
    with TroubledCluster(tmp_path, line) as cluster:
        yield cluster
    for data in tmp_path.glob("*.etcd"):
        shutil.rmtree(data)


def stop(evidence, node):
    return inspect.check(evidence, inspect.QuestionStop([node.name]))


def named_by(code, evidence):
    report = inspect.status(evidence)
    ids = [id for finding in report.findings if finding.code.value == code for id in finding.members]
    return [member.name for member in report.members if member.id in ids]


@on("3.6")
def test_a_member_that_is_cut_off_gives_no_vote_with_the_gateway_off(troubled):
    m1, m2, m3 = nodes = list(troubled.found(3).nodes.values())
    troubled.server_flags["enable-grpc-gateway"] = "false"
    for node in nodes:
        node.stop()
        node.start()
    for node in nodes:
        eventually(lambda node=node: "OK" in etcdctl([node], "put", "key", "value"), f"{node.name} serves")
    troubled.separate([m3])
    eventually(lambda: "no leader" in etcdctl([m3], "endpoint", "status"), "m3 has noticed")

    assert m3.versions()["etcdserver"]
    assert not stop(look(m1), m1).safe
    for form in PASTED:
        eventually(lambda form=form: "would-lose-quorum" in codes(stop(read(paste(m1, form)), m1).causes), form)
    m1.kill()
    assert "OK" not in etcdctl([m2], "put", "key", "value")


@on("3.5")
def test_only_a_health_check_shows_that_the_leader_does_not_hear_a_follower(troubled):
    nodes = list(troubled.found(3).nodes.values())

    def mute_a_follower():
        troubled.heal()
        eventually(lambda: all(map(troubled.write, nodes)), "all are in touch")
        leader = troubled.leader()
        muted, other = (node for node in nodes if node is not leader)
        troubled.cut([muted], nodes)
        text = paste(leader, "table")
        return (verdict := stop(read(text), other)).safe and (other, text, verdict)

    follower, text, verdict = eventually(mute_a_follower, "the muted follower shows a perfect status")
    assert "followers-are-heard" in codes(verdict.assumed)
    assert not stop(read(text + etcdctl(nodes, "endpoint", "health", "--command-timeout=2s")), follower).safe
    follower.kill()
    assert not troubled.commits()


@on("3.7")
def test_a_wrong_certificate_is_no_lost_quorum(found, line, tmp_path):
    cluster = found(line, 3, tls=True)
    nodes = list(cluster.nodes.values())
    _, cacert, *certificate = cluster.options()
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    members = eventually(
        lambda: "m3" in (text := etcdctl(nodes, cacert, *certificate, "member", "list")) and text, "a list"
    )

    def names_its_cause(options, causes):
        # etcdctl 3.4 gives no cause for a failed health check.
        asked = (etcdctl(nodes, *options, "endpoint", it, "--command-timeout=2s") for it in ["status", "health"])
        plan = inspect.plan(read(members + "".join(asked)), ADD)
        if plan.recovery or says_lost(plan):
            pytest.fail(plan.to_json())
        # On a busy machine the time can run out before a handshake has failed, and that member then seems down.
        assert plan.answer is Answer.UNKNOWN, plan.to_json()
        return plan.causes[0].code.value in causes

    eventually(lambda: names_its_cause([f"--cacert={tmp_path / 'other.pem'}", *certificate], ["tls-failed"]), "the CA")
    # Under TLS 1.3 a client may see only that the server has closed the connection.
    eventually(lambda: names_its_cause([cacert], ["tls-failed", "wrong-protocol"]), "no client certificate")


def live_a_life(cluster, value, revision, idle_entries):
    """Founds the cluster anew under the same IDs. It ends with entries that change no key."""
    for node in cluster.nodes.values():
        node.disk += 1
    m1 = cluster.found(3)["m1"]
    while int(eventually(lambda: m1.post("kv/range", key=encoded("key")), "a read")["header"]["revision"]) < revision:
        cluster.call(m1, "kv/put", 20, key=encoded("key"), value=encoded(value))
    for _ in range(idle_entries):
        eventually(lambda: m1.post("kv/deleterange", key=encoded("absent")), "an idle entry")
    eventually(lambda: cluster["m3"].post("kv/range", key=encoded("key")), "m3 has applied it all")


@on("3.6")
@pytest.mark.parametrize("surplus", [0, 10])
def test_a_backend_from_another_life_has_diverged(troubled, surplus):
    live_a_life(troubled, "old", 20 + surplus, 5)
    m1, _, m3 = nodes = list(troubled.nodes.values())
    old = m3.data
    m3.stop()
    for node in nodes:
        node.kill()
    live_a_life(troubled, "new", 20, 40)
    m3.stop()
    shutil.copy(old / "member/snap/db", m3.data / "member/snap/db")
    m3.start()
    values = [eventually(lambda n=n: n.post("kv/range", key=encoded("key")), "a read")["kvs"] for n in (m1, m3)]
    assert values[0] != values[1]

    def shows_it():
        hashes = "" if surplus else etcdctl(nodes, "endpoint", "hashkv", "-w", "json")
        evidence = read(paste(m1, "json") + hashes)
        assert named_by("data-diverged", evidence) == ["m3"], evidence.to_json()
        return [inspect.check(evidence, inspect.QuestionRemove(name)).safe for name in ("m1", "m3")] == [False, True]

    eventually(shows_it, "only m3 may go")


@on("3.5")
def test_heavy_writes_are_no_divergence(troubled):
    m1, *_ = nodes = list(troubled.found(3).nodes.values())
    with writing_hard(nodes):
        looks = [look(m1) for _ in range(10)]
        looks += [read(paste(m1, "json") + etcdctl(nodes, "endpoint", "hashkv", "-w", "json")) for _ in range(10)]
    assert len({it.revision for evidence in looks for it in evidence.endpoints if it.raft_term}) > 3
    assert [evidence.to_json() for evidence in looks if named_by("data-diverged", evidence)] == []


@contextlib.contextmanager
def writing_hard(nodes):
    """etcdctl's own load test, in which 200 clients try for 1,000 writes a second."""
    command = [ROOT / "target/etcd/3.4/etcdctl", f"--endpoints={nodes[0].client_url}", "check", "perf", "--load=m"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env={}) as load:
        try:
            eventually(lambda: int(nodes[0].post("maintenance/status")["header"]["revision"]) > 100, "the load")
            yield
        finally:
            load.kill()


@on("3.4")
def test_a_recovery_shuns_the_member_that_a_stored_alarm_names(troubled):
    m1, m2, m3 = nodes = list(troubled.found(3).nodes.values())
    alarm = {"action": "ACTIVATE", "alarm": "CORRUPT", "memberID": troubled.ids[m3]}
    eventually(lambda: m1.post("maintenance/alarm", **alarm), "the alarm is raised")
    for node in nodes:
        eventually(lambda node=node: "CORRUPT" in str(node.post("maintenance/status").get("errors")), "all know of it")
    for form in PASTED:
        eventually(lambda form=form: named_by("corrupt-alarm", read(paste(m1, form))) == ["m3"], form)
    for node in nodes:
        node.stop()

    evidence = look(m1).merge(inspect.read_path(m2.data), inspect.read_path(m3.data))
    evidence = evidence.merge(look(m2), look(m3))
    assert named_by("corrupt-alarm", evidence) == ["m3"]
    recovery = inspect.plan(evidence, ADD).recovery
    ids = [int(troubled.ids[node]) for node in nodes]
    assert (list(recovery.unseen), recovery.survivor, list(recovery.unfit)) == ([ids[0]], ids[1], [ids[2]])


def plan_from_disk(node, version, **options):
    advice = inspect.AdviceOptions(assume_up=True, etcd_version=options.pop("release"))
    return inspect.plan(
        inspect.read_path(node.data), inspect.GoalVersion(version), inspect.PlanOptions(advice=advice, **options)
    )


@pytest.mark.parametrize("line", ["3.4", "3.5"])
@pytest.mark.parametrize("snapshots", [False, True])
@pytest.mark.parametrize("content", [None, "key", "request"])
def test_v2_content_blocks_the_upgrade_if_3_6_dies_of_it(troubled, line, content, snapshots):
    troubled.server_flags |= {"enable-v2": "true"} | ({"snapshot-count": 5} if snapshots else {})
    m1 = troubled.found(1)["m1"]
    release = m1.versions()["etcdserver"]
    if content:
        path, ask = ("v2/keys/a?value=b", troubled.http.put) if content == "key" else ("health", troubled.http.get)
        eventually(lambda: ask(f"{m1.client_url}/{path}").is_success, "the v2 request")
    for _ in range(15):
        eventually(lambda: troubled.write(m1), "a write")
    m1.stop()
    plan = plan_from_disk(m1, "3.6", release=release)

    del troubled.server_flags["enable-v2"]
    for newer in ["3.5", "3.6"]:
        m1.start(line=newer)
        eventually(
            lambda newer=newer: (
                not m1.is_running or (troubled.write(m1) and m1.versions()["etcdcluster"] == f"{newer}.0")
            ),
            newer,
        )
        survives = m1.is_running
        m1.stop()
    # A snapshot takes a request out of the log, and keeps a key.
    assert survives == (content is None or (content == "request" and snapshots))
    assert ("v2-content" in codes(plan.causes)) != survives, plan.to_json()


@pytest.mark.parametrize(("line", "other"), [("3.4", "3.5"), ("3.5", "3.4")])
def test_a_backend_shows_whether_authentication_is_on(found, line, other):
    cluster = found(line, 1)
    m1 = cluster["m1"]
    m1.stop()
    assert inspect.read_path(m1.data).disks[0].auth_enabled is False
    m1.start()
    cluster.enable_auth()
    release = m1.versions()["etcdserver"]
    m1.stop()
    assert inspect.read_path(m1.data).disks[0].auth_enabled is True
    assert "unsupported-auth" in codes(plan_from_disk(m1, other, release=release).causes)
    assert plan_from_disk(m1, other, release=release, allow_unsupported_auth=True).steps
