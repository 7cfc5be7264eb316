"""Plans carried out on real etcd while a client writes. `apply` fails on any refusal that it does not wait out."""

import re
import shlex
import signal
import subprocess

import pytest
from etcd import PASSWORD, PATIENCE, eventually
from support import ROOT, ROSTER

from raft_roster import inspect

LINES = ["3.4", "3.5", "3.6", "3.7"]


def on(line):
    """One line in every run, and the others in a soak."""
    return pytest.mark.parametrize("line", [pytest.param(it, marks=[pytest.mark.soak] * (it != line)) for it in LINES])


class Operator:
    """Does to the processes what `apply` asks for."""

    def __init__(self, cluster):
        self.cluster, self.accepted, self.swaps, self.stops = cluster, [], [], []

    def start(self, name, flags):
        node = self.cluster[name]
        if flags and flags != node.flags:
            node.stop()
            node.disk += 1
        if not node.is_running:
            node.start(flags)

    def __call__(self, progress):
        step = progress.step
        print(progress.stage, step and step.description, progress.detail)
        if progress.stage is inspect.Stage.ACCEPTED:
            self.accepted.append((step.action, step.member))
        if progress.stage is not inspect.Stage.YOURS:
            return
        if step.action is inspect.Action.START:
            self.start(step.member, dict(step.flags))
        elif step.action is inspect.Action.STOP:
            self.stops.append(step.member)
        elif step.action is inspect.Action.SWAP_BINARY:
            node, line = self.cluster[step.member], f"{step.version.major}.{step.version.minor}"
            node.stop()
            own = {flag: value for flag, value in node.flags.items() if flag != "next-cluster-version-compatible"}
            node.start(own | dict(step.flags), line)
            self.swaps.append(line)
            eventually(node.versions, f"{node.name} is back")

    def reach(self, goal, options=None, **settings):
        """On a busy machine the first look can find a member silent, and refuse. Later ones wait."""
        endpoints = [node.client_url for node in self.cluster.running[:1]]
        client = inspect.Client(endpoints, timeout=10, **self.cluster.client_options)
        eventually(lambda: inspect.plan(client.ask(), goal, options).answer is inspect.Answer.FINE, "a plan")
        return inspect.apply(client, goal, options, timeout=PATIENCE, on_progress=self, **settings)


def assert_voters(cluster, names):
    """By etcd's own list, on each of them. The others end by themselves once they learn of their removal."""
    for node in cluster.nodes.values():
        if node.name not in names:
            node.kill()
    expected = {(name, cluster[name].peer_url, False) for name in names}
    for name in names:

        def agrees(name=name):
            members = cluster.members(cluster[name])
            return {(m.get("name"), *m["peerURLs"], m.get("isLearner", False)) for m in members} == expected

        eventually(agrees, f"{name} lists {names}")


def assert_version(cluster, line):
    for node in cluster.nodes.values():
        versions = node.versions()
        assert (versions["etcdserver"].rpartition(".")[0], versions["etcdcluster"]) == (line, f"{line}.0")


@on("3.6")
def test_grow_and_shrink(found, line):
    cluster = found(line, 1)
    with cluster.writing():
        for names in ("m1 m2 m3", "m1 m2 m3 m4 m5", "m3 m4 m5", "m5"):
            goal = inspect.GoalMembers(",".join(cluster[name].pair for name in names.split()))
            Operator(cluster).reach(goal)
            assert_voters(cluster, names.split())
        idle = Operator(cluster)
        assert (idle.reach(goal).steps, idle.accepted) == ((), [])


@on("3.4")
def test_replace_a_dead_member_under_its_own_name_and_url(found, line):
    cluster = found(line, 3)
    operator, dead = Operator(cluster), cluster.id_of("m3")
    with cluster.writing():
        cluster["m3"].kill()
        options = inspect.PlanOptions(advice=inspect.AdviceOptions(down=["m3"]))
        last = operator.reach(inspect.GoalReplace("m3", cluster["m3"].pair), options)
        assert_voters(cluster, ["m1", "m2", "m3"])
    newcomer = cluster.id_of("m3")
    assert newcomer != dead
    operator.reach(last.goal)
    assert cluster.id_of("m3") == newcomer


@on("3.7")
def test_replace_the_leader_with_tls_and_auth(found, line):
    cluster = found(line, 3, tls=True)
    cluster.enable_auth()
    operator, leader = Operator(cluster), cluster.leader().name
    with cluster.writing():
        operator.reach(inspect.GoalReplace(leader, cluster["m4"].pair))
        assert_voters(cluster, sorted({"m1", "m2", "m3", "m4"} - {leader}))
    assert operator.stops == [leader]


@pytest.mark.parametrize(
    "route",
    [
        "3.5 3.7 3.6",
        pytest.param("3.4 3.7", marks=pytest.mark.soak),
        pytest.param("3.7 3.5 3.6", marks=pytest.mark.soak),
    ],
)
def test_change_version(found, route):
    first, *goals = route.split()
    cluster = found(first, 3)
    with cluster.writing():
        for line in goals:
            operator, start = Operator(cluster), LINES.index(cluster["m1"].line)
            operator.reach(inspect.GoalVersion(line))
            assert_version(cluster, line)
            between = LINES[start + 1 : LINES.index(line) + 1] or LINES[LINES.index(line) : start][::-1]
            assert operator.swaps == [hop for hop in between for _ in range(3)]


def test_an_unfinished_upgrade_goes_back_to_3_4(found):
    cluster = found("3.4", 3)
    with cluster.writing():
        for name in ("m2", "m3"):
            cluster[name].stop()
            cluster[name].start(line="3.5")
            eventually(lambda name=name: cluster[name].post("kv/put", key="YQ=="), f"{name} is back")
        operator = Operator(cluster)
        operator.reach(inspect.GoalVersion("3.4"))
    assert operator.swaps == ["3.4", "3.4"]
    assert_version(cluster, "3.4")


@pytest.mark.soak
def test_a_downgrade_to_3_4(found):
    usage = subprocess.run([ROOT / "target/etcd/3.4/etcd", "--help"], capture_output=True, text=True)
    if "next-cluster-version-compatible" not in usage.stdout + usage.stderr:
        pytest.skip("target/etcd/3.4/etcd is older than 3.4.32, and cannot join a cluster of 3.5")
    cluster = found("3.5", 3)
    with cluster.writing():
        operator = Operator(cluster)
        operator.reach(inspect.GoalVersion("3.4"))
    assert operator.swaps == ["3.4"] * 3
    assert_version(cluster, "3.4")


def test_looking_leaves_nothing_in_the_log(found):
    """On 3.4 a health probe would, and 3.6 would panic as it replayed that."""
    cluster = found("3.4", 1)
    Operator(cluster).reach(inspect.GoalVersion("3.6"), allow_downtime=True)
    eventually(lambda: cluster["m1"].post("kv/put", key="YQ=="), "m1 serves")
    assert_version(cluster, "3.6")


@pytest.mark.soak
def test_a_low_snapshot_count_clears_health_probes_from_the_log(found):
    cluster = found("3.4", 1)
    assert cluster.http.get(f"{cluster['m1'].client_url}/health").json()["health"] == "true"
    cluster.server_flags["snapshot-count"] = 5
    for line in ("3.5", "3.6"):
        Operator(cluster).reach(inspect.GoalVersion(line), allow_downtime=True)
        for _ in range(10):
            eventually(lambda: cluster["m1"].post("kv/put", key="YQ=="), "m1 serves")
    assert_version(cluster, "3.6")


@pytest.mark.parametrize("size", [1, pytest.param(2, marks=pytest.mark.soak)])
def test_an_outage_must_be_allowed(found, size):
    cluster = found("3.6", size)
    operator, goal = Operator(cluster), inspect.GoalVersion("3.7")
    with cluster.writing():
        with pytest.raises(inspect.ApplyError, match="downtime"):
            operator.reach(goal)
        assert operator.swaps == []
        operator.reach(goal, allow_downtime=True)
    assert_version(cluster, "3.7")


@on("3.5")
def test_killed_at_each_step_and_resumed(found, line):
    """The command is killed the first time that it announces a step, and again when it says that the step is done."""
    cluster = found(line, 3)
    leader = cluster.leader().name
    operator, killed_at = Operator(cluster), set()
    arguments = ["apply", "replace", leader, cluster["m4"].pair, "--holder=a test", *cluster.options(leader)]

    def run():
        nonlocal arguments
        command, step = [ROSTER, *arguments, "--yes", f"--timeout={PATIENCE}"], None
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            has_begun = False
            for text in map(str.strip, process.stdout):
                print(text)
                moment = None
                if text.startswith("roster apply"):
                    arguments, has_begun = shlex.split(text)[1:], True
                elif text.startswith("etcd "):
                    operator.start("m4", dict(flag[2:].split("=", 1) for flag in shlex.split(text)[1:]))
                elif has_begun and (title := re.match(r"\d+\. (\w+)", text)):
                    moment = step = title[1]
                elif text.startswith("Done"):
                    moment = f"{step} done"
                if moment and moment not in killed_at:
                    killed_at.add(moment)
                    process.kill()
                    break
                assert "etcd refused" not in text
        return process.returncode

    with cluster.writing():
        assert any(run() == 0 for _ in range(40))
        assert_voters(cluster, sorted({"m1", "m2", "m3", "m4"} - {leader}))
    assert {"Add", "On", "Promote", "Remove"} <= killed_at


def test_the_command_asks_first_and_gives_up_in_time(found, roster):
    cluster = found("3.6", 1, tls=True)
    cluster.enable_auth()
    apply = ["apply", "add", cluster["m2"].pair, *cluster.options(), "--command-timeout=1m"]
    for answer in ("", "n\n"):
        assert roster(*apply, stdin=answer).code == 1
        assert len(cluster.members()) == 1
    done = roster(*apply, "--timeout=3s", "--json", stdin="y\n")
    assert (done.code, done.json["answer"]) == (3, "unknown")
    assert "--user=root" in done.json["resume"]
    assert PASSWORD not in done.out + done.err
    eventually(lambda: roster(*apply, "--timeout=3s", "--yes").out.count("Do this yourself"), "m2 is awaited")
    assert [member.get("isLearner") for member in cluster.members()].count(True) == 1


def test_a_plan_can_be_pasted(found, roster, monkeypatch):
    cluster = found("3.4", 1)
    monkeypatch.setenv("ETCDCTL_ENDPOINTS", cluster["m1"].client_url)
    path = {"PATH": f"{cluster.folder}:/usr/bin:/bin", "ETCDCTL_ENDPOINTS": cluster["m1"].client_url}
    (cluster.folder / "etcdctl").symlink_to(ROOT / "target/etcd/3.4/etcdctl")
    plan = roster(
        "plan", "replace", "m1", cluster["m2"].pair, *cluster.options(), "--command-timeout=1m", "--json"
    ).json
    actions = [step["action"] for step in plan["steps"]]
    assert actions == ["add-learner", "start", "wait", "promote", "move-leader", "remove", "stop"]
    for step in plan["steps"][:5]:
        if step["action"] == "start":
            Operator(cluster).start("m2", step["flags"])
        else:
            paste = ["sh", "-c", step["command"]]
            eventually(lambda paste=paste: subprocess.run(paste, env=path).returncode == 0, step["command"])
    assert_voters(cluster, ["m1", "m2"])


def test_a_lost_quorum_is_never_recovered_unasked(found, roster):
    cluster = found("3.5", 3)
    for name in ("m2", "m3"):
        cluster[name].kill()

    def refusal():
        done = roster("apply", "remove", "m3", "--yes", "--json", "--command-timeout=3s", *cluster.options())
        return done.code == 1 and done.json["recovery"]

    assert eventually(refusal, "the recovery is told")["survivor_name"] == "m1"
    assert len(cluster.members()) == 3


def test_a_member_that_was_added_by_hand_is_not_removed(found):
    cluster = found("3.6", 1)
    cluster.server_flags["max-learners"] = 2
    cluster["m1"].stop()
    cluster["m1"].start()

    class Meddler(Operator):
        def start(self, name, flags):
            stranger = {"peerURLs": [cluster["m3"].peer_url], "isLearner": True}
            eventually(
                lambda: len(cluster.members()) == 3 or cluster["m1"].post("cluster/member/add", **stranger), "m3"
            )

    with pytest.raises(inspect.ApplyError, match="this run did not cause that") as raised:
        Meddler(cluster).reach(inspect.GoalMembers(f"{cluster['m1'].pair},{cluster['m2'].pair}"))
    assert (raised.value.answer, len(cluster.members())) == ("blocked", 3)


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_order_to_stop_is_withdrawn_when_the_command_ends(found, ending, code):
    cluster = found("3.6", 1)
    command = [
        ROSTER,
        "apply",
        "version",
        "3.7",
        "--yes",
        "--allow-downtime",
        "--command-timeout=1m",
        *cluster.options(),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert any("Do this yourself" in line for line in process.stdout)
        process.send_signal(ending)
        last_words = process.stdout.read()
    assert (process.returncode, "Do not stop m1" in last_words, "roster apply" in last_words) == (code, True, True)
