// A run with a play head. Going back is replaying from the start, so no state is ever copied.

import { encodeRun, Simulation, STEP_MS } from "./simulation.js";
import type { Action, ActionInput, Event, MemberId, Run, View } from "./types.js";

/** Rewinding replays the whole run, so its length bounds how long the page can be busy. */
export const LONGEST_RUN_MS = 600_000;

/** A plan and repair take their turns by the run's clock, so that they do the same however the run is played. */
export const TURN_MS = 700;

/** Simulated time over real time. At `auto` it follows what is happening. */
export type Speed = "auto" | number;

export const SPEEDS = [0.02, 0.1, 1, 5, 20];

export interface Pace {
  speed: Speed;
  /** A lesson or a plan waits for time to pass, so a quiet cluster is no reason to slow down. */
  isAwaited: boolean;
}

const AUTO = { idle: 0.05, busy: 0.12, waiting: 3 };
/** Long enough after an action for an election, and for etcd to trust a new connection. */
const AFTERMATH_MS = 6000;

export class Player {
  sim: Simulation;
  run: Run;
  view: View;
  /** The play head, which unlike the simulator's clock moves smoothly. */
  clockMs: number;
  /** The furthest that the run has been played. */
  endMs: number;
  /** All that happens up to `endMs`. */
  events: Event[];
  /** How many of those have happened by now. */
  past: number;
  readonly #takeTurn: () => void;
  /** It lies beyond `endMs`, since a run that is replayed holds what was done in its turns. */
  #turnMs: number;

  /** Throws if the core refuses the run. */
  constructor(run: string, atMs: number, endMs: number, takeTurn = () => {}) {
    this.sim = new Simulation(run, endMs);
    this.run = this.sim.run();
    this.view = this.sim.view();
    this.events = this.sim.events(0);
    this.past = this.events.length;
    this.clockMs = this.endMs = this.view.nowMs;
    [this.#takeTurn, this.#turnMs] = [takeTurn, this.endMs + TURN_MS];
    this.seek(atMs);
  }

  seek(toMs: number): void {
    this.clockMs = Math.min(Math.max(toMs, 0), LONGEST_RUN_MS);
    const stepMs = Math.floor(this.clockMs / STEP_MS) * STEP_MS;
    while (this.#turnMs <= stepMs) {
      this.#goTo(this.#turnMs);
      this.#turnMs += TURN_MS;
      this.#takeTurn();
    }
    this.#goTo(stepMs);
  }

  /** Drops the rest of the run. */
  cut(): void {
    const { nowMs } = this.view;
    const actions = this.run.actions.filter(({ atMs }) => atMs <= nowMs);
    if (actions.length < this.run.actions.length) {
      const shorter = new Simulation(encodeRun({ ...this.run, actions }), nowMs);
      this.sim.free();
      this.sim = shorter;
    }
    this.#endHere();
  }

  /** Takes an action now, in place of the rest of the run. */
  act(action: ActionInput, force: boolean): void {
    // There must be a moment before it to go back to, and the step away from it must not take the old course.
    if (this.view.nowMs === 0) {
      this.cut();
      this.seek(STEP_MS);
    }
    try {
      this.sim.act(action, force);
    } finally {
      this.#endHere();
    }
  }

  /** Lets real time pass, up to `limitMs` of the run. It returns early where the configuration becomes joint. */
  play(realMs: number, pace: Pace, limitMs: number): void {
    const wasJoint = this.isJoint;
    let left = realMs;
    while (left > 0 && this.clockMs < limitMs && (wasJoint || !this.isJoint)) {
      const rate = this.rate(pace);
      // At `auto` each step may change the rate, and a fast one must not skip past a message or a joint state.
      const recent = this.#recentAction();
      const isCareful = pace.speed === "auto" || (recent?.kind === "request" && recent.change.kind === "enter_joint");
      const nextActionMs = this.run.actions.find(({ atMs }) => atMs > this.clockMs)?.atMs ?? limitMs;
      const untilMs = Math.min(limitMs, isCareful ? this.view.nowMs + STEP_MS : nextActionMs);
      const needed = (untilMs - this.clockMs) / rate;
      this.seek(needed <= left ? untilMs : this.clockMs + left * rate);
      left -= needed;
    }
  }

  rate({ speed, isAwaited }: Pace): number {
    if (speed !== "auto") return speed;
    const runs = (id: MemberId) => this.view.nodes.some((node) => node.id === id && node.state === "running");
    if (this.view.messages.some(({ kind, to }) => !kind.startsWith("heartbeat") && runs(to))) return AUTO.busy;
    return isAwaited || this.#recentAction() ? AUTO.waiting : AUTO.idle;
  }

  get isJoint(): boolean {
    return this.view.configuration.votersOutgoing.length > 0;
  }

  /** Goes back to the previous event, but not past `limitMs`. */
  stepBack(limitMs = 0): void {
    this.seek(Math.max(this.events.findLast(({ atMs }) => atMs < this.view.nowMs)?.atMs ?? 0, limitMs));
  }

  /** Goes on to the next event, or gives up waiting for one, but not past `limitMs`. */
  stepForward(limitMs = LONGEST_RUN_MS): void {
    const past = this.past;
    const untilMs = Math.min(this.events[past]?.atMs ?? this.view.nowMs + AFTERMATH_MS, limitMs);
    if (past < this.events.length) this.seek(untilMs);
    while (this.past === past && this.view.nowMs < untilMs) this.seek(this.view.nowMs + STEP_MS);
  }

  ownName(id: MemberId): string {
    return this.view.nodes.find((node) => node.id === id)?.name ?? id;
  }

  /** A node's name, with its ID if another member has that name too. */
  name(id: MemberId): string {
    const name = this.ownName(id);
    const isShared = this.view.nodes.some((node) => node.id !== id && node.name === name && !node.isRemoved);
    return isShared ? `${name} (${id})` : name;
  }

  /** The last action, if its effects may still be to come. */
  #recentAction(): Action | undefined {
    const last = this.run.actions.findLast(({ atMs }) => atMs <= this.view.nowMs);
    return last && this.view.nowMs - last.atMs < AFTERMATH_MS ? last.action : undefined;
  }

  #goTo(stepMs: number): void {
    if (stepMs === this.view.nowMs) return;
    if (stepMs > this.view.nowMs) {
      this.sim.advanceTo(stepMs);
    } else {
      const earlier = new Simulation(this.sim.encodedRun(), stepMs);
      this.sim.free();
      [this.sim, this.past] = [earlier, 0];
    }
    this.#look();
  }

  #endHere(): void {
    this.run = this.sim.run();
    this.events = this.events.slice(0, this.past);
    [this.endMs, this.#turnMs] = [this.view.nowMs, this.view.nowMs + TURN_MS];
    this.#look();
  }

  #look(): void {
    this.view = this.sim.view();
    this.endMs = Math.max(this.endMs, this.view.nowMs);
    const fresh = this.sim.events(this.past);
    if (this.past + fresh.length > this.events.length) this.events = [...this.events.slice(0, this.past), ...fresh];
    this.past += fresh.length;
  }
}
