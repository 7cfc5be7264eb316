// The page's modules speak the core's JSON, which links and traces hold. The package's codecs read and write CBOR.

import { ARRAY, FALSE, type Json, MAP, NULL, Reader, TRUE, Writer } from "../../../src/cbor.js";
import type { Codec } from "../../../src/codec.js";
import { encode } from "../../../src/native.js";

/** Checks a value, and gives the core's JSON of it. */
export function json(codec: Codec<unknown>, value: unknown, name: string): string {
  return JSON.stringify(new Reader(encode(name, codec, value)).json());
}

/** The value in the core's JSON. */
export function decode<T>(codec: Pick<Codec<T>, "read">, text: string): T {
  const out = new Writer();
  write(out, JSON.parse(text));
  return codec.read(new Reader(out.written));
}

function write(out: Writer, value: Json): void {
  if (typeof value === "string") out.text(value);
  else if (typeof value === "number") out.integer(value);
  else if (typeof value === "boolean") out.byte(value ? TRUE : FALSE);
  else if (value === null) out.byte(NULL);
  else {
    const isArray = Array.isArray(value);
    out.head(isArray ? ARRAY : MAP, Object.keys(value).length);
    for (const part of isArray ? value : Object.entries(value).flat()) write(out, part);
  }
}
