// Standing repair: ask the policy what is due, have a pilot carry that out, and ask again.

import type * as Advisor from "./advisor.js";
import { Pilot } from "./pilot.js";
import type { Player } from "./player.js";
import type { RepairPolicyInput } from "./types.js";

/** Far shorter than on a real cluster, so that there is something to watch. */
export const REPAIR_TIMES = { settleMs: 3000, deadAfterMs: 10_000 };
const REPLACEMENTS_AN_HOUR = 9;

/** How repair stood after one of its turns. */
export interface Turn {
  atMs: number;
  /** What it is doing, or why it leaves something alone. It is empty if all is well. */
  remark: string;
  memory: string;
  pilot: Pilot | null;
}

export class Repairer {
  /** Going back in time goes back to an earlier one. */
  turns: Turn[] = [];
  readonly #advisor: typeof Advisor;
  readonly #player: Player;
  readonly #policy: RepairPolicyInput;

  /** It keeps the cluster at the voters that it has now. */
  constructor(advisor: typeof Advisor, player: Player, zones: ReadonlyMap<string, string>) {
    const voters = player.sim.members().filter(({ isLearner }) => !isLearner);
    const members = voters.map(({ id, peerUrls }) => {
      const name = player.ownName(id);
      return { name, peerUrls, zone: zones.get(name) ?? null };
    });
    [this.#advisor, this.#player] = [advisor, player];
    this.#policy = { declared: { members }, ...REPAIR_TIMES, maxReplacements: REPLACEMENTS_AN_HOUR };
    // A policy that is refused is refused now, and not in the middle of the run.
    this.tend();
  }

  tend(): void {
    const { sim, view } = this.#player;
    const last = this.turns.at(-1);
    last?.pilot?.fly();
    // The policy finds out for itself whether a repair has worked.
    if (last?.pilot?.isOnTheWay && !last.pilot.obstacle) return;
    const { memory, repair, causes } = this.#advisor.repair(sim, view, this.#policy, last?.memory ?? "");
    const remark = repair?.summary ?? causes.map(({ message }) => message).join(" ");
    const pilot = repair && new Pilot(this.#advisor.advise, this.#player, repair.plan.goal);
    this.turns.push({ atMs: view.nowMs, remark, memory, pilot });
    pilot?.takeOff();
  }

  /** The run takes another course from now, so what it saw and began later is forgotten. */
  branch(): void {
    this.turns = this.turns.filter(({ atMs }) => atMs <= this.#player.view.nowMs);
    this.turns.at(-1)?.pilot?.branch();
  }
}
