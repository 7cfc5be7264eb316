import type { StoredRecord } from "./binary.js";
import { ClusterView } from "./cluster.js";
import { RosterError } from "./error.js";
import { notePreparedAt } from "./fence.js";
import * as calls from "./generated/core-calls.js";
import type { Outcome, SettingsInput } from "./generated/core-types.js";
import { MachineOperations } from "./generated/machine.js";
import type { Handle } from "./library.js";
import { Owner } from "./native.js";
import { Prepared } from "./prepared.js";
import { type AsyncStorage, load, requireStorage, type Steps, write } from "./storage.js";

/** One replica of the membership, and all that it can do without calling storage. */
export class BareMachine extends MachineOperations {
  /** The membership as of the applied index: a live, read-only view. Its `copy()` stays still. */
  readonly cluster: ClusterView;
  readonly #owner: Owner<Handle>;
  /** While storage is `called`, nothing may call back. While it is `awaited`, the state must hold still. */
  #storage: "idle" | "called" | "awaited" = "idle";

  /** Not for you to call. Use {@link fromRecords}. */
  constructor(...internal: [never, never]);
  /** @internal */
  constructor(settings: SettingsInput, records: readonly StoredRecord[]);
  constructor(settings: SettingsInput, records: readonly StoredRecord[]) {
    super();
    this.#owner = new Owner(calls.machineFromRecords(settings, records));
    this.cluster = new ClusterView(() => this.native());
  }

  /** A machine with no storage, for a host that loads records and stores batches itself. */
  static fromRecords(settings: SettingsInput, records: readonly StoredRecord[]): BareMachine {
    return new BareMachine(settings, records);
  }

  /** Adopts a prepared change, once its batch is in storage. */
  commit(prepared: Prepared): Outcome {
    return calls.machineCommit(this.#idle(), Prepared.take(prepared));
  }

  /** Reports that the host's own write failed, and so may have landed. Every change is refused until a reload. */
  writeFailed(prepared: Prepared): void {
    calls.machineWriteFailed(this.#idle(), Prepared.take(prepared));
  }

  /** Reloads from records that the host has loaded itself. If a failed write landed, this gives its outcome. */
  reloadFromRecords(records: readonly StoredRecord[]): Outcome {
    return calls.machineReloadFromRecords(this.#idle(), records);
  }

  /** Frees its memory now, without waiting for the garbage collector. Its storage stays open. */
  close(): void {
    if (this.#storage !== "idle") throw reentered();
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal Stores and commits the change that `prepare` gives up, so that nobody can close it during the write. */
  protected *persisting(prepare: (machine: Handle) => Handle, storage: AsyncStorage): Steps<Outcome> {
    const machine = this.#idle();
    const prepared = prepare(machine);
    const batch = calls.preparedBatch(prepared);
    try {
      notePreparedAt(batch, calls.machineAppliedIndex(machine));
      if (batch.length > 0) yield* this.#using(storage, (guarded) => write(guarded, batch));
    } catch (error) {
      calls.machineWriteFailed(machine, prepared);
      throw error;
    }
    return calls.machineCommit(machine, prepared);
  }

  /** @internal */
  protected *reloading(storage: AsyncStorage): Steps<Outcome> {
    return this.reloadFromRecords(yield* this.#using(storage, load));
  }

  /** @internal */
  protected *pushing(storage: AsyncStorage): Steps<void> {
    const batch = this.writesOver(yield* this.#using(storage, load));
    if (batch.length > 0) yield* this.#using(storage, (guarded) => write(guarded, batch));
  }

  /** Takes steps on a storage that marks the machine busy while it works. */
  *#using<T>(storage: AsyncStorage, steps: (storage: AsyncStorage) => Steps<T>): Steps<T> {
    const guard = <R>(callback: () => R): R => {
      this.#storage = "called";
      const answer = callback();
      this.#storage = "awaited";
      return answer;
    };
    this.#idle();
    requireStorage(storage);
    try {
      return yield* steps({
        load: () => guard(() => storage.load()),
        write: (batch) => guard(() => storage.write(batch)),
      });
    } finally {
      this.#storage = "idle";
    }
  }

  /** @internal */
  protected native(): Handle {
    if (this.#storage === "called") throw reentered();
    return this.#owner.get();
  }

  #idle(): Handle {
    if (this.#storage !== "idle") throw reentered();
    return this.#owner.get();
  }
}

function reentered(): RosterError {
  const message =
    "the machine is busy with its storage; a callback must not call back, and each change must be awaited";
  return new RosterError("Reentered", message, {});
}
