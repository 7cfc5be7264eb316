"""The command on everything that real etcd printed, answered or left on disk."""

import json

import pytest
from support import FIXTURES, ROOT

SCENARIOS = sorted(path.parent for path in FIXTURES.glob("*/*/expected.json"))
PRINTED = [scenario for scenario in SCENARIOS if (scenario / "member-list.json").exists()]
# Each form of the member list, and whether it has the cluster's ID.
LISTS = {
    "member-list.simple.txt": False,
    "member-list.table.txt": False,
    "member-list.json": True,
    "member-list.hex.json": True,
    "member-list.fields.txt": True,
    "member-list.hex.fields.txt": True,
    "gateway-member-list.json": True,
    "peer-members.json": False,
}


def each(scenarios):
    assert len(scenarios) >= 47
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda path: f"{path.parent.name}/{path.name}")


def read(path):
    return json.loads(path.read_text())


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def recorded(members):
    return {m["id"]: (m["name"], m["peerURLs"], m["clientURLs"], m["isLearner"]) for m in members}


def reported(report):
    return {m["id"]: (m["name"], m["peer_urls"], m["client_urls"], m["is_learner"]) for m in report["members"]}


def status(roster, *paths, options=()):
    done = roster("status", "--json", *options, *(f"--from={path}" for path in paths))
    assert done.code == {"fine": 0, "blocked": 1, "unknown": 3}[done.json["answer"]]
    return done.json


@each(PRINTED)
def test_member_lists(roster, scenario):
    expected = read(scenario / "expected.json")
    for form, has_cluster_id in LISTS.items():
        report, members = status(roster, scenario / form), recorded(expected["members"])
        if form == "member-list.hex.json" and "isLearner" not in (text := (scenario / form).read_text()):
            is_hex = '"ID":"' in text
            members = {id: (*member[:3], None if is_hex else False) for id, member in members.items()}
        assert reported(report) == members, form
        assert report["cluster_id"] == (expected["clusterID"] if has_cluster_id else None), form
        assert (report["removed_ids"], report["cluster_version"]) == (None, None), form
        assert report["answer"] != "fine", f"{form} has no health"


@each(PRINTED)
def test_endpoints(roster, scenario):
    expected = read(scenario / "expected.json")
    ids = {member["name"]: member["id"] for member in expected["members"]}
    for form in ("endpoint-status.json", "endpoint-status.table.txt"):
        report = status(roster, scenario / "member-list.json", scenario / form, *scenario.glob(f"{form}.stderr"))
        up = [member for member in report["members"] if member["up"]]
        # etcdctl asks only the members that are listed with a client URL.
        reached = [m["name"] for m in expected["members"] if m["clientURLs"] and m["name"] in expected["running"]]
        if len(ids) == len(expected["members"]):
            assert {m["name"]: m["binary_version"] for m in up} == {
                name: expected["running"][name]["etcdserver"] for name in reached
            }
        voters = sum(not member["isLearner"] for member in expected["members"])
        assert report["quorum"] == voters // 2 + 1
        if all(member["up"] is not None for member in report["members"]):
            assert report["failure_tolerance"] == max(0, sum(not m["is_learner"] for m in up) - report["quorum"])

    asked = status(roster, scenario / "gateway-status.json")
    assert (asked["cluster_id"], list(reported(asked))) == (expected["clusterID"], [expected["askedID"]])
    assert status(roster, scenario / "peer-version.json")["cluster_version"] == expected["clusterVersion"]
    healthy = status(roster, scenario / "member-list.json", scenario / "endpoint-health.json")["members"]
    if len(ids) == len(expected["members"]) and "" not in ids:
        # A learner refuses a health check, which shows that it runs and no more.
        assert {m["name"] for m in healthy if m["reachable"]["holds"]} == set(expected["running"])
        voters = {m["name"] for m in healthy if not m["is_learner"]}
        assert {m["name"] for m in healthy if m["up"]} == set(expected["running"]) & voters


@each(PRINTED)
def test_snapshots(roster, scenario):
    backend = read(scenario / "stored.json")["snapshot.db"]["backend"]
    report = status(roster, scenario / "snapshot.db")
    assert reported(report) == recorded(backend["members"])
    assert sorted(report["removed_ids"]) == sorted(backend["removedIDs"])
    assert (report["cluster_id"], report["cluster_version"]) == (None, backend["clusterVersion"])


@each([scenario for scenario in SCENARIOS if (scenario / "data-dir.m1").exists()])
def test_data_directories(roster, scenario):
    expected = read(scenario / "expected.json")
    # These two ran 3.6 in a cluster of 3.5, on stores that disagree. No file says which release ran.
    options = ["--etcd-version=3.6.14"] if scenario.name in ("stale-learner-upgraded", "zombie-upgraded") else []
    report = status(roster, scenario / "data-dir.m1", options=options)
    assert reported(report) == recorded(expected["members"])
    assert (report["cluster_id"], report["cluster_version"]) == (expected["clusterID"], expected["clusterVersion"])


@each(PRINTED)
def test_histories(roster, scenario):
    for name, stored in read(scenario / "stored.json").items():
        if "wal" in stored:
            history = roster("history", "--json", "--from", scenario / name.removesuffix(".tar.gz")).json
            kinds = ("add", "promote", "remove", "update_peer_urls")
            indexes = [event["index"] for event in history["events"] if event["change"]["kind"] in kinds]
            assert indexes == [change["index"] for change in stored["wal"]["confChanges"]]
            assert history["cluster_id"] == stored["wal"]["clusterID"]


def test_a_history_shows_rejected_changes(roster):
    done = roster("history", FIXTURES / "3.7.5/rejected-changes/data-dir.m1", "--etcd-version=v3.7.5")
    assert (done.code, done.out.count(" rejected ")) == (0, 6)


@pytest.mark.parametrize(("scenario", "finding"), [("zombie", "zombie-member"), ("stale-learner", "stale-learner")])
def test_stores_that_disagree(roster, scenario, finding):
    done = roster("status", "--json", "--from", FIXTURES / "3.5.16" / scenario / "data-dir.m1")
    assert (done.code, finding in done.findings) == (1, True)
    # A member list cannot show either, and must not pass for clean.
    done = roster("status", "--json", "--from", FIXTURES / "3.5.16" / scenario / "member-list.json")
    assert "stores-unchecked" in done.findings


@pytest.mark.parametrize("release", ["3.4.23", "3.5.16", "3.5.33", "3.7.1"])
def test_recorded_starts(roster, release):
    for case in lines(FIXTURES / release / "startup-errors.jsonl"):
        if "old data directory" in case["case"]:
            continue
        members = [
            member | {"ID": int(member["id"], 16), "clientURLs": ["http://127.0.0.1:2379"] * member["started"]}
            for member in case["members"]
        ]
        members = [{key: m[key] for key in ("ID", "name", "peerURLs", "clientURLs", "isLearner")} for m in members]
        listed = {"header": {"cluster_id": int(case["clusterID"], 16)}, "members": members}
        version = {"etcdserver": case["clusterVersion"], "etcdcluster": case["clusterVersion"]}
        flags = case["joiner"]["flags"]
        done = roster(
            *["join", "--json", "--from=-", "--no-resolver", "--etcd-version", case["joiner"]["etcd"], "--", *flags],
            stdin=f"{json.dumps(listed)}\n{json.dumps(version)}\n",
        )
        joined = any(member["name"] == flags[1] for member in case["membersAfter"] or ())
        assert (done.code, done.json["will_join"]) == (int(not joined), joined), case["case"]
        assert (done.json["etcd_error"] or "") in "".join(str(v) for line in case["log"] for v in line.values())


def test_ids(roster):
    cases = lines(ROOT / "tests/scenarios/ids.jsonl")
    assert len(cases) == 54
    for case in cases:
        done = roster("ids", "--json", "--token", case["token"], "--", case["initial_cluster"])
        assert done.code == (2 if "error" in case else 0), case["name"]
        if "error" not in case:
            members = [{key: member[key] for key in ("id", "name", "peer_urls")} for member in case["members"]]
            assert done.json == {"cluster_id": case["cluster_id"], "members": members}
