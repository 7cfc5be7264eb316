// What `raft-roster/inspect` makes of a cluster, and makes one from.

import { bytes } from "../checks.js";
import type { Cluster, ClusterView } from "../cluster.js";
import { map, nullable, string } from "../codec.js";
import { Rules } from "../generated/core-codecs.js";
import type { Observations, RulesInput } from "../generated/core-types.js";
import * as calls from "../generated/inspect-calls.js";
import type { AdviceOptionsInput, EvidenceInput } from "../generated/inspect-types.js";
import { copiedCluster } from "./copied-cluster.js";
import * as wasm from "./module.js";

/**
 * The evidence as a cluster under its release's rules, with what is known of its members.
 *
 * It throws `NotObserved` if a role or the release is unknown.
 */
export function observe(
  evidence: EvidenceInput,
  options: AdviceOptionsInput = {},
): { cluster: Cluster; observations: Observations } {
  const [cluster, observations] = calls.observe(evidence, options);
  return { cluster, observations };
}

/** What host names resolve to: the first IP address of each, or `null` for a name that does not resolve. */
export type Addresses = { readonly [host: string]: string | null };

/**
 * A copy of `listed`, which is built from a joiner's `--initial-cluster`, with the IDs of the running cluster.
 *
 * If the answer depends on a name that is not in `addresses`, the code is `UnresolvedHosts`:
 * resolve those, and call again.
 */
export function assignIds(listed: ClusterView, existing: ClusterView, addresses: Addresses = {}): Cluster {
  const result = wasm.call(
    wasm.assign_ids,
    ["listed", copiedCluster, listed],
    ["existing", copiedCluster, existing],
    ["addresses", map(nullable(string)), addresses],
  );
  return wasm.read(copiedCluster, result);
}

/** Reads the members, removed IDs and version from the JSON of etcd's v2 store, which has no cluster ID. */
export function fromV2Store(rules: RulesInput, store: Uint8Array): Cluster {
  const result = wasm.call((written) => wasm.from_v2_store(bytes(store, "store"), written), ["rules", Rules, rules]);
  return wasm.read(copiedCluster, result);
}

/** The members, removed IDs and version as the JSON of a v2 store without users' data. */
export function toV2Store(cluster: ClusterView): Uint8Array {
  return wasm.call(wasm.to_v2_store, ["cluster", copiedCluster, cluster]);
}
