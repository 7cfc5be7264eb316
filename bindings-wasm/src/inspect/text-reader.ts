import { bytes } from "../checks.js";
import * as calls from "../generated/inspect-calls.js";
import type { Evidence } from "../generated/inspect-types.js";
import { Owner } from "../native.js";
import type { Handle } from "./module.js";

/** Reads a text in pieces, such as the chunks of a `File`'s stream. The result is that of `readText`. */
export class TextReader {
  readonly #owner: Owner<Handle>;

  /** A reader for one text, which `source` names in the evidence and in errors. */
  constructor(source: string) {
    this.#owner = new Owner(calls.textReaderNew(source));
  }

  /** Reads the next piece, which may end anywhere. After an error, every call throws that error. */
  feed(piece: Uint8Array): void {
    calls.textReaderFeed(this.#owner.get(), bytes(piece, "piece"));
  }

  /** Ends the text, gives what it holds, and closes the reader. */
  finish(): Evidence {
    return calls.textReaderFinish(this.#owner.take());
  }

  /** Frees the memory of a reader that will not be finished, without waiting for the garbage collector. */
  close(): void {
    this.#owner.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
