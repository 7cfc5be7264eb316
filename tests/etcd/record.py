"""Records how real etcd clusters leave unusual logs on disk, as a fixture archive.

    python3 tests/etcd/record.py target/etcd/3.7/etcd tests/fixtures

The server must be one built from this folder. Members use addresses in 127.99.0.0/16,
which Linux routes to loopback. A scenario fails unless its log has the shape it is named for.
"""

import argparse
import base64
import gzip
import io
import json
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

CLIENT_PORT, PEER_PORT = 2379, 2380
FOUNDERS = ("m1", "m2", "m3")
KEPT_ZEROS = 4096
# Refusals that time cures. Neither reaches the log.
NOT_YET = ("unhealthy cluster", "in sync with leader")


class Entry(NamedTuple):
    position: int
    term: int
    is_change: bool


def require(condition: object, claim: str) -> None:
    if not condition:
        raise SystemExit(f"expected that {claim}")


def wait_until(condition: Callable[[], object], claim: str) -> None:
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.2)
    raise SystemExit(f"gave up waiting until {claim}")


def frames(wal: bytes) -> Iterator[tuple[bytes, int]]:
    """Yields each record of a WAL file, and the offset at which its frame ends."""
    end = 0
    while header := int.from_bytes(wal[end : end + 8], "little"):
        start, size, padding = end + 8, header % 2**56, header >> 56 & 7
        end = start + size + padding
        yield wal[start : start + size], end


def fields(message: bytes) -> dict[int, Any]:
    """Decodes a protobuf message of varints and byte strings."""
    stream = io.BytesIO(message)

    def varint() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * varint()

    found: dict[int, Any] = {}
    while stream.tell() < len(message):
        tag, value = varint(), varint()
        found[tag >> 3] = stream.read(value) if tag & 7 == 2 else value
    return found


def trimmed(wal: bytes) -> bytes:
    end = max(end for _, end in frames(wal))
    require(wal.count(0, end) == len(wal) - end, "only zeros follow the last frame")
    return wal[: end + KEPT_ZEROS]


def without_spare_pages(backend: bytes) -> bytes:
    """bbolt grows its file ahead of need; the meta pages say how much is in use."""
    page_size = int.from_bytes(backend[24:28], "little")
    counts = (backend[meta + 56 : meta + 64] for meta in (0, page_size))
    end = page_size * max(int.from_bytes(count, "little") for count in counts)
    require(backend.count(0, end) == len(backend) - end, "spare pages are zeros")
    return backend[:end]


def as_json(value: object) -> bytes:
    return (json.dumps(value, indent=1) + "\n").encode()


class Cluster:
    """Members m1, m2, ... as child processes. m1 leads and takes the requests."""

    def __init__(self, etcd: Path, release: str, subnet: str, folder: Path) -> None:
        self.etcd, self.release, self.subnet, self.folder = (
            etcd,
            release,
            subnet,
            folder,
        )
        self.line = release.rpartition(".")[0]
        self.environment: dict[str, str] = {}
        self.extra: list[str] = []
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.history: list[Json] = []
        self.files: dict[str, bytes] = {}

    def close(self) -> None:
        for process in self.running.values():
            process.kill()
            process.wait()

    def host(self, name: str) -> str:
        return f"{self.subnet}.{name[1:]}"

    def url(self, name: str, port: int = PEER_PORT) -> str:
        return f"http://{self.host(name)}:{port}"

    def http(self, name: str, path: str, body: Json | None = None, timeout: float = 20) -> tuple[int, HTTPMessage, Any]:
        """Posts a body to the client port or, without one, gets from the peer port."""
        port = PEER_PORT if body is None else CLIENT_PORT
        with closing(HTTPConnection(self.host(name), port, timeout)) as connection:
            if body is None:
                connection.request("GET", path)
            else:
                connection.request("POST", path, json.dumps(body))
            response = connection.getresponse()
            return response.status, response.headers, json.load(response)

    def ask(self, name: str, path: str, body: Json | None = None) -> Any:
        status, _, answer = self.http(name, path, body)
        if status != 200:
            raise ConnectionError(f"{name} answered {path} with {answer}")
        return answer

    def status(self, name: str) -> Any:
        return self.ask(name, "/v3/maintenance/status", {})

    def id_of(self, name: str) -> str:
        members = self.ask("m1", "/members")
        return next(str(m["id"]) for m in members if self.url(name) in m["peerURLs"])

    def initial_cluster(self, names: tuple[str, ...]) -> str:
        return ",".join(f"{name}={self.url(name)}" for name in names)

    def start(self, name: str, peers: tuple[str, ...] = FOUNDERS) -> None:
        options = {
            "--name": name,
            "--data-dir": f"{name}.etcd",
            "--listen-peer-urls": self.url(name),
            "--initial-advertise-peer-urls": self.url(name),
            "--listen-client-urls": self.url(name, CLIENT_PORT),
            "--advertise-client-urls": self.url(name, CLIENT_PORT),
            "--initial-cluster": self.initial_cluster(peers),
            "--initial-cluster-token": "token",
            "--initial-cluster-state": "new" if name in FOUNDERS else "existing",
        }
        flags = [word for option in options.items() for word in option] + self.extra
        with (self.folder / f"{name}.log").open("ab") as log:
            self.running[name] = subprocess.Popen(
                [self.etcd, *flags], cwd=self.folder, env=self.environment, stderr=log
            )
        self.history.append({"op": "start", "member": name, "etcd": self.release, "flags": flags})

    def stop(self, name: str, *, kill: bool = False) -> None:
        process = self.running[name]
        (process.kill if kill else process.terminate)()
        process.wait(60)
        del self.running[name]
        self.history.append({"op": "kill" if kill else "stop", "member": name})

    def settle(self) -> None:
        def agreed() -> bool:
            views = [self.status(name) for name in self.running]
            indexes = {view.get(key) for view in views for key in ("raftIndex", "raftAppliedIndex")}
            versions = [self.ask(name, "/version") for name in self.running]
            decided = {v.get(k, v["etcdcluster"]) for v in versions for k in ("etcdcluster", "storage")}
            led = all("leader" in view for view in views)
            return led and len(indexes) == 1 and decided == {f"{self.line}.0"}

        wait_until(agreed, "the members agree")

    def bootstrap(self, *extra: str) -> None:
        self.extra = list(extra)
        for name in FOUNDERS:
            self.start(name)
        self.settle()
        leader = next(name for name in FOUNDERS if self.id_of(name) == self.status("m1")["leader"])
        self.ask(
            leader,
            "/v3/maintenance/transfer-leadership",
            {"targetID": self.id_of("m1")},
        )
        self.settle()

    def put(self, count: int, asked: str = "m1") -> None:
        key, value = (base64.b64encode(text).decode() for text in (b"key", b"v" * 300))
        for _ in range(count):
            self.ask(asked, "/v3/kv/put", {"key": key, "value": value})
        self.history.append({"op": "put", "count": count})

    def change(self, op: str, body: Json, refusal: str = "", asked: str = "m1") -> None:
        """Requests a membership change, which must succeed or meet the given refusal."""
        path = f"/v3/cluster/member/{op}"
        answer: Json = {}

        def answered() -> bool:
            status, _, reply = self.http(asked, path, body)
            answer.update(accepted=status == 200, httpStatus=status, body=reply)
            return not any(text in reply.get("message", "") for text in NOT_YET)

        wait_until(answered, f"etcd is ready for {op} {body}")
        message = answer["body"].get("message", "").removeprefix("etcdserver: ")
        require(message == refusal, f"{op} {body} gives {refusal!r}, not {message!r}")
        self.history.append({"op": op, "asked": asked, "body": body, "answer": answer})

    def add_learner(self, name: str, refusal: str = "", asked: str = "m1") -> None:
        self.change("add", {"peerURLs": [self.url(name)], "isLearner": True}, refusal, asked)

    def join(self, name: str) -> None:
        self.add_learner(name)
        self.settle()
        self.start(name, (*self.running, name))
        self.settle()

    def promote(self, name: str, refusal: str = "") -> None:
        self.change("promote", {"ID": self.id_of(name)}, refusal)

    def remove(self, name: str) -> None:
        self.change("remove", {"ID": self.id_of(name)})
        if name in self.running:
            self.stop(name)

    def stored(self, name: str, pattern: str) -> list[Path]:
        return sorted((self.folder / f"{name}.etcd").glob(f"member/{pattern}"))

    def snapshots(self, name: str) -> list[int]:
        return [int(path.stem[-16:], 16) for path in self.stored(name, "snap/*.snap")]

    def put_until_snapshot(self) -> None:
        before = self.snapshots("m1")[-1:]

        def snapshotted() -> bool:
            self.put(1)
            return self.snapshots("m1")[-1:] != before

        wait_until(snapshotted, "m1 takes a snapshot")

    def entries(self, name: str) -> list[Entry]:
        """Every entry in the WAL in the order written, overwritten ones too."""
        wals = (path.read_bytes() for path in self.stored(name, "wal/*.wal"))
        records = (fields(record) for wal in wals for record, _ in frames(wal))
        entries = (fields(record[3]) for record in records if record[1] == 2)
        return [Entry(entry[3], entry[2], entry.get(1) == 1) for entry in entries]

    def changes(self, name: str) -> list[int]:
        return [entry.position for entry in self.entries(name) if entry.is_change]

    def removed_ids(self) -> list[str]:
        """No API lists them, so they come from what the members logged."""
        lines = (line for log in self.folder.glob("*.log") for line in log.read_text().splitlines())
        events = (json.loads(line) for line in lines if '"msg":"removed member"' in line)
        return sorted({e["removed-remote-peer-id"] for e in events}, key=lambda id: int(id, 16))

    def live_view(self, asked: str) -> Json:
        _, headers, members = self.http(asked, "/members")
        versions = {name: self.ask(name, "/version") for name in sorted(self.running)}
        return {
            "asked": asked,
            "askedID": f"{int(self.status(asked)['header']['member_id']):x}",
            "clusterID": headers["X-Etcd-Cluster-ID"],
            "clusterVersion": versions[asked]["etcdcluster"],
            "members": [
                {
                    "id": f"{member['id']:x}",
                    "name": member.get("name", ""),
                    "peerURLs": member["peerURLs"],
                    "clientURLs": member.get("clientURLs", []),
                    "isLearner": member.get("isLearner", False),
                }
                for member in members
            ],
            "removedIDs": self.removed_ids(),
            "running": versions,
        }

    def capture(self, scenario: str, story: str, *names: str, kill: bool = False) -> None:
        """Saves the first member's live view, then stops the members and saves their data."""
        expected = {"scenario": story, **self.live_view(names[0]), "dataDirs": {}}
        # A member cut off from its quorum cannot answer this.
        if len(self.running) > 1:
            expected["downgradeEnabled"] = self.ask(names[0], "/downgrade/enabled")
            if (info := self.status(names[0]).get("downgradeInfo")) is not None:
                expected["downgradeInfo"] = info
        for name in names:
            self.stop(name, kill=kill)
            note = "killed with SIGKILL" if kill else "stopped with SIGTERM"
            about = {"member": name, "etcd": self.release, "note": note}
            expected["dataDirs"][f"data-dir.{name}.tar.gz"] = about
            for path in self.stored(name, "snap/*") + self.stored(name, "wal/*.wal"):
                data = trimmed(path.read_bytes()) if path.suffix == ".wal" else path.read_bytes()
                self.files[f"{scenario}/data-dir.{name}/member/{path.parent.name}/{path.name}"] = data
        self.files[f"{scenario}/expected.json"] = as_json(expected)
        self.files[f"{scenario}/flags.json"] = as_json(
            {
                "initial-cluster": self.initial_cluster(FOUNDERS),
                "initial-cluster-token": "token",
                "environment": self.environment,
                "history": self.history,
            }
        )


def purged_log(cluster: Cluster) -> None:
    cluster.environment = {"WAL_SEGMENT_BYTES": "4096"}
    cluster.bootstrap("--snapshot-count=25", "--max-wals=5", "--max-snapshots=2")
    cluster.join("m4")
    cluster.promote("m4")
    cluster.remove("m3")
    cluster.put(60)
    cluster.put_until_snapshot()
    cluster.put(15)
    cluster.join("m5")
    cluster.put_until_snapshot()
    cluster.promote("m5")
    cluster.put(12)
    cluster.remove("m4")
    wait_until(lambda: len(cluster.stored("m1", "wal/*.wal")) == 5, "old WAL files are purged")
    cluster.settle()
    story = "m4 joined, m3 removed (both purged); m5 added; snapshot; m5 promoted, m4 removed"
    cluster.capture("purged-log", story, "m1")
    snapshot = cluster.snapshots("m1")[-1]
    after_snapshot = [index > snapshot for index in cluster.changes("m1")]
    require(
        after_snapshot == [False, True, True],
        "changes remain on both sides of the snapshot",
    )


def joined_by_snapshot(cluster: Cluster) -> None:
    prefix = "experimental-" if cluster.line == "3.5" else ""
    cluster.bootstrap("--snapshot-count=10", f"--{prefix}snapshot-catchup-entries=2")
    cluster.remove("m3")
    cluster.put(30)
    cluster.extra = []  # The newcomer takes no snapshot of its own.
    cluster.join("m4")
    cluster.promote("m4")
    cluster.add_learner("m5")
    cluster.put(2)
    cluster.settle()
    story = "m3 removed; m4 joined as a learner by snapshot and was promoted; learner m5 added"
    cluster.capture("joined-by-snapshot", story, "m4", "m1")
    first = cluster.entries("m4")[0].position
    require(first - 1 in cluster.snapshots("m4"), "m4's log starts just after a snapshot")
    require(len(cluster.changes("m4")) == 2, "m4 logged only the changes after it joined")


def overwritten_entries(cluster: Cluster) -> None:
    # Unguarded and slow to step down, a leader without followers still logs a change.
    cluster.bootstrap("--strict-reconfig-check=false", "--election-timeout=3000")
    body = {"ID": cluster.id_of("m3")}
    cluster.stop("m2", kill=True)
    cluster.stop("m3", kill=True)
    with suppress(TimeoutError):
        answer = cluster.http("m1", "/v3/cluster/member/remove", body, timeout=2)
        raise SystemExit(f"expected no answer without a quorum, but got {answer}")
    cluster.history.append({"op": "remove", "asked": "m1", "body": body, "answer": None})
    story = "m1 lost both followers, then logged a removal of m3 that did not commit"
    cluster.capture("uncommitted-change", story, "m1", kill=True)
    lost = cluster.entries("m1")[-1]
    require(lost.is_change, "m1's log ends with the removal")

    cluster.start("m2")
    cluster.start("m3")
    cluster.settle()
    cluster.put(2, asked="m2")
    cluster.add_learner("m4", asked="m2")
    cluster.start("m1")
    cluster.settle()
    story += "; m2 and m3 came back, added learner m4 and overwrote the removal"
    cluster.capture("overwritten-entries", story, "m1")
    old, *new = (entry for entry in cluster.entries("m1") if entry.position == lost.position)
    require(
        old == lost and new and new[-1].term > lost.term,
        "a later term replaced the removal",
    )


def rejected_changes(cluster: Cluster) -> None:
    cluster.bootstrap()
    taken = [cluster.url("m2")]
    cluster.change("add", {"peerURLs": taken}, "Peer URLs already exists")
    cluster.add_learner("m4")
    cluster.add_learner("m5", "too many learner members in cluster")
    cluster.promote("m2", "can only promote a learner member")
    cluster.change(
        "update",
        {"ID": cluster.id_of("m3"), "peerURLs": taken},
        "Peer URLs already exists",
    )
    cluster.change("remove", {"ID": "1"}, "member not found")
    m4 = cluster.id_of("m4")
    cluster.remove("m4")
    cluster.change("update", {"ID": m4, "peerURLs": [cluster.url("m6")]}, "member not found")
    cluster.add_learner("m7")
    cluster.settle()
    story = "learner m4 added and removed, learner m7 added, among six changes rejected on apply"
    cluster.capture("rejected-changes", story, "m1")
    require(
        len(cluster.changes("m1")) == len(FOUNDERS) + 9,
        "all nine requests reached the log",
    )


def pack(files: dict[str, bytes], archive: Path) -> None:
    """Writes the files sorted, without owners or times."""
    with (
        archive.open("wb") as raw,
        gzip.GzipFile("", "wb", fileobj=raw, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w", format=tarfile.USTAR_FORMAT) as tar,
    ):
        for name, whole in sorted(files.items()):
            data = without_spare_pages(whole) if name.endswith("/snap/db") else whole
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))


def main() -> None:
    parser = argparse.ArgumentParser(description="Record unusual etcd logs as a fixture archive.")
    parser.add_argument("etcd", type=Path, help="a server built by `make etcd-servers`, 3.5 or later")
    parser.add_argument("output", type=Path, help="the folder for etcd-<release>.tar.gz")
    arguments = parser.parse_args()
    etcd = arguments.etcd.resolve()
    require(etcd.is_file(), f"{etcd} is a program")
    require(arguments.output.is_dir(), f"{arguments.output} is a folder")
    release = subprocess.check_output([etcd, "--version"], text=True).split()[2]
    minor = int(release.split(".")[1])
    require(minor >= 5, f"etcd is 3.5 or later, not {release}")

    files: dict[str, bytes] = {}
    scenarios = (purged_log, joined_by_snapshot, overwritten_entries, rejected_changes)
    for number, scenario in enumerate(scenarios):
        print(release, scenario.__name__, flush=True)
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Cluster(etcd, release, f"127.99.{minor}{number}", Path(folder))) as cluster,
        ):
            scenario(cluster)
            files |= {f"{release}/{name}": data for name, data in cluster.files.items()}
    pack(files, arguments.output / f"etcd-{release}.tar.gz")


if __name__ == "__main__":
    main()
