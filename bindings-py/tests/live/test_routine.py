"""Restarts, peer TLS, defragmenting and recovery on real etcd, while a client writes and with no person."""

import json
import shlex
import socket
import ssl
import subprocess

import pytest
from etcd import PATIENCE, encoded, eventually
from hooked import Hooked
from journeys import declare, peer_tls
from setups import ETCDCTL
from support import ROSTER
from test_applying import assert_voters

LINES = ["3.4", "3.5", "3.6", "3.7"]
BUMP = " --bump-revision=1000000000 --mark-compacted"
# Under the same name, a run takes over the lock of the one that was killed.
UNATTENDED = ["--yes", f"--timeout={PATIENCE}", "--progress=json", "--holder=test"]


def interrupted(cluster, *goal, command="apply"):
    """Kills the command each time that its hook has run, and goes on with the command that it gave to resume.

    It gives each action that the hook was run for, with the member.
    """
    process, ran = cluster.spawn(command, *goal, *UNATTENDED), []
    for _ in range(40):
        resume = None
        for event in map(json.loads, process.stdout):
            resume = event.get("resume") or event.get("plan", {}).get("resume") or resume
            if event["event"] == "hook-ran":
                ran.append(f"{event['step']['action']} {event['step']['member']}")
                process.kill()
                break
        # On a busy machine, a member that has just started may leave too little known to begin with.
        assert process.wait() in (0, 3, -9)
        if process.returncode == 0:
            return ran
        resumed = [ROSTER, *shlex.split(resume)[1:], *UNATTENDED]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "env": cluster.environment}
        process = cluster.enter_context(subprocess.Popen(resumed, **options))
        cluster.callback(process.kill)
    raise AssertionError(f"it never ends: {ran}")


def starts(node):
    """How often it has run, by its own log."""
    return (node.folder / "log").read_text().count('"starting an etcd server"')


@pytest.mark.parametrize("line", [pytest.param(it, marks=[pytest.mark.soak] * (it != "3.6")) for it in LINES])
def test_a_rolling_restart_that_is_killed_restarts_each_member_once(found, line):
    cluster = found(line, 3, Hooked)
    with cluster.writing():
        cluster.apply("leader", "m2")
        assert cluster.leader().name == "m2"
        restarts = [step for step in interrupted(cluster, "restart") if step.startswith("restart")]
    assert sorted(restarts[:2]) == ["restart m1", "restart m3"]
    assert restarts[2:] == ["restart m2"]
    assert [starts(node) for node in cluster.nodes.values()] == [2, 2, 2]


@pytest.mark.soak
@pytest.mark.parametrize("line", LINES)
def test_peer_tls_holds_once_it_is_turned_on(found, tmp_path, line):
    cluster = found(line, 3, Hooked)
    with cluster.writing():
        peer_tls(cluster, interrupted)
        # No connection from before may be what holds the cluster together.
        for node in cluster.nodes.values():
            node.kill()
        for node in cluster.nodes.values():
            node.start()
    assert_voters(cluster, ["m1", "m2", "m3"])
    context = ssl.create_default_context(cafile=tmp_path / "peer-ca.pem")
    context.load_cert_chain(tmp_path / "peer.pem")
    for node in cluster.nodes.values():
        with socket.create_connection(("127.0.0.1", int(node.peer_url.rsplit(":", 1)[1]))) as plain:
            context.wrap_socket(plain, server_hostname="127.0.0.1").close()


@pytest.mark.soak
@pytest.mark.parametrize("line", LINES)
def test_two_of_three_lost_are_recovered_from(found, line):
    cluster = found(line, 3, Hooked)
    # Only the leader is sure to know that every acknowledged write is committed.
    cluster.apply("leader", "m1")
    with cluster.writing(patience=2):
        cluster["m2"].kill()
        cluster["m3"].kill()
        eventually(lambda: "leader" not in cluster["m1"].post("maintenance/status"), "m1 steps down")
        code, plan = cluster.run("recover", "--lost=m2", "--lost=m3", hook=None)
        assert code == 0
        assert "said to be lost" in plan
        assert "may lose" in plan
        assert cluster.run("recover", "--lost=m2", "--lost=m3")[0] == 1, "nobody has confirmed it"
        assert starts(cluster["m1"]) == 1
        ran = interrupted(cluster, "--lost=m2", "--lost=m3", command="recover")
    assert ran[:2] == ["force-new-cluster m1", "restart m1"]
    assert set(ran[2:]) == {"start m2", "start m3"}
    assert_voters(cluster, ["m1", "m2", "m3"])
    assert [(copy / "data/member/wal").is_dir() for copy in cluster["m1"].folder.glob("before-force.*")] == [True]
    cluster["m1"].stop()
    cluster["m1"].start()
    assert_voters(cluster, ["m1", "m2", "m3"])


@pytest.mark.soak
def test_a_recovery_that_is_typed_again_says_what_it_lacks(found):
    cluster = found("3.6", 3, Hooked)
    cluster["m2"].kill()
    cluster["m3"].kill()
    eventually(lambda: "leader" not in cluster["m1"].post("maintenance/status"), "m1 has no leader")
    typed = ["recover", "--lost=m2", "--lost=m3", *UNATTENDED]
    first = cluster.spawn(*typed)
    assert any(event["event"] == "hook-ran" for event in map(json.loads, first.stdout))
    first.kill()
    eventually(lambda: len(cluster.members()) == 1, "m1 is alone")
    code, output = cluster.run(*typed)
    assert (code, "as NAME=URL" in output, cluster["m1"].pair in output) == (2, True, True)
    assert cluster.run(*typed, *(node.pair for node in cluster.nodes.values()))[0] == 0
    assert_voters(cluster, ["m1", "m2", "m3"])


@pytest.mark.soak
def test_a_second_survivor_is_stopped_and_grown_back(found):
    cluster = found("3.6", 4, Hooked)
    cluster.apply("leader", "m1")
    with cluster.writing(patience=2):
        cluster["m3"].kill()
        cluster["m4"].kill()
        eventually(lambda: not any("leader" in it.post("maintenance/status") for it in cluster.running), "no leader")
        ran = interrupted(cluster, cluster["m1"].pair, cluster["m2"].pair, "--lost=m3", "--lost=m4", command="recover")
    assert ran[:2] in (["stop m2", "force-new-cluster m1"], ["stop m1", "force-new-cluster m2"])
    assert_voters(cluster, ["m1", "m2"])


@pytest.mark.soak
def test_a_file_grows_and_upgrades_a_cluster_and_a_member_moves(found, tmp_path):
    cluster, spec = found("3.6", 1, Hooked), tmp_path / "cluster.yaml"
    members = [{"name": name, "peer-urls": [cluster[name].peer_url]} for name in ("m1", "m2", "m3")]
    spec.write_text(json.dumps({"version": "3.7", "members": members}))
    with cluster.writing():
        cluster.apply("-f", spec)
        cluster["m2"].peer_url = f"http://127.0.0.1:{cluster.claim_port()}"
        cluster.apply("update", "m2", cluster["m2"].peer_url)
    assert_voters(cluster, ["m1", "m2", "m3"])
    assert {node.versions()["etcdcluster"] for node in cluster.running} == {"3.7.0"}
    assert len(cluster.http.get(f"{cluster['m2'].peer_url}/members").json()) == 3


@pytest.mark.soak
def test_members_that_have_their_data_are_started_and_nothing_is_forced(found):
    cluster = found("3.5", 5, Hooked)
    ids = {member["ID"] for member in cluster.members()}
    with cluster.writing(patience=2):
        for name in ("m2", "m3", "m4", "m5"):
            cluster[name].kill()
        eventually(lambda: "leader" not in cluster["m1"].post("maintenance/status"), "m1 has no leader")
        assert cluster.run("recover", "--yes", f"--timeout={PATIENCE}")[0] == 0
    assert len(cluster.running) == 5
    assert {member["ID"] for member in cluster.members()} == ids


@pytest.mark.soak
@pytest.mark.parametrize("line", ["3.5", "3.7"])
def test_the_data_directory_with_the_most_log_is_recovered_from(found, line):
    cluster = found(line, 4, Hooked)
    cluster.apply("leader", "m1")
    endpoints = cluster.options("m1", "m2")
    cluster["m2"].stop()
    for number in range(20):
        cluster["m1"].post("kv/put", key=encoded(f"late/{number}"))
    for name in ("m3", "m4", "m1"):
        cluster[name].stop()

    def recover(*names):
        disks = [f"--from={cluster[name].data}" for name in names]
        pairs = [cluster["m1"].pair, cluster["m2"].pair]
        return cluster.run("recover", *pairs, "--lost=m3", "--lost=m4", "--yes", *disks, *endpoints)

    code, output = recover("m2")
    assert code == 3
    assert "log of m1 has not been read" in output
    assert not cluster.running
    assert recover("m2", "m1")[0] == 0
    assert_voters(cluster, ["m1", "m2"])
    assert cluster["m2"].post("kv/range", key=encoded("late/"), range_end=encoded("late0"))["count"] == "20"


@pytest.mark.soak
def test_a_member_whose_data_is_lost_is_replaced_in_place(found):
    cluster = found("3.6", 3, Hooked)
    spec, old = declare(cluster), cluster.id_of("m3")
    with cluster.writing():
        cluster["m3"].kill()
        eventually(lambda: cluster.run("plan", "-f", spec, "--lost=m3", hook=None)[0] == 0, "m3 is missed")
        assert set(interrupted(cluster, "-f", spec, "--lost=m3")) == {"start m3"}
    assert_voters(cluster, ["m1", "m2", "m3"])
    assert cluster.id_of("m3") != old


class Cramped(Hooked):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.server_flags = {"quota-backend-bytes": 4 << 20}


@pytest.mark.soak
@pytest.mark.parametrize("line", LINES)
def test_a_full_cluster_takes_writes_again_once_it_has_room(found, line):
    cluster = found(line, 3, Cramped)
    node = cluster["m1"]

    def fill(times):
        for _ in range(times):
            node.post("kv/put", key=encoded("big"), value=encoded("x" * 20_000))

    assert cluster.apply("defrag").count("Done:") == 4, "three with nothing to gain, and a move of leadership"
    with pytest.raises(AssertionError, match="database space exceeded"):
        fill(1000)
    # Defragmenting packs the pages a little better, and that must not be enough.
    cluster.server_flags["quota-backend-bytes"] = 3 << 20
    for member in cluster.running:
        member.write_flags()
    cluster.apply("restart")
    code, output = cluster.run("apply", "defrag", "--yes")
    assert code == 1
    assert "would be raised again" in output
    assert node.post("maintenance/alarm")["alarms"]

    node.post("kv/compaction", revision=node.post("maintenance/status")["header"]["revision"], physical=True)
    cluster.apply("defrag")
    assert "alarms" not in node.post("maintenance/alarm")
    assert all(int(it.post("maintenance/status")["dbSize"]) < 2 << 20 for it in cluster.running)
    fill(1)


@pytest.mark.soak
def test_the_commands_for_a_snapshot_found_another_cluster_with_its_keys(found, tmp_path):
    cluster, snapshot = found("3.4", 3, Hooked), tmp_path / "back up.db"
    before = cluster["m1"].post("kv/put", key=encoded("saved"))["header"]
    subprocess.run(
        [ETCDCTL, f"--endpoints={cluster['m1'].client_url}", "snapshot", "save", snapshot], check=True, env={}
    )
    assert cluster.run("recover", "--snapshot", snapshot, hook=None)[0] == 1, "the cluster is healthy"
    for node in cluster.nodes.values():
        node.kill()

    restore = subprocess.run(
        [ROSTER, "recover", "--snapshot", snapshot, "--json"], check=True, stdout=subprocess.PIPE, env={}
    )
    for name, command in json.loads(restore.stdout)["commands"].items():
        node = cluster[name]
        # The only etcdctl that the tests have is from before these two flags.
        assert command.endswith(BUMP)
        subprocess.run(
            ["/bin/sh", "-c", command.removesuffix(BUMP)], check=True, cwd=node.folder, env={"PATH": ETCDCTL.parent}
        )
        node.data.rename(node.folder / "old")
        (node.folder / f"{name}.restored").rename(node.data)
        node.start()
    after = eventually(lambda: cluster["m3"].post("kv/range", key=encoded("saved")), "m3 serves")
    assert after["count"] == "1"
    assert after["header"]["cluster_id"] != before["cluster_id"]
    assert_voters(cluster, ["m1", "m2", "m3"])


@pytest.mark.soak
def test_a_survivor_that_runs_is_recovered_from_with_authentication_on(found):
    cluster = found("3.6", 3, Hooked)
    cluster.apply("leader", "m1")
    etcdctl = [ETCDCTL, f"--endpoints={cluster['m1'].client_url}"]
    for words in ("put kept yes", "user add root:secret", "user grant-role root root", "auth enable"):
        subprocess.run([*etcdctl, *words.split()], check=True, env={})
    cluster["m2"].kill()
    cluster["m3"].kill()
    recover = ["recover", "--user=root:secret", "--lost=m2", "--lost=m3", "--yes"]
    code, output = cluster.run(*recover)
    assert code == 3
    assert "data directory with --from" in output
    assert cluster.run(*recover, f"--from={cluster['m1'].data}", f"--timeout={PATIENCE}")[0] == 0
    assert len(cluster.running) == 3
    read = [ETCDCTL, f"--endpoints={cluster['m3'].client_url}", "--user=root:secret", "get", "kept"]
    assert subprocess.run(read, check=True, env={}, stdout=subprocess.PIPE).stdout == b"kept\nyes\n"
