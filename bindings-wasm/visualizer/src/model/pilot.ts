// Follows the planner: look, take the action that is due, let time pass, and look again.

import type * as advisor from "./advisor.js";
import { type Player, TURN_MS } from "./player.js";
import type { ActionInput, GoalInput, Plan } from "./types.js";

export type Step = Plan["steps"][number];

/** A plan that gets no shorter for this long is stuck. It leaves time for an election, and for etcd to trust a connection. */
export const PATIENCE_MS = 20_000;

export class Pilot {
  /** The answer for the moment on the stage. */
  plan: Plan;
  /** Why the step that is due cannot be taken. */
  obstacle: string | null = null;
  isFlying = false;
  readonly #advise: typeof advisor.advise;
  readonly #player: Player;
  #due: ActionInput | null = null;
  /** Each step that it has taken, with what was left of the plan, unless someone else has acted since. */
  #taken: { atMs: number; step: Step; rest: Plan | null }[] = [];
  /** A goal records how far its work has come, so going back in time goes back to an earlier one. */
  #goals: { atMs: number; goal: GoalInput }[];
  /** The fewest steps that have been left, and since when. */
  #best = { steps: Number.POSITIVE_INFINITY, sinceMs: 0 };

  /** Throws if the goal is malformed. */
  constructor(advise: typeof advisor.advise, player: Player, goal: GoalInput) {
    this.#advise = advise;
    this.#player = player;
    this.plan = advise(player.sim, player.view, goal).plan;
    this.#goals = [{ atMs: 0, goal: this.plan.goal }];
  }

  /** The steps that have been taken by now. */
  get taken() {
    return this.#taken.filter(({ atMs }) => atMs <= this.#player.view.nowMs);
  }

  get isStuck(): boolean {
    return this.isFlying && this.plan.steps.length > 0 && this.#player.view.nowMs - this.#best.sinceMs > PATIENCE_MS;
  }

  get isOnTheWay(): boolean {
    return this.isFlying && this.plan.answer === "fine" && !this.isStuck;
  }

  /** Brings the answer up to the moment on the stage, however the run got there. */
  look(): void {
    const { sim, view } = this.#player;
    const last = this.taken.at(-1);
    // An action gets until the next turn to show.
    if (last?.rest && view.nowMs < last.atMs + TURN_MS) {
      [this.plan, this.#due, this.obstacle] = [last.rest, null, null];
      return;
    }
    const known = this.#goals.findLast(({ atMs }) => atMs <= view.nowMs);
    const { plan, action } = this.#advise(sim, view, known?.goal ?? this.plan.goal);
    if (this.isFlying && known === this.#goals.at(-1) && JSON.stringify(known?.goal) !== JSON.stringify(plan.goal)) {
      this.#goals.push({ atMs: view.nowMs, goal: plan.goal });
    }
    const judgement = action && sim.judge(action);
    const isBarred = judgement?.outlook === "refused" || judgement?.outlook === "impossible";
    [this.plan, this.#due, this.obstacle] = [
      plan,
      isBarred ? null : action,
      (isBarred && judgement.reasons[0]) || null,
    ];
    if (plan.answer !== "fine" || this.#isRewound) return;
    if (plan.steps.length < this.#best.steps) this.#best = { steps: plan.steps.length, sinceMs: view.nowMs };
    this.isFlying &&= plan.steps.length > 0;
  }

  takeOff(): void {
    this.branch();
    this.isFlying = true;
    this.fly();
  }

  /** Looks, and takes the action that is due. */
  fly(): void {
    if (!this.isFlying) return;
    this.look();
    const [step, ...steps] = this.plan.steps;
    if (!this.isOnTheWay || !this.#due || !step) return;
    const player = this.#player;
    player.act(this.#due, false);
    this.#taken.push({ atMs: player.view.nowMs, step, rest: { ...this.plan, steps } });
  }

  /** The run takes another course from now, so what came later is forgotten, and patience starts afresh. */
  branch(): void {
    this.#goals = this.#goals.filter(({ atMs }) => atMs <= this.#player.view.nowMs);
    this.#taken = this.taken.map((taken) => ({ ...taken, rest: null }));
    this.#best = { steps: Number.POSITIVE_INFINITY, sinceMs: this.#player.view.nowMs };
  }

  /** The run is being replayed, and already holds its next step. */
  get #isRewound(): boolean {
    return this.taken.length < this.#taken.length;
  }
}
