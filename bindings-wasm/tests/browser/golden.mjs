// Holds the IndexedDB layout to those in tests/golden, which pin what a release wrote.

import assert from "node:assert/strict";
import test from "node:test";
import { AsyncMachine, IndexedDbStorage } from "raft-roster";
import { readText } from "../suites/common.mjs";

/** Oldest first. The last is the one that this release writes. */
const FORMATS = ["v1"];

const bytes = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (byte) => Number.parseInt(byte, 16));
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function pinned(format) {
  const layout = JSON.parse(await readText(`tests/golden/${format}/indexeddb.json`));
  const lines = (await readText(`tests/golden/${format}/replicas/service-on-raft-rs.jsonl`)).trim().split("\n");
  const { state, records } = JSON.parse(lines.at(-1));
  return { layout, state, rows: records.map(([bucket, key, value]) => ({ bucket, key, value: bytes(value) })) };
}

test("what any release stored in IndexedDB opens whole", async () => {
  for (const format of FORMATS) {
    const { layout, state, rows } = await pinned(format);
    const request = indexedDB.open(`golden ${format}`, layout.version);
    request.onupgradeneeded = () => {
      const store = request.result.createObjectStore(layout.store, { keyPath: layout.keyPath });
      for (const row of rows) store.put(row);
    };
    (await resultOf(request)).close();

    const storage = await IndexedDbStorage.open(`golden ${format}`);
    assert.deepEqual(await storage.load(), rows);
    const settings = { rules: { kind: "service", binaryVersion: state.version }, dialect: "raft_rs" };
    const { appliedIndex, cluster } = await AsyncMachine.open(settings, storage);
    const named = (members) => members.map(({ id, name }) => [id, name]);
    assert.deepEqual([appliedIndex, named(cluster.members)], [state.index, named(state.members)]);
  }
});

test("this release writes the same IndexedDB layout", async () => {
  const { layout, rows } = await pinned(FORMATS.at(-1));
  await (await IndexedDbStorage.open("written")).write(rows);
  const database = await resultOf(indexedDB.open("written"));
  const store = database.transaction(layout.store).objectStore(layout.store);
  assert.deepEqual({ version: database.version, store: store.name, keyPath: store.keyPath }, layout);
  assert.deepEqual(await resultOf(store.getAll()), rows);
});
