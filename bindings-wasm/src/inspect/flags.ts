// The settings with which a member joins.

import type { ClusterView } from "../cluster.js";
import type { MemberId } from "../generated/core-types.js";
import * as calls from "../generated/inspect-calls.js";
import type { FlagFormat } from "../generated/inspect-types.js";

/** etcd's flags, by their names without the dashes in front. */
export type Flags = { [name: string]: string };

/** The flags with which member `id`, already added to `cluster`, joins it as `name`. */
export function joinerFlags(cluster: ClusterView, id: MemberId, name: string): Flags {
  return calls.joinerFlags(cluster, id, name);
}

/** Writes flags so that each value reaches etcd unchanged. Control characters are refused. */
export function renderFlags(flags: Readonly<Flags>, format: FlagFormat): string {
  return calls.renderFlags(flags, format);
}
