"""Which values of its flags make a real etcd exit, against what a join check says."""

import contextlib
import json
import subprocess

import pytest
import trustme
from etcd import Cluster, encoded, eventually
from support import ROOT, ROSTER

CASES = """
--listen-peer-urls=https://{peer}
--listen-peer-urls=https://{peer} --peer-auto-tls
--listen-peer-urls=https://{peer} --auto-tls
--listen-peer-urls=https://{peer} --peer-cert-file={pem}
--listen-peer-urls=https://{peer} --peer-key-file={pem} --peer-auto-tls
--listen-peer-urls=https://{peer} --peer-key-file={pem} --peer-cert-file={pem}
--peer-cert-file={pem}
--peer-key-file={pem}
--cert-file={pem}
--listen-client-urls=https://{client}
--listen-client-urls=https://{client} --auto-tls
--listen-client-urls=https://{client} --cert-file={pem}
--listen-client-http-urls=https://{other}
--listen-client-http-urls=http://{client}
--listen-metrics-urls=https://{other}
--listen-metrics-urls=http://{client}
--listen-metrics-urls={other}
--peer-auto-tls --self-signed-cert-validity=0
--log-level=warning
--log-level=DEBUG
--log-level=Info
--log-level=
--log-level=trace
--logger=zap --log-level=warning
--logger=zap --log-level=DEBUG
--logger=capnslog
--logger=x
--logger=
--log-format=text
--log-format=
--log-outputs=default,stderr
--enable-log-rotation
--auto-compaction-mode=x
--auto-compaction-mode=
--auto-compaction-retention=1d
--auto-compaction-retention=-1
--auto-compaction-retention=
--auto-compaction-retention=1.5h
--discovery-fallback=x
--discovery-fallback=proxy
--v2-deprecation=x
--v2-deprecation=gone
--v2-deprecation=write-only-drop-data
--v2-deprecation=write-only --enable-v2
--tls-min-version=1.2
--tls-min-version=TLS1.3 --tls-max-version=TLS1.2
--tls-min-version=TLS1.3 --cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
--cipher-suites=ECDHE-RSA-AES128-GCM-SHA256
--cipher-suites=
--auth-token=x
--auth-token=jwt
--auth-token=simple,a
--snapshot-count=-1
--quota-backend-bytes=-1
--grpc-keepalive-timeout=20
--grpc-keepalive-timeout=0
--experimental-compact-hash-check-time=0
--compact-hash-check-time=0s
--experimental-compaction-batch-limit=5 --compaction-batch-limit=5
--experimental-enable-lease-checkpoint-persist
--feature-gates=LeaseCheckpointPersist=true
--feature-gates=InitialCorruptCheck
--feature-gates=InitialCorruptCheck=true --experimental-initial-corrupt-check
--discovery-token=x
--cors=x
"""


@pytest.mark.parametrize("line", ["3.4", "3.5", "3.6", "3.7"])
def test_a_member_is_blocked_just_if_etcd_exits(line, tmp_path):
    program, pem, wrong = ROOT / "target/etcd" / line / "etcd", tmp_path / "pem", []
    release = subprocess.check_output([program, "--version"], text=True).split()[2]
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    with Cluster(tmp_path, line) as cluster:
        places = {name: f"127.0.0.1:{cluster.claim_port()}" for name in ("peer", "client", "other")}
        usual = """--name=a --heartbeat-interval=10 --election-timeout=50 --unsafe-no-fsync
            --listen-peer-urls=http://{peer} --initial-advertise-peer-urls=http://{peer}
            --listen-client-urls=http://{client} --advertise-client-urls=http://{client}"""
        for number, case in enumerate(CASES.strip().splitlines()):
            flags = f"{usual} {case} --data-dir={tmp_path}/{number}".format(pem=pem, **places).split()
            exits, log = try_out(program, flags, tmp_path / "log")
            asked = [ROSTER, "join", "--json", "--no-resolver", "--etcd-version", release, "--", *flags]
            verdict = json.loads(subprocess.run(asked, capture_output=True).stdout)
            if exits != (verdict["will_join"] is False) or (verdict["etcd_error"] or "") not in log.replace('\\"', '"'):
                wrong.append((case, exits, verdict["etcd_error"]))
    assert not wrong


@pytest.mark.parametrize("is_compacted", [False, True])
def test_a_member_that_no_peer_can_dial_catches_up_unless_it_needs_a_snapshot(is_compacted, tmp_path):
    with Cluster(tmp_path, "3.6") as cluster:
        cluster.server_flags = {"snapshot-count": 5, "snapshot-catchup-entries": 1} if is_compacted else {}
        leader, joiner = cluster.found(1)["m1"], cluster["m2"]
        for _ in range(20):
            leader.post("kv/put", key=encoded("key"))
        closed = joiner.peer_url.replace("127.0.0.1", "127.0.0.2")
        added = eventually(lambda: leader.post("cluster/member/add", peerURLs=[closed], isLearner=True), "it is added")
        pairs = f"{leader.pair},m2={closed}"
        joiner.start({"name": "m2", "initial-cluster": pairs, "initial-cluster-state": "existing"})

        def promote():
            return leader.post("cluster/member/promote", ID=added["member"]["ID"])

        if is_compacted:
            eventually(lambda: "failed to send database snapshot" in (tmp_path / "m1.log").read_text(), "a snapshot")
            with pytest.raises(AssertionError, match="in sync with leader"):
                promote()
        else:
            eventually(promote, "it is promoted")


def try_out(program, flags, log):
    """Whether etcd exits, and what it logs. Some settings are refused just after it is ready."""
    with log.open("w") as output:
        process = subprocess.Popen([program, *flags], stdout=output, stderr=output, env={}, cwd=log.parent)
    try:
        is_quiet = "--log-level=warning" in flags
        eventually(lambda: process.poll() is not None or is_quiet or "ready to serve" in log.read_text(), "a start")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(3 if is_quiet else 0.5)
        return process.poll() is not None, log.read_text()
    finally:
        process.kill()
        process.wait()
