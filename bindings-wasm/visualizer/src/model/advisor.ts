// Reads a real cluster, and plans. This file and its module are loaded only when first needed.

import init, { Evidence, read_declared, Situation } from "#wasm/advisor.js";
import moduleUrl from "#wasm/advisor_bg.wasm?url";
import { nullable, tuple } from "../../../src/codec.js";
import * as inspect from "../../../src/generated/inspect-codecs.js";
import * as sim from "../generated/sim-codecs.js";
import { decode, json } from "./json.js";
import type { Zones } from "./link.js";
import { messageOf, type Simulation } from "./simulation.js";
import type {
  Action,
  DeclaredCluster,
  GoalInput,
  Plan,
  Rehearsal,
  RepairPolicyInput,
  RepairTurn,
  StatusReport,
  View,
} from "./types.js";

const MOST_MEBIBYTES = 512;

export interface Source {
  name: string;
  /** The garbage collector frees it. */
  evidence: Evidence;
  declared: DeclaredCluster | null;
}

export interface Reading {
  /** It is absent if the sources cannot be put together. */
  status: StatusReport | null;
  /** Or why the cluster cannot be simulated. */
  rehearsal: Rehearsal | string;
  failures: string[];
  /** From a declared cluster. */
  zones: Zones;
}

export async function load(): Promise<void> {
  await init({ module_or_path: moduleUrl });
}

export async function read(name: string, file: File): Promise<Source> {
  if (file.size > MOST_MEBIBYTES * 2 ** 20) {
    throw new Error(`${name} has more than ${MOST_MEBIBYTES} MiB; the roster command reads files of any size`);
  }
  await load();
  const source = recognise(name, new Uint8Array(await file.arrayBuffer()));
  // A source that makes no sense by itself would take the findings of the others with it.
  judge([source], null);
  return source;
}

/** A declared cluster is YAML with a list of members, which nothing that etcd writes is. */
function recognise(name: string, bytes: Uint8Array): Source {
  const start = new TextDecoder().decode(bytes.subarray(0, 4096));
  if (!/\.ya?ml$/i.test(name) && !/^members:/m.test(start)) {
    return { name, evidence: Evidence.read(name, bytes), declared: null };
  }
  return { name, evidence: new Evidence(), declared: decode(inspect.DeclaredCluster, read_declared(name, bytes)) };
}

/** What the sources say together. A release that is no release, such as one half typed, is left out. */
export function assess(sources: readonly Source[], release: string): Reading {
  try {
    return judge(sources, release || null);
  } catch (thrown) {
    const why = messageOf(thrown);
    if (!release)
      return { status: null, rehearsal: why, zones: [], failures: [`These sources do not fit together: ${why}.`] };
    const reading = assess(sources, "");
    return reading.status ? { ...reading, failures: [`The release is left out: ${why}.`] } : reading;
  }
}

function judge(sources: readonly Source[], etcdVersion: string | null): Reading {
  const evidence = new Evidence();
  try {
    for (const source of sources) evidence.merge(source.evidence);
    const declared = sources.findLast(({ declared }) => declared)?.declared ?? null;
    const seats = declared ? [...declared.members, ...declared.spares] : [];
    const zones = seats.flatMap(({ name, zone }): Zones => (zone ? [[name, zone]] : []));
    const options = json(inspect.AdviceOptions, { etcdVersion, declared }, "options");
    const status = decode(inspect.StatusReport, evidence.status(options));
    try {
      return { status, rehearsal: decode(sim.Rehearsal, evidence.rehearse(options)), zones, failures: [] };
    } catch (thrown) {
      return { status, rehearsal: messageOf(thrown), zones, failures: [] };
    }
  } finally {
    evidence.free();
  }
}

/** The way to a goal, and what to do now, unless that is to wait. */
export function advise(simulation: Simulation, view: View, goal: GoalInput): { plan: Plan; action: Action | null } {
  const lost = view.nodes.filter(({ hasLostData, isRemoved }) => hasLostData && !isRemoved).map(({ id }) => `0x${id}`);
  // Only a recovery is told which disks are gone. Any other goal would replace those members without being asked to.
  const options = json(inspect.AdviceOptions, { lost: goal.kind === "recover" ? lost : [] }, "options");
  const both = ask(simulation, view, (situation) => situation.plan(json(inspect.Goal, goal, "goal"), options));
  const [plan, action] = decode(tuple(inspect.Plan, nullable(sim.Action)), both);
  return { plan, action };
}

/** The repair that is due, if any. */
export function repair(simulation: Simulation, view: View, policy: RepairPolicyInput, memory: string): RepairTurn {
  const written = json(inspect.RepairPolicy, policy, "policy");
  const turn = ask(simulation, view, (situation) => situation.repair(written, memory, view.nowMs));
  return decode(inspect.RepairTurn, turn);
}

function ask(simulation: Simulation, view: View, question: (situation: Situation) => string): string {
  const names = JSON.stringify(view.nodes.map(({ id, name }) => [id, name]));
  const situation = new Situation(...simulation.situation(), names);
  try {
    return question(situation);
  } finally {
    situation.free();
  }
}
