"""Provokes real etcd servers into their messages about membership, and records the logs as a fixture archive.

    python3 tests/etcd/record_logs.py target/etcd tests/fixtures

Members use addresses in 127.98.0.0/16, which Linux routes to loopback. It needs openssl. A scenario says what it
did in the name of its log, and fails unless etcd writes the words that it waits for.
"""

import argparse
import gzip
import io
import json
import re
import shutil
import subprocess
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

from record import require, wait_until


class Server(NamedTuple):
    name: str
    line: str
    flags: tuple[str, ...] = ()


SERVERS = (
    Server("3.4-capnslog", "3.4"),
    Server("3.4-json", "3.4", ("--logger=zap",)),
    Server("3.5-json", "3.5"),
    Server("3.6-json", "3.6"),
    Server("3.6-console", "3.6", ("--log-format=console",)),
    Server("3.7-json", "3.7"),
)
LINE_BELOW = {"3.5": "3.4", "3.6": "3.5", "3.7": "3.6"}
READY = "published local member|published {"


class Lab:
    """Members m1 to m9 on one subnet of loopback, with their files in one folder."""

    def __init__(self, binaries: Path, server: Server, subnet: int, folder: Path) -> None:
        self.binaries, self.server, self.subnet, self.folder = binaries, server, subnet, folder
        self.scheme = "http"
        self.running: dict[int, subprocess.Popen[bytes]] = {}
        self.kept: dict[str, str] = {}

    def host(self, member: int) -> str:
        return f"127.98.{self.subnet}.{member}"

    def peer(self, member: int) -> str:
        return f"{self.scheme}://{self.host(member)}:2380"

    def cluster(self, *members: int) -> str:
        return "--initial-cluster=" + ",".join(f"m{member}={self.peer(member)}" for member in members)

    def start(self, member: int, *flags: str, line: str | None = None, env: dict[str, str] | None = None) -> None:
        client = f"http://{self.host(member)}:2379"
        command = [
            str(self.binaries / (line or self.server.line) / "etcd"),
            *(() if line else self.server.flags),
            f"--name=m{member}",
            f"--data-dir=m{member}",
            f"--listen-peer-urls={self.peer(member)}",
            f"--initial-advertise-peer-urls={self.peer(member)}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            self.cluster(1, 2, 3),
            *flags,
        ]
        with (self.folder / f"m{member}.log").open("wb") as log:
            self.running[member] = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, env=env or {})

    def found(self, *flags: str, line: str | None = None) -> None:
        for member in (1, 2, 3):
            self.start(member, *flags, line=line)
        for member in (1, 2, 3):
            self.wait_for(member, READY)
            self.wait_for(member, "initial cluster version")

    def stop(self, *members: int) -> None:
        for member in members:
            process = self.running.pop(member)
            process.kill()
            process.wait()

    def wipe(self, member: int) -> None:
        shutil.rmtree(self.folder / f"m{member}", ignore_errors=True)

    def log(self, member: int) -> str:
        return (self.folder / f"m{member}.log").read_text()

    def wait_for(self, member: int, words: str) -> None:
        wait_until(lambda: re.search(words, self.log(member)), f"m{member} of {self.server.name} logs {words!r}")

    def keep(self, name: str, member: int, words: str) -> None:
        self.wait_for(member, words)
        self.kept[name] = self.log(member)

    def fails(self, name: str, member: int, words: str, *flags: str, line: str | None = None) -> None:
        self.start(member, *flags, line=line)
        self.wait_for(member, words)
        self.running.pop(member).wait(60)
        self.kept[name] = self.log(member)

    def etcdctl(self, *args: str, api: str = "3", member: int = 1) -> str:
        command = [str(self.binaries / "3.4" / "etcdctl"), f"--endpoints=http://{self.host(member)}:2379", *args]
        env = {"ETCDCTL_API": api}
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        return done.stdout.decode()

    def asks(self, words: str, *args: str) -> str:
        """Repeats a command until it answers with these words."""
        answers = []

        def is_said() -> bool:
            answers.append(self.etcdctl(*args))
            return words in answers[-1]

        wait_until(is_said, f"etcdctl says {words!r}")
        return answers[-1]

    def id_of(self, member: int) -> str:
        rows = self.etcdctl("member", "list").splitlines()
        return next(row.split(",")[0] for row in rows if self.peer(member) in row)


def wrong_settings(lab: Lab) -> None:
    lab.fails("name-not-listed", 4, "couldn't find local name")
    lab.fails("advertised-urls-differ", 1, "initial-advertise-peer-urls", f"--initial-cluster=m1={lab.peer(2)}")
    twice = f"--initial-cluster=m1={lab.peer(1)},m2={lab.peer(2)},m3={lab.peer(2)},m3={lab.peer(3)}"
    lab.fails("url-twice", 1, "duplicate url", twice)
    lab.fails("nobody-to-ask", 1, "cannot fetch cluster info", "--initial-cluster-state=existing")
    lab.fails("unknown-flag", 1, "not defined", "--no-such-flag")
    lab.start(1, env={"ETCD_NAME": "other"})
    lab.keep("flag-and-variable", 1, "shadowed")
    lab.stop(1)
    lab.start(1)
    lab.keep("alone", 1, "failed to publish|publish error")
    lab.fails("port-taken", 2, "already in use", f"--listen-peer-urls={lab.peer(1)}")


def changes(lab: Lab) -> None:
    lab.found()
    lab.keep("healthy", 1, READY)
    existing, add = "--initial-cluster-state=existing", ("member", "add", "new", "--learner")
    lab.fails("never-added", 4, "count is unequal", existing, lab.cluster(1, 2, 3, 4))
    lab.kept["etcdctl-url-taken"] = lab.asks("already exists", *add, f"--peer-urls={lab.peer(2)}")
    lab.asks("added", *add, f"--peer-urls={lab.peer(4)}")
    lab.kept["etcdctl-second-learner"] = lab.asks("too many learner", *add, f"--peer-urls={lab.peer(5)}")
    lab.kept["etcdctl-early-promotion"] = lab.asks("in sync with leader", "member", "promote", lab.id_of(4))
    lab.kept["etcdctl-no-such-member"] = lab.asks("not found", "member", "remove", "1234")
    lab.fails("added-at-another-url", 5, "error validating peerURLs", existing, lab.cluster(1, 2, 3, 5))
    if lab.server.line == "3.7":
        lab.fails("joiner-too-old", 4, "incompatible with", existing, lab.cluster(1, 2, 3, 4), line="3.4")
    lab.asks("removed", "member", "remove", lab.id_of(4))

    third = lab.id_of(3)
    lab.stop(3)
    lab.keep("peer-down", 1, "prober detected|health check for peer")
    if lab.server.line < "3.7":
        voter = ("member", "add", "new", f"--peer-urls={lab.peer(5)}")
        lab.kept["etcdctl-add-while-down"] = lab.asks("unhealthy cluster", *voter)
    lab.kept["etcdctl-remove-while-down"] = lab.asks("unhealthy cluster", "member", "remove", lab.id_of(2))
    lab.start(3)
    lab.wait_for(3, READY)
    time.sleep(6)
    lab.keep("peer-came-back", 1, READY)
    lab.stop(3)
    lab.asks("removed", "member", "remove", third)
    lab.fails("removed", 3, "permanently removed")
    lab.keep("peer-of-removed", 1, "removed member")


def lost_data(lab: Lab) -> None:
    lab.found("--snapshot-count=5")
    for key in range(12):
        lab.asks("OK", "put", str(key), "value")
    # A new leader would not know how much of the log the member had.
    victim = next(member for member in (3, 2) if "true" not in lab.etcdctl("endpoint", "status", member=member))
    lab.stop(victim)
    data = lab.folder / f"m{victim}" / "member"
    (data / "snap" / "db").unlink()
    lab.fails("backend-deleted", victim, "snap.db|database snapshot file|backend is missing")
    wal = next((data / "wal").glob("*.wal"))
    with wal.open("r+b") as file:
        file.seek(file.read(1 << 16).index(b"value"))
        file.write(b"V")
    lab.fails("wal-damaged", victim, "(?i)fatal|panic| C \\| ")
    lab.wipe(victim)
    lab.fails("wiped-new", victim, "already been bootstrapped")
    lab.wipe(victim)
    lab.fails("wiped-existing", victim, "tocommit", "--initial-cluster-state=existing")
    lab.wipe(victim)
    lab.start(victim, lab.cluster(victim))
    lab.keep("own-cluster", victim, "cluster ID mismatch")


def versions(lab: Lab) -> None:
    if below := LINE_BELOW.get(lab.server.line):
        lab.found("--snapshot-count=2")
        for key in range(9):
            lab.asks("OK", "put", str(key), "value")
        time.sleep(2)
        lab.stop(1)
        lab.fails("older-binary", 1, "invalid downgrade|cannot be downgraded|is not supported", line=below)
    if lab.server.line == "3.6":
        lab.start(4, lab.cluster(4), "--enable-v2", "--snapshot-count=2", line="3.5")
        lab.wait_for(4, READY)
        for key in range(9):
            lab.etcdctl("set", str(key), "value", api="2", member=4)
        lab.stop(4)
        lab.fails("v2-keys", 4, "disallowed", lab.cluster(4))


def certificates(lab: Lab) -> None:
    def openssl(name: str, *args: str) -> None:
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key")
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.crt", *args]
        subprocess.run(command, cwd=lab.folder, check=True, capture_output=True)

    def flags(name: str, ca: str, *hosts: str) -> tuple[str, ...]:
        names = "subjectAltName=" + ",".join(f"IP:{host}" for host in hosts)
        openssl(name, "-CA", f"{ca}.crt", "-CAkey", f"{ca}.key", "-addext", names)
        files = (f"--peer-cert-file={name}.crt", f"--peer-key-file={name}.key", "--peer-trusted-ca-file=ca.crt")
        return (*files, "--peer-client-cert-auth")

    lab.scheme = "https"
    openssl("ca")
    openssl("other")
    # Connections within loopback come from 127.0.0.1.
    good = flags("good", "ca", "127.0.0.1", *map(lab.host, (1, 2, 3)))
    for name, bad, words in (
        ("wrong-san", flags("san", "ca", lab.host(9)), "certificate is valid for"),
        ("wrong-ca", flags("stray", "other", "127.0.0.1", lab.host(2)), "unknown authority"),
    ):
        lab.start(1, *good)
        lab.start(2, *bad)
        lab.wait_for(1, "prober detected|health check for peer")
        lab.keep(name, 1, words)
        lab.keep(f"{name}-own", 2, "bad certificate|unknown certificate|unknown authority")
        lab.stop(1, 2)
        lab.wipe(1)
        lab.wipe(2)
    lab.start(1, *good)
    lab.scheme = "http"
    lab.start(2)
    lab.keep("plain-peer", 1, "does not look like a TLS handshake")


def clock(lab: Lab) -> None:
    """Go reads the kernel's clock, so a stand-in for m3 answers the probes with a time that is a minute behind."""

    class Prober(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            now = datetime.now(UTC) - timedelta(minutes=1)
            self.send_response(200 if self.path == "/raft/probing" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"OK": True, "Now": now.isoformat()}).encode())

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer((lab.host(3), 2380), Prober) as peer:
        threading.Thread(target=peer.serve_forever, daemon=True).start()
        lab.start(1)
        lab.start(2)
        lab.keep("clock-behind", 1, "clock drift|clock difference")
        peer.shutdown()


def v2_commands(lab: Lab) -> None:
    if lab.server.name != "3.4-capnslog":
        return
    lab.found("--enable-v2")
    lab.asks("added", "member", "add", "new", "--learner", f"--peer-urls={lab.peer(4)}")
    lab.stop(3)
    lab.asks("OK", "put", "key", "value")
    lab.kept["v3-member-list"] = lab.etcdctl("member", "list")
    lab.kept["v2-member-list"] = lab.etcdctl("member", "list", api="2")
    lab.kept["v2-cluster-health"] = lab.etcdctl("cluster-health", api="2")
    require("isLeader=true" in lab.kept["v2-member-list"], "the v2 list names a leader")


SCENARIOS = (changes, lost_data, wrong_settings, certificates, clock, versions, v2_commands)


def run(binaries: Path, subnet: int, scenario: Callable[[Lab], None], server: Server) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(binaries, server, subnet, Path(folder))
        try:
            scenario(lab)
        finally:
            lab.stop(*list(lab.running))
    # Stack traces and arguments hold the paths of the machine that built and ran the servers.
    paths = re.compile(rf"(?:/[\w.-]+)+/(?=pkg/mod/|tests/etcd/|src/)|{re.escape(str(binaries))}/|{re.escape(folder)}/")
    return {f"{name}.{server.name}.log": paths.sub("", log) for name, log in lab.kept.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path)
    parser.add_argument("fixtures", type=Path)
    args = parser.parse_args()
    jobs = [(scenario, server) for scenario in SCENARIOS for server in SERVERS]
    with ThreadPoolExecutor(8) as pool:
        runs = [pool.submit(run, args.binaries.resolve(), subnet, *job) for subnet, job in enumerate(jobs, 1)]
    logs = {name: log.encode() for done in runs for name, log in done.result().items()}
    with (
        gzip.GzipFile(args.fixtures / "logs.tar.gz", "wb", mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        for name, log in sorted(logs.items()):
            entry = tarfile.TarInfo(f"logs/{name}")
            entry.size = len(log)
            archive.addfile(entry, io.BytesIO(log))


if __name__ == "__main__":
    main()
