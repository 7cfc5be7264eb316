// Loading and calling a WebAssembly module, whichever it is.

import { type Codec, error } from "./codec.js";
import { RosterError } from "./error.js";

/** The part of Node's `process` that reads a file without an import, which bundlers would follow. */
interface NodeGlobals {
  process?: { getBuiltinModule?(name: "node:fs/promises"): { readFile(url: URL): Promise<BufferSource> } };
}

/** Starts a module. Bundlers find the file if `url` is written as `new URL("…", import.meta.url)`. */
export async function load(
  init: (from: { module_or_path: BufferSource | URL }) => Promise<unknown>,
  url: URL,
): Promise<void> {
  const files = (globalThis as NodeGlobals).process?.getBuiltinModule?.("node:fs/promises");
  await init({ module_or_path: files && url.protocol === "file:" ? await files.readFile(url) : url });
}

/** Calls into a module, and makes what it throws a `RosterError`. */
export function call<T>(operation: () => T): T {
  try {
    return operation();
  } catch (thrown) {
    if (typeof thrown === "string" && thrown.startsWith('{"code":')) throw error.decode(JSON.parse(thrown));
    if (!(thrown instanceof WebAssembly.RuntimeError)) throw thrown;
    const reason = `the WebAssembly module trapped: ${thrown.message}`;
    throw new RosterError("Internal", `internal error: ${reason}`, { reason }, { cause: thrown });
  }
}

/** Like `call`, for an operation that returns JSON. */
export function read<T>(codec: Codec<T>, operation: () => string): T {
  return codec.decode(JSON.parse(call(operation)));
}

/** Owns an object in a module's memory. If it is never closed, the garbage collector frees it. */
export class Handle<T extends { free(): void }> {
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
