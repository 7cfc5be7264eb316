import { checkRecords, type StoredRecord, type Write } from "./record.js";
import type { Storage } from "./storage.js";

/** Storage that lasts as long as the object does. It shares no bytes with its callers. */
export class MemoryStorage implements Storage {
  readonly #buckets = new Map<string, Map<string, Uint8Array>>();

  constructor(records: readonly StoredRecord[] = []) {
    this.write(checkRecords(records));
  }

  /** Every record, in order of bucket and key. */
  load(): StoredRecord[] {
    return sorted(this.#buckets).flatMap(([bucket, values]) =>
      sorted(values).map(([key, value]) => ({ bucket, key, value: new Uint8Array(value) })),
    );
  }

  write(batch: readonly Write[]): void {
    for (const { bucket, key, value } of batch) {
      const values = this.#buckets.get(bucket) ?? new Map<string, Uint8Array>();
      this.#buckets.set(bucket, values);
      if (value === null) values.delete(key);
      else values.set(key, new Uint8Array(value));
    }
  }
}

function sorted<T>(map: Map<string, T>): [string, T][] {
  return [...map].sort(([a], [b]) => (a < b ? -1 : 1));
}
