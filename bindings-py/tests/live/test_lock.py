"""The lock on real etcd."""

import json
import signal
import subprocess
import time

import pytest
from etcd import encoded, eventually
from hooked import Hooked
from test_applying import LINES, assert_voters

pytestmark = pytest.mark.soak
PATIENT = ["--command-timeout=20s"]
LEASE_SECONDS = 15


@pytest.mark.parametrize("line", LINES)
def test_the_lock_outlives_a_slow_hook_and_turns_others_away(found, roster, line):
    cluster = found(line, 1, Hooked)
    hook = cluster.hook_that("touch began; until [ -e go ]; do sleep 0.2; done")
    first = cluster.spawn("apply", "add", cluster["m2"].pair, "--yes", "--holder=the first run", *PATIENT, hook=hook)
    eventually((hook.parent / "began").exists, "the hook runs")

    began = time.monotonic()
    code, output = cluster.run("apply", "add", cluster["m2"].pair, "--yes", *PATIENT)
    assert (code, "The lock is held by the first run." in output) == (1, True)
    assert time.monotonic() - began > LEASE_SECONDS
    status = roster("status", "--json", *cluster.options(), *PATIENT)
    assert status.json["lock"] == cluster.lock() == {"holder": "the first run", "stopping": []}
    assert "held by the first run" in roster("status", *cluster.options(), *PATIENT).out

    (hook.parent / "go").touch()
    assert first.wait() == 0
    assert cluster.lock() is None
    assert_voters(cluster, ["m1", "m2"])


def test_a_run_ends_when_its_key_is_deleted(found):
    cluster = found("3.6", 1, Hooked)
    run = cluster.spawn("apply", "add", cluster["m2"].pair, "--yes", "--progress=json", *PATIENT, hook=None)
    events = map(json.loads, run.stdout)
    assert any(event["event"] == "yours" for event in events)
    cluster["m1"].post("kv/deleterange", key=encoded("/raft-roster/lock"))
    assert (list(events)[-1]["code"], run.wait()) == ("lock-lost", 1)


def test_ctrl_c_at_the_question_leaves_no_key(found):
    cluster = found("3.6", 1, Hooked)
    run = cluster.spawn("apply", "add", cluster["m2"].pair, *PATIENT, stdin=subprocess.PIPE)
    assert any("To resume" in line for line in run.stdout)
    assert cluster.lock()
    run.send_signal(signal.SIGINT)
    assert (run.wait(), cluster.lock()) == (130, None)


def test_under_an_alarm_it_says_so_and_asks(found):
    cluster = found("3.5", 3, Hooked)
    cluster["m1"].post("maintenance/alarm", action="ACTIVATE", memberID=str(cluster.id_of("m1")), alarm="NOSPACE")
    code, output = cluster.run("apply", "remove", "m3", *PATIENT)
    assert (code, len(cluster.members())) == (1, 3)
    assert output.index("database space exceeded") < output.index("Carry this out?")
    assert "will not take the lock" not in cluster.run("apply", "remove", "m3", "--no-lock", *PATIENT)[1]
    assert "will not take the lock" in cluster.apply("remove", "m3")
    assert_voters(cluster, ["m1", "m2"])


def test_a_user_who_may_not_write_the_key_still_swaps(found):
    cluster = found("3.6", 1, Hooked)
    cluster["m1"].post("auth/user/add", name="upgrader", password="secret")
    cluster.enable_auth()
    cluster.client_options = {"user": "upgrader", "password": "secret"}
    output = cluster.apply("version", "3.7", "--allow-downtime")
    assert "will not take the lock (etcdserver: permission denied)" in output
    assert cluster["m1"].versions()["etcdcluster"] == "3.7.0"
