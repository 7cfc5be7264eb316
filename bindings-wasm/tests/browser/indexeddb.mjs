// IndexedDB, which only a browser has. browser.test.mjs reloads the page between the last two functions.

import assert from "node:assert/strict";
import test from "node:test";
import { AsyncMachine, checkAsyncStorage, IndexedDbStorage } from "raft-roster";
import { addLearner, coded, foundingEntry, ids, nextEntry, refusesSecondWriter, settings } from "../suites/common.mjs";

test("IndexedDB keeps the storage contract", async () => {
  await checkAsyncStorage(await IndexedDbStorage.open("contract"));
});

test("IndexedDB stores none of a batch that fails part way", async () => {
  const storage = await IndexedDbStorage.open("atomic");
  const good = { bucket: "meta", key: "a", value: new Uint8Array(1) };
  await assert.rejects(storage.write([good, { ...good, key: null }]), (error) => error.name === "DataError");
  assert.deepEqual(await storage.load(), []);
});

test("IndexedDB refuses a second writer, on the same connection or another", async () => {
  for (const index of [2, 3, 4]) {
    const [shared, one, other] = await Promise.all(["a", "b", "b"].map((name) => IndexedDbStorage.open(name + index)));
    await refusesSecondWriter(shared, shared, index);
    await refusesSecondWriter(one, other, index);
  }
});

test("of two writes that race in IndexedDB, one is stored", async () => {
  const open = async () => AsyncMachine.open(settings, await IndexedDbStorage.open("race"));
  const machines = await Promise.all([open(), open()]);
  const results = await Promise.allSettled(machines.map((machine) => machine.apply(foundingEntry())));
  assert.deepEqual(results.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
});

test("a closed IndexedDB is a storage failure with the browser's error as its cause", async () => {
  const storage = await IndexedDbStorage.open("closed");
  const machine = await AsyncMachine.open(settings, storage);
  storage.close();
  await assert.rejects(
    machine.apply(foundingEntry()),
    (error) => coded("Storage")(error) && error.cause.name === "InvalidStateError",
  );
});

const open = async () => AsyncMachine.open(settings, await IndexedDbStorage.open("reload"));

export async function beforeReload() {
  const machine = await open();
  await machine.apply(foundingEntry());
  await machine.apply(nextEntry(machine, addLearner("2")));
}

export async function afterReload() {
  const machine = await open();
  return [ids(machine), machine.appliedIndex, (await machine.apply(foundingEntry())).status];
}
