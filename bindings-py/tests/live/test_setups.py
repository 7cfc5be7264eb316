"""The command against etcd as people run it."""

import datetime
import subprocess
import time

import pytest
import setups
import trustme
from etcd import PATIENCE, Cluster, encoded, eventually
from test_applying import LINES, Operator, assert_version, assert_voters, on
from test_asking import names, until

from raft_roster import inspect

EVERYONE = {"m1", "m2", "m3"}


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


def assert_seen_whole(roster, cluster, source):
    done = until(roster, ["status", *source], 0, lambda done: names(done, True) == EVERYONE)
    assert {m["name"]: int(m["id"], 16) for m in done.json["members"]} == {n: cluster.id_of(n) for n in EVERYONE}
    assert [(m["binary_version"][:3], m["errors"]) for m in done.json["members"]] == [(cluster.line, [])] * 3
    return done.json


def remove(roster, cluster, source, name):
    """On a busy machine the first look can find a member silent, and refuse."""
    done = until(roster, ["apply", "remove", f"{cluster.id_of(name):x}", "--yes", f"--timeout={PATIENCE}", *source], 0)
    eventually(lambda: name not in [member["name"] for member in cluster.members(cluster["m1"])], f"{name} is gone")
    return done


@on("3.5")
def test_kubeadm(found, roster, line):
    cluster = found(line, 3, setups.Kubeadm)
    assert assert_seen_whole(roster, cluster, cluster.options())["cluster_version"] == f"{line}.0"
    remove(roster, cluster, cluster.options(), "m3")


@pytest.mark.parametrize("line", [pytest.param(it, marks=[pytest.mark.soak] * (it == "3.6")) for it in LINES[1:]])
def test_k3s(found, roster, line):
    cluster = found(line, 3, setups.K3s)
    assert assert_seen_whole(roster, cluster, cluster.options())["cluster_version"] == f"{line}.0"
    remove(roster, cluster, cluster.options(), "m3")


def test_k3s_goes_up_a_line_and_back(found):
    cluster = found("3.5", 3, setups.K3s)
    for line in ("3.6", "3.5"):
        Operator(cluster).reach(inspect.GoalVersion(line))
        assert_version(cluster, line)


def test_a_port_with_only_the_gateway(found, roster):
    cluster = found("3.6", 1, setups.K3s)
    source = [f"--endpoints={cluster['m1'].http_url}", "--no-discovery", *flags(cluster.client_options)]
    until(roster, ["status", *source], 0, lambda done: names(done, True) == {"m1"})
    roster("apply", "add", cluster["m2"].pair, "--yes", "--timeout=5s", "--command-timeout=1m", *source)
    assert [member.get("isLearner") for member in cluster.members()].count(True) == 1


def test_3_4_without_its_gateway(found, roster):
    cluster = found("3.4", 3, setups.ConfigFile)
    assert cluster.http.post(f"{cluster['m1'].client_url}/v3/cluster/member/list", json={}).status_code == 404
    assert_seen_whole(roster, cluster, cluster.options())
    remove(roster, cluster, cluster.options(), "m3")


@on("3.6")
def test_bitnami(found, roster, line):
    cluster = found(line, 3, setups.Bitnami)
    assert_seen_whole(roster, cluster, cluster.options())
    assert cluster.service_connections == 0
    service = [f"--endpoints={cluster.service_url}"]
    for _ in range(3):
        assert_seen_whole(roster, cluster, service)
    remove(roster, cluster, service, "m3")


@pytest.mark.parametrize("setup", [setups.ShortTokens, setups.ShortJwts])
@on("3.4")
def test_a_token_that_expires_is_renewed(found, line, setup):
    """On this 3.4 only a change checks the token, which has expired by the time that the learner can be promoted."""

    class Slow(Operator):
        def start(self, name, flags):
            time.sleep(4)
            super().start(name, flags)

    cluster = found(line, 1, setup)
    cluster.enable_auth()
    Slow(cluster).reach(inspect.GoalAdd(cluster["m2"].pair))
    assert_voters(cluster, ["m1", "m2"])


@on("3.7")
def test_a_certificate_is_a_user(found, roster, line):
    cluster = found(line, 3, setups.Intermediate)
    endpoint, cacert, *_ = cluster.options()
    as_root = {"cacert": cluster.client_options["cacert"]} | cluster.issue("root", common_name="root")

    def is_auth_on():
        reports = inspect.Client([cluster["m1"].client_url], **as_root).ask().endpoints
        return {report.auth_enabled for report in reports} - {None}

    assert eventually(is_auth_on, "an answer") == {False}
    cluster.enable_auth()
    eventually(lambda: is_auth_on() == {True}, "authentication is seen to be on")
    stranger = [endpoint, cacert, *flags(cluster.issue("stranger", common_name="stranger"))]
    assert roster("apply", "remove", "m3", "--yes", "--timeout=20s", *stranger).code != 0
    assert_seen_whole(roster, cluster, [endpoint, *flags(as_root)])
    remove(roster, cluster, [endpoint, *flags(as_root)], "m3")


@on("3.5")
def test_a_unix_socket(found, roster, monkeypatch, line):
    cluster = found(line, 1, setups.Socket)
    monkeypatch.chdir(cluster.folder)
    for endpoint in ("unix://m1.sock:0", "unix:m1.sock:0", "unix:///proc/self/cwd/m1.sock:0"):
        until(roster, ["status", "--endpoints", endpoint], 0, lambda done: names(done, True) == {"m1"})


def openssl(folder, arguments):
    subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("line", ["3.4", "3.7"])
def test_each_fault_of_tls_is_named(found, roster, line):
    cluster = found(line, 1, setups.Intermediate)
    node, good = cluster["m1"], cluster.client_options
    past = {"not_after": datetime.datetime(2020, 1, 1), "not_before": datetime.datetime(2019, 1, 1)}
    trustme.CA().cert_pem.write_to_path(cluster.folder / "other.crt")

    def assert_named(words, options, endpoint=node.client_url):
        arguments = ["status", f"--endpoints={endpoint}", "--command-timeout=1m", *flags(options)]
        until(roster, arguments, 3, lambda done: all(word in done.err for word in words.split(" + ")))

    assert_named("wants a client certificate + --cert", {"cacert": good["cacert"]})
    assert_named("unknown CA + --cacert", good | {"cacert": cluster.folder / "other.crt"})
    assert_named("wrong name + --endpoints", good, node.client_url.replace("127.0.0.1", "localhost"))
    assert_named("client certificate + expired + --cert", good | cluster.issue("old", **past))
    assert_named("refuses the client certificate + --cert", good | cluster.issue("alien", authority=trustme.CA()))
    assert_named("https://", {}, node.client_url.replace("https:", "http:"))
    assert "does not match" in roster("status", *cluster.options(), f"--key={cluster.folder}/old.key").err
    # etcd reads its certificate afresh for a client that names a host.
    cluster.issue("server", "localhost", **past)
    by_name = node.client_url.replace("127.0.0.1", "localhost")
    assert_named("server's certificate has expired + --insecure-skip-tls-verify", good, by_name)


def test_tls_at_a_plain_port_is_named(found, roster):
    endpoint = found("3.6", 1)["m1"].client_url.replace("http:", "https:")
    until(roster, ["status", "--endpoints", endpoint], 3, lambda done: "try http://" in done.err)


def test_certificates_as_openssl_and_etcd_make_them(tmp_path, roster):
    """The server's is its own CA, and the client's has no extensions, which OpenSSL before 3.2 makes version 1."""
    new_key = "-newkey rsa:2048 -nodes"
    openssl(tmp_path, f"req -x509 {new_key} -keyout s.key -out s.crt -subj /CN=s -addext subjectAltName=IP:127.0.0.1")
    openssl(tmp_path, f"req {new_key} -keyout c.key -out c.csr -subj /CN=c")
    openssl(tmp_path, "x509 -req -in c.csr -CA s.crt -CAkey s.key -set_serial 2 -out c.crt")
    by_openssl = {"cert-file": "s.crt", "key-file": "s.key", "trusted-ca-file": "s.crt", "client-cert-auth": True}
    options = flags({"cacert": tmp_path / "s.crt", "cert": tmp_path / "c.crt", "key": tmp_path / "c.key"})
    for disk, (server, client) in enumerate(
        [(by_openssl, options), ({"auto-tls": True}, ["--insecure-skip-tls-verify"])]
    ):
        with Cluster(tmp_path, "3.6", tls=True) as cluster:
            cluster.server_flags, cluster["m1"].disk = server, disk
            cluster.start_founders(1)
            until(roster, ["status", f"--endpoints={cluster['m1'].client_url}", *client], 0)


@on("3.5")
def test_a_suspicion_of_divergence_is_settled_by_hashes(found, roster, line):
    """m3's backend is told that it has applied an entry that it has not, which is what a bug of early 3.5 did."""
    cluster = found(line, 3)
    m1, m3 = cluster["m1"], cluster["m3"]

    def hashes():
        return [report for report in inspect.Client([m1.client_url]).ask().endpoints if report.hash is not None]

    assert hashes() == []
    m3.stop()
    eventually(lambda: m1.post("kv/put", key=encoded("missed")), "a write")
    index = int(m1.post("maintenance/status")["raftIndex"])
    backend, key = m3.data / "member/snap/db", b"consistent_index"
    first, *rest = backend.read_bytes().split(key)
    backend.write_bytes(key.join([first, *(index.to_bytes(8) + part[8:] for part in rest)]))
    eventually(lambda: m1.post("kv/put", key=encoded("later")), "a write")
    m3.start()

    done = until(roster, ["status", *cluster.options()], 1, lambda done: "data-diverged" in done.findings)
    (finding,) = (it for it in done.json["findings"] if it["code"] == "data-diverged")
    assert finding["members"] == [f"{cluster.id_of('m3'):x}"]
    hashed = eventually(lambda: len(found := hashes()) == 3 and found, "three hashes")
    assert (len({report.revision for report in hashed}), len({report.hash for report in hashed})) == (1, 2)


def test_an_alarm_is_read(found, roster):
    cluster = found("3.6", 1)
    alarm = {"action": "ACTIVATE", "memberID": str(cluster.id_of("m1")), "alarm": "CORRUPT"}
    eventually(lambda: cluster["m1"].post("maintenance/alarm", **alarm), "the alarm is raised")
    until(roster, ["status", *cluster.options()], 1, lambda done: "corrupt-alarm" in done.findings)
