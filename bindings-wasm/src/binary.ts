// The values that hold bytes, and so have no schema to be generated from.

import * as check from "./checks.js";
import * as c from "./codec.js";
import * as codecs from "./generated/core-codecs.js";
import type { EntryKind, RequestId } from "./generated/core-types.js";

/** A committed entry of the Raft log. */
export interface Entry {
  /** What it holds. */
  kind: EntryKind;
  /** The term in which it was appended. */
  term: number;
  /** Its place in the log. */
  index: number;
  /** The entry's data, as proposed. */
  data: Uint8Array;
}

/** A change that passed its checks. Once committed it is the entry `{ ...proposal, term, index }`. */
export interface Proposal {
  /** The ID under which to ask how it ended. */
  requestId: RequestId;
  /** The type of entry to propose. */
  kind: EntryKind;
  /** The entry's data: a marshalled `ConfChange` or `ConfChangeV2`, or the bytes of a normal entry. */
  data: Uint8Array;
}

/** One stored value. Wherever etcd's backend has the same record, all three parts equal etcd's. */
export interface StoredRecord {
  /** The group of records that it is in. */
  bucket: string;
  /** Its name within the bucket. */
  key: string;
  /** Its content. */
  value: Uint8Array;
}

/** Stores or deletes one record. A batch holds at most one write for each record. */
export interface Write {
  /** The record's bucket. */
  bucket: string;
  /** The record's key. */
  key: string;
  /** The value to store, or `null` to delete the record if it exists. */
  value: Uint8Array | null;
}

export const entry = c.row<Entry>({ kind: codecs.EntryKind, term: c.u64, index: c.u64, data: c.bytes });
export const proposal = c.row<Proposal>({ requestId: c.id, kind: codecs.EntryKind, data: c.bytes });
export const record = c.row<StoredRecord>({ bucket: c.string, key: c.string, value: c.bytes });
export const write = c.row<Write>({ bucket: c.string, key: c.string, value: c.nullable(c.bytes) });

/** Checks records that go to no module yet. */
export function checkRecords(records: unknown, name: string): StoredRecord[] {
  return Array.from(check.array(records, name), (each, at) => {
    const here = `${name}[${at}]`;
    const { bucket, key, value } = check.object(each, here);
    return {
      bucket: check.text(bucket, `${here}.bucket`),
      key: check.text(key, `${here}.key`),
      value: check.bytes(value, `${here}.value`),
    };
  });
}
