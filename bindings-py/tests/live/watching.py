"""Runs `roster watch`, and reads its log and its pages."""

import itertools
import json
import re
import subprocess

import httpx
from etcd import eventually
from support import ROOT

QUICK = ["--interval=300ms", "--command-timeout=10s"]
NUMBERS = itertools.count()


def declare(cluster, members, spares=()):
    """JSON is YAML too."""
    seats = lambda names: [{"name": name, "peer-urls": [cluster[name].peer_url]} for name in names]  # noqa: E731
    path = cluster.folder / "cluster.yaml"
    path.write_text(json.dumps({"members": seats(members), "spares": seats(spares)}))
    return path


def samples(page):
    """The values by series, once promtool has accepted the page."""
    subprocess.run([ROOT / "target/tools/promtool", "check", "metrics"], input=page, text=True, check=True)
    pairs = (line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#"))
    return {series: float(value) for series, value in pairs}


class Watcher:
    """It ends with its cluster, which must be `Hooked`."""

    def __init__(self, cluster, *arguments, **options):
        self.path = cluster.folder / f"watch.{next(NUMBERS)}.log"
        with self.path.open("w") as log:
            arguments = ("watch", "--listen=127.0.0.1:0", *QUICK, *arguments)
            self.process = cluster.spawn(*arguments, stdout=log, stderr=log, **options)
        self.url = self.wait_for(r"listening: .* at (\S+)\.$")[1]
        self.http = cluster.http

    @classmethod
    def repairing(cls, cluster, file, dead_after="4s", **options):
        times = ["--settle=1s", f"--dead-after={dead_after}", "--timeout=3m"]
        return cls(cluster, "--repair", f"--file={file}", *times, **options)

    @property
    def log(self):
        return self.path.read_text()

    def wait_for(self, pattern):
        def find():
            if self.process.poll() is not None:
                raise RuntimeError(f"the watcher has ended: {self.log}")
            found = re.search(pattern, self.log, re.MULTILINE)
            assert found, self.log
            return found

        return eventually(find, f"the watcher logs {pattern}")

    def get(self, path) -> httpx.Response:
        return self.http.get(self.url + path)

    def kill(self):
        self.process.kill()
        self.process.wait()
