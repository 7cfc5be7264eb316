"""`apply --hook` on real etcd, with no person."""

import hashlib
import json
import subprocess
from pathlib import Path

import pytest
from etcd import PASSWORD, encoded, eventually
from hooked import Hooked
from supervisors import StaticPods, Units
from test_applying import LINES, assert_voters

PATIENT = "--command-timeout=20s"
soak = pytest.mark.soak
every_hook = pytest.mark.parametrize("setup", [Hooked, StaticPods, Units])


def run_hook(cluster, action, member, member_id="", data="keep", flags=""):
    step = {"ACTION": action, "MEMBER": member, "MEMBER_ID": member_id, "DATA": data, "FLAGS": flags}
    step = {f"ROSTER_{name}": value for name, value in (step | {"HOST": "127.0.0.1", "VERSION": ""}).items()}
    return subprocess.run([cluster.hook], env=cluster.environment | step, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("setup", [Hooked, StaticPods, pytest.param(Units, marks=soak)])
def test_a_member_is_replaced_and_the_cluster_upgraded(found, setup):
    cluster = found("3.6", 1, setup)
    with cluster.writing():
        cluster.apply("replace", "m1", cluster["m2"].pair)
        assert not cluster["m1"].is_running
        assert_voters(cluster, ["m2"])
        cluster.apply("version", "3.7", "--allow-downtime")
    assert cluster["m2"].versions()["etcdcluster"] == "3.7.0"
    assert cluster.lock() is None


@soak
@every_hook
def test_a_hook_that_is_run_again_keeps_the_newcomer_and_its_data(found, setup):
    cluster = found("3.6", 3, setup)
    old, node = f"{cluster.id_of('m3'):x}", cluster["m3"]
    code, output = cluster.run("apply", "replace", "m3", node.pair, "--yes", "--progress=json", PATIENT)
    events = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    start = next(it["step"] for it in events if it["event"] == "hook-ran" and it["step"]["data"] == "empty")
    wal = next(node.data.glob("member/wal/*.wal")).stat().st_ino

    flags = "\n".join(f"--{flag}={value}" for flag, value in start["flags"].items())
    assert (code, run_hook(cluster, "start", "m3", start["member_id"], "empty", flags).returncode) == (0, 0)
    assert run_hook(cluster, "stop", "m3", old, "").returncode == 0
    assert (node.is_running, next(node.data.glob("member/wal/*.wal")).stat().st_ino) == (True, wal)
    assert len(list(node.data.parent.glob("**/set-aside.*/**/wal"))) == 1


@soak
@every_hook
def test_a_forced_cluster_keeps_a_copy_and_not_the_flag(found, setup):
    cluster = found("3.6", 2, setup)
    assert run_hook(cluster, "stop", "m2", data="").returncode == 0
    assert run_hook(cluster, "force-new-cluster", "m1").returncode == 0
    eventually(lambda: len(cluster.members(cluster["m1"])) == 1, "m1 is alone")
    eventually(lambda: cluster["m1"].post("kv/put", key=encoded("forced")), "m1 serves")
    assert run_hook(cluster, "restart", "m1", flags="--force-new-cluster=false").returncode == 0
    assert len(list(cluster.folder.glob("**/before-force.*/**/wal"))) == 1

    eventually(lambda: cluster["m1"].post("kv/put", key=encoded("restarted")), "m1 serves")
    cluster.apply("add", cluster["m3"].pair)
    assert run_hook(cluster, "restart", "m1").returncode == 0
    eventually(lambda: cluster["m1"].post("kv/put", key=encoded("grown")), "m1 serves")
    assert_voters(cluster, ["m1", "m3"])


@soak
@every_hook
def test_a_release_that_is_missing_stops_no_member(found, setup):
    cluster = found("3.7", 1, setup)
    started = cluster["m1"].post("maintenance/status")["raftTerm"]
    code, output = cluster.run("apply", "version", "3.8.0", "--yes", "--allow-downtime", PATIENT)
    assert (code, "no etcd 3.8.0" in output or "no such image" in output) == (1, True)
    assert cluster["m1"].post("maintenance/status")["raftTerm"] == started


def test_a_failing_hook_ends_the_run_with_its_output(found):
    cluster = found("3.6", 1, Hooked)
    cluster.enable_auth()
    add = ["apply", "add", cluster["m2"].pair, "--yes", PATIENT]
    hook = cluster.hook_that(r"cat > step; env > variables; printf 'no \033[2Jdisk\n' >&2; exit 7")
    secrets = {"ETCDCTL_USER": f"root:{PASSWORD}", "ETCDCTL_PASSWORD": PASSWORD}
    code, output = cluster.run(*add, hook=hook, variables=secrets)
    assert (code, "exit status: 7" in output, r"no \x1b[2Jdisk" in output) == (1, True, True)
    (learner,) = (member for member in cluster.members() if member.get("isLearner"))
    variables, step = (hook.parent / "variables").read_text(), (hook.parent / "step").read_text()
    assert PASSWORD not in variables + step
    assert int(json.loads(step)["member_id"], 16) == int(learner["ID"])
    expected = ["ROSTER_ACTION=start", "ROSTER_MEMBER=m2", "ROSTER_HOST=127.0.0.1", "ROSTER_DATA=empty", "--name=m2"]
    assert set(expected) <= set(variables.splitlines())
    assert cluster.lock() is None

    assert cluster.run(*add, hook=cluster.folder / "missing")[0] == 2
    code, output = cluster.run(*add, "--once", "--json", hook=None)
    assert (code, json.loads(output[output.index("{\n") :])["steps"][0]["action"]) == (4, "start")


@soak
def test_an_overdue_hook_is_ended_with_its_children(found):
    cluster = found("3.6", 1, Hooked)
    hook = cluster.hook_that("trap '' TERM; echo stuck; sleep 600 & echo $! > child; wait")
    code, output = cluster.run("apply", "add", cluster["m2"].pair, "--yes", "--timeout=15s", PATIENT, hook=hook)
    assert (code, "took more than 15 s" in output, "| stuck" in output) == (1, True, True)
    child = Path("/proc", (hook.parent / "child").read_text().strip(), "cmdline")
    assert not child.exists() or not child.read_text()


@soak
def test_a_hook_that_does_nothing_is_not_believed(found):
    cluster = found("3.6", 1, Hooked)
    add = ["apply", "add", cluster["m2"].pair, "--yes", "--timeout=15s", PATIENT]
    assert cluster.run(*add, hook="true")[0] == 3
    assert [member.get("isLearner") for member in cluster.members()].count(True) == 1


@soak
def test_an_upgrade_can_stop_while_rollback_is_plain(found):
    cluster = found("3.5", 3, Hooked)
    code, _ = cluster.run("apply", "version", "3.6", "--yes", "--no-irreversible", PATIENT)
    assert (code, sorted(node.versions()["etcdserver"][:3] for node in cluster.running)) == (1, ["3.5", "3.6", "3.6"])
    cluster.apply("version", "3.5")
    assert [node.versions()["etcdserver"][:3] for node in cluster.running] == ["3.5"] * 3


@pytest.mark.parametrize("line", [pytest.param(line, marks=[soak] * (line != "3.5")) for line in LINES])
def test_a_backup_holds_what_was_there_before_the_first_step(found, roster, line):
    cluster = found(line, 1, Hooked, tls=True)
    value = b"a value that takes many messages " * 20_000
    cluster["m1"].post("kv/put", key=encoded("large"), value=encoded(value.decode()))
    cluster.enable_auth()
    add = ["apply", "add", cluster["m2"].pair, "--yes", "--once", PATIENT]
    assert cluster.run(*add, f"--backup={cluster.folder}/m1.log/below", hook=None)[0] == 2
    assert len(cluster.members()) == 1

    assert cluster.run(*add, f"--backup={cluster.folder}/backups", hook=None)[0] == 4
    (snapshot,) = (cluster.folder / "backups").iterdir()
    content = snapshot.read_bytes()
    assert (hashlib.sha256(content[:-32]).digest(), value in content) == (content[-32:], True)
    assert snapshot.stat().st_mode & 0o077 == 0
    assert (len(roster("status", "--json", "--from", snapshot).json["members"]), len(cluster.members())) == (1, 2)


@soak
def test_nothing_is_changed_after_a_backup_that_etcd_refuses(found):
    cluster = found("3.6", 1, Hooked)
    cluster["m1"].post("auth/user/add", name="upgrader", password="secret")
    cluster.enable_auth()
    cluster.client_options = {"user": "upgrader", "password": "secret"}
    upgrade = ["apply", "version", "3.7", "--yes", "--allow-downtime", f"--backup={cluster.folder}/backups", PATIENT]
    code, output = cluster.run(*upgrade)
    assert (code, "The backup failed" in output, list((cluster.folder / "backups").iterdir())) == (1, True, [])
    assert cluster["m1"].versions()["etcdcluster"] == "3.6.0"


@every_hook
def test_a_newcomer_does_not_displace_a_member_that_is_still_listed(found, setup):
    cluster = found("3.6", 1, setup)
    old = "http://127.0.1.1:2380" if setup is Units else cluster["m1"].peer_url
    new = f"http://127.0.0.1:{cluster.claim_port()}"
    flags = f"--name=m1\n--initial-advertise-peer-urls={new}\n--initial-cluster=m1={old},m1={new}"
    done = run_hook(cluster, "start", "m1", member_id="abc123", data="empty", flags=flags)
    assert done.returncode == 1
    assert "still in the cluster" in done.stderr
    assert_voters(cluster, ["m1"])
