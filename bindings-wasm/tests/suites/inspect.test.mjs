// The readers, advice and planner, on recordings of real etcd.

import assert from "node:assert/strict";
import test from "node:test";
import { Rules } from "raft-roster";
import * as inspect from "raft-roster/inspect";
import { addLearner, coded, founded, nextEntry, readBytes, readText } from "./common.mjs";

const { Evidence, Files, FindingCode, JoinSettings, Request } = inspect;

const file = (scenario, name) => readBytes(`target/fixtures/${scenario}/${name}`);
const parsed = async (scenario, name) => JSON.parse(await readText(`target/fixtures/${scenario}/${name}`));
const codes = ({ findings }) => findings.map(({ code }) => code);
const actions = ({ steps }) => steps.map(({ action }) => action);

function assertMembers({ members }, recorded) {
  const rows = (list) => list.map((row) => JSON.stringify(row)).sort();
  assert.deepEqual(
    rows(members.map((m) => [m.id, m.name, m.peerUrls, m.clientUrls, m.isLearner])),
    rows(recorded.members.map((m) => [m.id, m.name, m.peerURLs, m.clientURLs, m.isLearner])),
  );
}

/** Three voters with m3 down, and a learner that never started. */
async function degraded(names = ["member-list.json", "endpoint-status.json", "endpoint-health.json"]) {
  const read = async (name) => inspect.readText(name, await file("3.6.14/degraded", name));
  return Evidence.merge(...(await Promise.all(names.map(read))));
}

async function directory(scenario) {
  const paths = ["member/snap/db", "member/wal/0000000000000000-0000000000000000.wal"];
  const read = async (path) => [path, await file(scenario, `data-dir.m1/${path}`)];
  return Files.of(Object.fromEntries(await Promise.all(paths.map(read))));
}

for (const scenario of ["3.4.23/learner", "3.5.16/zombie", "3.6.14/degraded", "3.7.1/lifecycle"]) {
  test(`the output of ${scenario} gives the live members, and its snapshot the stored ones`, async () => {
    const live = await parsed(scenario, "expected.json");
    for (const name of ["member-list.json", "member-list.table.txt"]) {
      const content = await file(scenario, name);
      assert.equal(inspect.isEtcdFile(content), false);
      assertMembers(inspect.readText(name, content).lists[0], live);
      assertMembers(inspect.readText(name, new TextDecoder().decode(content)).lists[0], live);
    }

    const body = await readText(`target/fixtures/${scenario}/gateway-member-list.json`);
    const response = { kind: "http", status: 200, body };
    const [list] = inspect.readReply({ endpoint: "http://m1:2379", request: "member_list", ageMs: 0, response }).lists;
    assert.equal(list.clusterId, live.clusterID);
    assertMembers(list, live);

    const snapshot = await file(scenario, "snapshot.db");
    const { backend } = (await parsed(scenario, "stored.json"))["snapshot.db"];
    const [stored] = inspect.readFiles("backup", Files.of(snapshot)).lists;
    assert.equal(inspect.isEtcdFile(snapshot.subarray(0, 64)), true);
    assertMembers(stored, backend);
    assert.deepEqual(stored.removedIds, backend.removedIDs);
  });
}

test("a request says how to send it", () => {
  assert.deepEqual([Request.path("status"), Request.body("status")], ["/v3/maintenance/status", "{}"]);
  assert.equal(Request.body("health"), null);
  assert.throws(() => Request.path("other"), coded("InvalidArgument"));
});

test("a data directory shows its stale learners, and its history", async () => {
  const files = await directory("3.5.16/stale-learner");
  assert.ok(codes(inspect.status(inspect.readFiles("m1", files))).includes("stale-learner"));
  assert.ok(FindingCode.all().includes("stale-learner"));
  assert.equal(FindingCode.severity("quorum-lost"), "blocking");

  const live = await parsed("3.5.16/stale-learner", "expected.json");
  for (const rules of [null, Rules.etcd("3.5.16")]) {
    const history = inspect.readHistory("m1", files, rules);
    assert.equal(history.clusterId, live.clusterID);
    assertMembers(history.cluster, live);
  }
});

test("a failed read keeps its cause, and leaves the module sound", async () => {
  const files = await directory("3.6.14/learner");
  const cause = new Error("bad sector");
  const fail = () => {
    throw cause;
  };
  const failsWith = (broken, check) => {
    assert.throws(() => inspect.readFiles("m1", { ...files, ...broken }), check);
    assert.throws(() => inspect.readHistory("m1", { ...files, ...broken }), check);
  };
  const isCaused = (error) => coded("Storage", /bad sector/)(error) && error.cause === cause;
  failsWith({ list: fail }, isCaused);
  failsWith({ readAt: fail }, isCaused);
  failsWith({ readAt: async () => fail() }, coded("Storage", /promise/));
  failsWith({ readAt: () => new Uint8Array(1) }, coded("Storage", /gave 1 bytes/));
  failsWith({ readAt: () => {} }, coded("Storage", /must be a Uint8Array/));
  failsWith({ list: () => [{ path: "db", length: -1 }] }, coded("Storage", /length must be a whole number/));
  failsWith({ list: null }, coded("InvalidArgument", /files must be/));
  assert.throws(() => inspect.readFiles("notes", Files.of(new Uint8Array(99))), coded("Malformed", /notes/));
  assert.throws(() => Files.of({ db: "text" }), coded("InvalidArgument"));

  const whole = inspect.readFiles("m1", files);
  const readAt = (...range) => inspect.readFiles("inner", files) && files.readAt(...range);
  assert.deepEqual(inspect.readFiles("m1", { ...files, readAt }), whole);
});

test("only the dead voter may go, and missing health is never safe", async () => {
  const evidence = await degraded();
  const { clusterId, quorum, failureTolerance } = inspect.status(evidence);
  const live = await parsed("3.6.14/degraded", "expected.json");
  assert.deepEqual([clusterId, quorum, failureTolerance], [live.clusterID, 2, 0]);

  const remove = (member) => ({ kind: "remove", member });
  const { etcdAccepts, safe, refusal } = inspect.check(evidence, remove("m2"));
  assert.deepEqual([etcdAccepts, safe, refusal.code], [false, false, "Unhealthy"]);
  assert.equal(inspect.check(evidence, remove("m3")).safe, true);
  assert.equal(inspect.check(evidence, remove("m3"), { down: ["m2"] }).safe, false);
  assert.equal(inspect.check(await degraded(["member-list.json"]), { kind: "stop", members: ["m2"] }).safe, null);
  assert.throws(() => inspect.check(evidence, remove("m3"), { dwon: [] }), coded("InvalidArgument", /dwon/));

  const { cluster, observations } = inspect.observe(evidence);
  assert.equal(cluster.id, live.clusterID);
  assert.equal(inspect.checkCluster(cluster, observations, remove("m2")).safe, false);
});

test("a joiner's flags must name every member", async () => {
  const evidence = await degraded();
  const settings = JoinSettings.merge(
    inspect.readSettings("env", "ETCD_NAME=m4\nETCD_INITIAL_CLUSTER_STATE=existing\n"),
    { args: ["--initial-advertise-peer-urls=http://127.36.5.4:2380"] },
    { args: ["--initial-cluster=m1=http://127.36.5.1:2380,m4=http://127.36.5.4:2380"] },
  );
  const verdict = inspect.checkJoin(evidence, settings);
  assert.deepEqual([verdict.willJoin, codes(verdict).includes("member-count-unequal")], [false, true]);

  const flags = inspect.joinerFlags(inspect.observe(evidence).cluster, "589db43841dc807d", "m4");
  assert.deepEqual(
    flags["initial-cluster"].split(",").sort(),
    [1, 2, 3, 4].map((n) => `m${n}=http://127.36.5.${n}:2380`),
  );
  const corrected = inspect.readSettings("env", inspect.renderFlags(flags, "env"));
  assert.equal(inspect.checkJoin(evidence, corrected).willJoin, true);
});

test("a plan removes the dead before it adds anything", async () => {
  const evidence = await degraded();
  const goal = { kind: "members", members: [1, 2, 5].map((n) => `m${n}=http://127.36.5.${n}:2380`).join() };
  const expected = ["remove", "remove", "add-learner", "start", "wait", "promote"];
  const plan = inspect.plan(evidence, goal);
  assert.deepEqual(actions(plan), expected);
  assert.deepEqual(inspect.nextStep(evidence, plan.goal).steps, plan.steps.slice(0, 1));

  const { cluster, observations } = inspect.observe(evidence);
  assert.deepEqual(actions(inspect.planCluster(cluster, observations, goal)), expected);
  assert.equal(inspect.shouldWaitOut("etcdserver: unhealthy cluster"), true);
  assert.equal(inspect.shouldWaitOut("etcdserver: permission denied"), false);
});

test("a service's machine can propose the change of its next step", () => {
  const machine = founded();
  const seen = { leader: "1", members: ["1", "2"].map((id) => ({ id, up: true, binaryVersion: "1.0.0" })) };
  machine.apply(nextEntry(machine, addLearner("2", { name: "b" }), seen));
  const goal = { kind: "remove", member: "b" };
  const [step] = inspect.nextClusterStep(machine.cluster, seen, goal).steps;
  assert.deepEqual(step.change, { kind: "remove", id: "2" });
  assert.deepEqual(machine.apply(nextEntry(machine, step.change, seen)).removedPeers, ["2"]);
});

test("a stored version must be readable by all", () => {
  const reports = [
    { member: "a", encodingVersion: "v1", decodableVersions: ["v1"] },
    { member: "b", encodingVersion: "v1", decodableVersions: ["v1", "v2"] },
  ];
  const { commonEncodingVersion, allReadWrites, allReadStored } = inspect.checkEncodings(reports, ["v2"]);
  assert.deepEqual([commonEncodingVersion, allReadWrites, allReadStored], ["v1", true, false]);
});

test("the addresses in a joiner's options are read as text", () => {
  const evidence = inspect.readText("paste", "a1, started, a, http://10.0.0.1:2380, http://10.0.0.1:2379, false");
  const join = (address) => inspect.checkJoin(evidence, { args: ["--name=b"] }, { addresses: { host: address } });
  for (const address of ["10.0.0.2", "fe80::1"]) assert.ok(join(address).assumptions.join().includes(address));
  assert.throws(() => join("ten"), coded("InvalidArgument", /IP address/));
});

test("Kubernetes' migrate tool starts the next minor version, and refuses etcd2 storage", () => {
  const target = { targetVersion: "3.5.14-0", targetStorage: "etcd3", bundledVersions: ["3.3.17", "3.4.18", "3.5.14"] };
  const from = (versionFile) => inspect.planMigration({ ...target, versionFile });
  const actions = from("3.3.17/etcd3").steps.map(({ action }) => action);
  assert.deepEqual(actions, ["start", "probe", "stop", "write-version-file"]);
  assert.match(from("2.3.7/etcd2").refusal, /etcd2 storage/);
});

test("a host without gRPC is asked to use the gateway, and a run ends when nothing answers", () => {
  const observer = new inspect.Observer({ endpoints: ["a:2379"] });
  const grpc = observer.look(0).calls.filter(({ method }) => method === "grpc");
  const replies = grpc.map(({ id }) => ({ id, result: { kind: "failed", error: "this host has no gRPC" } }));
  assert.deepEqual(
    observer.advance(1, replies).calls.map(({ method, path, body }) => `${method} ${path} ${atob(body)}`),
    ["post /v3/cluster/member/list {}", "post /v3/maintenance/status {}"],
  );
  const applier = observer.applier({ kind: "remove", member: "a" });
  assert.equal(applier.advance(0, []).ending, null);
  assert.equal(applier.advance(60_000, []).ending.code, "no-plan");
  const reservation = observer.reservation({ hosts: ["a"] }, "a drain", 60_000);
  assert.equal(reservation.advance(0, []).verdict, null);
  assert.equal(reservation.advance(60_000, []).verdict.answer, "unknown");
  observer.close();
  assert.throws(() => observer.look(0), coded("Closed"));
});

test("a log is read in pieces", async () => {
  const log = await file("logs", "removed.3.6-json.log");
  const reader = new inspect.TextReader("log");
  for (let at = 0; at < log.length; at += 1000) reader.feed(log.subarray(at, at + 1000));
  assert.ok(codes(inspect.status(reader.finish())).includes("member-removed"));
});

test("a declared cluster is planned for, repaired and restored", async () => {
  const read = async (name) => inspect.readText(name, await file("3.6.14/bootstrap", name));
  const evidence = Evidence.merge(await read("member-list.json"), await read("endpoint-status.json"));
  const listed = inspect.DeclaredCluster.toYaml(inspect.StatusReport.declared(inspect.status(evidence)));
  const declared = inspect.readDeclared("file", `${listed}  - {name: m4, peer-urls: ['http://127.36.1.4:2380']}\n`);
  const plan = inspect.plan(evidence, { kind: "declared", cluster: declared });
  assert.deepEqual(actions(plan), ["add-learner", "start", "wait", "promote"]);

  const policy = { declared, settleMs: 1000 };
  const first = inspect.nextRepair(evidence, policy, "", 0);
  assert.equal(first.repair, null);
  assert.equal(inspect.nextRepair(evidence, policy, first.memory, 1000).repair.kind, "join");

  assert.equal(inspect.planRestore(evidence, "backup.db").answer, "blocked");
  const { commands } = inspect.planRestore(await read("member-list.json"), "backup.db", { declared });
  assert.deepEqual(Object.keys(commands).sort(), ["m1", "m2", "m3", "m4"]);
  assert.match(commands.m4, /^etcdutl snapshot restore backup.db --name=m4 /);
});
