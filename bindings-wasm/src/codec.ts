// Checks and writes the arguments of a module, and reads its results, guided by the type of each value.
// Only a struct's keys are renamed, so the keys of a map, which are the user's, pass untouched.

import { ARRAY, END, FALSE, MAP, NULL, type Reader, TRUE, UNCOUNTED, Writer } from "./cbor.js";
import * as check from "./checks.js";
import { internalError, invalidArgument, limitExceeded, RosterError } from "./error.js";

export interface Codec<T> {
  /** Checks a value of the user's, and writes the core's form of it. */
  write(out: Output, value: unknown): void;
  read(input: Reader): T;
}

/** A field's name in the core, its codec, and whether it may be left out, which the core takes for its default. */
type Field = readonly [key: string, codec: Codec<unknown>, isOptional?: true];
type Fields = { readonly [name: string]: Field };

/** What only the core can tell from valid text. */
export type Spelling = "id" | "version" | "release";

const MOST_LEVELS = 32;

/** Arguments being written. As a string it is the place that it has reached. */
export class Output extends Writer {
  /** If it is set, it gets each ID, version and etcd release. */
  vet: ((spelling: Spelling, text: string) => void) | undefined;
  /** The name of an argument or a field, an index, or a key of a map in an array of its own. */
  readonly #steps: (string | number | [string])[] = [];
  #depth = 0;

  part(step: string | number | [string], codec: Codec<unknown>, value: unknown): void {
    if (this.#depth > MOST_LEVELS) throw limitExceeded("levels of nesting", MOST_LEVELS);
    this.#steps[this.#depth++] = step;
    codec.write(this, value);
    this.#depth--;
  }

  override toString(): string {
    const [name, ...steps] = this.#steps.slice(0, this.#depth);
    const show = (step: unknown) => (typeof step === "string" ? `.${step}` : JSON.stringify([step].flat()));
    return name + steps.map(show).join("");
  }
}

export const string: Codec<string> = {
  write: (out, value) => out.text(check.text(value, out)),
  read: (input) => input.text(),
};

function spelled(spelling: Spelling, expected?: string): Codec<string> {
  return {
    write(out, value) {
      const text = check.text(value, out, expected);
      out.vet?.(spelling, text);
      out.text(text);
    },
    read: string.read,
  };
}

export const id = spelled("id", "an ID as a string of hex digits, since a number cannot hold 64 bits");
export const version = spelled("version");

/** Rules, which the core has only for some releases of etcd. */
export function rules<T extends { kind: string; binaryVersion: string }>(codec: Codec<T>): Codec<T> {
  return {
    write(out, value) {
      codec.write(out, value);
      if (out.vet && (value as T).kind === "etcd") out.vet("release", (value as T).binaryVersion);
    },
    read: codec.read,
  };
}

export const boolean: Codec<boolean> = {
  write(out, value) {
    if (typeof value !== "boolean") throw check.mismatch(out, "true or false", value);
    out.byte(value ? TRUE : FALSE);
  },
  read: (input) => input.boolean(),
};

function integer(least: number, most: number): Codec<number> {
  return {
    write: (out, value) => out.integer(check.whole(value, out, least, most)),
    read(input) {
      const number = input.integer();
      if (!Number.isSafeInteger(number)) throw limitExceeded("in a JavaScript number", Number.MAX_SAFE_INTEGER);
      return number;
    },
  };
}

export const u32 = integer(0, 2 ** 32 - 1);
export const u64 = integer(0, Number.MAX_SAFE_INTEGER);
export const i64 = integer(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);

export const bytes: Codec<Uint8Array> = {
  write: (out, value) => out.bytes(check.bytes(value, out)),
  read: (input) => input.bytes(),
};

export function oneOf<T extends string>(words: readonly T[]): Codec<T> {
  return {
    write(out, value) {
      if (!words.includes(value as T)) throw check.mismatch(out, `one of ${words.join(", ")}`, value);
      out.text(value as T);
    },
    read: (input) => input.text() as T,
  };
}

export function nullable<T>(codec: Codec<T>): Codec<T | null> {
  return {
    write: (out, value) => (value === null || value === undefined ? out.byte(NULL) : codec.write(out, value)),
    read: (input) => (input.takes(NULL) ? null : codec.read(input)),
  };
}

export function list<T>(codec: Codec<T>): Codec<T[]> {
  return {
    write(out, value) {
      const items = check.array(value, out);
      const { length } = items;
      out.head(ARRAY, length);
      for (let at = 0; at < length; at++) out.part(at, codec, items[at]);
    },
    read: (input) => input.items(codec.read),
  };
}

export function map<T>(codec: Codec<T>): Codec<{ [key: string]: T }> {
  return {
    write(out, value) {
      const entries = Object.entries(check.object(value, out));
      out.head(MAP, entries.length);
      for (const [key, item] of entries) {
        out.text(check.text(key, { toString: () => `a key of ${out}` }));
        out.part([key], codec, item);
      }
    },
    read: (input) => input.map(codec.read),
  };
}

/** Several results. */
export function tuple<T extends unknown[]>(...codecs: { [At in keyof T]: Codec<T[At]> }): Pick<Codec<T>, "read"> {
  return {
    read(input) {
      input.head();
      return codecs.map((codec) => codec.read(input)) as T;
    },
  };
}

/** An object that crosses as the array of its fields, and that may have others. */
export function row<T>(fields: { readonly [Name in keyof T]: Codec<T[Name]> }): Codec<T> {
  const all = Object.entries<Codec<unknown>>(fields).map(([name, codec]) => ({ name, codec }));
  return {
    write(out, value) {
      const given = check.object(value, out);
      out.head(ARRAY, all.length);
      for (const { name, codec } of all) out.part(name, codec, given[name]);
    },
    read(input) {
      const value: { [name: string]: unknown } = {};
      input.head();
      for (const { name, codec } of all) value[name] = codec.read(input);
      return value as T;
    },
  };
}

const keys = new Writer();

function encoded(key: string): Uint8Array {
  keys.clear();
  keys.text(key);
  return keys.written.slice();
}

export function struct<T>(fields: Fields): Codec<T> {
  const all = Object.entries(fields).map(([name, [key, codec, isOptional]]) => ({
    name,
    key: encoded(key),
    codec,
    isOptional,
  }));
  const names = new Set(Object.keys(fields));
  // A copy of this has every property from the start, which is faster than adding each.
  const blank: { [name: string]: unknown } = Object.fromEntries(all.map(({ name }) => [name, null]));
  return {
    write(out, value) {
      const given = check.object(value, out);
      for (const name in given) {
        if (names.has(name) || !Object.hasOwn(given, name)) continue;
        throw invalidArgument(`${out} has no field ${check.describe(name)}, only ${[...names].join(", ")}`);
      }
      out.byte(MAP | UNCOUNTED);
      for (const { name, key, codec, isOptional } of all) {
        const field = given[name];
        if (field === undefined && isOptional) continue;
        out.encoded(key);
        out.part(name, codec, field);
      }
      out.byte(END);
    },
    // The core writes every field, in this order.
    read(input) {
      if (input.head() !== all.length) throw internalError("a result does not have the fields of its type");
      const value = { ...blank };
      for (const { name, codec } of all) {
        input.skip();
        value[name] = codec.read(input);
      }
      return value as T;
    },
  };
}

/** Structs that are told apart by their `kind`, which is their first field. */
export function union<T>(variants: { readonly [kind: string]: Fields }): Codec<T> {
  const kinds = oneOf(Object.keys(variants));
  const structs = new Map<unknown, Codec<T>>();
  for (const [kind, fields] of Object.entries(variants))
    structs.set(kind, struct({ kind: ["kind", kinds], ...fields }));
  return {
    write(out, value) {
      const { kind } = check.object(value, out);
      const variant = structs.get(kind);
      if (!variant) throw check.mismatch(`${out}.kind`, `one of ${[...structs.keys()].join(", ")}`, kind);
      variant.write(out, value);
    },
    read: (input) => (structs.get(input.firstValue()) as Codec<T>).read(input),
  };
}

/** A codec that is defined further down, or is part of itself. */
export function lazy<T>(codec: () => Codec<T>): Codec<T> {
  return { write: (out, value) => codec().write(out, value), read: (input) => codec().read(input) };
}

export const error: Codec<RosterError> = {
  write(out) {
    throw invalidArgument(`${out} is an error, which cannot be passed back in`);
  },
  read(input) {
    const { code, message, fields } = input.json() as { code: RosterError["code"]; message: string; fields: object };
    const camelCase = (key: string) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    const renamed = Object.entries(fields).map(([key, value]) => [camelCase(key), value]);
    return new RosterError(code, message, Object.fromEntries(renamed));
  },
};
