// Runs tests/scenarios through the public API.

import assert from "node:assert/strict";
import test from "node:test";
import { AsyncMachine, Cluster, Machine, MemoryStorage, RosterError, Version } from "raft-roster";
import { coded, readText } from "./common.mjs";

function camelCased(value) {
  if (Array.isArray(value)) return value.map(camelCased);
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value).map(([key, item]) => [
    key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    key === "labels" ? item : camelCased(item),
  ]);
  return Object.fromEntries(entries);
}

async function each(file, check) {
  const lines = (await readText(`tests/scenarios/${file}.jsonl`)).trim().split("\n");
  for (const line of lines) {
    const scenario = camelCased(JSON.parse(line));
    try {
      await check(scenario);
    } catch (cause) {
      throw new Error(`${scenario.name}: ${cause.message}`, { cause });
    }
  }
}

const bytes = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (byte) => Number.parseInt(byte, 16));
const records = (scenario) => scenario.records.map(([bucket, key, value]) => ({ bucket, key, value: bytes(value) }));
const complete = (member) => ({ name: "", clientUrls: [], isLearner: false, labels: {}, ...member });

test("scenarios: IDs", () =>
  each("ids", (scenario) => {
    const found = () => Cluster.fromInitialCluster(scenario.rules, scenario.initialCluster, scenario.token);
    if (scenario.error) {
      assert.throws(found, (error) => coded(scenario.error)(error) && error.fields.reason === scenario.reason);
      return;
    }
    const cluster = found();
    assert.equal(cluster.id, scenario.clusterId);
    assert.deepEqual(cluster.members, scenario.members.map(complete));
    assert.equal(cluster.initialCluster, scenario.printed);
  }));

function requestedChange(cluster, { add, downgrade, change }) {
  if (add) return { kind: "add", member: { ...cluster.newMember(add.peerUrls, 0), isLearner: add.isLearner } };
  if (downgrade !== undefined) return { kind: "enable_downgrade", target: Version.parseDowngradeTarget(downgrade) };
  return change;
}

test("scenarios: requests", () =>
  each("requests", (scenario) => {
    let cluster = Cluster.fromMembers(scenario.rules, scenario.members)
      .withRemovedIds(scenario.removedIds)
      .withVersion(scenario.version);
    if (scenario.downgradeTarget) cluster = cluster.withDowngradeTarget(scenario.downgradeTarget);

    let change;
    try {
      change = requestedChange(cluster, scenario);
      if (change) cluster.check(change, scenario.observations);
    } catch (error) {
      assert.ok(error instanceof RosterError, String(error));
      if (scenario.error) assert.equal(error.code, scenario.error);
      else assert.equal(error.etcdText ?? error.message, scenario.etcdError);
      return;
    }
    if (!change) return assert.equal(typeof scenario.notEtcdsAnswer, "string");
    assert.equal(scenario.etcdError, null);
    if (!scenario.membersAfter) return;
    cluster.apply(change);
    const after = cluster.members.map(({ peerUrls, isLearner }) => [peerUrls, isLearner]);
    assert.deepEqual(after.sort(), scenario.membersAfter.sort());
  }));

for (const Kind of [Machine, AsyncMachine]) {
  test(`scenarios: logs, by ${Kind.name}`, () =>
    each("logs", async (scenario) => {
      const storage = new MemoryStorage();
      const machine = await Kind.open(scenario.settings, storage);
      let rejected = 0;
      for (const [kind, term, index, data] of scenario.entries) {
        if ((await machine.apply({ kind, term, index, data: bytes(data) })).status === "rejected") rejected++;
      }
      assert.equal(rejected, scenario.rejected);
      assert.deepEqual(machine.cluster.members, scenario.members.map(complete));
      assert.deepEqual(machine.cluster.removedIds, scenario.removedIds);
      assert.equal(machine.cluster.version, scenario.version);
      assert.deepEqual(storage.load(), records(scenario));
      assert.ok(Kind.fromRecords(scenario.settings, records(scenario)).cluster.equals(machine.cluster));
    }));

  test(`scenarios: proposals, by ${Kind.name}`, () =>
    each("proposals", async (scenario) => {
      const { settings } = scenario;
      const storage = new MemoryStorage();
      const machine = await Kind.open(settings, storage);
      const founders = Cluster.fromMembers(settings.rules, scenario.founders).withId(scenario.clusterId);
      for (const entry of founders.bootstrapEntries(settings.dialect)) {
        assert.equal((await machine.apply(entry)).status, "applied");
      }
      for (const [at, step] of scenario.steps.entries()) await take(machine, step, (at + 1).toString(16));

      assert.deepEqual(storage.load(), records(scenario));
      assert.deepEqual(machine.snapshot(), bytes(scenario.snapshot));
      assert.ok((await Kind.open(settings, new MemoryStorage(records(scenario)))).cluster.equals(machine.cluster));
      const fresh = new MemoryStorage();
      const restored = await Kind.open(settings, fresh);
      assert.equal((await restored.restore(bytes(scenario.snapshot))).status, "restored");
      assert.ok(restored.cluster.equals(machine.cluster));
      assert.deepEqual(fresh.load(), records(scenario));
    }));
}

async function take(machine, step, requestId) {
  const propose = () => machine.propose(step.change, step.observations, requestId);
  if (step.error) return assert.throws(propose, coded(step.error));
  const entry = { ...propose(), term: 2, index: machine.appliedIndex + 1 };
  const outcome = await machine.apply(entry);
  assert.equal(outcome.status, "applied");
  for (const [field, expected] of Object.entries(step.outcome)) assert.deepEqual(outcome[field], expected);
  if (step.doubled) coded(step.doubled)((await machine.apply({ ...entry, index: entry.index + 1 })).rejection);
  assert.deepEqual(machine.fate(requestId), { kind: "applied", index: entry.index });
}
