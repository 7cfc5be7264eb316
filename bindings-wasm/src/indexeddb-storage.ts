import type { StoredRecord, Write } from "./binary.js";
import { text } from "./checks.js";
import { invalidArgument } from "./error.js";
import { APPLIED_INDEX, Fence, isAppliedIndex } from "./fence.js";
import { type AsyncStorage, storageFailed } from "./storage.js";

const STORE = "records";

/**
 * Storage in a browser's IndexedDB, for an {@link AsyncMachine}. Each batch is one durable transaction.
 *
 * The browser may evict the database unless `navigator.storage.persist()` has been granted.
 */
export class IndexedDbStorage implements AsyncStorage {
  readonly #database: IDBDatabase;
  readonly #fence = new Fence();

  private constructor(database: IDBDatabase) {
    this.#database = database;
    // Otherwise another tab that deletes the database would wait for this one for ever.
    database.onversionchange = () => database.close();
  }

  /** Opens the database of this name, or creates it. Only one machine may write to it, in all tabs. */
  static async open(name: string): Promise<IndexedDbStorage> {
    if (typeof indexedDB === "undefined") throw invalidArgument("there is no IndexedDB outside a browser");
    const request = indexedDB.open(text(name, "name"), 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE, { keyPath: ["bucket", "key"] });
    return new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(new IndexedDbStorage(request.result));
      request.onerror = () => reject(storageFailed(request.error));
    });
  }

  /** Every record, in order of bucket and key. */
  async load(): Promise<StoredRecord[]> {
    const transaction = this.#database.transaction(STORE, "readonly");
    const request: IDBRequest<StoredRecord[]> = transaction.objectStore(STORE).getAll();
    await completion(transaction);
    this.#fence.loaded(request.result.find(isAppliedIndex)?.value);
    return request.result;
  }

  /** Stores a batch, or rejects with `StalePrepared` if another machine has written meanwhile, in any tab. */
  async write(batch: readonly Write[]): Promise<void> {
    const transaction = this.#database.transaction(STORE, "readwrite", { durability: "strict" });
    const store = transaction.objectStore(STORE);
    const appliedIndex = (): IDBRequest<StoredRecord | undefined> =>
      store.get([APPLIED_INDEX.bucket, APPLIED_INDEX.key]);
    // Requests run in order, so these give the index before and after the batch.
    const before = appliedIndex();
    try {
      for (const { bucket, key, value } of batch) {
        if (value === null) store.delete([bucket, key]);
        else store.put({ bucket, key, value });
      }
    } catch (error) {
      // Left alone, the transaction would commit the first part of the batch.
      transaction.abort();
      throw error;
    }
    const after = appliedIndex();
    await new Promise((resolve, reject) => {
      before.onsuccess = () => {
        try {
          this.#fence.admit(batch, before.result?.value);
        } catch (stale) {
          reject(stale);
          transaction.abort();
        }
      };
      completion(transaction).then(() => resolve(this.#fence.written(after.result?.value)), reject);
    });
  }

  /** Closes the connection, once its transactions are over. */
  close(): void {
    this.#database.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

function completion(transaction: IDBTransaction): Promise<void> {
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve();
    transaction.onabort = () => reject(transaction.error ?? new Error("the transaction was aborted"));
  });
}
