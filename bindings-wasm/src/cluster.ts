import type { StoredRecord } from "./binary.js";
import { mismatch } from "./checks.js";
import { invalidArgument } from "./error.js";
import { ClusterViewOperations } from "./generated/cluster-view.js";
import * as calls from "./generated/core-calls.js";
import type { ChangeInput, MemberInput, RulesInput } from "./generated/core-types.js";
import { Handle } from "./library.js";
import { Owner } from "./native.js";

/** All that can be asked of a cluster. Results are copies, so changing one changes nothing here. */
export class ClusterView extends ClusterViewOperations {
  readonly #native: () => Handle;

  /** Not for you to call. It comes from a machine's `cluster`. */
  constructor(internal: never);
  /** @internal */
  constructor(native: () => Handle);
  constructor(native: () => Handle) {
    super();
    this.#native = native;
  }

  /** @internal */
  static peek(cluster: ClusterView, name: string): Handle {
    if (!(cluster instanceof ClusterView)) throw mismatch(name, "a cluster", cluster);
    return cluster.native();
  }

  /** @internal */
  protected native(): Handle {
    return this.#native();
  }

  /** What `JSON.stringify` shows. To store a cluster and read it back, use {@link records}. */
  toJSON(): Pick<
    ClusterView,
    "rules" | "id" | "localId" | "members" | "removedIds" | "configuration" | "version" | "downgradeTarget"
  > {
    const { rules, id, localId, members, removedIds, configuration, version, downgradeTarget } = this;
    return { rules, id, localId, members, removedIds, configuration, version, downgradeTarget };
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

/**
 * A cluster's members, removed IDs and version: etcd's `RaftCluster`.
 *
 * It needs neither Raft nor storage, so a tool can build one from what it has read and try a change on it.
 */
export class Cluster extends ClusterView {
  readonly #owner: Owner<Handle>;

  /** Not for you to call. Use {@link fromMembers} or its like. */
  constructor(internal: never);
  /** @internal */
  constructor(native: Handle);
  constructor(native: Handle) {
    if (!(native instanceof Handle)) throw invalidArgument("build a cluster with Cluster.fromMembers or its like");
    const owner = new Owner(native);
    super(() => owner.get());
    this.#owner = owner;
  }

  /** The cluster that etcd founds from `--initial-cluster` and `--initial-cluster-token`. */
  static fromInitialCluster(rules: RulesInput, initialCluster: string, token: string): Cluster {
    return new Cluster(calls.clusterFromInitialCluster(rules, initialCluster, token));
  }

  /** A cluster with these members, taken as they are. Its ID is unknown until {@link withId}. */
  static fromMembers(rules: RulesInput, members: readonly MemberInput[]): Cluster {
    return new Cluster(calls.clusterFromMembers(rules, members));
  }

  /** Reads a cluster from stored records: our own, or those of an etcd backend. Others are skipped. */
  static fromRecords(rules: RulesInput, records: readonly StoredRecord[]): Cluster {
    return new Cluster(calls.clusterFromRecords(rules, records));
  }

  /** Makes a change as if it had been committed. A refused one throws, and leaves the cluster as it was. */
  apply(change: ChangeInput): void {
    calls.clusterApply(this.native(), change);
  }

  /** Frees its memory now, without waiting for the garbage collector. */
  close(): void {
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
