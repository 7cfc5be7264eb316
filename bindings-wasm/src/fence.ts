// Keeps a second writer out of a store, going by the record of the applied index.

import type { Write } from "./binary.js";
import { RosterError } from "./error.js";

export const APPLIED_INDEX = { bucket: "meta", key: "consistent_index" };

export function isAppliedIndex({ bucket, key }: Write): boolean {
  return key === APPLIED_INDEX.key && bucket === APPLIED_INDEX.bucket;
}

const PREPARED_AT = Symbol("preparedAt");

/** Says that a batch holds only what has changed since this applied index. */
export function notePreparedAt(batch: readonly Write[], index: number): void {
  Object.defineProperty(batch, PREPARED_AT, { value: index });
}

/** The record's value, if the store has it. */
type Stored = Uint8Array | undefined;

/** The fence of one connection to a store. */
export class Fence {
  #seen: number | undefined;
  #isJustLoaded = false;

  loaded(record: Stored): void {
    this.#seen = indexIn(record);
    this.#isJustLoaded = true;
  }

  written(record: Stored): void {
    this.#seen = indexIn(record);
    this.#isJustLoaded = false;
  }

  /** Throws if the batch is stale, for a store that holds this record. */
  admit(batch: readonly Write[], record: Stored): void {
    const stored = indexIn(record);
    const basis = (batch as { [PREPARED_AT]?: number })[PREPARED_AT];
    if (basis === undefined ? this.#follows(batch, stored) : stored <= basis) return;
    const message = `another writer has brought the store to index ${stored}, so this write is stale and was not stored`;
    throw new RosterError("StalePrepared", `${message}; only one machine may write to a store`, {});
  }

  #follows(batch: readonly Write[], stored: number): boolean {
    // `push` loads first, and may take the index back.
    const next = this.#isJustLoaded ? undefined : batch.find(isAppliedIndex)?.value;
    return (this.#seen ?? stored) === stored && (!next || indexIn(next) > stored);
  }
}

function indexIn(record: Stored): number {
  return record?.reduce((index, byte) => index * 256 + byte, 0) ?? 0;
}
