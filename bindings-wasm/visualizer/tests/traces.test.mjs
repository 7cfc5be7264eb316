// One run is the same run natively and in WebAssembly.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { initSync, Simulation } from "../../../target/visualizer/wasm/simulator.js";
import { built } from "./visitor.mjs";

const SEEDS = 100;
const ACTIONS = 24;

initSync({ module: readFileSync(built("visualizer/wasm/simulator_bg.wasm")) });

/** Plays random actions, and gives the run with the view after each, and then its events. */
function play(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % limit;
  };
  const pick = (all) => all[below(all.length)];
  const [kind, ...versions] = seed % 2 ? ["etcd", "3.5.33", "3.6.14"] : ["service", "1.0.0", "2.0.0"];
  const rates = { lost_percent: 5, doubled_percent: 5, reordered_percent: 5, fail_after_write_percent: 10 };
  const rules = { kind, binary_version: versions[0] };
  const setup = { seed, rules, founders: 1 + (seed % 9), faults: seed % 4 < 2 ? rates : {} };
  const sim = Simulation.replay(JSON.stringify({ setup }), 0);

  const [times, trace] = [[], []];
  for (let nowMs = 0; times.length < ACTIONS; nowMs += 10 * (1 + below(150))) {
    sim.advance_to(nowMs);
    const { nodes } = JSON.parse(sim.view());
    const [id, other] = [pick(nodes).id, pick(nodes).id];
    const request = (change) => ({ kind: "request", change });
    const action = pick([
      request({ kind: "add", member: { ...JSON.parse(sim.next_member()), is_learner: below(3) > 0 } }),
      request({ kind: pick(["promote", "demote", "remove"]), id }),
      request({ kind: "enter_joint", changes: [id, other].map((id) => ({ kind: "demote", id })) }),
      { kind: pick(["crash", "restart", "move_leader", "compact", "wipe_disk", "force_new_cluster"]), id },
      { kind: "start", id: nodes.find(({ state }) => state !== "running")?.id ?? id },
      { kind: "swap_binary", id, version: pick(versions) },
      pick([{ kind: "partition", groups: [[id]] }, { kind: "cut", from: id, to: other }, { kind: "heal" }]),
      { kind: "write", count: 1 + below(20) },
    ]);
    // The page asks these at any moment, and has no answer to a failure.
    sim.judge(JSON.stringify(action));
    sim.node(id);
    try {
      sim.act(JSON.stringify(action), below(4) === 0);
    } catch (thrown) {
      // A refusal is part of the run. A trap is not.
      if (!(thrown instanceof Uint8Array)) throw thrown;
    }
    times.push(nowMs);
    trace.push(sim.view());
  }
  trace.push(sim.events(0));
  const input = `[${sim.run()},[${times}]]`;
  sim.free();
  return { input, trace };
}

test(`${SEEDS} seeded runs give the same trace natively and in WebAssembly`, () => {
  const runs = Array.from({ length: SEEDS }, (_, seed) => play(seed));
  const input = runs.map((run) => run.input).join("\n");
  const native = execFileSync(built("debug/trace"), { input, encoding: "utf8", maxBuffer: 2 ** 28 }).split("\n");
  for (const [seed, { trace }] of runs.entries()) {
    for (const [at, line] of trace.entries()) assert.equal(line, native.shift(), `seed ${seed}, line ${at}`);
  }

  const kinds = new Set(runs.flatMap(({ trace }) => JSON.parse(trace.at(-1)).map(({ kind }) => kind)));
  for (const kind of ["applied", "elected", "forced", "snapshot", "storage_failed", "quorum_lost", "written"]) {
    assert.ok(kinds.has(kind), `no run has an event of kind ${kind}`);
  }
});
