"""Clusters of real etcd processes on loopback, and a client of them that shares no code with the package."""

import base64
import contextlib
import itertools
import random
import socket
import ssl
import subprocess
import threading
import time

import httpx
import trustme
from support import ROOT

# How long anything may take on a machine that is busy with much else.
PATIENCE = 180
PASSWORD = "pass:word"
# Below the range from which outgoing connections take theirs.
PORTS = range(20000, 32000)


def eventually(attempt, what):
    """The first true result. A failed request or assertion counts as not yet."""
    deadline, last = time.monotonic() + PATIENCE, None
    while time.monotonic() < deadline:
        try:
            if last := attempt():
                return last
        except (httpx.HTTPError, AssertionError) as error:
            last = error
        time.sleep(0.2)
    raise TimeoutError(f"{what}: {last!r}")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


class Writes(dict):
    """When each key was acknowledged. The client gives a member `patience` seconds, and then tries another key."""

    @property
    def longest_pause(self):
        return max(later - earlier for earlier, later in itertools.pairwise(self.values()))


class Node:
    def __init__(self, cluster, name, line):
        self.cluster, self.name, self.line = cluster, name, line
        self.peer_url = f"http://127.0.0.1:{cluster.claim_port()}"
        self.client_url = f"{'https' if cluster.tls else 'http'}://127.0.0.1:{cluster.claim_port()}"
        self.flags, self.process, self.disk = {}, None, 0

    @property
    def pair(self):
        return f"{self.name}={self.peer_url}"

    @property
    def data(self):
        return self.cluster.folder / f"{self.name}.{self.disk}.etcd"

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def http_url(self):
        """Where the tests' own client finds the gateway."""
        return self.client_url

    def settings(self):
        own = {
            "data-dir": self.data,
            "listen-peer-urls": self.peer_url,
            "listen-client-urls": self.client_url,
            "advertise-client-urls": self.client_url,
            "election-timeout": 2500,
            "logger": "zap",
        }
        return own | self.cluster.server_flags | self.flags

    def arguments(self):
        return [f"--{key}={value}" for key, value in self.settings().items()]

    def start(self, flags=None, line=None):
        assert not self.is_running
        self.flags, self.line = flags or self.flags, line or self.line
        command, folder = [ROOT / "target/etcd" / self.line / "etcd", *self.arguments()], self.cluster.folder
        with (folder / f"{self.name}.log").open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={}, cwd=folder
            )

    def stop(self):
        if self.process:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
        self.kill()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def post(self, path, patience=20, **body):
        headers = {"Authorization": self.cluster.token} if self.cluster.token else {}
        reply = self.cluster.http.post(f"{self.http_url}/v3/{path}", json=body, headers=headers, timeout=patience)
        if reply.status_code == 401 and self.cluster.has_auth:
            self.cluster.token = None
            self.cluster.token = self.post("auth/authenticate", name="root", password=PASSWORD)["token"]
        assert reply.status_code == 200, reply.text
        return reply.json()

    def versions(self):
        return self.cluster.http.get(f"{self.http_url}/version").json()


class Cluster(contextlib.ExitStack):
    """Its nodes are m1, m2 and so on. Leaving it ends every process that it started."""

    node_type = Node

    def __init__(self, folder, line, *, tls=False):
        super().__init__()
        self.folder, self.line, self.tls = folder, line, tls
        self.nodes, self.server_flags, self.client_options = {}, {}, {}
        self.token, self.has_auth, self.key_numbers = None, False, itertools.count()
        context = self._certify() if tls else False
        self.http = self.enter_context(httpx.Client(verify=context, trust_env=False, timeout=20))

    def _certify(self):
        authority = trustme.CA()
        ca, server, client = (self.folder / f"{name}.pem" for name in ("ca", "server", "client"))
        authority.cert_pem.write_to_path(ca)
        for path in (server, client):
            authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(path)
        self.server_flags = {"cert-file": server, "key-file": server, "trusted-ca-file": ca, "client-cert-auth": "true"}
        self.client_options = {"cacert": ca, "cert": client, "key": client}
        context = ssl.create_default_context(cafile=ca)
        context.load_cert_chain(client)
        return context

    def claim_port(self):
        """Holding the same UDP port keeps other tests off it, even while its etcd is stopped."""
        while True:
            port, claim = random.choice(PORTS), socket.socket(type=socket.SOCK_DGRAM)
            with contextlib.suppress(OSError), socket.socket() as probe:
                claim.bind(("127.0.0.1", port))
                probe.bind(("127.0.0.1", port))
                self.enter_context(claim)
                return port
            claim.close()

    def __getitem__(self, name):
        if name not in self.nodes:
            self.nodes[name] = self.node_type(self, name, self.line)
            self.callback(self.nodes[name].kill)
        return self.nodes[name]

    @property
    def running(self):
        return [node for node in list(self.nodes.values()) if node.is_running]

    def start_founders(self, size):
        nodes = [self[f"m{number}"] for number in range(1, size + 1)]
        for node in nodes:
            pairs = ",".join(other.pair for other in nodes)
            node.start({"name": node.name, "initial-advertise-peer-urls": node.peer_url, "initial-cluster": pairs})
        return nodes

    def found(self, size):
        nodes = self.start_founders(size)
        for node in nodes:
            eventually(lambda node=node: node.post("kv/put", key=encoded("founded")), f"{node.name} serves")
            eventually(lambda node=node: node.versions()["etcdcluster"] == f"{self.line}.0", "the version is set")
            eventually(lambda node=node: all("clientURLs" in m for m in self.members(node)), "all have started")
        return self

    def enable_auth(self):
        def call(path, **body):
            try:
                return self["m1"].post(f"auth/{path}", **body)
            except AssertionError as error:
                # An attempt that timed out has taken effect.
                return "already exists" in str(error) or "user name is empty" in str(error)

        eventually(lambda: call("user/add", name="root", password=PASSWORD), "the user exists")
        eventually(lambda: call("role/add", name="root"), "the role exists")
        eventually(lambda: call("user/grant", user="root", role="root"), "the role is granted")
        eventually(lambda: call("enable"), "authentication is on")
        login = eventually(lambda: self["m1"].post("auth/authenticate", name="root", password=PASSWORD), "a token")
        self.token, self.has_auth = login["token"], True
        self.client_options |= {"user": "root", "password": PASSWORD}

    def options(self, *names):
        """The command's options for this cluster."""
        endpoints = ",".join(self[name].client_url for name in names or ["m1"])
        return [f"--endpoints={endpoints}", *(f"--{key}={value}" for key, value in self.client_options.items())]

    def members(self, node=None):
        return eventually(
            lambda: (node or random.choice(self.running)).post("cluster/member/list")["members"], "a list"
        )

    def id_of(self, name):
        return next(int(member["ID"]) for member in self.members(self[name]) if member.get("name") == name)

    def leader(self):
        def find():
            statuses = ((node, node.post("maintenance/status")) for node in self.running)
            return next((node for node, its in statuses if its.get("leader") == its["header"]["member_id"]), None)

        return eventually(find, "a leader")

    @contextlib.contextmanager
    def writing(self, patience=20):
        """Writes throughout, and gives the `Writes`. Afterwards each must be on every member that runs."""
        acknowledged, over = Writes(), threading.Event()

        def write():
            for number in self.key_numbers:
                key = encoded(f"key/{number}")
                with contextlib.suppress(httpx.HTTPError, AssertionError, ZeroDivisionError):
                    # In turn, as etcd's own client does.
                    running = self.running
                    running[number % len(running)].post("kv/put", patience, key=key)
                    acknowledged[key] = time.monotonic()
                if over.wait(0.05):
                    return

        writer = threading.Thread(target=write)
        writer.start()
        try:
            eventually(lambda: len(acknowledged) >= 5, "writes before")
            yield acknowledged
            before = len(acknowledged)
            eventually(lambda: len(acknowledged) >= before + 5, "writes after")
        finally:
            over.set()
            writer.join()
        for node in self.running:
            span = {"key": encoded("key/"), "range_end": encoded("key0")}
            stored = eventually(lambda node=node, span=span: node.post("kv/range", **span), f"{node.name} reads")
            assert acknowledged.keys() <= {pair["key"] for pair in stored["kvs"]}
