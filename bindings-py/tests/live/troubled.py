"""A real cluster in trouble, and what the test knows of it without asking the package."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from etcd import encoded, eventually
from proxy import ProxiedCluster

# How long a write may take where the links and processes allow one, and how long it is tried where they do not.
SECONDS_TO_COMMIT, SECONDS_TO_FAIL = 90, 3
SECONDS_TO_SETTLE = 15


def at_once(work, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, items))


def within(seconds, attempt):
    deadline = time.monotonic() + seconds
    while not (result := attempt()) and time.monotonic() < deadline:
        time.sleep(0.25)
    return result


class TroubledCluster(ProxiedCluster):
    def __init__(self, folder, line):
        super().__init__(folder, line)
        # etcd's own guards would hide a wrong verdict. A killed process loses nothing that it did not sync.
        self.server_flags = {"strict-reconfig-check": "false", "unsafe-no-fsync": "true"}
        self.server_flags |= {"election-timeout": 1500, "heartbeat-interval": 300}
        self.ids, self.voters = {}, []

    def found(self, size):
        super().found(size)
        self.note_members(self.members())
        return self

    def note_members(self, members):
        listed = {member["peerURLs"][0]: member for member in members}
        self.ids = {node: listed[node.peer_url]["ID"] for node in self.nodes.values() if node.peer_url in listed}
        self.voters = [node for node in self.ids if not listed[node.peer_url].get("isLearner")]

    def call(self, node, path, seconds=2, **body):
        """etcd's reply, or None if it refuses or is silent."""
        with contextlib.suppress(httpx.HTTPError):
            reply = self.http.post(f"{node.client_url}/v3/{path}", json=body, timeout=seconds)
            return reply.json() if reply.status_code == 200 else None

    def write(self, node, seconds=2):
        return self.call(node, "kv/put", seconds, key=encoded("key"))

    def commits(self):
        """Whether any member acknowledges a write. Only the wait depends on what the test expects."""
        voters = [node for node in self.voters if node.is_running]
        if not self.has_majority():
            return any(at_once(lambda node: self.write(node, SECONDS_TO_FAIL), voters))
        # The first tries are short, since a member that is cut off holds a write until its time is up.
        waits = itertools.chain([0.3, 1, 1, 1, 2], itertools.repeat(8))

        def attempt():
            seconds = next(waits)
            return any(self.write(node, seconds) for node in voters)

        return within(SECONDS_TO_COMMIT, attempt)

    def leaders(self):
        """For each member that answers, the node that it names as the leader."""
        nodes = [node for node in self.ids if node.is_running]
        statuses = at_once(lambda node: self.call(node, "maintenance/status", 1), nodes)
        by_id = {id: node for node, id in self.ids.items()}
        return {node: by_id.get(status.get("leader")) for node, status in zip(nodes, statuses, strict=True) if status}

    def acting_leader(self):
        return next((node for node, its in self.leaders().items() if its is node and self.reaches_majority(node)), None)

    def reaches_majority(self, node):
        reached = [it for it in self.voters if it.is_running and self.carries(node, it) and self.carries(it, node)]
        return node.is_running and 2 * len(reached) > len(self.voters)

    def has_majority(self):
        return any(map(self.reaches_majority, self.voters))

    def has_noticed(self, leaders):
        """Whether no member names a leader that is gone, out of its reach or without a majority."""
        named = ((node, leader) for node, leader in leaders.items() if leader)
        return all(leaders.get(it) is it and self.reaches_majority(it) and self.carries(it, node) for node, it in named)

    def is_steady(self, leaders):
        """No election is due, and whoever hears the leader follows it."""
        leader = next(filter(None, leaders.values()), None)
        if leader is None:
            return not self.has_majority()
        return self.has_noticed(leaders) and all(leaders[node] for node in leaders if self.carries(leader, node))

    def settle(self):
        within(SECONDS_TO_SETTLE, lambda: self.is_steady(self.leaders()))

    def mend(self):
        """Ends every fault, and starts each member that is down or has never run."""
        self.heal()
        for node in self.ids:
            if node.flags and not node.is_running:
                node.start()
        for node in sorted(self.ids, key=lambda node: not node.flags):
            eventually(lambda node=node: self._serves(node), f"{node.name} is back")

    def _serves(self, node):
        # A newcomer gives up if the member that it asks has yet to apply its add.
        if not node.is_running:
            pairs = ",".join(member.pair for member in self.ids)
            joining = {"initial-cluster": pairs, "initial-cluster-state": "existing"}
            node.start({"name": node.name, "initial-advertise-peer-urls": node.peer_url} | joining)
        if node in self.voters:
            return self.call(node, "kv/range", key=encoded("key"))
        return (self.call(node, "maintenance/status") or {}).get("leader")
