"""Each runbook's commands, as the page has them, on real etcd that is in the trouble that the page is about."""

import contextlib
import re
import shutil
import subprocess

from etcd import encoded, eventually
from hooked import Hooked
from setups import ETCDCTL
from support import ROOT, ROSTER
from test_applying import assert_version, assert_voters


class Reader:
    """Runs a page's blocks of shell in order, and answers yes when asked."""

    def __init__(self, page, cluster, variables):
        self.blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "docs/runbooks" / page).read_text())
        own = {
            "PATH": f"{ROSTER.parent}:{ETCDCTL.parent}:{cluster.environment['PATH']}",
            "HOOK": cluster.hook,
            "ETCDCTL_ENDPOINTS": ",".join(node.client_url for node in cluster.running),
            "ETCDCTL_COMMAND_TIMEOUT": "20s",
        }
        self.options = {"cwd": cluster.folder, "env": cluster.environment | own | variables, "text": True}

    def attempt(self, block, code):
        streams = {"input": "y\n", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["/bin/sh", "-ec", block], **streams, **self.options)
        print(f"$ {block}{done.stdout}")
        assert done.returncode == code, done.stdout
        return done.stdout

    def run(self, code=0):
        return self.attempt(self.blocks.pop(0), code)

    def run_until(self, text, code=0):
        """For a question whose answer etcd takes a moment to come to."""
        block = self.blocks.pop(0)
        eventually(lambda: text in self.attempt(block, code), f"{block} says {text}")

    @contextlib.contextmanager
    def running(self):
        """For a command that runs until it is ended."""
        command = ["/bin/sh", "-c", f"exec {self.blocks.pop(0)}"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, **self.options) as process:
            try:
                yield
            finally:
                process.terminate()


@contextlib.contextmanager
def following(page, cluster, **variables):
    reader = Reader(page, cluster, variables)
    yield reader
    assert reader.blocks == [], "the page has commands that were not run"


def wipe(node):
    node.kill()
    shutil.rmtree(node.data)


def has_key(node, key):
    return "kvs" in eventually(lambda: node.post("kv/range", key=encoded(key)), f"{node.name} reads")


def write_variables(path, flags):
    path.write_text("".join(f"ETCD_{flag.upper().replace('-', '_')}={value}\n" for flag, value in flags.items()))


def test_replace_a_dead_member(found):
    cluster = found("3.6", 3, Hooked)
    old = cluster.id_of("m3")
    with following("replace.md", cluster, PEER_URL=cluster["m3"].peer_url) as reader:
        wipe(cluster["m3"])
        reader.run_until("member-down")
        reader.run_until("1. Remove m3")
        reader.run()
        reader.run_until("3 of 3 voters up")
    assert_voters(cluster, ["m1", "m2", "m3"])
    assert cluster.id_of("m3") != old
    assert has_key(cluster["m3"], "founded")


def test_a_member_that_will_not_join(found):
    cluster = found("3.6", 2, Hooked)
    first, joiner = cluster["m1"], cluster["m4"]
    eventually(lambda: first.post("cluster/member/add", peerURLs=[joiner.peer_url], isLearner=True), "m4 is added")
    without_m2 = {
        "name": "m4",
        "initial-advertise-peer-urls": joiner.peer_url,
        "initial-cluster": f"{first.pair},{joiner.pair}",
        "initial-cluster-state": "existing",
    }
    write_variables(cluster.folder / "m4.env", without_m2)
    with contextlib.suppress(subprocess.CalledProcessError):
        joiner.start(without_m2)
    eventually(lambda: "member count is unequal" in (cluster.folder / "m4.log").read_text(), "m4 gives up")
    eventually(lambda: not joiner.is_running, "m4 exits")

    with following("join.md", cluster, PEER_URL=joiner.peer_url) as reader:
        assert "member-count-unequal" in reader.run(code=1)
        assert re.search(f"ETCD_INITIAL_CLUSTER=.*{cluster['m2'].pair}", reader.run(code=1))
        reader.run()
    assert_voters(cluster, ["m1", "m2", "m4"])


def test_upgrade_and_roll_back(found):
    cluster = found("3.5", 3, Hooked)
    write_variables(cluster.folder / "etcd.env", {"name": "m1", "snapshot-count": 10000})
    with following("upgrade.md", cluster, DATA_DIR=cluster["m1"].data) as reader:
        reader.run_until("3.6")
        reader.run(code=1)
        assert sorted(node.versions()["etcdserver"][:3] for node in cluster.running) == ["3.5", "3.6", "3.6"]
        assert len(list((cluster.folder / "backups").iterdir())) == 1
        reader.run()
        assert_version(cluster, "3.6")
        reader.run()
    assert_version(cluster, "3.5")
    assert has_key(cluster["m1"], "founded")


def test_lost_quorum(found):
    cluster = found("3.6", 3, Hooked)
    survivor, others = cluster["m1"], [cluster["m2"], cluster["m3"]]
    save = [ETCDCTL, f"--endpoints={survivor.client_url}", "snapshot", "save", cluster.folder / "snapshot.db"]
    subprocess.run(save, check=True, env={})
    ids = {member["ID"] for member in cluster.members()}

    def lose(how):
        for node in others:
            how(node)
        eventually(lambda: "leader" not in survivor.post("maintenance/status"), "m1 has no leader")

    with following("lost-quorum.md", cluster) as reader:
        lose(lambda node: node.kill())
        assert "Start m2" in reader.run()
        assert cluster.running == [survivor]
        reader.run()
        assert_voters(cluster, ["m1", "m2", "m3"])
        assert {member["ID"] for member in cluster.members()} == ids

        lose(wipe)
        reader.run()
        assert_voters(cluster, ["m1", "m2", "m3"])
        assert has_key(cluster["m3"], "founded")

        for node in cluster.running:
            node.kill()
        assert re.findall(r"snapshot restore .*--name=(\w+)", reader.run()) == ["m1", "m2", "m3"]


def test_gate_a_node_drain(found):
    cluster = found("3.6", 3, Hooked)
    zones = zip(cluster.running, "abc", strict=True)
    members = (f"- {{name: {node.name}, peer-urls: ['{node.peer_url}'], zone: {zone}}}\n" for node, zone in zones)
    (cluster.folder / "cluster.yaml").write_text("members:\n" + "".join(members))
    with following("drain.md", cluster, NODE="m2") as reader:
        reader.run()
        assert cluster.lock() is not None
        assert cluster.run("check", "stop", "m3", "--command-timeout=20s", hook=None)[0] == 1
        cluster["m2"].stop()
        cluster["m2"].start()
        reader.run_until("3 of 3 voters up")
        assert cluster.lock() is None
        reader.run_until("This stops m1")


def test_monitor_and_repair(found):
    cluster = found("3.6", 3, Hooked)
    address, before = f"127.0.0.1:{cluster.claim_port()}", cluster.id_of("m3")
    with following("monitor.md", cluster, ADDRESS=address) as reader:
        reader.run_until("3 of 3 voters up")
        with reader.running():
            eventually(lambda: "roster_voters_up 3" in cluster.http.get(f"http://{address}/metrics").text, "metrics")
        reader.run()
        cluster["m3"].kill()
        with reader.running():
            assert has_key(cluster["m3"], "founded")
    assert cluster.id_of("m3") == before
