"""Real etcd whose peer traffic passes through a proxy, which can cut or slow each direction between two members."""

import asyncio
import contextlib
import re
import threading
from urllib.parse import urlsplit

from etcd import Cluster, Node

REQUEST = re.compile(rb"(GET|POST) (/\S*) HTTP/1\.1\r\n")
CALLER = re.compile(rb"\r\nX-PeerURLs: (\S+)", re.IGNORECASE)
# etcd dials again as soon as it is turned away, so a slow refusal spares the processor.
REDIAL_SECONDS = 1


class Connection:
    """One TCP connection to a member's peer port. etcd uses it for one request after another."""

    def __init__(self, callee, *writers):
        self.callee, self.writers = callee, writers
        self.link, self.carries_entries = None, False

    def note(self, data):
        """A member posts the messages that it sends, and gets a stream of those that it receives."""
        if request := REQUEST.match(data):
            caller = CALLER.search(data)
            pair = caller and (caller[1].decode(), self.callee)
            self.link = pair and (pair if request[1] == b"POST" else pair[::-1])
            self.carries_entries = request[2].startswith(b"/raft/stream/msgapp")

    def abort(self):
        for writer in self.writers:
            writer.transport.abort()


class Proxy:
    """A link is the peer URLs of a sender and a recipient of Raft messages."""

    def __init__(self):
        self.cuts, self.delays = frozenset(), {}
        self._servers, self._connections = [], {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    def forward(self, peer_url, port):
        async def listen():
            serve = lambda *client: self._serve(peer_url, port, *client)  # noqa: E731
            self._servers.append(await asyncio.start_server(serve, "127.0.0.1", urlsplit(peer_url).port))

        self._run(listen())

    def set_cuts(self, links):
        """No message passes over these links once this has returned."""

        async def cut():
            self.cuts = frozenset(links)
            for connection in self._connections:
                if connection.link in self.cuts:
                    connection.abort()

        self._run(cut())

    def close(self):
        async def end():
            # A server that is closed while it accepts a connection leaks that socket, so it only stops accepting here.
            for server in self._servers:
                self._loop.remove_reader(server.sockets[0])
            while others := asyncio.all_tasks() - {asyncio.current_task()}:
                for connection in self._connections:
                    connection.abort()
                await asyncio.wait(others, timeout=0.1)
            for server in self._servers:
                server.close()
            await asyncio.sleep(0)

        self._run(end())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work):
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _serve(self, peer_url, port, from_caller, to_caller):
        try:
            from_member, to_member = await asyncio.open_connection("127.0.0.1", port)
        except OSError:
            await asyncio.sleep(REDIAL_SECONDS)
            to_caller.transport.abort()
            return
        connection = Connection(peer_url, to_caller, to_member)
        self._connections[connection] = None
        await asyncio.gather(
            self._pump(connection, from_caller, to_member, is_request=True),
            self._pump(connection, from_member, to_caller, is_request=False),
        )
        connection.abort()
        del self._connections[connection]

    async def _pump(self, connection, reader, writer, *, is_request):
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                if is_request:
                    connection.note(data)
                elif connection.carries_entries and connection.link in self.delays:
                    await asyncio.sleep(self.delays[connection.link])
                if connection.link in self.cuts or writer.is_closing():
                    await asyncio.sleep(REDIAL_SECONDS)
                    break
                writer.write(data)
                await writer.drain()
        for either in connection.writers:
            either.close()


class ProxiedNode(Node):
    """It advertises the proxy's port, and listens on another."""

    def __init__(self, cluster, name, line):
        super().__init__(cluster, name, line)
        port = cluster.claim_port()
        self.listen_url = f"http://127.0.0.1:{port}"
        cluster.proxy.forward(self.peer_url, port)

    def settings(self):
        return super().settings() | {"listen-peer-urls": self.listen_url}


class ProxiedCluster(Cluster):
    node_type = ProxiedNode

    def __init__(self, folder, line, **options):
        super().__init__(folder, line, **options)
        self.proxy = Proxy()
        self.callback(self.proxy.close)

    def carries(self, sender, recipient):
        return (sender.peer_url, recipient.peer_url) not in self.proxy.cuts

    def cut(self, senders, recipients):
        """Drops the messages in this direction only."""
        links = {(a.peer_url, b.peer_url) for a in senders for b in recipients if a is not b}
        self.proxy.set_cuts(self.proxy.cuts | links)

    def separate(self, some, others=None):
        others = others or [node for node in self.nodes.values() if node not in some]
        self.cut(some, others)
        self.cut(others, some)

    def slow(self, node, seconds):
        """Entries reach it late, while heartbeats do not."""
        self.proxy.delays = self.proxy.delays | {(a.peer_url, node.peer_url): seconds for a in self.nodes.values()}

    def heal(self):
        self.proxy.delays = {}
        self.proxy.set_cuts(())
