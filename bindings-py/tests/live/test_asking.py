"""`status`, `check` and `join` against real etcd."""

import pytest
from etcd import PASSWORD, eventually

each_line = pytest.mark.parametrize("line", ["3.4", "3.5", "3.6", "3.7"])


def until(roster, arguments, code, holds=lambda done: True):
    """On a busy machine a member can miss a time limit, or call an election."""

    def attempt():
        done = roster("--json", *arguments)
        assert done.code == code, done
        assert holds(done), done
        return done

    return eventually(attempt, f"roster {arguments}")


def names(done, up):
    return {member["name"] for member in done.json["members"] if member["up"] is up}


@each_line
def test_a_cluster_in_decline(found, roster, line):
    cluster = found(line, 3)
    source = cluster.options()
    report = until(roster, ["status", *source], 0, lambda done: done.json["failure_tolerance"] == 1).json
    assert {m["name"]: int(m["id"], 16) for m in report["members"]} == {n: cluster.id_of(n) for n in cluster.nodes}
    assert {m["binary_version"] for m in report["members"]} == {cluster["m1"].versions()["etcdserver"]}
    assert (report["cluster_version"], report["quorum"]) == (f"{line}.0", 2)
    derived = roster("ids", "--json", cluster["m1"].flags["initial-cluster"]).json
    assert derived["cluster_id"] == report["cluster_id"]

    # A member joins with the flags that the command corrected.
    m4 = cluster["m4"]
    until(roster, ["check", "add", m4.peer_url, "--learner", *source], 0)
    eventually(
        lambda: (
            len(cluster.members(cluster["m1"])) == 4
            or cluster["m1"].post("cluster/member/add", peerURLs=[m4.peer_url], isLearner=True)
        ),
        "the learner is added",
    )
    wrong = ["--name=m4", f"--initial-advertise-peer-urls={m4.peer_url}", "--initial-cluster-state=existing"]
    wrong.append(f"--initial-cluster={cluster['m1'].pair},{m4.pair}")
    join = ["join", "--no-resolver", *source, "--", *wrong]
    m4.start(until(roster, join, 1, lambda done: done.findings == ["member-count-unequal"]).json["flags"])
    until(roster, ["check", "promote", "m4", *source], 0)

    cluster["m3"].kill()
    until(roster, ["status", *source], 0, lambda done: names(done, False) == {"m3"})
    until(roster, ["check", "stop", "m2", *source], 1)
    until(roster, ["check", "remove", "m2", *source], 1, lambda done: done.json["etcd_accepts"] is False)
    history = roster("history", "--json", cluster["m3"].data).json
    assert history["cluster_id"] == report["cluster_id"]

    cluster["m2"].kill()
    until(roster, ["status", *source, "--command-timeout=3s"], 1, lambda done: "quorum-lost" in done.findings)


@each_line
def test_mutual_tls_and_auth(found, roster, monkeypatch, line):
    cluster = found(line, 3, tls=True)
    endpoint, cacert, *certificate = cluster.options()
    everyone = {"m1", "m2", "m3"}
    until(roster, ["status", endpoint, cacert, *certificate, "--user=root:unneeded"], 0)
    until(roster, ["status", endpoint, *certificate], 3, lambda done: "--cacert" in done.err)
    until(roster, ["status", endpoint, cacert], 3, lambda done: not done.json["members"])
    until(roster, ["status", endpoint, "--insecure-skip-tls-verify", *certificate], 0)

    cluster.enable_auth()
    tls = [endpoint, cacert, *certificate]
    until(roster, ["status", *tls, "--user=root:mistaken"], 2, lambda done: "mistaken" not in done.err)
    until(roster, ["status", *tls, f"--user=root:{PASSWORD}"], 0, lambda done: names(done, True) == everyone)

    for option in cluster.options():
        name, _, value = option.removeprefix("--").partition("=")
        monkeypatch.setenv(f"ETCDCTL_{name.upper()}", value.removeprefix("https://"))
    done = until(roster, ["status"], 0, lambda done: all(m["raft_index"] for m in done.json["members"]))
    assert PASSWORD not in done.out + done.err
    until(roster, ["check", "remove", "m3"], 0)
