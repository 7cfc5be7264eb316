// Standing repair: ask the policy what is due, have a pilot carry that out, and ask again.

import type * as Advisor from "./advisor.js";
import { Pilot } from "./pilot.js";
import type { Player } from "./player.js";
import type { RepairPolicyInput } from "./types.js";

/** Far shorter than on a real cluster, so that there is something to watch. */
export const REPAIR_TIMES = { settleMs: 3000, deadAfterMs: 10_000 };
export const REPAIR_EVERY_MS = 700;
const REPLACEMENTS_AN_HOUR = 9;

export class Repairer {
  /** What it is doing, or why it leaves something alone. It is empty if all is well. */
  remarks: string[] = [];
  readonly #advisor: typeof Advisor;
  readonly #player: Player;
  readonly #policy: RepairPolicyInput;
  #pilot: Pilot | null = null;
  #memory = "";
  #nextMs = 0;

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
    advisor.repair(player.sim, player.view, this.#policy, "");
  }

  /** Takes its turn if that is due. It waits while a rewound run is replayed, which holds what it did before. */
  tend(): void {
    const { sim, view, endMs } = this.#player;
    if (view.nowMs < Math.max(this.#nextMs, endMs)) return;
    this.#nextMs = view.nowMs + REPAIR_EVERY_MS;
    this.#pilot?.fly();
    // The policy finds out for itself whether a repair has worked.
    if (this.#pilot?.isOnTheWay && !this.#pilot.obstacle) return;
    const { memory, repair, causes } = this.#advisor.repair(sim, view, this.#policy, this.#memory);
    this.#memory = memory;
    this.remarks = repair ? [repair.summary] : causes.map(({ message }) => message);
    this.#pilot = repair && new Pilot(this.#advisor.advise, this.#player, repair.plan.goal);
    this.#pilot?.takeOff();
  }

  /** The run takes another course from now. */
  branch(): void {
    this.#pilot?.branch();
    this.#nextMs = 0;
  }
}
