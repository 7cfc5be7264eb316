"""The Ansible example, with ansible-core on real etcd. Every host is this machine."""

import json
import subprocess
import sys

import yaml
from etcd import PASSWORD, eventually
from hooked import LOCAL_HOOK, Hooked
from support import ROOT

EXAMPLE = ROOT / "bindings-py/examples/ansible"


def access(cluster):
    endpoints = [node.client_url for node in cluster.running]
    return {"endpoints": endpoints} | {key: str(value) for key, value in cluster.client_options.items()}


def module(cluster, *, check=False, **arguments):
    """Runs the module as Ansible does on a host, which costs far less than a play."""
    given = {"ANSIBLE_MODULE_ARGS": access(cluster) | arguments | {"_ansible_check_mode": check}}
    command = [sys.executable, EXAMPLE / "library/etcd_member.py"]
    done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
    assert PASSWORD not in done.stdout
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def once_it_passes(cluster, **arguments):
    """A busy machine may be in an election, of which the module rightly says that too little is known."""

    def attempt():
        result = module(cluster, **arguments)
        assert not result.get("failed"), result["msg"]
        return result

    return eventually(attempt, "the module passes")


def play(cluster, *flags, retries=90):
    """The shipped inventory, with this cluster for its hosts. It gives the exit code, the output and the notes."""
    inventory, log = yaml.safe_load((EXAMPLE / "inventory.yml").read_text()), cluster.folder / "maintained"
    log.write_text("")
    hook = "env ROSTER_MEMBER={{ inventory_hostname }} ROSTER_MEMBER_ID= ROSTER_DATA=keep ROSTER_ACTION="
    own = {
        "etcd_access": access(cluster),
        "etcd_stop": f"{hook}stop {LOCAL_HOOK}",
        "etcd_start": f"{hook}start {LOCAL_HOOK}",
        # It notes which members are down at that moment.
        "etcd_maintenance": f"{sys.executable} -S {cluster.folder / 'note.py'} {{{{ inventory_hostname }}}}",
    }
    assert own.keys() == inventory["etcd"]["vars"].keys()
    ports = {name: int(node.client_url.rpartition(":")[2]) for name, node in cluster.nodes.items()}
    (cluster.folder / "note.py").write_text(
        "import socket, sys\n"
        f"down = [name for name, port in {ports}.items() if socket.socket().connect_ex(('127.0.0.1', port))]\n"
        f"print(sys.argv[1], *down, file=open({str(log)!r}, 'a'), flush=True)\n"
    )
    inventory["etcd"] = {
        "hosts": dict.fromkeys(inventory["etcd"]["hosts"]),
        "vars": own | {"ansible_connection": "local", "ansible_python_interpreter": sys.executable},
    }
    (cluster.folder / "inventory.json").write_text(json.dumps(inventory))
    (cluster.folder / "ansible.cfg").touch()
    environment = cluster.environment | {"HOME": str(cluster.folder), "LC_ALL": "C.UTF-8", "ANSIBLE_PIPELINING": "1"}
    environment["ANSIBLE_REMOTE_TMP"] = str(cluster.folder / "tmp")
    command = [sys.executable, "-m", "ansible", "playbook", "-i", "inventory.json", "-e", f"etcd_retries={retries}"]
    done = subprocess.run(
        [*command, *flags, EXAMPLE / "maintain.yml"],
        cwd=cluster.folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return done.returncode, done.stdout, log.read_text().splitlines()


def test_the_play_stops_one_member_at_a_time_and_none_that_the_quorum_needs(found):
    cluster = found("3.6", 3, Hooked)

    def pids():
        return {name: node.pid for name, node in cluster.nodes.items()}

    before = pids()
    code, output, maintained = play(cluster, "--check", "--limit=m1")
    assert (code, maintained, pids()) == (0, [], before), output

    with cluster.writing():
        code, output, maintained = play(cluster)
    # Each line has the host that was maintained, and then every member that was down meanwhile.
    assert (code, maintained) == (0, ["m1 m1", "m2 m2", "m3 m3"]), output
    assert all(pid not in (None, before[name]) for name, pid in pids().items())

    cluster["m3"].kill()
    cluster.leader()
    before = pids()
    code, output, maintained = play(cluster, retries=1)
    assert (code, maintained, pids()) == (2, [], before), output
    eventually(lambda: "would-lose-quorum" in str(module(cluster, name="m1", state="stoppable")["causes"]), "the cause")
    assert module(cluster, name="m3", state="reliable")["failed"]


def test_the_module_adds_and_removes_a_member_and_check_mode_changes_nothing(found):
    cluster = found("3.7", 1, tls=True)
    cluster.enable_auth()
    present = {"name": "m2", "state": "present", "peer_url": cluster["m2"].peer_url}

    def roles():
        return sorted(member.get("isLearner", False) for member in cluster.members(cluster["m1"]))

    planned = once_it_passes(cluster, check=True, **present)
    assert (planned["changed"], planned["plan"]["steps"][0]["action"], roles()) == (True, "add-learner", [False])

    added = once_it_passes(cluster, **present)
    assert (added["changed"], added["step"]["action"], roles()) == (True, "start", [False, True])
    cluster["m2"].start(added["step"]["flags"])
    eventually(lambda: cluster["m2"].versions(), "m2 serves")
    eventually(lambda: "step" not in once_it_passes(cluster, **present), "m2 is promoted")
    assert (once_it_passes(cluster, **present)["changed"], roles()) == (False, [False, False])

    absent = {"name": "m2", "state": "absent"}
    assert (once_it_passes(cluster, check=True, **absent)["changed"], roles()) == (True, [False, False])
    assert (once_it_passes(cluster, **absent)["changed"], roles()) == (True, [False])
    cluster["m2"].kill()
    assert not once_it_passes(cluster, **absent)["changed"]

    for arguments, cause in [
        ({"name": "m1", "state": "absent"}, "only voter"),
        ({"name": "m9", "state": "stoppable"}, "m9"),
        (absent | {"password": "wrong-one"}, "password"),
        (absent | {"cacert": str(cluster.folder / "missing.pem")}, "missing.pem"),
    ]:
        refused = module(cluster, **arguments)
        assert refused["failed"]
        assert cause in refused["msg"]
