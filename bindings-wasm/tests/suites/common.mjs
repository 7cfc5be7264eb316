// The suites in this folder run both in Node and in the browser.

import assert from "node:assert/strict";
import { AsyncMachine, Cluster, Machine, MemoryStorage, RosterError, Rules } from "raft-roster";

/** The bytes of a file, by its path from the root of the repository. */
export async function readBytes(path) {
  const url = new URL(`../../../${path}`, import.meta.url);
  if (url.protocol === "file:") return (await import("node:fs/promises")).readFile(url);
  const response = await fetch(url);
  assert.ok(response.ok, `cannot fetch ${path}`);
  return new Uint8Array(await response.arrayBuffer());
}

export const readText = async (path) => new TextDecoder().decode(await readBytes(path));

/** Two machines share a store, and the second writes at `index` after the first has written at 3. */
export async function refusesSecondWriter(one, other, index) {
  const first = await AsyncMachine.open(settings, one);
  await first.apply(foundingEntry());
  const second = await AsyncMachine.open(settings, other);
  await first.apply({ ...nextEntry(first, addLearner("2")), index: 3 });
  const before = await one.load();
  await assert.rejects(
    second.apply({ ...nextEntry(second, addLearner("3")), index }),
    (error) => coded("Storage", /another writer/)(error) && error.cause.code === "StalePrepared",
  );
  assert.deepEqual(await one.load(), before);
  await second.reload();
  assert.deepEqual(ids(second), ["1", "2"]);
}

/** For `assert.throws`: a `RosterError` with this code, whose message matches. */
export const coded =
  (code, message = /./) =>
  (error) => {
    assert.ok(error instanceof RosterError && error instanceof Error, `not a RosterError: ${error}`);
    assert.equal(error.code, code, `expected ${code}, found ${error.code}: ${error.message}`);
    assert.match(error.message, message);
    return true;
  };

export const rules = Rules.service("1.0.0", { maxLearners: 3 });
export const settings = { rules, dialect: "raft_rs", localId: "1" };
export const member = (id, more) => ({ id, peerUrls: [`node-${id}:7000`], ...more });
export const addLearner = (id, more) => ({ kind: "add", member: member(id, { isLearner: true, ...more }) });
export const foundingEntry = () => Cluster.fromMembers(rules, [member("1")]).bootstrapEntries("raft_rs")[0];
export const ids = (machine) => machine.cluster.members.map(({ id }) => id);

/** A machine whose only member is 1. */
export function founded(storage = new MemoryStorage()) {
  const machine = Machine.open(settings, storage);
  machine.apply(foundingEntry());
  return machine;
}

/** The entry that a change becomes if it is committed next. Its request ID is its index. */
export function nextEntry(machine, change, observations = {}) {
  const index = machine.appliedIndex + 1;
  return { ...machine.propose(change, observations, index.toString(16)), term: 2, index };
}
