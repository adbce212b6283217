// This is the product's hot loop. Each function takes a position and returns the one after what it read, or -1.
// `last` is the record's closing brace, which ends any number or word. `| 0` spares the engine an overflow check.
// What the loop shares stays unexported in one module, since the engine folds no import or export into a constant.

import { divideLong } from "./decimals.ts";

const invalid = -1;

/** The index of the first byte that has its top bit set, in a little-endian word. */
const firstMarked = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;

/** Sets the top bit of the word's first quote, backslash or control character, and of no byte before it. */
const specials = (word: number): number =>
  (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word;

/** The first quote, backslash or control character from `at`, or else `last`. */
export function findSpecial(view: DataView, at: number, last: number): number {
  at |= 0;
  for (const near = Math.min((at + 24) | 0, (last - 3) | 0); at < near; at = (at + 4) | 0) {
    const marks = specials(view.getInt32(at, true)) & 0x80808080;
    if (marks !== 0) return (at + firstMarked(marks)) | 0;
  }
  return findFarSpecial(view, at, last);
}

function findFarSpecial(view: DataView, at: number, last: number): number {
  at |= 0;
  for (const far = (last - 15) | 0; at < far; at = (at + 16) | 0) {
    const front = specials(view.getInt32(at, true)) | specials(view.getInt32((at + 4) | 0, true));
    const back = specials(view.getInt32((at + 8) | 0, true)) | specials(view.getInt32((at + 12) | 0, true));
    if (((front | back) & 0x80808080) !== 0) return findSpecial(view, at, last);
  }
  for (; at < last; at++) {
    const byte = view.getUint8(at);
    if (byte === 0x22 || byte === 0x5c || byte < 0x20) return at;
  }
  return last;
}

const tableOf = (pattern: RegExp): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(pattern.test(String.fromCharCode(byte))));
const simpleEscapes = tableOf(/["\\/bfnrt]/);
const hexDigits = tableOf(/[0-9a-fA-F]/);

/** Finishes a string from its first special character. */
export function skipEscapes(view: DataView, at: number, last: number): number {
  while (view.getUint8(at) === 0x5c) {
    const kind = view.getUint8(at + 1);
    at += 2;
    if (kind === 0x75) {
      for (const end = at + 4; at < end; at++) if (hexDigits[view.getUint8(at)] === 0) return invalid;
    } else if (simpleEscapes[kind] === 0) return invalid;
    at = findSpecial(view, at, last);
  }
  return view.getUint8(at) === 0x22 ? at + 1 : invalid;
}

/** From just after the opening quote. */
export function skipString(view: DataView, at: number, last: number): number {
  const special = findSpecial(view, at, last);
  return view.getUint8(special) === 0x22 ? (special + 1) | 0 : skipEscapes(view, special, last);
}

/** The four bytes at `at`, each less "0", so that a digit is its own value. Nothing past `last` is read. */
const digitsAt = (view: DataView, at: number, last: number): number =>
  (((at + 3) | 0) <= last ? view.getInt32(at, true) : view.getInt32(last - 3, true) >> ((at + 3 - last) << 3)) ^
  0x30303030;

/** Marks the first of `digitsAt`'s bytes that was no digit. */
const nonDigits = (digits: number): number => ((digits + 0x76767676) | digits) & 0x80808080;

// As `digitsAt` gives them.
const point = 0x2e ^ 0x30;
const eitherE = (0x45 ^ 0x30) | 0x20;

function skipDigits(view: DataView, at: number, last: number): number {
  for (at |= 0; ; at = (at + 4) | 0) {
    const marks = nonDigits(digitsAt(view, at, last));
    if (marks !== 0) return (at + firstMarked(marks)) | 0;
  }
}

function skipExponent(view: DataView, at: number, last: number): number {
  const sign = view.getUint8(at);
  if (sign === 0x2b || sign === 0x2d) at++;
  const end = skipDigits(view, at, last);
  return end === at ? invalid : end;
}

function skipWord(view: DataView, at: number, last: number): number {
  if (at + 4 > last) return invalid;
  const word = view.getInt32(at);
  // "true", "null", and "fals" with its "e".
  if (word === 0x74727565 || word === 0x6e756c6c) return at + 4;
  return word === 0x66616c73 && view.getUint8(at + 4) === 0x65 ? at + 5 : invalid;
}

/** A number, `true`, `false` or `null`. */
export function skipBare(view: DataView, at: number, last: number): number {
  let byte = view.getUint8(at);
  if (byte > 0x39) return skipWord(view, at, last);
  if (byte === 0x2d) {
    at = (at + 1) | 0;
    byte = view.getUint8(at);
  }
  let end = byte === 0x30 ? (at + 1) | 0 : skipDigits(view, at, last);
  if (end === at) return invalid;
  byte = view.getUint8(end);
  if (byte === 0x2e) {
    at = (end + 1) | 0;
    end = skipDigits(view, at, last);
    if (end === at) return invalid;
    byte = view.getUint8(end);
  }
  return (byte | 0x20) === 0x65 ? skipExponent(view, end + 1, last) : end;
}

const powersOfTen = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** The number that four digits spell, the first in the word's lowest byte. */
function fourDigits(digits: number): number {
  const pairs = (Math.imul(digits, 10) + (digits >> 8)) & 0x00ff00ff;
  return Math.imul(pairs, 0x00640001) >> 16;
}

/**
 * As `skipBare`, and puts the nearest double in `into.number`, since a returned one would be an allocation.
 * That is NaN for a word, an exponent, and the rare number that only `Number` can round with certainty.
 */
export function readBare(view: DataView, start: number, last: number, into: { number: number }): number {
  const first = (view.getUint8(start) === 0x2d ? start + 1 : start) | 0;
  // The digits are `high * lowScale + low`, where `high` stays exact.
  let high = 0;
  let low = 0;
  let lowScale = 1;
  let fraction = 0;
  let at = first;
  let follower = 0;
  for (;;) {
    const digits = digitsAt(view, at, last);
    const marks = nonDigits(digits);
    const count = marks === 0 ? 4 : firstMarked(marks);
    // Two shifts, since one of 32 bits would do nothing.
    const value = fourDigits((digits << (16 - (count << 2))) << (16 - (count << 2)));
    const scale = powersOfTen[count] as number;
    if (high < 9e11) high = high * scale + value;
    else {
      low = low * scale + value;
      lowScale *= scale;
    }
    at = (at + count) | 0;
    if (marks === 0) continue;
    follower = (digits >> (count << 3)) & 0xff;
    if (follower !== point || fraction !== 0) break;
    at = (at + 1) | 0;
    fraction = at;
  }

  const decimals = fraction === 0 ? 0 : (at - fraction) | 0;
  const wholeDigits = ((fraction === 0 ? at : fraction - 1) - first) | 0;
  const wellFormed = at !== fraction && wholeDigits > 0 && (view.getUint8(first) !== 0x30 || wholeDigits === 1);
  if (!wellFormed || (follower | 0x20) === eitherE || decimals > 22 || lowScale > 1e8) {
    into.number = Number.NaN;
    return skipBare(view, start, last);
  }
  // With both exact, one division rounds correctly.
  const divisor = powersOfTen[decimals] as number;
  const number = lowScale === 1 ? high / divisor : divideLong(high, lowScale, low, divisor);
  into.number = first === start ? number : -number;
  return at;
}
