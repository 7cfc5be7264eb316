// The simulator's module, with types. Every rule and verdict on the page comes through here.

import init, * as wasm from "#wasm/simulator.js";
import moduleUrl from "#wasm/simulator_bg.wasm?url";
import { list } from "../../../src/codec.js";
import * as core from "../../../src/generated/core-codecs.js";
import { errorOf } from "../../../src/native.js";
import * as sim from "../generated/sim-codecs.js";
import { decode, json } from "./json.js";
import type { ActionInput, Event, Judgement, Member, MemberId, NodeDetail, Run, RunInput, View } from "./types.js";

/** The simulator's clock moves in steps of this length. */
export const STEP_MS = 10;

export async function loadSimulator(): Promise<void> {
  await init({ module_or_path: moduleUrl });
}

/** What to tell a person about something thrown, without the words that sort it for a program. */
export function messageOf(thrown: unknown): string {
  const error = errorOf(thrown);
  return error instanceof Error ? error.message.replace(/^invalid (argument|change): /, "") : String(error);
}

/** A run as the core's JSON, which is how links and storage hold it. */
export const encodeRun = (run: RunInput): string => json(sim.Run, run, "run");

/** Reads a target as etcd does, which drops the patch. */
export const parseDowngradeTarget = (text: string): string => wasm.parse_downgrade_target(text);

export class Simulation {
  readonly #inner: wasm.Simulation;

  constructor(run: string, untilMs: number) {
    this.#inner = wasm.Simulation.replay(run, untilMs);
  }

  advanceTo(untilMs: number): void {
    this.#inner.advance_to(untilMs);
  }

  act(action: ActionInput, force: boolean): void {
    this.#inner.act(json(sim.Action, action, "action"), force);
  }

  judge(action: ActionInput): Judgement {
    return decode(sim.Judgement, this.#inner.judge(json(sim.Action, action, "action")));
  }

  encodedRun(): string {
    return this.#inner.run();
  }

  run(): Run {
    return decode(sim.Run, this.#inner.run());
  }

  view(): View {
    return decode(sim.View, this.#inner.view());
  }

  node(id: MemberId): NodeDetail {
    return decode(sim.NodeDetail, this.#inner.node(id));
  }

  events(first: number): Event[] {
    return decode(list(sim.Event), this.#inner.events(first));
  }

  members(): Member[] {
    return decode(list(core.Member), this.#inner.members());
  }

  nextMember(): Member {
    return decode(core.Member, this.#inner.next_member());
  }

  /** The cluster and what is seen of its members, for a module with another memory. */
  situation() {
    return [this.#inner.cluster(), this.#inner.vantage()] as const;
  }

  free(): void {
    this.#inner.free();
  }
}
