"""`status` for monitors, and `watch` with and without repair, on real etcd."""

import datetime
import os
import re
import shutil
import signal

import pytest
import trustme
from etcd import Cluster, encoded, eventually
from hooked import LOCAL_HOOK, Hooked
from support import ROOT
from test_applying import assert_voters
from watching import Watcher, declare, samples

SOAK = [pytest.param(line, marks=pytest.mark.soak) for line in ("3.4", "3.6", "3.7")]


def wipe(node):
    node.kill()
    shutil.rmtree(node.data)


def has_voters(cluster, names, without):
    members = cluster.members(cluster[names[0]])
    voters = [member.get("name") for member in members if not member.get("isLearner") and int(member["ID"]) != without]
    return len(members) == len(names) and set(voters) == set(names)


class Cramped(Cluster):
    """Its quota is 2 MiB, and its members' certificate has 9 days and some hours left."""

    def _certify(self):
        authority, now = trustme.CA(), datetime.datetime.now(datetime.UTC)
        context = super()._certify()
        certificate = authority.issue_cert("127.0.0.1", not_after=now + datetime.timedelta(days=9, hours=12))
        certificate.private_key_and_cert_chain_pem.write_to_path(self.server_flags["cert-file"])
        authority.cert_pem.write_to_path(self.client_options["cacert"], append=True)
        authority.configure_trust(context)
        self.server_flags["quota-backend-bytes"] = 2 << 20
        return context


@pytest.mark.parametrize("line", ["3.5", "3.6", SOAK[0], SOAK[2]])
def test_status_warns_of_the_quota_and_of_a_certificate(found, roster, line):
    cluster = found(line, 1, Cramped, tls=True)
    status = lambda *more: roster("status", *cluster.options(), "--command-timeout=60s", *more)  # noqa: E731
    assert "database-near-quota" not in status("--json").findings

    def fill():
        cluster["m1"].post("kv/put", key=encoded("ballast"), value=encoded("x" * 100_000))
        return int(cluster["m1"].post("maintenance/status")["dbSize"]) > 1.7 * (1 << 20)

    eventually(fill, "the database is nearly full")
    done = status("--json")
    assert done.json["members"][0]["db_quota"] == 2 << 20
    messages = {finding["code"]: finding["message"] for finding in done.json["findings"]}
    assert "of its quota of 2.0 MiB" in messages["database-near-quota"]
    assert messages["certificate-expiring"].endswith(f"at {cluster['m1'].client_url} expires in 9 days.")
    left = {key: value for key, value in samples(status("--format=prometheus").out).items() if "certificate" in key}
    assert {re.search(r'kind="(\w+)"', key)[1] for key in left if "kind=" in key} == {"server", "client", "authority"}


@pytest.mark.parametrize("line", ["3.5", *SOAK])
def test_a_watcher_reports_a_failure_and_two_that_repair_restart_and_replace(found, line):
    cluster = found(line, 3, Hooked)
    names, id = ["m1", "m2", "m3"], cluster.id_of("m3")
    plain = Watcher(cluster, hook=None)
    eventually(lambda: plain.get("/health").status_code == 200, "the cluster is fine")
    assert [plain.get("/").status_code, cluster.http.post(plain.url + "/health").status_code] == [404, 405]

    with cluster.writing():
        cluster["m3"].kill()
        plain.wait_for("Z warning member-down: m3 is down")
        m3 = f'{{id="{id:x}",name="m3"}}'
        eventually(lambda: f"roster_member_heard_by_leader{m3} 0" in plain.get("/metrics").text, "m3 is silent")
        seen = samples(plain.get("/metrics").text)
        assert [seen[key] for key in ("roster_has_quorum", "roster_failure_tolerance", f"roster_member_up{m3}")] == [
            1,
            0,
            0,
        ]
        assert seen['roster_findings{code="member-down",severity="warning",background="false"}'] == 1
        assert not cluster["m3"].is_running

        file = declare(cluster, names)
        patient = Watcher.repairing(cluster, file, dead_after="1h")
        plain.wait_for("cleared member-down")
        assert cluster.id_of("m3") == id
        patient.process.terminate()
        assert patient.process.wait() == 128 + signal.SIGTERM

        pair = [Watcher.repairing(cluster, file) for _ in range(2)]
        wipe(cluster["m3"])
        eventually(lambda: has_voters(cluster, names, without=id), "m3 is replaced")
        assert_voters(cluster, names)
    logs = "".join(watcher.log for watcher in pair)
    assert "m3 has no data" in logs
    assert logs.count("start m3 with an empty data directory") == 1

    # Every metric that an alert rests on is one that is served.
    served = "".join(watcher.get("/metrics").text for watcher in pair) + str(seen)
    rules = (ROOT / "cli/prometheus/alerts.yml").read_text()
    assert {name for name in re.findall(r"roster_\w+", rules) if name not in served} <= {"roster_repair_holds"}


@pytest.mark.parametrize("line", ["3.6", pytest.param("3.5", marks=pytest.mark.soak)])
def test_a_killed_watcher_is_resumed_and_a_spare_stands_in(found, tmp_path, line):
    cluster = found(line, 3, Hooked)
    id, file = cluster.id_of("m3"), declare(cluster, ["m1", "m2", "m3"], ["s1"])
    # m3's machine is gone. The first time that the spare is to start, the hook kills the watcher instead.
    hook = tmp_path / "hook"
    hook.write_text(f"""#!/bin/sh
[ "$ROSTER_MEMBER" != m3 ] || {{ echo no route to host; exit 1; }}
mkdir '{tmp_path}/once' 2> /dev/null && exec kill -KILL $PPID
exec '{LOCAL_HOOK}'
""")
    hook.chmod(0o755)
    with cluster.writing():
        first = Watcher.repairing(cluster, file, hook=hook)
        wipe(cluster["m3"])
        eventually(lambda: first.process.poll() == -signal.SIGKILL, "the watcher is killed")
        assert [member.get("isLearner", False) for member in cluster.members()].count(True) == 1
        second = Watcher.repairing(cluster, file, dead_after="1h", hook=hook)
        eventually(lambda: has_voters(cluster, ["m1", "m2", "s1"], without=id), "the spare votes")
        assert_voters(cluster, ["m1", "m2", "s1"])
    assert re.findall(r"Z repair ([a-z-]+):", second.log)[0] == "join"


class Hidden(Hooked):
    """m3 advertises a client URL at which nothing listens."""

    def __getitem__(self, name):
        is_new, node = name not in self.nodes, super().__getitem__(name)
        if is_new and name == "m3":
            node.flags = {"advertise-client-urls": f"http://127.0.0.1:{self.claim_port()}"}
            node.write_flags()
        return node

    def options(self, *_):
        return super().options("m1", "m2")


def test_a_member_that_only_the_watcher_cannot_reach_is_left_alone_until_it_hangs(found):
    cluster = found("3.6", 3, Hidden)
    id = cluster.id_of("m3")

    def is_led_by_another():
        if cluster.leader() is not cluster["m3"]:
            return True
        cluster["m3"].post("maintenance/transfer-leadership", targetID=str(cluster.id_of("m1")))
        return False

    eventually(is_led_by_another, "m3 does not lead")
    watcher = Watcher.repairing(cluster, declare(cluster, ["m1", "m2", "m3"]), dead_after="1h", hook="true")
    watcher.wait_for("m3 does not answer this machine, though the leader hears from it")
    looks = lambda: int(re.search(r"^roster_watch_looks_total (\d+)", watcher.get("/metrics").text, re.MULTILINE)[1])  # noqa: E731
    eventually(lambda: looks() > 25, "there have been looks for several times --settle")
    metrics = watcher.get("/metrics").text
    assert f'roster_member_heard_by_leader{{id="{id:x}",name="m3"}} 1' in metrics
    assert 'roster_repair_holds{code="not-proven-dead"} 1' in metrics
    assert "Z repair " not in watcher.log
    os.kill(cluster["m3"].pid, signal.SIGSTOP)
    watcher.wait_for("Z repair restart: Start m3")
