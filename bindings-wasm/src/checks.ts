// Checks of what a user passes. A place is named only once something is wrong with it.

import { invalidArgument, limitExceeded, type RosterError } from "./error.js";

/** Where a value is within an argument. */
export type Place = { toString(): string };

const MOST_BYTES = 2 ** 28;

export function text(value: unknown, place: Place, expected = "a string"): string {
  if (typeof value !== "string") throw mismatch(place, expected, value);
  if (!value.isWellFormed()) throw invalidArgument(`${place} has half of a surrogate pair, so it is not text`);
  return withinLimit(value);
}

export function whole(value: unknown, place: Place, least = 0, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
  throw mismatch(place, `a whole number from ${least} to ${most}`, value);
}

export function bytes(value: unknown, place: Place): Uint8Array {
  return withinLimit(bytesOfAnyLength(value, place));
}

export function bytesOfAnyLength(value: unknown, place: Place): Uint8Array {
  // `instanceof` would refuse an array from another frame or context.
  const isBytes = ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
  if (!isBytes) throw mismatch(place, "a Uint8Array", value);
  return value as Uint8Array;
}

/** Bytes are left as they are, for the core to tell their encoding. */
export function content(value: unknown, place: Place): Uint8Array {
  return bytes(typeof value === "string" ? new TextEncoder().encode(text(value, place)) : value, place);
}

export function array(value: unknown, place: Place): unknown[] {
  if (!Array.isArray(value)) throw mismatch(place, "an array", value);
  return value;
}

/** Refuses a `Map` or a promise, which would otherwise read as empty. */
export function object(value: unknown, place: Place): { [key: string]: unknown } {
  if (Object.prototype.toString.call(value) !== "[object Object]") throw mismatch(place, "an object", value);
  return value as { [key: string]: unknown };
}

export function mismatch(place: Place, expected: string, found: unknown): RosterError {
  return invalidArgument(`${String(place)} must be ${expected}; found ${describe(found)}`);
}

export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "bigint") return `${value}n`;
  return value === Object(value) ? Object.prototype.toString.call(value).slice("[object ".length, -1) : String(value);
}

function withinLimit<T extends { length: number }>(value: T): T {
  if (value.length > MOST_BYTES) throw limitExceeded("bytes in one argument", MOST_BYTES);
  return value;
}
