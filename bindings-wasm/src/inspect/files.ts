// The host's files, and the readers of etcd's disk.

import { bytes, bytesOfAnyLength, mismatch, object } from "../checks.js";
import { list, row, string, u64 } from "../codec.js";
import type { RulesInput } from "../generated/core-types.js";
import * as calls from "../generated/inspect-calls.js";
import type { Evidence } from "../generated/inspect-types.js";
import { encode } from "../native.js";
import { refusePromise, storageFailed } from "../storage.js";
import type { HostFiles } from "./module.js";
import type { History } from "./replay.js";

/** One of some {@link Files}. */
export interface ListedFile {
  /** Relative to the directory, with `/` between its parts. A lone file may have any path, even an empty one. */
  path: string;
  /** In bytes. */
  length: number;
}

/**
 * Read-only access to one file, or to all files under a directory. Both methods answer at once.
 *
 * Long reads come as calls of at most 256 KiB, from which you can show progress, or throw to cancel.
 * What a method throws becomes the `cause` of a `Storage` error.
 */
export interface Files {
  /** Gives each file. Those more than three parts deep may be left out. */
  list(): readonly ListedFile[];
  /** Gives exactly `length` bytes of a listed file. The range lies within the listed length. */
  readAt(path: string, offset: number, length: number): Uint8Array;
}

export const Files = {
  /** Files in memory, which are not copied: a lone one, or each path with its content. */
  of(content: Uint8Array | { readonly [path: string]: Uint8Array }): Files {
    const entries = Object.entries(ArrayBuffer.isView(content) ? { "": content } : object(content, "content"));
    const files = new Map(entries.map(([path, file]) => [path, bytesOfAnyLength(file, path || "content")]));
    return {
      list: () => Array.from(files, ([path, { length }]) => ({ path, length })),
      readAt: (path, offset, length) => files.get(path)?.subarray(offset, offset + length) ?? new Uint8Array(),
    };
  },
};

/**
 * Reads what a member's files say about its cluster, touching only the pages that it needs.
 *
 * `files` is a snapshot, a `db`, a `.snap` file or a WAL file; or a data directory, its `member`, or
 * the `wal` or `snap` in that. `source` names it in the evidence and in errors.
 */
export function readFiles(source: string, files: Files): Evidence {
  return lend(files, (guarded) => calls.readFiles(source, guarded));
}

/** Replays the WAL among these files, from the oldest base that they hold. `rules` are as for a `Replay`. */
export function readHistory(source: string, files: Files, rules: RulesInput | null = null): History {
  const [history, cluster] = lend(files, (guarded) => calls.readHistory(source, guarded, rules));
  return { ...history, cluster };
}

const listing = list(row<ListedFile>({ path: string, length: u64 }));

const atOnce = (result: unknown): unknown => refusePromise(result, "files must answer at once");

/** An exception must not unwind the module's frames, so it is kept until they have returned. */
function lend<T>(files: Files, operation: (guarded: HostFiles) => T): T {
  if (typeof files?.list !== "function" || typeof files.readAt !== "function") {
    throw mismatch("files", "an object with the methods list and readAt, such as Files.of gives", files);
  }
  let failure: Error | undefined;
  function guard(callback: () => Uint8Array): Uint8Array | undefined {
    try {
      return callback();
    } catch (cause) {
      failure = storageFailed(cause);
      return undefined;
    }
  }
  try {
    return operation({
      list: () => guard(() => encode("list()", listing, atOnce(files.list()))),
      read: (path, offset, length) =>
        guard(() => {
          const piece = bytes(atOnce(files.readAt(path, offset, length)), "the result of readAt()");
          if (piece.length === length) return piece;
          throw new RangeError(`readAt() gave ${piece.length} bytes of ${JSON.stringify(path)}, not ${length}`);
        }),
    });
  } catch (error) {
    throw failure ?? error;
  }
}
