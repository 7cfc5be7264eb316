import type { Cluster, ClusterView } from "../cluster.js";
import { bytes, json, nullable, text, whole } from "../codec.js";
import * as core from "../generated/core-codecs.js";
import type { RulesInput } from "../generated/core-types.js";
import * as codecs from "../generated/inspect-codecs.js";
import type * as types from "../generated/inspect-types.js";
import { call, Handle } from "../native.js";
import { send, unpack } from "./cluster.js";
import * as wasm from "./module.js";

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
export class Replay {
  readonly #handle: Handle<wasm.Replay>;

  /**
   * Starts a replay under the rules of the etcd that wrote the log, if they are known.
   *
   * Without them it follows the cluster version in the log, and an event whose result depends on
   * more than that has a `doubt`.
   */
  constructor(rules: RulesInput | null = null) {
    this.#handle = new Handle(call(() => new wasm.Replay(json(nullable(core.Rules), rules, "rules"))));
  }

  /** Gives a whole `.snap` file as a base. As in etcd, it counts only if the log records it. */
  addSnap(name: string, content: Uint8Array): void {
    call(() => this.#handle.get().add_snap(text(name, "name"), bytes(content, "content")));
  }

  /** Gives the cluster as it was once entry `index` had been applied, as a base. */
  addBase(cluster: ClusterView, index: number): void {
    call(() => this.#handle.get().add_base(whole(index, "index"), send(cluster)));
  }

  /** Starts the next file. Files come in order of name, and none may be missing between them. */
  beginFile(name: string): void {
    call(() => this.#handle.get().begin_file(text(name, "name")));
  }

  /** Reads the next bytes of the current file. Once the log has proved damaged, every call throws. */
  feed(piece: Uint8Array): void {
    let rest = bytes(piece, "piece");
    do {
      call(() => this.#handle.get().feed(rest.subarray(0, PIECE_BYTES)));
      rest = rest.subarray(PIECE_BYTES);
    } while (rest.length > 0);
  }

  /** Ends the log, judges its events, and closes the replay. */
  finish(): History {
    return takeHistory(call(() => this.#handle.take().finish()));
  }

  /** Frees the memory of a replay that will not be finished, without waiting for the garbage collector. */
  close(): void {
    this.#handle.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/** @internal */
export function takeHistory(both: wasm.WithCluster): History {
  const [history, cluster] = unpack(codecs.History, both);
  return { ...history, cluster };
}
