// The part of CBOR (RFC 8949) in which values cross to and from a module. Each call into WebAssembly costs as much as
// writing dozens of bytes, so a value goes over whole and not field by field.

import { limitExceeded } from "./error.js";

export const UNSIGNED = 0x00;
export const NEGATIVE = 0x20;
export const BYTES = 0x40;
export const TEXT = 0x60;
export const ARRAY = 0x80;
export const MAP = 0xa0;
export const FALSE = 0xf4;
export const TRUE = 0xf5;
export const NULL = 0xf6;
/** In place of the length of an array or a map, which then runs until {@link END}. */
export const UNCOUNTED = 0x1f;
export const END = 0xff;

/** Up to this length, a loop over ASCII is faster than the platform's encoder and decoder. */
const SHORT_TEXT = 64;
/** A module has 4 GiB of memory at most, and needs room to work on what it is given. */
const MOST_BYTES = 2 ** 30;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class Writer {
  #buffer = new Uint8Array(1024);
  #length = 0;

  /** What was written, until more is. */
  get written(): Uint8Array {
    return this.#buffer.subarray(0, this.#length);
  }

  get capacity(): number {
    return this.#buffer.length;
  }

  clear(): void {
    this.#length = 0;
  }

  byte(byte: number): void {
    this.#reserve(1)[this.#length++] = byte;
  }

  /** A kind of item, with its value or its length. */
  head(kind: number, number: number): void {
    if (number < 24) {
      this.byte(kind | number);
      return;
    }
    const width = number < 2 ** 8 ? 1 : number < 2 ** 16 ? 2 : number < 2 ** 32 ? 4 : 8;
    const buffer = this.#reserve(1 + width);
    buffer[this.#length] = kind | (55 - Math.clz32(width));
    for (let at = width, rest = number; at > 0; at--, rest = Math.floor(rest / 256)) buffer[this.#length + at] = rest;
    this.#length += 1 + width;
  }

  integer(number: number): void {
    this.head(number < 0 ? NEGATIVE : UNSIGNED, number < 0 ? -1 - number : number);
  }

  /** A few bytes that are encoded already. */
  encoded(bytes: Uint8Array): void {
    const buffer = this.#reserve(bytes.length);
    const start = this.#length;
    for (let at = 0; at < bytes.length; at++) buffer[start + at] = bytes[at] as number;
    this.#length = start + bytes.length;
  }

  bytes(bytes: Uint8Array, kind = BYTES): void {
    this.head(kind, bytes.length);
    this.#reserve(bytes.length).set(bytes, this.#length);
    this.#length += bytes.length;
  }

  text(text: string): void {
    const start = this.#length;
    if (text.length <= SHORT_TEXT) {
      this.head(TEXT, text.length);
      const buffer = this.#reserve(text.length);
      let end = this.#length;
      let bits = 0;
      for (let at = 0; at < text.length; at++) {
        const code = text.charCodeAt(at);
        buffer[end++] = code;
        bits |= code;
      }
      this.#length = end;
      if (bits < 0x80) return;
    }
    this.#length = start;
    this.bytes(encoder.encode(text), TEXT);
  }

  #reserve(more: number): Uint8Array {
    const needed = this.#length + more;
    if (needed > this.#buffer.length) {
      if (needed > MOST_BYTES) throw limitExceeded("bytes in the arguments of one call", MOST_BYTES);
      const larger = new Uint8Array(Math.min(2 * needed, MOST_BYTES));
      larger.set(this.written);
      this.#buffer = larger;
    }
    return this.#buffer;
  }
}

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Reads what a module wrote, which is trusted. */
export class Reader {
  readonly #buffer: Uint8Array;
  #at: number;

  constructor(buffer: Uint8Array, start = 0) {
    this.#buffer = buffer;
    this.#at = start;
  }

  /** Steps over the next byte if it is this one. */
  takes(byte: number): boolean {
    const isNext = this.#buffer[this.#at] === byte;
    if (isNext) this.#at++;
    return isNext;
  }

  /** The value or the length of the next item, which is infinite if it is uncounted. */
  head(): number {
    const size = (this.#buffer[this.#at++] as number) & 0x1f;
    if (size < 24) return size;
    if (size === UNCOUNTED) return Number.POSITIVE_INFINITY;
    let number = 0;
    for (let left = 1 << (size - 24); left > 0; left--) number = number * 256 + (this.#buffer[this.#at++] as number);
    return number;
  }

  integer(): number {
    return this.#kind() === NEGATIVE ? -1 - this.head() : this.head();
  }

  boolean(): boolean {
    return this.#buffer[this.#at++] === TRUE;
  }

  bytes(): Uint8Array {
    const start = this.skip();
    return this.#buffer.slice(start, this.#at);
  }

  text(): string {
    const start = this.skip();
    if (this.#at - start <= SHORT_TEXT) {
      const codes = new Array<number>(this.#at - start);
      let bits = 0;
      for (let at = 0; at < codes.length; at++) {
        const code = this.#buffer[start + at] as number;
        codes[at] = code;
        bits |= code;
      }
      if (bits < 0x80) return String.fromCharCode(...codes);
    }
    return decoder.decode(this.#buffer.subarray(start, this.#at));
  }

  /** Steps over text or bytes, and gives the position of their content. */
  skip(): number {
    const length = this.head();
    this.#at += length;
    return this.#at - length;
  }

  /** The text under the first key of the next map, without moving on. */
  firstValue(): string {
    const start = this.#at;
    this.head();
    this.skip();
    const value = this.text();
    this.#at = start;
    return value;
  }

  /** The items of an array, or the entries of a map. */
  items<T>(item: (input: Reader) => T): T[] {
    const items = [];
    for (let left = this.head(); left > 0 && !this.takes(END); left--) items.push(item(this));
    return items;
  }

  /** `fromEntries` makes even `__proto__` an ordinary key. */
  map<T>(item: (input: Reader) => T): { [key: string]: T } {
    return Object.fromEntries(this.items(() => [this.text(), item(this)]));
  }

  /** A value of unknown type. */
  json(): Json {
    const kind = this.#kind();
    if (kind === MAP) return this.map(() => this.json());
    if (kind === ARRAY) return this.items(() => this.json());
    if (kind === TEXT) return this.text();
    if (kind === UNSIGNED || kind === NEGATIVE) return this.integer();
    return this.takes(NULL) ? null : this.boolean();
  }

  #kind(): number {
    return (this.#buffer[this.#at] as number) & 0xe0;
  }
}
