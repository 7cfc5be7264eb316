// How many times faster than real time the page's module simulates 9 nodes, in Chromium.

import { openPage } from "../../tests/browser/chromium.mjs";
import { built } from "./visitor.mjs";

const LEAST_RATIO = 100;
const ROUNDS = 5;
const RUN_MS = 300_000;

/** Ten writes every second, and every 15 seconds a restart of the next node. */
const actions = Array.from({ length: RUN_MS / 1000 }, (_, second) => ({
  at_ms: second * 1000,
  action: second % 15 ? { kind: "write", count: 10 } : { kind: "restart", id: String(1 + ((second / 15) % 9)) },
}));
const run = { setup: { rules: { kind: "etcd", binary_version: "3.6.14" }, founders: 9 }, actions };

const cleanups = [];
try {
  const page = await openPage({ after: (cleanup) => cleanups.push(cleanup) }, built("visualizer"), "site/index.html");
  await page.getByRole("button", { name: "Pause" }).click();
  const { times, writes } = await page.evaluate(
    async ([run, untilMs, rounds]) => {
      const wasm = await import("/wasm/simulator.js");
      await wasm.default({ module_or_path: "/wasm/simulator_bg.wasm" });
      const result = { times: [], writes: 0 };
      while (result.times.length < rounds) {
        const start = performance.now();
        const sim = wasm.Simulation.replay(run, untilMs);
        result.times.push(performance.now() - start);
        result.writes = JSON.parse(sim.view()).writes_acknowledged;
        sim.free();
      }
      return result;
    },
    [JSON.stringify(run), RUN_MS, ROUNDS],
  );
  const ratios = times.map((ms) => Math.round(RUN_MS / ms)).sort((a, b) => a - b);
  const median = ratios[Math.floor(ROUNDS / 2)];
  console.log(
    `9 nodes, ${RUN_MS / 1000} s, ${writes} writes: ${median} times real time (rounds: ${ratios.join(", ")})`,
  );
  if (median < LEAST_RATIO) {
    console.error(`That is under ${LEAST_RATIO}.`);
    process.exitCode = 1;
  }
} finally {
  for (const cleanup of cleanups.reverse()) await cleanup();
}
