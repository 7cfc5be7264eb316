// Reads a real cluster, and plans. This file and its module are loaded only when first needed.

import init, { Evidence, plan } from "#wasm/advisor.js";
import moduleUrl from "#wasm/advisor_bg.wasm?url";
import { nullable, tuple } from "../../../src/codec.js";
import * as inspect from "../../../src/generated/inspect-codecs.js";
import * as sim from "../generated/sim-codecs.js";
import { decode, json } from "./json.js";
import { messageOf, type Simulation } from "./simulation.js";
import type { Action, GoalInput, Plan, Rehearsal, StatusReport, View } from "./types.js";

const MOST_MEBIBYTES = 512;

export interface Source {
  name: string;
  /** The garbage collector frees it. */
  evidence: Evidence;
}

export interface Reading {
  /** It is absent if the sources cannot be put together. */
  status: StatusReport | null;
  /** Or why the cluster cannot be simulated. */
  rehearsal: Rehearsal | string;
  failures: string[];
}

export async function load(): Promise<void> {
  await init({ module_or_path: moduleUrl });
}

export async function read(name: string, file: File): Promise<Source> {
  if (file.size > MOST_MEBIBYTES * 2 ** 20) {
    throw new Error(`${name} has more than ${MOST_MEBIBYTES} MiB; the roster command reads files of any size`);
  }
  await load();
  const source = { name, evidence: Evidence.read(name, new Uint8Array(await file.arrayBuffer())) };
  // A source that makes no sense by itself would take the findings of the others with it.
  judge([source], null);
  return source;
}

/** What the sources say together. A release that is no release, such as one half typed, is left out. */
export function assess(sources: readonly Source[], release: string): Reading {
  try {
    return judge(sources, release || null);
  } catch (thrown) {
    const why = messageOf(thrown);
    if (!release) return { status: null, rehearsal: why, failures: [`These sources do not fit together: ${why}.`] };
    const reading = assess(sources, "");
    return reading.status ? { ...reading, failures: [`The release is left out: ${why}.`] } : reading;
  }
}

function judge(sources: readonly Source[], etcdVersion: string | null): Reading {
  const evidence = new Evidence();
  try {
    for (const source of sources) evidence.merge(source.evidence);
    const options = json(inspect.AdviceOptions, { etcdVersion }, "options");
    const status = decode(inspect.StatusReport, evidence.status(options));
    try {
      return { status, rehearsal: decode(sim.Rehearsal, evidence.rehearse(options)), failures: [] };
    } catch (thrown) {
      return { status, rehearsal: messageOf(thrown), failures: [] };
    }
  } finally {
    evidence.free();
  }
}

/** The way to a goal, and what to do now, unless that is to wait. */
export function advise(simulation: Simulation, view: View, goal: GoalInput): { plan: Plan; action: Action | null } {
  const names = JSON.stringify(view.nodes.map(({ id, name }) => [id, name]));
  const both = plan(...simulation.situation(), names, json(inspect.Goal, goal, "goal"));
  const [steps, action] = decode(tuple(inspect.Plan, nullable(sim.Action)), both);
  return { plan: steps, action };
}
