"""Real etcd under the shipped hook for local processes, so that a command can run with no person."""

import base64
import contextlib
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from etcd import PATIENCE, Cluster, Node, encoded, eventually
from support import ROOT, ROSTER

LOCAL_HOOK = ROOT / "cli/hooks/local"


class HookedNode(Node):
    """Its process is the hook's. Its own flags are written when it is first named, and again by `write_flags`."""

    def __init__(self, cluster, name, line):
        super().__init__(cluster, name, line)
        self.folder = cluster.folder / "members.etcd" / name
        self.folder.mkdir(parents=True)
        (self.folder / "log").symlink_to(cluster.folder / f"{name}.log")
        self.write_flags()

    def write_flags(self):
        own = {key: value for key, value in self.settings().items() if key not in ("data-dir", "listen-peer-urls")}
        (self.folder / "flags").write_text("".join(f"--{key}={value}\n" for key, value in own.items()))

    @property
    def data(self):
        return self.folder / "data"

    @property
    def pid(self):
        with contextlib.suppress(OSError, ValueError):
            pid = int((self.folder / "pid").read_text())
            if f"--data-dir={self.data}\0" in Path(f"/proc/{pid}/cmdline").read_text():
                return pid
        return None

    @property
    def is_running(self):
        return self.pid is not None

    def start(self, flags=None, line=None):
        """With flags it starts empty, and without them on its own data."""
        step = {
            "ROSTER_ACTION": "start",
            "ROSTER_MEMBER": self.name,
            "ROSTER_DATA": "empty" if flags else "keep",
            "ROSTER_VERSION": f"{line or self.line}.0" if line or flags else "",
            "ROSTER_FLAGS": "\n".join(f"--{key}={value}" for key, value in (flags or {}).items()),
        }
        subprocess.run([LOCAL_HOOK], env=self.cluster.environment | step, check=True)

    def stop(self):
        self.end(signal.SIGTERM)

    def kill(self):
        self.end(signal.SIGKILL)

    def end(self, how):
        if pid := self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)
            eventually(lambda: self.pid != pid, f"{self.name} ends")


class Unattended:
    """Runs the command on a cluster that has a `hook`, and an `environment` for it."""

    def spawn(self, *arguments, hook=True, variables=None, **options):
        """Starts the command with the hook and every running member's endpoint. It ends with the cluster."""
        hook = self.hook if hook is True else hook
        own = [*self.options(*(node.name for node in self.running)), *([f"--hook={hook}"] if hook else [])]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True} | options
        environment = self.environment | (variables or {})
        process = self.enter_context(subprocess.Popen([ROSTER, *arguments, *own], env=environment, **options))
        self.callback(process.kill)
        return process

    def run(self, *arguments, **options):
        """The command's exit code, and all that it printed."""
        process = self.spawn(*arguments, stderr=subprocess.STDOUT, **options)
        output = process.communicate()[0]
        print(output)
        return process.returncode, output

    def apply(self, *arguments):
        """Reaches a goal, or fails."""
        code, output = self.run("apply", *arguments, "--yes", f"--timeout={PATIENCE}", "--command-timeout=20s")
        assert code == 0, output
        return output

    def lock(self):
        """The value of the lock's key, by etcd's own word."""
        reply = eventually(lambda: self.leader().post("kv/range", key=encoded("/raft-roster/lock")), "a read")
        return json.loads(base64.b64decode(reply["kvs"][0]["value"])) if "kvs" in reply else None


class Hooked(Unattended, Cluster):
    """Use it as `found(line, size, Hooked)`, and name each newcomer, as in `cluster["m4"].pair`, before it starts."""

    node_type, hook = HookedNode, LOCAL_HOOK

    @property
    def environment(self):
        folders = {"ROSTER_LOCAL_DIR": self.folder / "members.etcd", "ROSTER_LOCAL_RELEASES": ROOT / "target/etcd"}
        return {"PATH": os.environ["PATH"]} | {name: str(folder) for name, folder in folders.items()}

    def hook_that(self, script):
        """A hook that runs these lines of shell, and then the shipped one."""
        path = Path(tempfile.mkdtemp(dir=self.folder)) / "hook"
        path.write_text(f'#!/bin/sh\ncd "{path.parent}"\n{script}\nexec "{LOCAL_HOOK}"\n')
        path.chmod(0o755)
        return path
