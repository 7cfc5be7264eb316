import { mismatch } from "./codec.js";
import { RosterError } from "./error.js";
import * as codecs from "./generated/core-codecs.js";
import type { Outcome, Version } from "./generated/core-types.js";
import type * as wasm from "./library.js";
import { call, Handle, read } from "./native.js";
import type { Write } from "./record.js";

/** A batch to store, and the outcome that holds once it is stored and committed. Dropping it unwritten is harmless. */
export class Prepared {
  /** The writes to store atomically. If there are none, storage need not be touched. */
  readonly batch: readonly Write[];
  /** What `commit` will return. */
  readonly outcome: Outcome;
  /** The storage version that it moves to, if it is from `prepareStorageVersion`. */
  readonly storageVersion: Version | null;
  readonly #handle: Handle<wasm.Prepared>;
  #used = false;

  /** Not for you to call. It comes from a machine's `prepare`. */
  constructor(internal: never);
  /** @internal */
  constructor(native: wasm.Prepared);
  constructor(native: wasm.Prepared) {
    this.#handle = new Handle(native);
    this.batch = call(() => native.batch());
    this.outcome = read(codecs.Outcome, () => native.outcome());
    this.storageVersion = native.storage_version() ?? null;
  }

  /** @internal */
  static peek(prepared: Prepared): wasm.Prepared {
    if (!(prepared instanceof Prepared)) throw mismatch("prepared", "a Prepared", prepared);
    if (prepared.#used) throw new RosterError("StalePrepared", "the prepared change was used already", {});
    return prepared.#handle.get();
  }

  /** @internal */
  static take(prepared: Prepared): wasm.Prepared {
    Prepared.peek(prepared);
    prepared.#used = true;
    return prepared.#handle.take();
  }

  /** Frees the memory of a change that will not be committed, without waiting for the garbage collector. */
  close(): void {
    this.#handle.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
