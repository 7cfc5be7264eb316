import { ApplierOperations } from "../generated/applier.js";
import * as calls from "../generated/inspect-calls.js";
import type {
  AdviceOptionsInput,
  ApplierOptionsInput,
  DrainInput,
  GoalInput,
  ObserverOptionsInput,
} from "../generated/inspect-types.js";
import { ObserverOperations } from "../generated/observer.js";
import { ReservationOperations } from "../generated/reservation.js";
import { Owner } from "../native.js";
import type { Handle } from "./module.js";

/**
 * Looks at a running etcd cluster through a transport of yours.
 *
 * Begin with `look`, and send the calls of each turn. Call `advance` whenever replies have come or the turn's
 * `wakeAtMs` has, until a turn holds the evidence.
 */
export class Observer extends ObserverOperations {
  readonly #owner: Owner<Handle>;

  /** An observer that has yet to look. It throws if an option is malformed. */
  constructor(options: ObserverOptionsInput) {
    super();
    this.#owner = new Owner(calls.observerNew(options));
  }

  /** @internal */
  protected native(): Handle {
    return this.#owner.get();
  }

  /** A run towards a goal, which has yet to begin. It looks through a copy of this observer. */
  applier(goal: GoalInput, options: ApplierOptionsInput = {}): Applier {
    return new Applier(calls.observerApplier(this.native(), goal, options));
  }

  /** A reservation that has yet to begin. It takes over one that was made under the same name for the same members. */
  reservation(drain: DrainInput, holder: string, leaseMs: number, options: AdviceOptionsInput = {}): Reservation {
    return new Reservation(calls.observerReservation(this.native(), drain, holder, leaseMs, options));
  }

  /** Frees its memory, without waiting for the garbage collector. */
  close(): void {
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/**
 * Takes a running etcd cluster to a goal through a transport of yours.
 *
 * Call `advance` to begin, and again whenever replies have come or the last turn's `wakeAtMs` has. Answer a turn's
 * `toConfirm` with `confirm`. If you stop before a turn has an ending, pass on the `withdrawals`.
 */
export class Applier extends ApplierOperations {
  readonly #owner: Owner<Handle>;

  /** Not for you to call. It comes from an observer's `applier`. */
  constructor(internal: never);
  /** @internal */
  constructor(native: Handle);
  constructor(native: Handle) {
    super();
    this.#owner = new Owner(native);
  }

  /** @internal */
  protected native(): Handle {
    return this.#owner.get();
  }

  /** Frees its memory, without waiting for the garbage collector. */
  close(): void {
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/**
 * Asks whether a drain is safe and, if it is, leaves the lock held for it until the time is over.
 *
 * Call `advance` to begin, and again whenever replies have come or the last turn's `wakeAtMs` has, until a turn holds
 * the verdict.
 */
export class Reservation extends ReservationOperations {
  readonly #owner: Owner<Handle>;

  /** Not for you to call. It comes from an observer's `reservation`. */
  constructor(internal: never);
  /** @internal */
  constructor(native: Handle);
  constructor(native: Handle) {
    super();
    this.#owner = new Owner(native);
  }

  /** @internal */
  protected native(): Handle {
    return this.#owner.get();
  }

  /** Frees its memory, without waiting for the garbage collector. */
  close(): void {
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
