// Loading and calling a WebAssembly module, whichever it is.

import { Reader } from "./cbor.js";
import { type Codec, error, Output } from "./codec.js";
import { internalError, RosterError } from "./error.js";

/** The part of Node's `process` that reads a file without an import, which bundlers would follow. */
interface NodeGlobals {
  process?: { getBuiltinModule?(name: "node:fs/promises"): { readFile(url: URL): Promise<BufferSource> } };
}

export type Argument = readonly [name: string, codec: Codec<unknown>, value: unknown];

/** A module that has started. */
export interface Module {
  /** Calls into it with some arguments, and makes what it throws a `RosterError`. */
  call<T>(operation: (written: Uint8Array) => T, ...given: Argument[]): T;
  /** The result of the last call, which gave this address. */
  read<T>(codec: Pick<Codec<T>, "read">, address: number): T;
}

/** Starts a module. Bundlers find the file if `url` is written as `new URL("…", import.meta.url)`. */
export async function load(
  init: (from: { module_or_path: BufferSource | URL }) => Promise<{ memory: WebAssembly.Memory }>,
  url: URL,
  vet: Output["vet"],
): Promise<Module> {
  const files = (globalThis as NodeGlobals).process?.getBuiltinModule?.("node:fs/promises");
  const { memory } = await init({
    module_or_path: files && url.protocol === "file:" ? await files.readFile(url) : url,
  });
  let heap = new Uint8Array();
  return {
    call: caller(vet),
    read(codec, address) {
      // A view is emptied when the memory grows.
      if (heap.length === 0) heap = new Uint8Array(memory.buffer);
      return codec.read(new Reader(heap, address));
    },
  };
}

/** A buffer that is larger than this is left to the garbage collector. */
const MOST_KEPT_BYTES = 2 ** 16;

/**
 * How to call one module.
 *
 * serde keeps only the words of an error, so when the module refuses an argument, each ID, version and release in it
 * is put to `vet`, which throws the core's own error for the one that is wrong.
 */
function caller(vet: Output["vet"]): Module["call"] {
  // A call has the buffer to itself, since a getter of the user's may make another call meanwhile.
  let spare: Output | undefined;
  return (operation, ...given) => {
    const out = spare ?? new Output();
    spare = undefined;
    for (const argument of given) out.part(...argument);
    try {
      return operation(out.written);
    } catch (thrown) {
      const refusal = errorOf(thrown);
      if (RosterError.is(refusal, "InvalidArgument")) vetAll(given, vet);
      throw refusal;
    } finally {
      out.clear();
      if (out.capacity <= MOST_KEPT_BYTES) spare = out;
    }
  };
}

function vetAll(given: Argument[], vet: Output["vet"]): void {
  const out = new Output();
  out.vet = vet;
  try {
    for (const argument of given) out.part(...argument);
  } catch (thrown) {
    throw errorOf(thrown);
  }
}

/** What a module threw, as a `RosterError`. Anything else is left as it is. */
export function errorOf(thrown: unknown): unknown {
  if (thrown instanceof Uint8Array) return error.read(new Reader(thrown));
  if (!(thrown instanceof WebAssembly.RuntimeError)) return thrown;
  return internalError(`the WebAssembly module trapped: ${thrown.message}`, { cause: thrown });
}

/** One value in the form that a module reads. */
export function encode(...[name, codec, value]: Argument): Uint8Array {
  const out = new Output();
  out.part(name, codec, value);
  return out.written;
}

/** Owns an object in a module's memory. If it is never closed, the garbage collector frees it. */
export class Owner<T extends { free(): void }> {
  #native: T | undefined;

  constructor(native: T) {
    this.#native = native;
  }

  get(): T {
    if (!this.#native) throw new RosterError("Closed", "the object is closed", {});
    return this.#native;
  }

  /** Gives the object up to a call that consumes it. */
  take(): T {
    const native = this.get();
    this.#native = undefined;
    return native;
  }

  close(): void {
    if (this.#native) this.take().free();
  }
}
