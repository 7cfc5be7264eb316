// IndexedDB, which only a browser has. browser.test.mjs reloads the page between the last two functions.

import assert from "node:assert/strict";
import test from "node:test";
import { AsyncMachine, checkAsyncStorage, IndexedDbStorage } from "raft-roster";
import { addLearner, coded, foundingEntry, ids, nextEntry, settings } from "../suites/common.mjs";

test("IndexedDB keeps the storage contract", async () => {
  await checkAsyncStorage(await IndexedDbStorage.open("contract"));
});

test("IndexedDB stores none of a batch that fails part way", async () => {
  const storage = await IndexedDbStorage.open("atomic");
  const good = { bucket: "meta", key: "a", value: new Uint8Array(1) };
  await assert.rejects(storage.write([good, { ...good, key: null }]), (error) => error.name === "DataError");
  assert.deepEqual(await storage.load(), []);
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
