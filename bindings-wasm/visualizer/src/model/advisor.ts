// Reads a real cluster, and plans. This file and its module are loaded only when first needed.

import init, { Evidence, plan } from "#wasm/advisor.js";
import moduleUrl from "#wasm/advisor_bg.wasm?url";
import { nullable, tuple } from "../../../src/codec.js";
import * as inspect from "../../../src/generated/inspect-codecs.js";
import * as sim from "../generated/sim-codecs.js";
import { decode, json } from "./json.js";
import { messageOf, type Simulation } from "./simulation.js";
import type { Action, GoalInput, Plan, Rehearsal, StatusReport } from "./types.js";

const MOST_MEBIBYTES = 512;

export interface Reading {
  status: StatusReport;
  /** Or why the cluster cannot be simulated. */
  rehearsal: Rehearsal | string;
}

export async function load(): Promise<void> {
  await init({ module_or_path: moduleUrl });
}

export async function read(sources: readonly File[], etcdVersion: string | null): Promise<Reading> {
  if (sources.reduce((bytes, source) => bytes + source.size, 0) > MOST_MEBIBYTES * 2 ** 20) {
    throw new Error(`more than ${MOST_MEBIBYTES} MiB; the roster command reads files of any size`);
  }
  await load();
  const evidence = new Evidence();
  try {
    for (const source of sources) evidence.read(source.name, new Uint8Array(await source.arrayBuffer()));
    const options = json(inspect.AdviceOptions, { etcdVersion }, "options");
    const status = decode(inspect.StatusReport, evidence.status(options));
    try {
      return { status, rehearsal: decode(sim.Rehearsal, evidence.rehearse(options)) };
    } catch (thrown) {
      return { status, rehearsal: messageOf(thrown) };
    }
  } finally {
    evidence.free();
  }
}

/** The way to a goal, and what to do now, unless that is to wait. */
export function advise(simulation: Simulation, goal: GoalInput): { plan: Plan; action: Action | null } {
  const both = plan(...simulation.situation(), json(inspect.Goal, goal, "goal"));
  const [steps, action] = decode(tuple(inspect.Plan, nullable(sim.Action)), both);
  return { plan: steps, action };
}
