import type { Write } from "./binary.js";
import { mismatch } from "./checks.js";
import { RosterError } from "./error.js";
import * as calls from "./generated/core-calls.js";
import type { Outcome, Version } from "./generated/core-types.js";
import type { Handle } from "./library.js";
import { Owner } from "./native.js";

/** A batch to store, and the outcome that holds once it is stored and committed. Dropping it unwritten is harmless. */
export class Prepared {
  /** The writes to store atomically. If there are none, storage need not be touched. */
  readonly batch: readonly Write[];
  /** What `commit` will return. */
  readonly outcome: Outcome;
  /** The storage version that it moves to, if it is from `prepareStorageVersion`. */
  readonly storageVersion: Version | null;
  readonly #owner: Owner<Handle>;
  #used = false;

  /** Not for you to call. It comes from a machine's `prepare`. */
  constructor(internal: never);
  /** @internal */
  constructor(native: Handle);
  constructor(native: Handle) {
    this.#owner = new Owner(native);
    this.batch = calls.preparedBatch(native);
    this.outcome = calls.preparedOutcome(native);
    this.storageVersion = calls.preparedStorageVersion(native);
  }

  /** @internal */
  static peek(prepared: Prepared, name = "prepared"): Handle {
    if (!(prepared instanceof Prepared)) throw mismatch(name, "a Prepared", prepared);
    if (prepared.#used) throw new RosterError("StalePrepared", "the prepared change was used already", {});
    return prepared.#owner.get();
  }

  /** @internal */
  static take(prepared: Prepared): Handle {
    Prepared.peek(prepared);
    prepared.#used = true;
    return prepared.#owner.take();
  }

  /** Frees the memory of a change that will not be committed, without waiting for the garbage collector. */
  close(): void {
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
