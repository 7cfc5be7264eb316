"""The lock on real etcd."""

import functools
import json
import re
import shlex
import signal
import subprocess
import time

import pytest
from etcd import encoded, eventually
from hooked import Hooked, HookedNode
from setups import ETCDCTL, ShortJwts
from support import ROSTER
from test_applying import LINES, Operator, assert_voters

from raft_roster import inspect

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
    assert output.index("database space exceeded") < output.index("Carry this out without the lock?")
    assert "refuses to write the lock" not in cluster.run("apply", "remove", "m3", "--no-lock", *PATIENT)[1]
    assert "refuses to write the lock" in cluster.apply("remove", "m3")
    assert_voters(cluster, ["m1", "m2"])


def test_a_user_who_may_not_write_the_key_still_swaps(found):
    cluster = found("3.6", 1, Hooked)
    cluster["m1"].post("auth/user/add", name="upgrader", password="secret")
    cluster.enable_auth()
    cluster.client_options = {"user": "upgrader", "password": "secret"}
    output = cluster.apply("version", "3.7", "--allow-downtime")
    assert "refuses to write the lock (etcdserver: permission denied)" in output
    assert cluster["m1"].versions()["etcdcluster"] == "3.7.0"


def test_a_hook_may_ask_about_the_stop_that_it_was_given_and_no_other(found):
    cluster = found("3.6", 3, Hooked)
    check = shlex.join([str(ROSTER), "check", "stop", *cluster.options("m1", "m2", "m3"), *PATIENT])
    asks = f"for m in m1 m2 m3; do {check} $m; echo $ROSTER_MEMBER $m $? >> codes; done"
    hook = cluster.hook_that(f"{asks}; {check} $ROSTER_MEMBER --reserve=1h; echo $? >> reserved")
    assert cluster.run("apply", "version", "3.7", "--yes", *PATIENT, hook=hook)[0] == 0
    codes = [line.split() for line in (hook.parent / "codes").read_text().splitlines()]
    assert len(codes) == 9
    assert all(code == ("0" if ordered == asked else "1") for ordered, asked, code in codes)
    assert (hook.parent / "reserved").read_text().split() == ["1"] * 3, "the run would not wait for such a drain"
    assert cluster.lock() is None


def test_two_drains_do_not_both_get_a_yes_and_the_other_can_wait(found):
    cluster = found("3.5", 3, Hooked)
    drains = {it: cluster.spawn("check", "stop", it, "--reserve=1h", *PATIENT, hook=None) for it in ("m2", "m3")}
    first, second = sorted(drains, key=lambda name: drains[name].wait())
    assert (drains[first].returncode, drains[second].returncode) == (0, 1)
    assert [int(id, 16) for id in cluster.lock()["stopping"]] == [cluster.id_of(first)]

    cluster[first].stop()
    waiting = cluster.spawn("check", "stop", second, "--wait=3m", "--reserve=20s", hook=None, stderr=subprocess.PIPE)
    assert "held by a drain" in waiting.stderr.readline()
    cluster["m1"].post("kv/deleterange", key=encoded("/raft-roster/lock"))
    assert any("held by" not in line for line in waiting.stderr)
    assert waiting.poll() is None
    cluster[first].start()
    assert waiting.wait() == 0
    assert [int(id, 16) for id in cluster.lock()["stopping"]] == [cluster.id_of(second)]
    eventually(lambda: cluster.lock() is None, "the reservation lapses")


def test_a_reservation_is_given_back_with_the_commands_that_are_printed(found):
    cluster = found("3.6", 3, Hooked)

    def reserve(name, code):
        """Gives the command in the answer."""
        exited, output = cluster.run("check", "stop", name, "--reserve=1h", *PATIENT, hook=None)
        assert exited == code
        return [ETCDCTL, *cluster.options(), *re.search("`etcdctl (.*?)`", output)[1].split()]

    first = reserve("m2", 0)
    subprocess.run(first, check=True, env={})
    assert cluster.lock() is None
    reserve("m3", 0)
    subprocess.run(first, env={})
    assert cluster.lock(), "a drain cannot give back the reservation of another"
    subprocess.run(reserve("m2", 1), check=True, env={})
    assert cluster.lock() is None


def test_a_key_that_was_put_by_hand_freezes_the_cluster(found):
    cluster = found("3.6", 3, Hooked)
    cluster["m1"].post("kv/put", key=encoded("/raft-roster/lock"), value=encoded("the \x1b[2Jchange freeze"))
    for arguments in (["check", "stop", "m2", "--wait=2s"], ["apply", "remove", "m2", "--yes", "--timeout=5s"]):
        code, output = cluster.run(*arguments, *PATIENT, hook=None)
        assert (code, "change freeze" in output, "\x1b" in output) == (1, True, False)
    cluster.apply("remove", "m2", "--no-lock")


class GatewayNode(HookedNode):
    @functools.cached_property
    def http_url(self):
        return f"http://127.0.0.1:{self.cluster.claim_port()}"

    def settings(self):
        return super().settings() | {"listen-client-http-urls": self.http_url}


class Gateway(Hooked, ShortJwts):
    """The command is given only a port without gRPC, and its token keeps expiring."""

    node_type = GatewayNode

    def options(self, *_):
        return [f"--endpoints={self['m1'].http_url}", "--no-discovery", *super().options()[1:]]


def test_the_lock_is_kept_through_the_gateway_while_tokens_expire(found):
    cluster = found("3.6", 1, Gateway)
    cluster.enable_auth()
    hook = cluster.hook_that(f"sleep {LEASE_SECONDS + 5}; touch slept; until [ -e go ]; do sleep 0.2; done")
    run = cluster.spawn("apply", "version", "3.7", "--yes", "--allow-downtime", *PATIENT, hook=hook)
    eventually((hook.parent / "slept").exists, "the hook has slept")
    assert len(cluster.lock()["stopping"]) == 1
    (hook.parent / "go").touch()
    assert (run.wait(), cluster.lock()) == (0, None)


class GrpcOnly(Hooked):
    node_type = GatewayNode


def test_a_restart_that_is_refused_on_grpc_ports_works_as_the_refusal_says(found):
    cluster = found("3.6", 3, GrpcOnly)
    code, output = cluster.run("apply", "restart", "m2", "--yes", *PATIENT)
    assert (code, "HTTP URL to --endpoints" in output) == (3, True)
    before = cluster["m2"].pid
    cluster.apply("restart", "m2", *(f"--endpoints={node.http_url}" for node in cluster.running))
    assert cluster["m2"].pid != before


def test_python_keeps_the_lock_while_a_callback_blocks(found):
    cluster, holders = found("3.5", 1, Hooked), []

    class Slow(Operator):
        def start(self, name, flags):
            time.sleep(LEASE_SECONDS + 5)
            holders.append(cluster.lock()["holder"])
            cluster[name].start(flags)

    Slow(cluster).reach(inspect.GoalAdd(cluster["m2"].pair))
    assert (holders[0].startswith("Python on"), cluster.lock()) == (True, None)
