// Follows the planner: look, take the action that is due, let time pass, and look again.

import type * as advisor from "./advisor.js";
import type { Player } from "./player.js";
import type { GoalInput, Plan } from "./types.js";

export type Step = Plan["steps"][number];

/** Simulated time between two looks, which is enough for an action to show. */
const LOOK_EVERY_MS = 700;

export class Pilot {
  plan: Plan;
  /** The steps that it has taken, and when. */
  taken: { atMs: number; step: Step }[] = [];
  /** Why the step that is due cannot be taken yet. */
  obstacle: string | null = null;
  isFlying = false;
  readonly #advise: typeof advisor.advise;
  readonly #player: Player;
  #lookedMs = -LOOK_EVERY_MS;

  /** Throws if the goal is malformed. */
  constructor(advise: typeof advisor.advise, player: Player, goal: GoalInput) {
    this.#advise = advise;
    this.#player = player;
    this.plan = advise(player.sim, goal).plan;
  }

  get isDone(): boolean {
    return !this.isFlying && this.plan.answer === "fine" && this.plan.steps.length === 0;
  }

  /** Looks if it is time to. After a rewind that is not before the run has caught up with its last look. */
  fly(): void {
    const player = this.#player;
    const { nowMs } = player.view;
    if (!this.isFlying || nowMs < this.#lookedMs + LOOK_EVERY_MS) return;
    this.#lookedMs = nowMs;
    const { plan, action } = this.#advise(player.sim, this.plan.goal);
    this.plan = plan;
    this.isFlying = plan.answer !== "fine" || plan.steps.length > 0;
    const judgement = action && player.sim.judge(action);
    const isBarred = judgement?.outlook === "refused" || judgement?.outlook === "impossible";
    this.obstacle = (isBarred && judgement.reasons[0]) || null;
    if (!action || isBarred) return;
    player.act(action, false);
    const [step, ...steps] = plan.steps;
    if (step) this.taken.push({ atMs: nowMs, step });
    this.plan = { ...plan, steps };
  }

  /** Forgets what it did after now, since the run has taken another course. */
  branch(): void {
    const { nowMs } = this.#player.view;
    this.taken = this.taken.filter(({ atMs }) => atMs <= nowMs);
    this.#lookedMs = nowMs;
  }
}
