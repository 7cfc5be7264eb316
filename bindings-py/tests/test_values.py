"""Values and exceptions behave as Python's own do, and refuse what the core could not hold."""

import copy
import dataclasses
import inspect
import json
import pickle

import pytest
from support import LEARNER, MEMBERS, ROOT, RULES, SEEN, SETTINGS, founded, next_entry

import raft_roster as roster
import raft_roster.inspect

ERRORS = json.loads((ROOT / "tests/schema/errors.json").read_text())


def samples():
    machine = founded()
    proposal = machine.propose(roster.Add(LEARNER), SEEN, 2**64 - 1)
    applied, rejected = (machine.apply(proposal.into_entry(2, index)) for index in (4, 5))
    assert rejected.rejection
    joint = roster.EnterJoint([roster.Demote(1), roster.Add(dataclasses.replace(LEARNER, labels={"zone": "é"}))])
    fate = roster.FateRejected(5, rejected.rejection)
    return [
        SETTINGS,
        SEEN,
        joint,
        roster.LeaveJoint(),
        proposal,
        applied,
        rejected,
        fate,
        machine.cluster.configuration,
    ]


@pytest.mark.parametrize("value", samples(), ids=lambda value: type(value).__name__)
def test_values_are_frozen_and_survive_a_round_trip(value):
    for twin in (pickle.loads(pickle.dumps(value)), copy.deepcopy(value), type(value).from_json(value.to_json())):
        assert twin == value
        assert hash(twin) == hash(value)
        assert repr(twin) == repr(value)
    with pytest.raises(dataclasses.FrozenInstanceError):
        value.index = 0


def test_a_value_keeps_its_own_copy():
    urls, labels = ["a:1"], {"zone": "a"}
    member = roster.Member(id=1, peer_urls=urls, labels=labels)
    urls.clear()
    labels.clear()
    assert (member.peer_urls, member.labels) == (("a:1",), {"zone": "a"})


def test_reprs_show_hex_ids_and_no_defaults():
    change = roster.Add(roster.Member(0x8E9E05C52164694D, ["a:1"]).learner())
    assert repr(change) == "Add(member=Member(id=0x8e9e05c52164694d, peer_urls=['a:1'], is_learner=True))"
    assert repr(RULES) == "Rules(kind=RulesKind.SERVICE, binary_version=Version('1.0.0'))"
    assert eval(repr(SEEN), vars(roster)) == SEEN


def test_changes_of_one_shape_differ():
    assert roster.Remove(1) != roster.Promote(1)
    assert [change.member_id for change in (roster.Remove(7), roster.Add(LEARNER), roster.LeaveJoint())] == [7, 4, None]


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: roster.Remove("1"), "Remove.id must be int, not str"),
        (lambda: roster.Remove(True), "must be int, not bool"),
        (lambda: roster.Remove(1.0), "must be int, not float"),
        (lambda: roster.Remove(-1), "must be from 0 to 18446744073709551615"),
        (lambda: roster.Remove(2**64), "must be from 0"),
        (lambda: roster.SetLearnerLimit(2**32), "must be from 0 to 4294967295"),
        (lambda: roster.Member(1, "a:1"), "peer_urls must be a list or other iterable, not str"),
        (lambda: roster.Member(1, [b"a:1"]), r"peer_urls\[0\] must be str"),
        (lambda: roster.Member(1, ["a:1"], name="\udc80"), "not valid Unicode"),
        (lambda: roster.Member(1, ["a:1"], is_learner="no"), "must be bool"),
        (lambda: roster.Member(1, ["a:1"], labels={1: "a"}), "a key of Member.labels"),
        (lambda: roster.Add(roster.Peer(1, ["a:1"])), "must be Member, not Peer"),
        (lambda: roster.Change(), "abstract"),
        (lambda: roster.Settings(RULES, "raft-rs"), "must be one of .*raft_rs"),
        (lambda: roster.Settings(RULES, roster.RulesKind.ETCD), "must be Dialect"),
        (lambda: roster.Entry("normal", 1, 1, "text"), "must be bytes"),
        (lambda: roster.Rules.etcd(3.6), "release must be a Version or its text, not float"),
        (lambda: roster.Cluster(None), "rules must be Rules, not None"),
        (lambda: roster.Cluster(RULES).member(id="1"), "id must be int"),
        (lambda: roster.Cluster(RULES).check(roster.Remove, SEEN), "change must be Change, not type"),
        (lambda: roster.Cluster(RULES).assign_ids(roster.Cluster(RULES), {"a": "b"}), "invalid IP address"),
        (lambda: roster.Machine.open(RULES, roster.MemoryStorage()), "settings must be Settings"),
        (lambda: roster.Machine.open(SETTINGS, {}), "load and write"),
        (lambda: roster.Machine.open(SETTINGS, roster.MemoryStorage), "load and write"),
        (lambda: roster.Machine(SETTINGS, roster.MemoryStorage()), "Machine.open"),
        (lambda: founded().commit(None), "prepared must be Prepared"),
        (lambda: founded().cluster.configuration.failure_tolerance(["1"]), r"up\[0\] must be int"),
        (lambda: roster.inspect.Evidence().merge([]), r"others\[0\] must be Evidence"),
        (lambda: roster.Member.from_json("{"), "not the JSON of Member"),
        (lambda: roster.Member.from_json('{"id": 1, "peer_urls": []}'), "found int"),
        (lambda: roster.Member.from_json('{"id": "1", "peer_urls": "a:1"}'), "found str"),
        (lambda: roster.Member.from_json('{"id": "1", "peer_urls": [], "learner": true}'), "no field 'learner'"),
        (lambda: roster.Remove.from_json('{"kind": "promote", "id": "1"}'), "no kind 'promote'"),
        (lambda: roster.Change.from_json("[" * 100_000), "not the JSON"),
    ],
)
def test_a_bad_argument_is_named(make, complaint):
    with pytest.raises(roster.InvalidArgumentError, match=complaint) as raised:
        make()
    assert isinstance(raised.value, TypeError)
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize("depth", [100, 50_000])
def test_deep_nesting_is_refused(depth):
    change = roster.Remove(1)
    for _ in range(depth):
        change = roster.EnterJoint([change])
    with pytest.raises(roster.InvalidArgumentError):
        roster.Cluster.from_members(RULES, MEMBERS).validate(change)


@pytest.mark.parametrize("row", ERRORS, ids=lambda row: row["name"])
def test_every_error_is_a_picklable_exception(row):
    fields = {field["name"]: at for at, field in enumerate(row["fields"])}
    error = getattr(roster, row["name"] + "Error")("what happened", **fields)
    twin = pickle.loads(pickle.dumps(error))
    assert (twin, str(twin), twin.fields) == (error, "what happened", fields)
    assert (twin.number, twin.retryable, twin.etcd_text) == (row["number"], row["retryable"], row["etcd_text"])


def test_an_error_carries_its_details():
    machine = founded()
    machine.apply(next_entry(machine, roster.Add(LEARNER)))
    with pytest.raises(roster.TooManyLearnersError) as raised:
        next_entry(machine, roster.Add(roster.Member(5, ["node5:7000"]).learner()))
    assert (raised.value.limit, raised.value.learners) == (1, (4,))
    assert raised.value != roster.TooManyLearnersError(limit=2, learners=(4,))


def test_versions():
    version = roster.Version("3.05.21-rc.1")
    assert (version.major, version.minor, version.patch, str(version)) == (3, 5, 21, "3.5.21-rc.1")
    assert version.line == roster.Version.parse_downgrade_target("3.5") == roster.Version("3.5.0")
    assert roster.Version("3.5.9") < version < roster.Version("3.5.21") <= roster.Version("3.10.0")
    assert {pickle.loads(pickle.dumps(version))} == {version}
    with pytest.raises(roster.InvalidVersionError):
        roster.Version("v3.5.0")
    with pytest.raises(TypeError):
        sorted([version, 3.5])


def test_a_version_compares_with_its_text():
    version = roster.Cluster(roster.Rules.etcd("3.6.14")).with_version("3.6.0").version
    assert [version == text for text in ("3.6.0", "3.6", "3.6.0+build", "3.6.1", "three")] == [
        *[True] * 3,
        False,
        False,
    ]
    assert "3.5.21" < version <= "3.6" < roster.Version("3.10")
    assert version in {"3.6.0"}
    assert {version, roster.Version("3.6.0+build")} == {version}
    with pytest.raises(roster.InvalidVersionError):
        sorted([version, "three"])


def test_a_line_stands_for_its_first_release():
    assert str(roster.Rules.etcd("3.6").binary_version) == "3.6.0"
    cluster = roster.Cluster(roster.Rules.etcd("3.6.14")).with_version("3.6")
    assert [cluster.is_feature_enabled(since) for since in ("3.6", "3.7")] == [True, False]
    for text in ("3", "3.", "3.6.", "3.x", "3.6-rc", ""):
        with pytest.raises(roster.InvalidVersionError):
            roster.Version(text)


def leaves(data):
    if type(data) is dict:
        data = [*data, *data.values()]
    return [leaf for item in data for leaf in leaves(item)] if type(data) is list else [data]


@pytest.mark.parametrize("value", [*samples(), founded().cluster], ids=lambda value: type(value).__name__)
def test_to_dict_gives_only_plain_types(value):
    assert {type(leaf) for leaf in leaves(value.to_dict())} <= {str, int, bool, type(None)}


def test_to_dict_spells_ids_in_hex():
    member = roster.Member(0xAB, ["a:1"], labels={"zone": "x"})
    shown = {"id": "ab", "peer_urls": ["a:1"], "name": "", "client_urls": [], "is_learner": False}
    assert roster.Add(member).to_dict() == {"kind": "add", "member": shown | {"labels": {"zone": "x"}}}
    cluster = roster.Cluster.from_members(RULES, [member]).with_id(0xC).with_removed_ids([0xD]).with_version("1.0")
    state = cluster.to_dict()
    assert (state["id"], state["local_id"], state["removed_ids"], state["version"]) == ("c", None, ["d"], "1.0.0")
    with pytest.raises(roster.IdRemovedError) as raised:
        cluster.validate(roster.Remove(0xD))
    assert raised.value.to_dict() == {"code": "IdRemoved", "message": str(raised.value), "fields": {"id": "d"}}


def test_rules():
    old, new = (roster.Rules.etcd(release, max_learners=3) for release in ("3.5.21", "3.99.0"))
    assert (old.max_learners_in_force, new.max_learners_in_force) == (1, 3)
    assert (old.is_newer_than_known, new.is_newer_than_known) == (False, True)
    assert [new.is_valid_version_change("3.6.0", to) for to in ("3.5.0", "3.4.0")] == [True, False]
    assert old.parse_peer_urls(["http://b:1", "http://a:1"]) == ("http://a:1", "http://b:1")
    assert not roster.Rules.service("1.0.0", strict_reconfig_check=False).strict_reconfig_check
    with pytest.raises(roster.UnsupportedReleaseError):
        roster.Rules(roster.RulesKind.ETCD, roster.Version("3.3.0"))


def test_small_operations():
    assert roster.parse_id("ffffffffffffffff") == 2**64 - 1
    with pytest.raises(roster.InvalidIdError):
        roster.parse_id("0x1")
    assert [roster.quorum(voters) for voters in (1, 2, 3, 4)] == [1, 2, 2, 3]
    assert (LEARNER.is_started, MEMBERS[0].is_started) == (False, True)
    assert (SEEN.of(2), SEEN.of(9)) == (SEEN.members[1], None)

    joint = roster.Configuration(voters=[1, 2, 3], learners=[5], voters_outgoing=[1, 2, 4], learners_next=[])
    assert (joint.is_joint, joint.is_voter(4), joint.is_voter(5), joint.contains(5)) == (True, True, False, True)
    tolerances = [joint.failure_tolerance(up) for up in ({1, 2, 3, 4}, {1, 2, 3}, {1, 3})]
    assert tolerances == [1, 0, None]

    # A step's type is field 1 and its node field 2. Adding a learner is type 3 in etcd and 2 in raft-rs.
    change = roster.RaftChange(roster.Transition.SIMPLE, [roster.RaftStep(roster.RaftAction.ADD_LEARNER, 4)])
    assert change.encode(roster.Dialect.ETCD).endswith(b"\x08\x03\x10\x04")
    assert change.encode(roster.Dialect.RAFT_RS).endswith(b"\x08\x02\x10\x04")


def test_enums_answer_for_themselves():
    requests = roster.inspect.Request.MEMBER_LIST, roster.inspect.Request.VERSION
    assert [(each.path, each.body) for each in requests] == [("/v3/cluster/member/list", "{}"), ("/version", None)]
    assert roster.inspect.FindingCode.QUORUM_LOST.severity is roster.inspect.Severity.BLOCKING


@pytest.mark.parametrize("module", [roster, roster.inspect])
def test_everything_public_is_documented(module):
    for item in (getattr(module, name) for name in module.__all__):
        own = [getattr(item, name) for name in dir(item) if not name.startswith("_")] if inspect.isclass(item) else []
        for part in (item, *(part for part in own if inspect.isfunction(part) or isinstance(part, property))):
            assert part.__doc__, (item, part)
