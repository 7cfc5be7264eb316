// The two modules share no memory, so a cluster goes between them as its rules and its records.

import { Cluster, type ClusterView, requireCluster } from "../cluster.js";
import { bytes, type Codec, json, map, nullable, string } from "../codec.js";
import * as core from "../generated/core-codecs.js";
import type { RulesInput } from "../generated/core-types.js";
import { call, read } from "../native.js";
import type { StoredRecord } from "../record.js";
import { rulesJson } from "../values.js";
import * as wasm from "./module.js";

/** @internal Copies a cluster into this module, for a call that consumes it. */
export function send(cluster: ClusterView): wasm.Cluster {
  const { rules } = requireCluster(cluster, "cluster");
  return call(() => wasm.Cluster.from_records(rulesJson(rules), cluster.records()));
}

/** Moves a cluster out of this module. */
function receive(cluster: wasm.Cluster): Cluster {
  try {
    const rules = read(core.Rules, () => cluster.rules());
    return Cluster.fromRecords(rules, call(() => cluster.records()) as StoredRecord[]);
  } finally {
    cluster.free();
  }
}

/** @internal Moves a value, and the cluster that came with it, out of this module. */
export function unpack<T>(codec: Codec<T>, both: wasm.WithCluster): [T, Cluster | null] {
  try {
    const value = read(codec, () => both.take_json());
    const cluster = both.take_cluster();
    return [value, cluster ? receive(cluster) : null];
  } finally {
    both.free();
  }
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
  const resolved = json(map(nullable(string)), addresses, "addresses");
  requireCluster(existing, "existing");
  return receive(call(() => send(listed).with_ids_of(send(existing), resolved)));
}

/** Reads the members, removed IDs and version from the JSON of etcd's v2 store, which has no cluster ID. */
export function fromV2Store(rules: RulesInput, store: Uint8Array): Cluster {
  return receive(call(() => wasm.Cluster.from_v2_store(rulesJson(rules), bytes(store, "store"))));
}

/** The members, removed IDs and version as the JSON of a v2 store without users' data. */
export function toV2Store(cluster: ClusterView): Uint8Array {
  return call(() => send(cluster).into_v2_store());
}
