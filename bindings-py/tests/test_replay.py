"""Real members' logs lead to what their clusters reported."""

import json
import pickle

import pytest
from support import ROOT

import raft_roster as roster
from raft_roster.inspect import EventStatus, History, Replay

FIXTURES = ROOT / "target/fixtures"
RULES = roster.Rules.etcd("3.7.5")


def files(scenario, pattern):
    paths = sorted((FIXTURES / scenario).glob(f"data-dir.m1/member/*/{pattern}"))
    return [(path.name, path.read_bytes()) for path in paths]


def fed(scenario, rules=None, *, snaps=True):
    replay = Replay(rules)
    for name, data in files(scenario, "*.snap") if snaps else []:
        replay.add_snap(name, data)
    for name, data in files(scenario, "*.wal"):
        replay.begin_file(name)
        for start in range(0, len(data), 1000):
            replay.feed(memoryview(data)[start : start + 1000])
    return replay


def assert_reported(scenario, cluster):
    live = json.loads((FIXTURES / scenario / "expected.json").read_text())
    assert cluster.members == tuple(
        roster.Member(
            int(m["id"], 16), m["peerURLs"], name=m["name"], client_urls=m["clientURLs"], is_learner=m["isLearner"]
        )
        for m in live["members"]
    )
    assert [f"{id:x}" for id in cluster.removed_ids] == live["removedIDs"]
    assert str(cluster.version) == live["clusterVersion"]
    return live


@pytest.mark.parametrize("release", ["3.5.37", "3.6.18", "3.7.5"])
@pytest.mark.parametrize(("name", "rejected"), [("purged-log", 0), ("rejected-changes", 6)])
def test_a_log_leads_to_the_live_cluster(release, name, rejected):
    history, cluster = fed(f"{release}/{name}", roster.Rules.etcd(release)).finish()
    live = assert_reported(f"{release}/{name}", cluster)
    assert (f"{history.cluster_id:x}", f"{history.member_id:x}") == (live["clusterID"], live["askedID"])
    assert [event.status for event in history.events].count(EventStatus.REJECTED) == rejected
    assert pickle.loads(pickle.dumps(history)) == History.from_json(history.to_json()) == history


def test_a_purged_log_needs_a_base():
    history, cluster = fed("3.7.5/purged-log", snaps=False).finish()
    assert (history.is_complete, cluster) == (False, None)

    replay = fed("3.7.5/purged-log", snaps=False)
    replay.add_base(fed("3.7.5/purged-log").finish()[1], history.commit_index)
    assert_reported("3.7.5/purged-log", replay.finish()[1])


def test_a_v2_store_round_trip():
    _, cluster = fed("3.7.5/purged-log").finish()
    assert_reported("3.7.5/purged-log", roster.Cluster.from_v2_store(RULES, cluster.to_v2_store()))
    with pytest.raises(roster.MalformedError):
        roster.Cluster.from_v2_store(RULES, b"{")


def test_damage_is_an_error_and_so_is_reading_on_after_the_end():
    ((name, data),) = files("3.7.5/rejected-changes", "*.wal")
    replay = Replay()
    replay.begin_file(name)

    def read_damaged():
        replay.feed(data.replace(b"peerURLs", b"peerURLz", 1))
        replay.finish()

    with pytest.raises(roster.MalformedError, match=name):
        read_damaged()

    finished = fed("3.7.5/rejected-changes")
    finished.finish()
    for call in (finished.finish, lambda: finished.feed(b"")):
        with pytest.raises(roster.ClosedError):
            call()
