// The operations that the scenarios do not reach.

import assert from "node:assert/strict";
import test from "node:test";
import {
  Change,
  Cluster,
  ClusterId,
  Configuration,
  Machine,
  Member,
  MemberId,
  MemoryStorage,
  Observations,
  quorum,
  RaftChange,
  Rules,
  Version,
} from "raft-roster";
import { addLearner, coded, founded, foundingEntry, ids, member, nextEntry, rules, settings } from "./common.mjs";

test("IDs are those of etcd with no flags", () => {
  assert.equal(MemberId.derive(["http://localhost:2380"], "etcd-cluster"), "8e9e05c52164694d");
  assert.equal(ClusterId.derive(["8e9e05c52164694d"]), "cdf818194e3a8c32");
  assert.equal(MemberId.derive(["http://a:1"], "", -17), MemberId.derive(["http://a:1"], "-17"));
});

test("versions and rules", () => {
  assert.deepEqual(["3.10.0", "3.9.0", "3.9.0-rc.1"].sort(Version.compare), ["3.9.0-rc.1", "3.9.0", "3.10.0"]);
  assert.deepEqual(
    [Version.parse("3.05.1"), Version.line("3.5.9"), Version.numbers("3.5.9")],
    ["3.5.1", "3.5.0", [3, 5, 9]],
  );
  assert.throws(() => Version.parse("v3.5.0"), coded("InvalidVersion"));

  const [old, recent] = ["3.5.21", "3.6.14"].map((release) => Rules.etcd(release, { maxLearners: 2 }));
  assert.deepEqual([old, recent].map(Rules.maxLearnersInForce), [1, 2]);
  assert.deepEqual([recent, Rules.etcd("3.99.0")].map(Rules.isNewerThanKnown), [false, true]);
  assert.deepEqual(
    ["3.5.0", "3.4.0"].map((to) => Rules.isValidVersionChange(recent, "3.6.0", to)),
    [true, false],
  );
  assert.deepEqual(Rules.parsePeerUrls(recent, ["http://b:1", "HTTP://a:1"]), ["http://a:1", "http://b:1"]);
});

test("quorums and Raft's changes", () => {
  const joint = { voters: ["1", "2", "3"], learners: ["5"], votersOutgoing: ["1", "2", "4"], learnersNext: [] };
  assert.equal(quorum(4), 3);
  assert.ok(Configuration.isJoint(joint) && Configuration.isVoter(joint, "4"));
  assert.ok(Configuration.contains(joint, "5") && !Configuration.isVoter(joint, "5"));
  const ups = [
    ["1", "2", "3", "4"],
    ["1", "2", "3"],
    ["1", "3"],
  ];
  assert.deepEqual(
    ups.map((up) => Configuration.failureTolerance(joint, up)),
    [1, 0, null],
  );

  const change = { transition: "simple", steps: [{ action: "add_learner", id: "7" }] };
  assert.deepEqual([...RaftChange.encode(change, "etcd")], [0x12, 4, 0x08, 3, 0x10, 7]);
  assert.deepEqual([...RaftChange.encode(change, "raft_rs")], [0x12, 4, 0x08, 2, 0x10, 7]);
  assert.deepEqual([addLearner("7"), { kind: "leave_joint" }].map(Change.memberId), ["7", null]);
  assert.deepEqual([member("1"), member("1", { name: "a" })].map(Member.isStarted), [false, true]);
  const seen = {
    members: [
      { id: "1", up: true },
      { id: "2", ageMs: 10_001 },
    ],
  };
  assert.deepEqual([Observations.of(seen, "1").up, Observations.of(seen, "2")], [true, null]);
});

function trio() {
  const named = (id, more) => ({
    id,
    name: id,
    peerUrls: [`http://${id}:2380`],
    clientUrls: [`http://${id}:2379`],
    ...more,
  });
  const members = [named("a"), named("b"), named("c", { isLearner: true })];
  return Cluster.fromMembers(Rules.etcd("3.6.14"), members).withId("1d").withLocalId("a").withRemovedIds(["d"]);
}

test("a cluster's queries", () => {
  const cluster = trio();
  const names = (members) => members.map(({ name }) => name).join("");
  assert.deepEqual([cluster.members, cluster.voters, cluster.learners].map(names), ["abc", "ab", "c"]);
  assert.deepEqual([cluster.id, cluster.localId, cluster.localMember().name], ["1d", "a", "a"]);
  assert.deepEqual([cluster.member("d"), cluster.memberByName("d"), cluster.version], [null, null, null]);
  assert.deepEqual([cluster.isRemoved("d"), cluster.isRemoved("a"), cluster.roleConflicts], [true, false, []]);
  assert.deepEqual([cluster.peerUrls[2], cluster.clientUrls[2]], ["http://c:2380", "http://c:2379"]);
  assert.ok(cluster.isReadyToAddVoter() && cluster.isReadyToRemoveVoter("a") && cluster.isReadyToPromote());
  assert.match(String(cluster), /^cluster 1d, version undecided\n/);
  const shown = JSON.parse(JSON.stringify(cluster));
  assert.deepEqual([shown.id, names(shown.members), shown.removedIds], ["1d", "abc", ["d"]]);
  assert.ok(Cluster.fromRecords(cluster.rules, cluster.records()).equals(cluster));
  assert.ok(!cluster.withRules(Rules.etcd("3.5.21")).equals(cluster));
});

test("leaders and versions", () => {
  const cluster = trio().withVersion("3.5.0");
  const running = (binaryVersion) => ({
    leader: "a",
    members: ["a", "b", "c"].map((id) => ({ id, up: true, connectedMs: 9000, binaryVersion, clusterVersion: "3.5.0" })),
  });
  const seen = running("3.6.14");
  assert.equal(cluster.leaderTransferee(seen), "b");
  assert.throws(() => cluster.checkMoveLeader("c", seen), coded("BadTransferee"));
  assert.equal(cluster.decideVersion(seen), "3.6.0");
  assert.deepEqual(cluster.dueChange(seen), { kind: "set_version", version: "3.6.0" });
  assert.deepEqual(
    ["3.5.0", "3.6.0"].map((since) => cluster.isFeatureEnabled(since)),
    [true, false],
  );
  assert.deepEqual(cluster.etcdCapabilities, ["auth", "v3rpc"]);
  assert.equal(cluster.withVersion("3.6.0").nextStorageVersion("3.5.0"), "3.6.0");
  assert.throws(() => cluster.withRules(Rules.etcd("3.4.45")).checkJoin(seen), coded("IncompatibleCluster"));

  const falling = cluster.withDowngradeTarget("3.5.0");
  assert.equal(falling.downgradeTarget, "3.5.0");
  assert.deepEqual(
    [seen, running("3.5.21")].map((s) => falling.isDowngradeFinished(s)),
    [false, true],
  );
});

test("a machine's cluster is live and read-only, and its copy is neither", () => {
  const machine = founded();
  const [view, copy] = [machine.cluster, machine.cluster.copy()];
  machine.apply(nextEntry(machine, addLearner("2")));
  copy.apply(addLearner("3"));
  assert.deepEqual(
    [view, copy].map(({ configuration }) => configuration.learners),
    [["2"], ["3"]],
  );
  assert.equal(view.apply, undefined);
});

test("a host can store batches itself", () => {
  const storage = new MemoryStorage();
  const machine = Machine.fromRecords(settings, []);
  const prepared = machine.prepare(foundingEntry());
  assert.equal(machine.appliedIndex, 0);
  storage.write(prepared.batch);
  assert.deepEqual(machine.commit(prepared), prepared.outcome);
  assert.deepEqual([machine.appliedIndex, machine.appliedTerm], [1, 1]);
  assert.throws(() => machine.commit(prepared), coded("StalePrepared"));

  const doubtful = machine.prepare(nextEntry(machine, addLearner("2")));
  storage.write(doubtful.batch);
  machine.writeFailed(doubtful);
  assert.throws(() => machine.snapshot(), coded("NeedsReload"));
  assert.equal(machine.reloadFromRecords(storage.load()).status, "applied");
  assert.deepEqual(Machine.open(settings, storage).recovered().addedPeers, [{ id: "2", peerUrls: ["node-2:7000"] }]);
  assert.deepEqual(machine.settings, { ...settings, clusterId: null });
});

test("a proposal's fate", () => {
  const machine = founded();
  const { requestId } = machine.propose(addLearner("2"), {}, "0A");
  machine.appended(requestId, 2, 2);
  assert.deepEqual([requestId, machine.fate("a")], ["a", { kind: "pending" }]);
  machine.apply({ kind: "normal", term: 3, index: 2, data: new Uint8Array() });
  assert.deepEqual([machine.fate("a"), machine.fate("b")], [{ kind: "lost" }, { kind: "unknown" }]);
});

test("validating an entry, and forcing a new cluster", () => {
  const machine = founded();
  const entry = nextEntry(machine, addLearner("2"));
  machine.validate(entry);
  machine.apply(entry);
  assert.throws(() => machine.validate({ ...entry, index: 3 }), coded("StaleProposal"));
  for (const forced of machine.forceNewCluster(3, 3)) machine.apply(forced);
  assert.deepEqual([ids(machine), machine.cluster.removedIds], [["1"], ["2"]]);
});

test("the storage version follows the cluster version", () => {
  const machine = founded();
  assert.equal(machine.prepareStorageVersion(), null);
  machine.apply(nextEntry(machine, machine.cluster.dueChange({ leader: "1" }), { leader: "1" }));
  const prepared = machine.prepareStorageVersion();
  machine.persist(prepared);
  assert.deepEqual([prepared.storageVersion, machine.storageVersion], ["1.0.0", "1.0.0"]);
});

test("a closed handle is an error, and closing twice is not", () => {
  const [machine, other, cluster] = [founded(), founded(), Cluster.fromMembers(rules, [])];
  const prepared = other.prepare(foundingEntry());
  for (const handle of [machine, cluster, prepared]) {
    handle.close();
    handle[Symbol.dispose]();
  }
  const calls = [
    () => machine.appliedIndex,
    () => machine.cluster.id,
    () => machine.reload(),
    () => cluster.members,
    () => other.cluster.equals(cluster),
    () => other.commit(prepared),
  ];
  for (const call of calls) assert.throws(call, coded("Closed"));
});
