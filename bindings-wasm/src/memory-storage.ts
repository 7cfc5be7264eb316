import { checkRecords, type StoredRecord, type Write } from "./binary.js";
import { APPLIED_INDEX, Fence } from "./fence.js";
import type { Storage } from "./storage.js";

/** Storage that lasts as long as the object does. It shares no bytes with its callers. */
export class MemoryStorage implements Storage {
  readonly #buckets = new Map<string, Map<string, Uint8Array>>();
  readonly #fence = new Fence();

  constructor(records: readonly StoredRecord[] = []) {
    this.#fence.loaded(undefined);
    this.write(checkRecords(records, "records"));
  }

  /** Every record, in order of bucket and key. */
  load(): StoredRecord[] {
    this.#fence.loaded(this.#appliedIndex());
    return sorted(this.#buckets).flatMap(([bucket, values]) =>
      sorted(values).map(([key, value]) => ({ bucket, key, value: new Uint8Array(value) })),
    );
  }

  /** Stores a batch, or throws `StalePrepared` if another machine has written since it was prepared. */
  write(batch: readonly Write[]): void {
    this.#fence.admit(batch, this.#appliedIndex());
    for (const { bucket, key, value } of batch) {
      const values = this.#buckets.get(bucket) ?? new Map<string, Uint8Array>();
      if (values.size === 0) this.#buckets.set(bucket, values);
      if (value === null) values.delete(key);
      else values.set(key, new Uint8Array(value));
    }
    this.#fence.written(this.#appliedIndex());
  }

  #appliedIndex(): Uint8Array | undefined {
    return this.#buckets.get(APPLIED_INDEX.bucket)?.get(APPLIED_INDEX.key);
  }
}

function sorted<T>(map: Map<string, T>): [string, T][] {
  return [...map].sort(([a], [b]) => (a < b ? -1 : 1));
}
