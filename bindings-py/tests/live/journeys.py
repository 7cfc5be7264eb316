"""Long pieces of work on real etcd that no person helps with. The tests, the benchmark and the demo share them."""

import itertools
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import trustme
from etcd import PATIENCE, eventually
from hooked import LOCAL_HOOK
from test_applying import assert_version, assert_voters

OPTIONS = ["--yes", f"--timeout={PATIENCE}", "--command-timeout=20s"]
MOST_REFUSALS = 20


def straight(cluster, *goal, hook=True, command="apply"):
    """Runs the command once, and says whether it met the goal. Only the lock may turn it away."""
    code, output = cluster.run(command, *goal, *OPTIONS, hook=hook)
    assert code == 0 or (code == 1 and "The lock is held by" in output), output
    return code == 0


def killed(cluster, *goal, hook=True, command="apply"):
    """Kills the command at each event that it has not been killed at, and runs it again, as a pipeline would.

    The first run has a name of its own, so the second must wait for its lock to lapse. The rest share one.
    """
    moments, refusals = set(), 0
    for run in itertools.count():
        holder = [f"--holder={str(goal[-1])[-100:]}"] if run else []
        arguments = [command, *goal, *OPTIONS, *holder, "--progress=json"]
        process = cluster.spawn(*arguments, hook=hook, stderr=subprocess.DEVNULL)
        for event in map(json.loads, process.stdout):
            step = event.get("step") or {}
            moment = (event["event"], step.get("action"), step.get("member"), step.get("version"))
            print(*moment, event.get("detail") or event.get("code") or "")
            if step and event["event"] != "waiting" and moment not in moments:
                moments.add(moment)
                process.kill()
                break
        if process.wait() == 0:
            return True
        if process.returncode > 0:
            # The hook of the killed run may still be at work, and a first look at that may refuse.
            # If that hook forces a new cluster, this run sees members go that it did not remove, and stops.
            is_forced = event["code"] == "members-changed" and any(it[1] == "force-new-cluster" for it in moments)
            assert event["code"] in ("no-plan", "locked") or is_forced, event
            refusals += 1
            assert refusals < MOST_REFUSALS, event


def resize(cluster, reach):
    """From one member to five, and to three that are all new."""
    for names in (["m1", "m2", "m3", "m4", "m5"], ["m3", "m4", "m5"]):
        assert reach(cluster, "members", ",".join(cluster[name].pair for name in names))
        assert_voters(cluster, names)


def there_and_back(cluster, reach):
    """From 3.5 to 3.7, and back to 3.6."""
    for line in ("3.7", "3.6"):
        assert reach(cluster, "version", line)
        assert_version(cluster, line)


def restart(cluster, reach):
    before = [node.pid for node in cluster.running]
    assert reach(cluster, "restart")
    assert len({*before, *(node.pid for node in cluster.running)}) == 2 * len(before)


def declare(cluster):
    """Writes the cluster down as it is, and gives the file."""
    code, spec = cluster.run("status", "--format=spec", hook=None)
    assert code == 0
    (cluster.folder / "cluster.yaml").write_text(spec)
    return cluster.folder / "cluster.yaml"


def peer_tls(cluster, reach):
    """From plain peer URLs to mutual TLS, by editing the file. The members keep their IDs."""
    ids, spec = {member["ID"] for member in cluster.members()}, declare(cluster)
    authority, ca, peer = trustme.CA(), cluster.folder / "peer-ca.pem", cluster.folder / "peer.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(peer)
    flags = {"cert-file": peer, "key-file": peer, "trusted-ca-file": ca, "client-cert-auth": "true"}
    cluster.server_flags |= {f"peer-{flag}": value for flag, value in flags.items()}
    for node in cluster.running:
        node.write_flags()
        node.peer_url = node.peer_url.replace("http:", "https:")
    spec.write_text(spec.read_text().replace("http:", "https:"))

    assert reach(cluster, "-f", spec)
    assert_voters(cluster, ["m1", "m2", "m3"])
    assert {member["ID"] for member in cluster.members()} == ids


def recovery(cluster, reach):
    """Both followers are lost. Only the leader is sure to know that every acknowledged write is committed."""
    spec, survivor = declare(cluster), cluster.leader()
    lost = [node for node in cluster.running if node is not survivor]
    for node in lost:
        node.kill()
    eventually(lambda: "leader" not in survivor.post("maintenance/status"), "the leader steps down")
    assert reach(cluster, "-f", spec, *(f"--lost={node.name}" for node in lost), command="recover")
    assert_voters(cluster, ["m1", "m2", "m3"])


def half_upgraded(cluster):
    """Gives a follower 3.7, so that both a rollout and a rollback have a member to stop."""
    follower = next(node for node in cluster.running if node is not cluster.leader())
    follower.stop()
    follower.start(line="3.7")
    eventually(lambda: follower.post("kv/range", key="YQ=="), f"{follower.name} is back")


def rivals(cluster, reach):
    """A rollout and a rollback of a cluster on 3.6, begun at once."""
    half_upgraded(cluster)
    hook = cluster.hook_that(
        f'echo "+ $ROSTER_MEMBER" >> orders; sleep 2; "{LOCAL_HOOK}" || exit; echo "- $ROSTER_MEMBER" >> orders; exit'
    )
    with ThreadPoolExecutor() as pool:
        met = list(pool.map(lambda line: reach(cluster, "version", line, hook=hook), ["3.7", "3.6"]))
    assert any(met)

    at_work = []
    for mark, member in map(str.split, (hook.parent / "orders").read_text().splitlines()):
        at_work.append(member) if mark == "+" else at_work.remove(member)
        assert len(set(at_work)) <= 1, "two members were being stopped at once"
    assert_version(cluster, cluster["m1"].versions()["etcdserver"][:3])


# Each with the line of etcd and the number of members that it starts from.
JOURNEYS = {
    "resize": (resize, "3.6", 1),
    "versions": (there_and_back, "3.5", 3),
    "rivals": (rivals, "3.6", 3),
    "restart": (restart, "3.6", 3),
    "peer-tls": (peer_tls, "3.6", 3),
    "recovery": (recovery, "3.6", 3),
}
