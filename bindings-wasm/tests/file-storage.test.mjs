// The example of a durable store for Node.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test, { after } from "node:test";
import { checkStorage, Machine } from "raft-roster";
import { FileStorage } from "../examples/file-storage.mjs";
import { addLearner, coded, founded, ids, nextEntry, refusesSecondWriter, settings } from "./suites/common.mjs";

const scratch = mkdtempSync(join(tmpdir(), "raft-roster-"));
after(() => rmSync(scratch, { recursive: true }));
const open = (name) => new FileStorage(join(scratch, name));

test("the file store keeps the storage contract", () => checkStorage(open("contract")));

test("the file store reopens whole after a crash in a write, and refuses a folder that lacks a batch", () => {
  const machine = founded(open("crash"));
  machine.apply(nextEntry(machine, addLearner("2")));
  writeFileSync(join(scratch, "crash/torn.draft"), '[{"bucket":');
  assert.deepEqual(ids(Machine.open(settings, open("crash"))), ["1", "2"]);
  rmSync(join(scratch, "crash/1.json"));
  assert.throws(() => Machine.open(settings, open("crash")), coded("Storage", /1\.json/));
});

test("the file store refuses a second writer, on the same object or another", async () => {
  for (const index of [2, 3, 4]) {
    const shared = open(`shared-${index}`);
    await refusesSecondWriter(shared, shared, index);
    await refusesSecondWriter(open(`apart-${index}`), open(`apart-${index}`), index);
  }
});
