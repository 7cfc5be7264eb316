// The garbage collector cannot help within one turn of the event loop, so no call may rely on it.

import assert from "node:assert/strict";
import test from "node:test";
import { Cluster, Machine, MemoryStorage } from "raft-roster";
import init from "../../target/js/package/lib/wasm/library.js";
import { addLearner, member, nextEntry, rules, settings } from "./suites/common.mjs";

test("work on machines that are closed does not grow the module's memory", async () => {
  const { memory } = await init();
  const [founding] = Cluster.fromMembers(rules, [member("1")]).bootstrapEntries("raft_rs");
  function sizeAfter(rounds) {
    for (let round = 0; round < rounds; round++) {
      const machine = Machine.open(settings, new MemoryStorage());
      machine.apply(founding);
      machine.apply(nextEntry(machine, addLearner("2")));
      machine.restore(machine.snapshot());
      assert.throws(() => machine.propose(addLearner("2"), {}, "f"));
      machine.cluster.copy().close();
      machine.close();
    }
    return memory.buffer.byteLength;
  }
  const warm = sizeAfter(100);
  assert.equal(sizeAfter(3000), warm);
});
