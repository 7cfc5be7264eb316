// The host's storage, and the one place that calls it.
//
// An operation that needs storage is written once, as a generator of the calls that it wants made.
// `run` makes them at once, and `runAsync` waits for each.

import type { StoredRecord, Write } from "./binary.js";
import * as binary from "./binary.js";
import { mismatch } from "./checks.js";
import { list, nullable } from "./codec.js";
import { RosterError } from "./error.js";
import { call, read, StorageCheck } from "./library.js";

/** Where a {@link Machine} keeps its records. Test yours with {@link checkStorage}. */
export interface Storage {
  /** Gives every stored record, in any order. */
  load(): readonly StoredRecord[];
  /**
   * Stores a batch durably, and either all of it or none. It returns nothing, and throws to fail.
   *
   * Only one machine may write to a store. One that could be shared must refuse a stale batch.
   */
  write(batch: readonly Write[]): void;
}

/** Where an {@link AsyncMachine} keeps its records: a {@link Storage} that may answer later. */
export interface AsyncStorage {
  load(): PromiseLike<readonly StoredRecord[]> | readonly StoredRecord[];
  write(batch: readonly Write[]): PromiseLike<void> | void;
}

export type Steps<T> = Generator<() => unknown, T, unknown>;

export function* load(storage: AsyncStorage): Steps<StoredRecord[]> {
  requireStorage(storage);
  try {
    return binary.checkRecords(yield () => storage.load(), "load()");
  } catch (cause) {
    throw storageFailed(cause);
  }
}

export function* write(storage: AsyncStorage, batch: readonly Write[]): Steps<void> {
  try {
    const result = yield () => storage.write(batch);
    // A `false` or an error here would be a failure that passed for success.
    if (result !== undefined) throw mismatch("the result of write()", "undefined", result);
  } catch (cause) {
    throw storageFailed(cause);
  }
}

export function requireStorage(storage: AsyncStorage): void {
  if (typeof storage?.load !== "function" || typeof storage.write !== "function") {
    throw mismatch("storage", "an object with the methods load and write", storage);
  }
}

export function storageFailed(cause: unknown): RosterError {
  const message = messageOf(cause);
  return new RosterError("Storage", `storage failed: ${message}`, { cause: message }, { cause });
}

function messageOf(thrown: unknown): string {
  try {
    return String(thrown instanceof Error ? thrown.message : thrown);
  } catch {
    return "it threw a value that has no text";
  }
}

export function run<T>(steps: Steps<T>): T {
  let step = steps.next();
  while (!step.done) {
    let result: unknown;
    try {
      result = refusePromise(step.value(), "open asynchronous storage with AsyncMachine");
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(result);
  }
  return step.value;
}

export async function runAsync<T>(steps: Steps<T>): Promise<T> {
  let step = steps.next();
  while (!step.done) {
    let result: unknown;
    try {
      result = await step.value();
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(result);
  }
  return step.value;
}

export function refusePromise(result: unknown, advice: string): unknown {
  if (typeof (result as Partial<PromiseLike<unknown>> | null)?.then !== "function") return result;
  // The caller gets the error below, and a second one from the promise would end a Node process.
  Promise.resolve(result).catch(() => {});
  throw new TypeError(`it returned a promise; ${advice}`);
}

/**
 * Tests that a store keeps what it is given, and leaves it empty again. Pass an empty one.
 *
 * It cannot test what happens in a crash: atomicity and durability are yours to get right.
 */
export function checkStorage(storage: Storage): void {
  run(contract(storage));
}

/** Like {@link checkStorage}, for a store that may answer later. */
export function checkAsyncStorage(storage: AsyncStorage): Promise<void> {
  return runAsync(contract(storage));
}

function* contract(storage: AsyncStorage): Steps<void> {
  const check = new StorageCheck();
  try {
    for (;;) {
      const records = yield* load(storage);
      const step = call((loaded) => check.step(loaded), ["records", list(binary.record), records]);
      const batch = read(nullable(list(binary.write)), step);
      if (!batch) return;
      yield* write(storage, batch);
    }
  } finally {
    check.free();
  }
}
