"""Stand-ins for ssh, the kubelet, crictl and systemctl, with real etcd under them. Each node is a folder."""

import os
import re
import shlex
import threading
from pathlib import Path

from etcd import Cluster, Node
from hooked import Unattended
from support import ROOT

HOOKS = ROOT / "cli/hooks"

# As sshd does, it hands the last argument to a shell that has none of the caller's variables.
SSH = 'for command; do :; done; exec env -i "PATH=$PATH" "NODE=$NODE" sh -c "$command"'

CRICTL = """case $1 in
    ps) [ ! -e "$NODE/running" ] || echo 0123abcd ;;
    *) case $2 in */etcd:3.[4-7].*-0) ;; *) echo "no such image: $2" >&2; exit 1 ;; esac ;;
esac"""

SYSTEMCTL = """case $* in
    "start --no-block etcd.service") touch "$NODE/active" ;;
    "start etcd.service") touch "$NODE/active"; until [ -e "$NODE/running" ]; do sleep 0.1; done ;;
    "stop etcd.service" | "disable --now etcd.service")
        rm -f "$NODE/active"; while [ -e "$NODE/running" ]; do sleep 0.1; done ;;
    daemon-reload | "enable etcd.service") ;;
    *) exit 1 ;;
esac"""

MANIFEST = """apiVersion: v1
kind: Pod
metadata:
  labels:
    component: etcd
    tier: control-plane
  name: etcd
  namespace: kube-system
spec:
  containers:
  - command:
    - etcd
{flags}
    image: registry.example.test:5000/etcd:{line}.0-0
    imagePullPolicy: IfNotPresent
    name: etcd
  hostNetwork: true
status: {{}}
"""


class SupervisedNode(Node):
    """Its supervisor runs whatever `wanted` gives, which is a line of etcd and its flags, or nothing."""

    def __init__(self, cluster, name, line):
        super().__init__(cluster, name, line)
        self.folder, self.started_as, self.starts = cluster.folder / "nodes" / name, None, 0
        self.folder.mkdir(parents=True)
        self.install({"name": name, "initial-advertise-peer-urls": self.peer_url}, is_on=False)

    def arguments(self):
        return [f"--{key}={value}" for key, value in self.started_as[1].items()]

    def start(self, flags=None, line=None):
        self.install(flags, is_on=True)

    def converge(self):
        try:
            wanted = self.wanted()
        except FileNotFoundError:
            wanted = None
        if self.started_as and self.must_stop(wanted):
            self.stop()
            self.started_as = None
            (self.folder / "running").unlink()
        elif wanted and not self.started_as:
            (self.folder / "running").touch()
            self.started_as = wanted
            self.starts += 1
            super().start(line=wanted[0])


class KubeletNode(SupervisedNode):
    def install(self, flags, is_on):
        lines = "\n".join(f"    - --{key}={value}" for key, value in (self.settings() | flags).items())
        for folder in ("roster", "manifests"):
            (self.folder / folder).mkdir(exist_ok=True)
        parked = self.folder / "roster/etcd.yaml"
        parked.write_text(MANIFEST.format(flags=lines, line=self.line))
        if is_on:
            parked.rename(self.folder / "manifests/etcd.yaml")

    def wanted(self):
        text = (self.folder / "manifests/etcd.yaml").read_text()
        line = re.search(r"^    image: registry\.example\.test:5000/etcd:(3\.\d)\.\d+-0$", text, re.MULTILINE)[1]
        return line, dict(re.findall(r"^    - --([a-z-]+)=(.*)$", text, re.MULTILINE))

    def must_stop(self, wanted):
        return wanted != self.started_as


class SystemdNode(SupervisedNode):
    def install(self, flags, is_on):
        self.own = {key: str(value) for key, value in (self.settings() | flags).items()}
        if is_on:
            (self.folder / "active").touch()
        else:
            (self.folder / "etcd").symlink_to(ROOT / "target/etcd" / self.line / "etcd")

    def wanted(self):
        (self.folder / "active").stat()
        flags, drop_in = dict(self.own), self.folder / "etcd.service.d/roster.conf"
        paths = re.findall("EnvironmentFile=-(.*)", drop_in.read_text()) if drop_in.exists() else []
        for path in filter(Path.exists, map(Path, paths)):
            for name, value in (word.split("=", 1) for word in shlex.split(path.read_text())):
                flags[name.removeprefix("ETCD_").lower().replace("_", "-")] = value
        return (self.folder / "etcd").readlink().parent.name, flags

    def must_stop(self, _wanted):
        return not (self.folder / "active").exists()


class Supervised(Unattended, Cluster):
    """Its hook is the shipped `ssh`, with the node's folder in the variables that a real host would have by default."""

    more_variables = ""

    def __init__(self, folder, line):
        super().__init__(folder, line)
        programs = folder / "bin"
        programs.mkdir()
        hook = f"""export NODE={folder}/nodes/$ROSTER_MEMBER
            export ROSTER_KUBEADM_DIR=$NODE ROSTER_SYSTEMD_DIR=$NODE ROSTER_SYSTEMD_BINARY=$NODE/etcd
            export ROSTER_SYSTEMD_DATA={folder}/$ROSTER_MEMBER.0.etcd ROSTER_SYSTEMD_RELEASES={ROOT}/target/etcd
            export ROSTER_SSH_HOOK={HOOKS / self.remote_hook} ROSTER_SSH_SUDO=
            {self.more_variables}
            exec {HOOKS}/ssh"""
        for name, script in {"ssh": SSH, "crictl": CRICTL, "systemctl": SYSTEMCTL, "hook": hook}.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        self.hook, self.environment = programs / "hook", {"PATH": f"{programs}:{os.environ['PATH']}"}
        self.over = threading.Event()
        self.supervisor = threading.Thread(target=self.supervise)
        self.supervisor.start()

    def supervise(self):
        while not self.over.wait(0.05):
            for node in list(self.nodes.values()):
                node.converge()

    def close(self):
        self.over.set()
        self.supervisor.join()
        super().close()


class StaticPods(Supervised):
    node_type, remote_hook = KubeletNode, "kubeadm"


class Units(Supervised):
    node_type, remote_hook = SystemdNode, "systemd"
    # That hook takes a host to have one member, and here all of them share one.
    more_variables = "export ROSTER_HOST=127.0.1.${ROSTER_MEMBER#m}"
