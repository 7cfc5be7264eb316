import { bytes, exact, json, object, whole } from "./codec.js";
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

type NativeEntry = Omit<Entry, "kind"> & { kind: string };

export function toNativeEntry(entry: Entry): NativeEntry {
  const { kind, term, index, data } = object(entry, "entry");
  return {
    kind: json(codecs.EntryKind, kind, "entry.kind"),
    term: whole(term, "entry.term"),
    index: whole(index, "entry.index"),
    data: bytes(data, "entry.data"),
  };
}

export function fromNativeEntry({ kind, term, index, data }: NativeEntry): Entry {
  return { kind: codecs.EntryKind.decode(JSON.parse(kind)), term: exact(term), index: exact(index), data };
}
