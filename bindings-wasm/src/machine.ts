import { BareMachine } from "./bare-machine.js";
import type { Entry, StoredRecord } from "./binary.js";
import * as calls from "./generated/core-calls.js";
import type { Outcome, SettingsInput } from "./generated/core-types.js";
import type { Handle } from "./library.js";
import { Prepared } from "./prepared.js";
import { type AsyncStorage, load, run, runAsync, type Storage } from "./storage.js";

/**
 * One replica of the membership: a cluster, its place in the Raft log, and its storage.
 *
 * The host's loop is:
 *
 * 1. `propose` a change, and hand the bytes to Raft.
 * 2. `apply` every committed entry, in order.
 * 3. Do what the outcome says.
 * 4. On the leader, propose any `cluster.dueChange`.
 *
 * After a restart, seed Raft with `cluster.configuration` and not with that of the last snapshot.
 */
export class Machine extends BareMachine {
  readonly #storage: Storage;

  private constructor(settings: SettingsInput, records: readonly StoredRecord[], storage: Storage) {
    super(settings, records);
    this.#storage = storage;
  }

  /** Opens the replica in `storage`, or an empty one if there is none. It writes nothing. */
  static open(settings: SettingsInput, storage: Storage): Machine {
    return new Machine(settings, run(load(storage)), storage);
  }

  /** Applies a committed entry: `prepare`, then {@link persist}. */
  apply(entry: Entry): Outcome {
    return run(this.persisting((machine) => calls.machinePrepare(machine, entry), this.#storage));
  }

  /** Adopts a snapshot: `prepareRestore`, then {@link persist}. */
  restore(snapshot: Uint8Array): Outcome {
    return run(this.persisting((machine) => calls.machinePrepareRestore(machine, snapshot), this.#storage));
  }

  /** Writes a prepared change and commits it. If the write fails, every change is refused until a {@link reload}. */
  persist(prepared: Prepared): Outcome {
    return run(this.persisting((machine) => takeCurrent(machine, prepared), this.#storage));
  }

  /**
   * Reads the state from storage again, as is needed after a failed write.
   *
   * If that write landed after all, this gives its outcome. Either way, apply the entry again.
   */
  reload(): Outcome {
    return run(this.reloading(this.#storage));
  }

  /** Makes a store, by default its own, hold exactly this replica's state. Records that aren't ours are left alone. */
  push(storage: Storage = this.#storage): void {
    run(this.pushing(storage));
  }
}

/**
 * A {@link Machine} whose storage may answer later.
 *
 * Await each change before making the next. Meanwhile queries and proposals see the state before it.
 */
export class AsyncMachine extends BareMachine {
  readonly #storage: AsyncStorage;

  private constructor(settings: SettingsInput, records: readonly StoredRecord[], storage: AsyncStorage) {
    super(settings, records);
    this.#storage = storage;
  }

  /** Like {@link Machine.open}. */
  static async open(settings: SettingsInput, storage: AsyncStorage): Promise<AsyncMachine> {
    return new AsyncMachine(settings, await runAsync(load(storage)), storage);
  }

  /** Like {@link Machine.apply}. */
  apply(entry: Entry): Promise<Outcome> {
    return runAsync(this.persisting((machine) => calls.machinePrepare(machine, entry), this.#storage));
  }

  /** Like {@link Machine.restore}. */
  restore(snapshot: Uint8Array): Promise<Outcome> {
    return runAsync(this.persisting((machine) => calls.machinePrepareRestore(machine, snapshot), this.#storage));
  }

  /** Like {@link Machine.persist}. */
  persist(prepared: Prepared): Promise<Outcome> {
    return runAsync(this.persisting((machine) => takeCurrent(machine, prepared), this.#storage));
  }

  /** Like {@link Machine.reload}. */
  reload(): Promise<Outcome> {
    return runAsync(this.reloading(this.#storage));
  }

  /** Like {@link Machine.push}. */
  push(storage: AsyncStorage = this.#storage): Promise<void> {
    return runAsync(this.pushing(storage));
  }
}

/** A change that has waited may be stale, and then must not reach storage. */
function takeCurrent(machine: Handle, prepared: Prepared): Handle {
  calls.machineCheckPrepared(machine, Prepared.peek(prepared));
  return Prepared.take(prepared);
}
