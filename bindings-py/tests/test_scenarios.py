"""Runs tests/scenarios through the public API."""

import json
from contextlib import closing

import pytest
from support import ROOT

import raft_roster as roster


def each(file):
    scenarios = [json.loads(line) for line in (ROOT / f"tests/scenarios/{file}.jsonl").read_text().splitlines()]
    assert scenarios
    return pytest.mark.parametrize("scenario", scenarios, ids=[scenario["name"] for scenario in scenarios])


def read(cls, data):
    return cls.from_json(json.dumps(data))


def members(data):
    return tuple(read(roster.Member, member) for member in data)


def records(scenario):
    return [(bucket, key, bytes.fromhex(value)) for bucket, key, value in scenario["records"]]


def test_every_file_is_run():
    assert {path.stem for path in (ROOT / "tests/scenarios").glob("*.jsonl")} == {
        "ids",
        "logs",
        "proposals",
        "requests",
    }


@each("ids")
def test_ids(scenario):
    arguments = read(roster.Rules, scenario["rules"]), scenario["initial_cluster"], scenario["token"]
    if "error" in scenario:
        with pytest.raises(roster.RosterError) as raised:
            roster.Cluster.from_initial_cluster(*arguments)
        assert (raised.value.code, raised.value.fields.get("reason")) == (scenario["error"], scenario.get("reason"))
        return
    cluster = roster.Cluster.from_initial_cluster(*arguments)
    assert cluster.id == int(scenario["cluster_id"], 16)
    assert cluster.members == members(scenario["members"])
    assert cluster.initial_cluster == scenario["printed"]
    assert roster.derive_cluster_id(member.id for member in cluster.members) == cluster.id
    for member in cluster.members:
        assert roster.derive_member_id(member.peer_urls, scenario["token"]) == member.id


def checked_change(cluster, scenario):
    if "add" in scenario:
        member = cluster.new_member(scenario["add"]["peer_urls"], 0)
        change = roster.Add(member.learner() if scenario["add"]["is_learner"] else member)
    elif "downgrade" in scenario:
        change = roster.EnableDowngrade(roster.Version.parse_downgrade_target(scenario["downgrade"]))
    else:
        change = read(roster.Change, scenario["change"])
    cluster.check(change, read(roster.Observations, scenario["observations"]))
    return change


@each("requests")
def test_requests(scenario):
    cluster = roster.Cluster.from_members(read(roster.Rules, scenario["rules"]), members(scenario["members"]))
    cluster = cluster.with_removed_ids(map(roster.parse_id, scenario["removed_ids"])).with_version(scenario["version"])
    if scenario["downgrade_target"]:
        cluster = cluster.with_downgrade_target(scenario["downgrade_target"])

    if not scenario.keys() & {"add", "change", "downgrade"}:
        pytest.skip(scenario["not_etcds_answer"])
    if "error" in scenario or scenario["etcd_error"]:
        with pytest.raises(roster.RosterError) as raised:
            checked_change(cluster, scenario)
        if "error" in scenario:
            assert raised.value.code == scenario["error"]
        else:
            assert raised.value.etcd_text == scenario["etcd_error"]
        return
    change = checked_change(cluster, scenario)
    if scenario.get("members_after") is not None:
        cluster.apply(change)
        after = [[list(member.peer_urls), member.is_learner] for member in cluster.members]
        assert sorted(after) == sorted(scenario["members_after"])


@each("logs")
def test_logs(scenario):
    settings, storage = read(roster.Settings, scenario["settings"]), roster.MemoryStorage()
    machine = roster.Machine.open(settings, storage)
    entries = [roster.Entry(kind, term, index, bytes.fromhex(data)) for kind, term, index, data in scenario["entries"]]
    statuses = [machine.apply(entry).status for entry in entries]

    assert statuses.count(roster.Status.REJECTED) == scenario["rejected"]
    assert machine.cluster.members == members(scenario["members"])
    assert machine.cluster.removed_ids == tuple(int(id, 16) for id in scenario["removed_ids"])
    assert machine.cluster.version == (scenario["version"] and roster.Version(scenario["version"]))
    assert storage.load() == records(scenario)
    assert roster.Machine.from_records(settings, records(scenario)).cluster == machine.cluster


@pytest.fixture(params=["memory", "sqlite"])
def storage(request, tmp_path):
    if request.param == "memory":
        yield roster.MemoryStorage()
        return
    with closing(roster.SqliteStorage(tmp_path / "roster.db")) as storage:
        yield storage


@each("proposals")
def test_proposals(scenario, storage):
    settings = read(roster.Settings, scenario["settings"])
    machine = roster.Machine.open(settings, storage)
    founders = roster.Cluster.from_members(settings.rules, members(scenario["founders"]))
    for entry in founders.with_id(int(scenario["cluster_id"], 16)).bootstrap_entries(settings.dialect):
        assert machine.apply(entry).status is roster.Status.APPLIED

    for number, step in enumerate(scenario["steps"], 1):
        request = read(roster.Change, step["change"]), read(roster.Observations, step["observations"]), number
        if "error" in step:
            with pytest.raises(getattr(roster, step["error"] + "Error")):
                machine.propose(*request)
            continue
        proposal, index = machine.propose(*request), machine.applied_index + 1
        outcome = machine.apply(proposal.into_entry(2, index))
        assert outcome.status is roster.Status.APPLIED
        assert {field: json.loads(outcome.to_json())[field] for field in step["outcome"]} == step["outcome"]
        if "doubled" in step:
            assert machine.apply(proposal.into_entry(2, index + 1)).rejection.code == step["doubled"]
        assert machine.fate(number) == roster.FateApplied(index)

    assert storage.load() == records(scenario)
    assert machine.snapshot().hex() == scenario["snapshot"]
    assert roster.Machine.open(settings, roster.MemoryStorage(records(scenario))).cluster == machine.cluster
    fresh = roster.MemoryStorage()
    restored = roster.Machine.open(settings, fresh)
    assert restored.restore(bytes.fromhex(scenario["snapshot"])).removed_self
    assert restored.cluster == machine.cluster
    assert fresh.load() == records(scenario)
