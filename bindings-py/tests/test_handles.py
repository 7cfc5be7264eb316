"""The operations of clusters and machines that the scenarios do not reach."""

import copy
import dataclasses
import pickle
from ipaddress import ip_address

import pytest
from support import LEARNER, MEMBERS, RULES, SEEN, SETTINGS, founded, next_entry

import raft_roster as roster

ETCD = roster.Rules.etcd("3.6.14")


def reporting(**facts):
    return roster.Observations(asked=1, leader=1, members=[roster.Observation(id, **facts) for id in (1, 2, 3)])


def test_queries():
    served = dataclasses.replace(LEARNER, client_urls=["node4:80"])
    cluster = roster.Cluster.from_members(RULES, [served, *MEMBERS]).with_removed_ids([9, 8]).with_local_id(2)
    assert (cluster.rules, cluster.id, cluster.local_id, cluster.with_id(7).id) == (RULES, None, 2, 7)
    assert (cluster.voters, cluster.learners, cluster.removed_ids) == (MEMBERS, (served,), (8, 9))
    assert (cluster.member(4), cluster.member(9), cluster.local_member()) == (served, None, MEMBERS[1])
    assert (cluster.member_by_name("n3"), cluster.member_by_name("n9")) == (MEMBERS[2], None)
    assert (cluster.is_removed(9), cluster.is_removed(1)) == (True, False)
    assert cluster.peer_urls == ("node1:7000", "node2:7000", "node3:7000", "node4:7000")
    assert cluster.client_urls == ("node4:80",)
    assert cluster.configuration == roster.Configuration([1, 2, 3], [4], [], [])
    assert repr(cluster.with_id(0xAB)) == "<Cluster ab voters=3 learners=1 version=None>"
    assert (cluster.etcd_capabilities, cluster.with_rules(ETCD).etcd_capabilities) == ((), ("auth", "v3rpc"))
    with pytest.raises(roster.IdRemovedError):
        cluster.validate(roster.Remove(9))


def test_readiness_counts_started_voters():
    cluster = roster.Cluster.from_members(RULES, [*MEMBERS[:2], dataclasses.replace(MEMBERS[2], name="")])
    assert (cluster.is_ready_to_add_voter(), cluster.is_ready_to_promote()) == (False, True)
    assert (cluster.is_ready_to_remove_voter(3), cluster.is_ready_to_remove_voter(1)) == (True, False)


def test_leadership():
    cluster = founded().cluster
    progress = [roster.Observation(id, up=True, match_index=id) for id in (2, 3)]
    assert cluster.leader_transferee(roster.Observations(leader=1, members=progress)) == 3
    assert cluster.leader_transferee(roster.Observations(leader=2)) is None
    with pytest.raises(roster.BadTransfereeError):
        cluster.check_move_leader(9, SEEN)


def test_versions():
    members = [roster.Member(id, [f"http://node{id}:2380"]) for id in (1, 2, 3)]
    cluster = roster.Cluster.from_members(ETCD, members).with_version("3.5.0")
    upgraded, line = reporting(binary_version="3.6.14"), roster.Version("3.6.0")
    assert cluster.decide_version(upgraded) == line
    cluster.apply(cluster.due_change(upgraded))
    assert (cluster.version, cluster.due_change(upgraded)) == (line, None)
    assert cluster.next_storage_version("3.5.0") == line
    with pytest.raises(roster.BinaryTooOldError):
        cluster.with_rules(roster.Rules.etcd("3.5.21")).check_binary()
    with pytest.raises(roster.IncompatibleClusterError):
        cluster.check_join(reporting(cluster_version="3.7.0"))

    downgrading = cluster.with_downgrade_target("3.5.0")
    assert downgrading.downgrade_target == roster.Version("3.5.0")
    assert (cluster.is_feature_enabled(line), downgrading.is_feature_enabled(line)) == (True, False)
    assert not downgrading.is_downgrade_finished(upgraded)
    assert downgrading.with_version("3.5.0").is_downgrade_finished(reporting(binary_version="3.5.21"))


def test_assign_ids_asks_for_addresses():
    running = roster.Cluster.from_members(ETCD, [roster.Member(7, ["http://10.0.0.1:2380"])])
    joiner = roster.Cluster.from_initial_cluster(ETCD, "a=http://a.example:2380", "token")
    with pytest.raises(roster.UnresolvedHostsError) as raised:
        joiner.assign_ids(running)
    assert raised.value.hosts == ("a.example",)
    with pytest.raises(roster.PeerUrlsUnmatchedError):
        joiner.assign_ids(running, {"a.example": None})
    joiner.assign_ids(running, {"a.example": ip_address("10.0.0.1")})
    joiner.assign_ids(joiner)
    assert joiner.member(7).name == "a"


def unusual_clusters():
    joint = roster.Cluster.from_members(RULES, MEMBERS).with_id(5).with_local_id(1).with_removed_ids([9])
    joint.apply(roster.EnterJoint([roster.Demote(3), roster.Remove(2)]))
    # This release forgets that a member is a learner when its URLs change.
    members = [roster.Member(1, ["http://a:1"]), roster.Member(2, ["http://b:1"]).learner()]
    conflicted = roster.Cluster.from_members(roster.Rules.etcd("3.5.21"), members).with_version("3.5.0")
    conflicted.apply(roster.UpdatePeerUrls(2, ["http://c:1"]))
    assert conflicted.role_conflicts == (2,)
    return [roster.Cluster(RULES), joint, conflicted, conflicted.with_downgrade_target("3.4.0"), founded().cluster]


@pytest.mark.parametrize("cluster", unusual_clusters(), ids=repr)
def test_a_cluster_is_pickled_whole(cluster):
    for twin in (pickle.loads(pickle.dumps(cluster)), copy.copy(cluster), copy.deepcopy(cluster)):
        assert type(twin) is roster.Cluster
        assert twin == cluster
        assert twin.with_id(99) != cluster


def test_a_view_is_live_and_a_copy_is_not():
    machine = founded()
    view, before = machine.cluster, machine.cluster.copy()
    machine.apply(next_entry(machine, roster.Add(LEARNER)))
    before.apply(roster.Remove(3))
    assert (view.members, before.members) == ((*MEMBERS, LEARNER), MEMBERS[:2])
    assert not hasattr(view, "apply")
    assert (machine.settings, machine.applied_index, machine.applied_term) == (SETTINGS, 4, 2)
    assert [peer.id for peer in machine.recovered().added_peers] == [2, 3, 4]
    with pytest.raises(TypeError, match="snapshot"):
        copy.copy(machine)


def test_a_host_that_writes_for_itself():
    storage = roster.MemoryStorage()
    founded(storage)
    machine = roster.Machine.from_records(SETTINGS, storage.load())
    entry = next_entry(machine, roster.Add(LEARNER))
    machine.validate(entry)
    with pytest.raises(roster.InvalidArgumentError, match="no storage"):
        machine.apply(entry)

    machine.write_failed(machine.prepare(entry))
    assert machine.needs_reload
    machine.reload_from_records(storage.load())
    prepared = machine.prepare(entry)
    assert machine.cluster.learners == ()
    machine.check_prepared(prepared)
    storage.write(prepared.batch)
    assert machine.commit(prepared) == prepared.outcome
    assert roster.Machine.open(SETTINGS, storage).cluster.learners == (LEARNER,)
    for call in (machine.check_prepared, machine.commit):
        with pytest.raises(roster.StalePreparedError):
            call(prepared)
    with pytest.raises(roster.StaleProposalError):
        machine.validate(entry)


def test_an_overwritten_proposal_is_lost():
    machine = founded()
    machine.propose(roster.Add(LEARNER), SEEN, request_id=1)
    machine.appended(request_id=1, term=2, index=4)
    assert (machine.fate(1), machine.fate(2)) == (roster.FatePending(), roster.FateUnknown())
    assert machine.apply(roster.Entry(roster.EntryKind.FOREIGN, term=3, index=4)).status is roster.Status.IGNORED
    assert machine.fate(1) == roster.FateLost()


def test_restore_push_and_storage_version():
    source = founded()
    source.apply(next_entry(source, roster.SetVersion("1.0.0")))
    own, other = roster.MemoryStorage(), roster.MemoryStorage([("members_removed", "9", b"removed")])
    machine = roster.Machine.open(SETTINGS, own)
    assert machine.persist(machine.prepare_restore(source.snapshot())).status is roster.Status.RESTORED
    with pytest.raises(roster.MalformedError):
        machine.restore(source.snapshot()[:-1])

    prepared = machine.prepare_storage_version()
    version = prepared.storage_version
    machine.persist(prepared)
    assert machine.storage_version == version == roster.Version("1.0.0")
    assert machine.prepare_storage_version() is None

    assert roster.Write("members_removed", "9", None) in machine.writes_over(other.load())
    machine.push(other)
    assert other.load() == own.load()
    own.write([("members", "1", None)])
    machine.push()
    assert own.load() == other.load()


def test_force_new_cluster():
    machine = founded()
    for entry in machine.force_new_cluster(term=2, next_index=4):
        machine.apply(entry)
    assert (machine.cluster.members, machine.cluster.removed_ids) == (MEMBERS[:1], (2, 3))
