// Converts between JavaScript's values and the core's JSON, guided by the type of each value.
// Only a struct's keys are renamed, so the keys of a map, which are the user's, pass untouched.

import { invalidArgument, RosterError } from "./error.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
type JsonObject = { [key: string]: Json };

/** Where a value is within an argument. */
export interface Place {
  readonly path: string;
  readonly depth: number;
}

export interface Codec<T> {
  /** Checks a value of the user's, and gives the core's form of it. */
  encode(value: unknown, place: Place): Json;
  decode(json: Json): T;
}

/** A field's name in the core, its codec, and what it is when absent. Without the last it is required. */
export type Field = readonly [key: string, codec: Codec<unknown>, absent?: Json];
type Fields = { readonly [name: string]: Field };

const MAX_DEPTH = 32;
/** A module has 4 GiB of memory at most, and needs room to work on what it is given. */
const MAX_BYTES = 2 ** 28;

/** An argument as the core's JSON. */
export function json(codec: Codec<unknown>, value: unknown, path: string): string {
  return withinLimit(JSON.stringify(codec.encode(value, { path, depth: 0 })));
}

export function text(value: unknown, path: string, expected = "a string"): string {
  if (typeof value !== "string") throw mismatch(path, expected, value);
  if (!value.isWellFormed()) throw invalidArgument(`${path} has half of a surrogate pair, so it is not text`);
  return withinLimit(value);
}

export function idText(value: unknown, path: string): string {
  return text(value, path, "an ID as a string of hex digits, since a number cannot hold 64 bits");
}

export function optionalText(value: unknown, path: string): string | undefined {
  return value === null || value === undefined ? undefined : text(value, path);
}

export function whole(value: unknown, path: string, least = 0, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
  throw mismatch(path, `a whole number from ${least} to ${most}`, value);
}

export function bytes(value: unknown, path: string): Uint8Array {
  return withinLimit(bytesOfAnyLength(value, path));
}

export function bytesOfAnyLength(value: unknown, path: string): Uint8Array {
  // `instanceof` would refuse an array from another frame or context.
  if (!ArrayBuffer.isView(value) || tagOf(value) !== "Uint8Array") throw mismatch(path, "a Uint8Array", value);
  return value as Uint8Array;
}

export function array(value: unknown, path: string): unknown[] {
  if (!Array.isArray(value)) throw mismatch(path, "an array", value);
  // Unlike `map`, this visits holes.
  return Array.from(value);
}

/** Refuses a `Map` or a promise, which would otherwise read as empty. */
export function object(value: unknown, path: string): { [key: string]: unknown } {
  if (tagOf(value) !== "Object") throw mismatch(path, "an object", value);
  return value as { [key: string]: unknown };
}

export function mismatch(path: string, expected: string, found: unknown): RosterError {
  return invalidArgument(`${path} must be ${expected}; found ${describe(found)}`);
}

function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "bigint") return `${value}n`;
  return value === Object(value) ? tagOf(value) : String(value);
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function withinLimit<T extends { length: number }>(value: T): T {
  if (value.length > MAX_BYTES) throw limitExceeded("bytes in one argument", MAX_BYTES);
  return value;
}

export function limitExceeded(what: string, limit: number): RosterError {
  return new RosterError("LimitExceeded", `more than ${limit} ${what}`, { what, limit });
}

function inside({ path, depth }: Place, step: string): Place {
  if (depth === MAX_DEPTH) throw limitExceeded("levels of nesting", MAX_DEPTH);
  return { path: path + step, depth: depth + 1 };
}

function scalar<T extends Json>(check: (value: unknown, path: string) => T): Codec<T> {
  return { encode: (value, { path }) => check(value, path), decode: (json) => json as T };
}

export const string = scalar(text);
export const id = scalar(idText);

export const boolean = scalar((value, path) => {
  if (typeof value !== "boolean") throw mismatch(path, "true or false", value);
  return value;
});

export const float = scalar((value, path) => {
  if (typeof value !== "number" || !Number.isFinite(value)) throw mismatch(path, "a finite number", value);
  return value;
});

/** Refuses a result that a number would round. */
export function exact(value: number): number {
  if (!Number.isSafeInteger(value)) throw limitExceeded("in a JavaScript number", Number.MAX_SAFE_INTEGER);
  return value;
}

export const signed: Codec<number> = {
  encode: (value, { path }) => whole(value, path, Number.MIN_SAFE_INTEGER),
  decode: (json) => exact(json as number),
};

export const unsigned: Codec<number> = { encode: (value, { path }) => whole(value, path), decode: signed.decode };

export function oneOf<T extends string>(values: readonly T[]): Codec<T> {
  return scalar((value, path) => {
    if (!values.includes(value as T)) throw mismatch(path, `one of ${values.join(", ")}`, value);
    return value as T;
  });
}

export function nullable<T>(codec: Codec<T>): Codec<T | null> {
  return {
    encode: (value, place) => (value === null || value === undefined ? null : codec.encode(value, place)),
    decode: (json) => (json === null ? null : codec.decode(json)),
  };
}

export function list<T>(codec: Codec<T>): Codec<T[]> {
  return {
    encode: (value, place) => array(value, place.path).map((item, at) => codec.encode(item, inside(place, `[${at}]`))),
    decode: (json) => (json as Json[]).map(codec.decode),
  };
}

export function map<T>(codec: Codec<T>): Codec<{ [key: string]: T }> {
  return {
    encode: (value, place) =>
      mapValues(object(value, place.path), (item, key) => {
        const step = `[${JSON.stringify(text(key, `a key of ${place.path}`))}]`;
        return codec.encode(item, inside(place, step));
      }),
    decode: (json) => mapValues(json as JsonObject, codec.decode),
  };
}

/** `fromEntries` makes even `__proto__` an ordinary key. */
function mapValues<A, B>(from: { [key: string]: A }, convert: (value: A, key: string) => B): { [key: string]: B } {
  return Object.fromEntries(Object.entries(from).map(([key, value]) => [key, convert(value, key)]));
}

export function struct<T>(fields: Fields): Codec<T> {
  const entries = Object.entries(fields);
  return {
    encode(value, place) {
      const given = object(value, place.path);
      const stray = Object.keys(given).find((name) => !Object.hasOwn(fields, name));
      if (stray !== undefined) {
        throw invalidArgument(`${place.path} has no field ${describe(stray)}, only ${Object.keys(fields).join(", ")}`);
      }
      const json: JsonObject = {};
      for (const [name, [key, codec, absent]] of entries) {
        const isLeftOut = given[name] === undefined && absent !== undefined;
        json[key] = isLeftOut ? absent : codec.encode(given[name], inside(place, `.${name}`));
      }
      return json;
    },
    decode(json) {
      const value: { [name: string]: unknown } = {};
      for (const [name, [key, codec, absent = null]] of entries) {
        const found = (json as JsonObject)[key];
        value[name] = codec.decode(found === undefined ? absent : found);
      }
      return value as T;
    },
  };
}

/** Structs that are told apart by their `kind`. */
export function union<T>(variants: { readonly [kind: string]: Fields }): Codec<T> {
  const kinds = oneOf(Object.keys(variants));
  const structs = mapValues(variants, (fields) => struct<T>({ kind: ["kind", kinds], ...fields }));
  const variant = (kind: unknown) => structs[kind as string] as Codec<T>;
  return {
    encode: (value, place) =>
      variant(kinds.encode(object(value, place.path).kind, inside(place, ".kind"))).encode(value, place),
    decode: (json) => variant((json as JsonObject).kind).decode(json),
  };
}

/** A codec that is defined further down, or is part of itself. */
export function lazy<T>(codec: () => Codec<T>): Codec<T> {
  return { encode: (value, place) => codec().encode(value, place), decode: (json) => codec().decode(json) };
}

export const error: Codec<RosterError> = {
  encode(_, { path }) {
    throw invalidArgument(`${path} is an error, which cannot be passed back in`);
  },
  decode(json) {
    const { code, message, fields } = json as { code: RosterError["code"]; message: string; fields: JsonObject };
    const camelCase = (key: string) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    const renamed = Object.entries(fields).map(([key, value]) => [camelCase(key), value]);
    return new RosterError(code, message, Object.fromEntries(renamed));
  },
};
