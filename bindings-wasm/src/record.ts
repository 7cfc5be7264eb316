import { array, bytes, object, text } from "./codec.js";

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

export function checkRecords(records: unknown, path = "records"): StoredRecord[] {
  return array(records, path).map((record, at) => {
    const here = `${path}[${at}]`;
    const { bucket, key, value } = object(record, here);
    return {
      bucket: text(bucket, `${here}.bucket`),
      key: text(key, `${here}.key`),
      value: bytes(value, `${here}.value`),
    };
  });
}
