"""Clusters that are started as distributions and charts start them."""

import contextlib
import itertools
import json
import socket
import socketserver
import ssl
import subprocess
import threading

import trustme
from etcd import Cluster, Node, eventually
from support import ROOT

ETCDCTL = ROOT / "target/etcd/3.4/etcdctl"


class KubeadmNode(Node):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.peer_url = self.peer_url.replace("http:", "https:")


class Kubeadm(Cluster):
    """Mutual TLS on both ports, with RSA keys in files of their own, and a common name in each certificate."""

    node_type = KubeadmNode
    key_type = trustme.KeyType.RSA

    def __init__(self, folder, line):
        super().__init__(folder, line, tls=True)

    def issue(self, name, *hosts, authority=None, **options):
        """The options for a new certificate, as the command takes them."""
        issued = (authority or self.authority).issue_cert(*hosts or [name], key_type=self.key_type, **options)
        cert, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        issued.cert_chain_pems[0].write_to_path(cert)
        issued.private_key_pem.write_to_path(key)
        return {"cert": cert, "key": key}

    def make_authority(self):
        return trustme.CA(key_type=self.key_type)

    def _certify(self):
        self.authority, ca = self.make_authority(), self.folder / "ca.crt"
        self.authority.cert_pem.write_to_path(ca)
        server = self.issue("server", "127.0.0.1", common_name="control-plane")
        flags = {
            "cert-file": server["cert"],
            "key-file": server["key"],
            "trusted-ca-file": ca,
            "client-cert-auth": True,
        }
        self.server_flags = flags | {f"peer-{flag}": value for flag, value in flags.items()}
        self.client_options = {"cacert": ca} | self.issue("client", common_name="kube-etcd-healthcheck-client")
        # The gateway turns away a certificate with a common name once authentication is on.
        context = ssl.create_default_context(cafile=ca)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_cert_chain(*self.issue("nameless").values())
        return context


class Intermediate(Kubeadm):
    """Everything is signed by an intermediate CA, which is all that anybody trusts."""

    key_type = trustme.KeyType.ECDSA

    def make_authority(self):
        return trustme.CA().create_child_ca()


class K3sNode(KubeadmNode):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._http_url = f"https://127.0.0.1:{self.cluster.claim_port()}"

    @property
    def http_url(self):
        return self._http_url

    def settings(self):
        return super().settings() | {"listen-client-http-urls": self.http_url}


class K3s(Kubeadm):
    """HTTP has a port of its own, which no member lists, so the client port serves only gRPC."""

    node_type = K3sNode
    key_type = trustme.KeyType.ECDSA


class ConfigFileNode(Node):
    def arguments(self):
        path = self.cluster.folder / f"{self.name}.yaml"
        path.write_text(json.dumps(self.settings(), default=str))
        return [f"--config-file={path}"]


class ConfigFile(Cluster):
    """Under --config-file, 3.4 leaves its gateway off. So only etcdctl can check on it."""

    node_type = ConfigFileNode

    def etcdctl(self, *arguments):
        command = [ETCDCTL, f"--endpoints={self['m1'].client_url}", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env={})
        assert done.returncode == 0, done.stderr
        return done.stdout

    def members(self, node=None):
        return json.loads(eventually(lambda: self.etcdctl("member", "list", "-w", "json"), "a list"))["members"]

    def found(self, size):
        self.start_founders(size)
        eventually(lambda: all("clientURLs" in member for member in self.members()), "all have started")
        return self


class BitnamiNode(Node):
    def settings(self):
        return super().settings() | {"advertise-client-urls": f"{self.client_url},{self.cluster.service_url}"}


class Bitnami(Cluster):
    """Each member also lists the URL of a Service, which hands each connection to the next member."""

    node_type = BitnamiNode

    def __init__(self, folder, line):
        super().__init__(folder, line)
        cluster, turns = self, itertools.count()
        self.service_connections = 0

        class Forwarder(socketserver.BaseRequestHandler):
            def handle(self):
                cluster.service_connections += 1
                running = cluster.running
                port = int(running[next(turns) % len(running)].client_url.rpartition(":")[2])
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as member:
                    threading.Thread(target=pour, args=[member, self.request], daemon=True).start()
                    pour(self.request, member)

        service = self.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forwarder))
        service.daemon_threads = True
        threading.Thread(target=service.serve_forever, args=[0.05], daemon=True).start()
        self.callback(service.shutdown)
        self.service_url = f"http://127.0.0.1:{service.server_address[1]}"


def pour(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class ShortTokens(Cluster):
    """A simple token is forgotten when it has not been used for two seconds."""

    def __init__(self, folder, line):
        super().__init__(folder, line)
        self.server_flags = {"auth-token-ttl": 2, "bcrypt-cost": 4}


class ShortJwts(Cluster):
    """A JWT lasts three seconds, however it is used."""

    def __init__(self, folder, line):
        super().__init__(folder, line)
        (folder / "jwt.key").write_text("a secret that the members share")
        self.server_flags = {"auth-token": f"jwt,priv-key={folder}/jwt.key,sign-method=HS256,ttl=3s", "bcrypt-cost": 4}


class SocketNode(Node):
    def settings(self):
        return super().settings() | {"listen-client-urls": f"{self.client_url},unix://{self.name}.sock:0"}


class Socket(Cluster):
    """Each member also listens on a Unix socket in the cluster's folder."""

    node_type = SocketNode
