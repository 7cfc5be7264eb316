import { bytes } from "../checks.js";
import type { Cluster } from "../cluster.js";
import type { RulesInput } from "../generated/core-types.js";
import * as calls from "../generated/inspect-calls.js";
import type * as types from "../generated/inspect-types.js";
import { ReplayOperations } from "../generated/replay.js";
import { Owner } from "../native.js";
import type { Handle } from "./module.js";

/** Every membership and version change in one member's write-ahead log. */
export interface History extends types.History {
  /** The cluster at the commit index, unless the log has a gap that no base closes. */
  cluster: Cluster | null;
}

/** A module's memory never shrinks, so a large piece goes in as small ones. */
const PIECE_BYTES = 2 ** 20;

/**
 * Replays etcd's write-ahead log, fed file by file in pieces of any size.
 *
 * It keeps only the membership entries, so a log of any length takes little memory. etcd purges
 * old files; a log that no longer starts at entry 1 needs a base, or its events are not judged.
 */
export class Replay extends ReplayOperations {
  readonly #owner: Owner<Handle>;

  /**
   * Starts a replay under the rules of the etcd that wrote the log, if they are known.
   *
   * Without them it follows the cluster version in the log, and an event whose result depends on
   * more than that has a `doubt`.
   */
  constructor(rules: RulesInput | null = null) {
    super();
    this.#owner = new Owner(calls.replayNew(rules));
  }

  /** @internal */
  protected native(): Handle {
    return this.#owner.get();
  }

  /** Reads the next bytes of the current file. Once the log has proved damaged, every call throws. */
  feed(piece: Uint8Array): void {
    let rest = bytes(piece, "piece");
    do {
      calls.replayFeed(this.native(), rest.subarray(0, PIECE_BYTES));
      rest = rest.subarray(PIECE_BYTES);
    } while (rest.length > 0);
  }

  /** Ends the log, judges its events, and closes the replay. */
  finish(): History {
    const [history, cluster] = calls.replayFinish(this.#owner.take());
    return { ...history, cluster };
  }

  /** Frees the memory of a replay that will not be finished, without waiting for the garbage collector. */
  close(): void {
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
