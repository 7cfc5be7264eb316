// The host's files, and the readers of etcd's disk.

import { array, bytes, bytesOfAnyLength, json, mismatch, nullable, object, text, whole } from "../codec.js";
import * as core from "../generated/core-codecs.js";
import type { RulesInput } from "../generated/core-types.js";
import * as codecs from "../generated/inspect-codecs.js";
import type { Evidence } from "../generated/inspect-types.js";
import { call, read } from "../native.js";
import { refusePromise, storageFailed } from "../storage.js";
import * as wasm from "./module.js";
import { type History, takeHistory } from "./replay.js";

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

/** Whether a file that starts with these bytes is for {@link readFiles}. The first 64 are enough. */
export function isEtcdFile(leading: Uint8Array): boolean {
  return call(() => wasm.is_etcd_file(bytes(leading, "leading")));
}

/**
 * Reads what a member's files say about its cluster, touching only the pages that it needs.
 *
 * `files` is a snapshot, a `db`, a `.snap` file or a WAL file; or a data directory, its `member`, or
 * the `wal` or `snap` in that. `source` names it in the evidence and in errors.
 */
export function readFiles(source: string, files: Files): Evidence {
  const name = text(source, "source");
  return lend(files, (listing, reader) => read(codecs.Evidence, () => wasm.read_files(name, listing, reader)));
}

/** Replays the WAL among these files, from the oldest base that they hold. `rules` are as for a `Replay`. */
export function readHistory(source: string, files: Files, rules: RulesInput | null = null): History {
  const [name, known] = [text(source, "source"), json(nullable(core.Rules), rules, "rules")];
  return lend(files, (listing, reader) => takeHistory(call(() => wasm.read_history(name, known, listing, reader))));
}

type Reader = Parameters<typeof wasm.read_files>[2];

const atOnce = (result: unknown): unknown => refusePromise(result, "files must answer at once");

/** An exception must not unwind the module's frames, so it is kept until they have returned. */
function lend<T>(files: Files, operation: (listing: string, reader: Reader) => T): T {
  if (typeof files?.list !== "function" || typeof files.readAt !== "function") {
    throw mismatch("files", "an object with the methods list and readAt, such as Files.of gives", files);
  }
  let failure: Error | undefined;
  const reader: Reader = {
    read(path, offset, length) {
      try {
        const piece = bytes(atOnce(files.readAt(path, offset, length)), "the result of readAt()");
        if (piece.length === length) return piece;
        throw new RangeError(`readAt() gave ${piece.length} bytes of ${JSON.stringify(path)}, not ${length}`);
      } catch (cause) {
        failure = storageFailed(cause);
        return undefined;
      }
    },
  };
  try {
    return operation(listingJson(files), reader);
  } catch (error) {
    throw failure ?? error;
  }
}

function listingJson(files: Files): string {
  try {
    const pairs = array(atOnce(files.list()), "the result of list()").map((file, at) => {
      const { path, length } = object(file, `list()[${at}]`);
      return [text(path, `list()[${at}].path`), whole(length, `list()[${at}].length`)];
    });
    return JSON.stringify(pairs);
  } catch (cause) {
    throw storageFailed(cause);
  }
}
