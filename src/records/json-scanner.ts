import { type Member, Members } from "./json-members.ts";
import { deepestNesting } from "./limits.ts";

// The hot loop of the product. Each function takes a position and returns the one after what it read, or a failure,
// which is negative. `last` is the record's closing brace: it ends any number, word or space, so only strings and
// nested objects have to look out for the end of the record.

export const invalid = -1;
export const nestedTooDeep = -2;

const nothingWanted = new Members();

const isSpace = (byte: number): boolean => byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;

function skipSpace(bytes: Buffer, at: number): number {
  while (isSpace(bytes[at] as number)) at++;
  return at;
}

/** The first quote, backslash or control character from `at`, or else `last`. It tests four bytes at a time. */
function findSpecial(bytes: Buffer, view: DataView, at: number, last: number): number {
  for (; at + 3 <= last; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    const found = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (found !== 0) return (at + ((31 - Math.clz32(found & -found)) >> 3)) | 0;
  }
  for (; at < last; at++) {
    const byte = bytes[at] as number;
    if (byte === 0x22 || byte === 0x5c || byte < 0x20) return at;
  }
  return last;
}

const simpleEscapes = Uint8Array.from({ length: 256 }, (_, byte) => +'"\\/bfnrt'.includes(String.fromCharCode(byte)));
const hexDigits = Uint8Array.from({ length: 256 }, (_, byte) => +/[0-9a-fA-F]/.test(String.fromCharCode(byte)));

/** Finishes a string from its first special character. */
function skipEscapes(bytes: Buffer, view: DataView, at: number, last: number): number {
  while (bytes[at] === 0x5c) {
    const kind = bytes[at + 1] as number;
    at += 2;
    if (kind === 0x75) {
      for (const end = at + 4; at < end; at++) if (hexDigits[bytes[at] as number] === 0) return invalid;
    } else if (simpleEscapes[kind] === 0) return invalid;
    at = findSpecial(bytes, view, at, last);
  }
  return bytes[at] === 0x22 ? at + 1 : invalid;
}

function skipDigits(bytes: Buffer, view: DataView, at: number, last: number): number {
  for (; at + 3 <= last; at = (at + 4) | 0) {
    const word = view.getInt32(at, true) ^ 0x30303030;
    const found = ((word + 0x76767676) | word) & 0x80808080;
    if (found !== 0) return (at + ((31 - Math.clz32(found & -found)) >> 3)) | 0;
  }
  while (((bytes[at] as number) - 0x30) >>> 0 <= 9) at++;
  return at;
}

function skipExponent(bytes: Buffer, view: DataView, at: number, last: number): number {
  if (bytes[at] === 0x2b || bytes[at] === 0x2d) at++;
  const end = skipDigits(bytes, view, at, last);
  return end === at ? invalid : end;
}

function skipNumber(bytes: Buffer, view: DataView, at: number, last: number): number {
  if (bytes[at] === 0x2d) at++;
  let end = bytes[at] === 0x30 ? at + 1 : skipDigits(bytes, view, at, last);
  if (end === at) return invalid;
  if (bytes[end] === 0x2e) {
    at = end + 1;
    end = skipDigits(bytes, view, at, last);
    if (end === at) return invalid;
  }
  return ((bytes[end] as number) | 0x20) === 0x65 ? skipExponent(bytes, view, end + 1, last) : end;
}

const [trueWord, nullWord, falsWord] = ["true", "null", "fals"].map((word) => Buffer.from(word).readInt32LE());

function skipWord(bytes: Buffer, view: DataView, at: number, last: number): number {
  if (at + 4 > last) return invalid;
  const word = view.getInt32(at, true);
  if (word === trueWord || word === nullWord) return at + 4;
  return word === falsWord && bytes[at + 4] === 0x65 ? at + 5 : invalid;
}

/** The wanted member whose name is these bytes. Four bytes from `start` lie within the record. */
function findMember(first: Member, bytes: Buffer, view: DataView, start: number, length: number): Member | null {
  const word = view.getInt32(start, true);
  const head = length < 4 ? word & ((1 << (length << 3)) - 1) : word;
  for (let member: Member | null = first; member !== null; member = member.sibling) {
    if (member.head !== head) continue;
    const { name } = member;
    if (name.length !== length) continue;
    let same = 4;
    while (same < length && name[same] === bytes[start + same]) same++;
    if (same >= length) return member;
  }
  return null;
}

/** Reads the object or array that opens at `at`, and notes where its wanted members are. */
function scanContainer(
  bytes: Buffer,
  view: DataView,
  at: number,
  last: number,
  wanted: Members,
  scan: number,
  depth: number,
): number {
  if (depth > deepestNesting) return nestedTooDeep;
  const closer = (bytes[at] as number) + 2;
  const { byLength } = wanted;
  at = skipSpace(bytes, at + 1);
  if (bytes[at] === closer) return at + 1;

  for (let index = 0; ; index++) {
    let member: Member | null = null;
    let byte = bytes[at] as number;
    if (byte <= 0x20) {
      at = skipSpace(bytes, at);
      byte = bytes[at] as number;
    }
    if (closer === 0x7d) {
      if (byte !== 0x22 || at + 4 > last) return invalid;
      const nameStart = at + 1;
      at = findSpecial(bytes, view, nameStart, last);
      if (bytes[at] === 0x22) {
        const first = byLength[(at - nameStart) & 31] as Member | null;
        if (first !== null) member = findMember(first, bytes, view, nameStart, at - nameStart);
        at++;
      } else {
        at = skipEscapes(bytes, view, at, last);
        if (at < 0) return at;
        member = wanted.byName.get(JSON.parse(bytes.toString("utf8", nameStart - 1, at))) ?? null;
      }
      if (bytes[at] !== 0x3a) {
        at = skipSpace(bytes, at);
        if (bytes[at] !== 0x3a) return invalid;
      }
      byte = bytes[++at] as number;
      if (byte <= 0x20) {
        at = skipSpace(bytes, at);
        byte = bytes[at] as number;
      }
    } else if (wanted.indexed) member = wanted.byName.get(String(index)) ?? null;

    if (member !== null) {
      if (member.scan === scan) member.forget();
      member.scan = scan;
      member.start = at;
    }
    if (byte === 0x22) {
      at = findSpecial(bytes, view, at + 1, last);
      at = bytes[at] === 0x22 ? at + 1 : skipEscapes(bytes, view, at, last);
    } else if (byte <= 0x39) at = skipNumber(bytes, view, at, last);
    else if ((byte | 0x20) !== 0x7b) at = skipWord(bytes, view, at, last);
    else {
      at = scanContainer(bytes, view, at, last, member?.members ?? nothingWanted, scan, depth + 1);
      if (at > last) return invalid;
    }
    if (at < 0) return at;
    if (member !== null) member.end = at;

    if (bytes[at] !== 0x2c) {
      at = skipSpace(bytes, at);
      if (bytes[at] !== 0x2c) return bytes[at] === closer ? at + 1 : invalid;
    }
    at++;
  }
}

/**
 * Checks that the bytes are one JSON object, exactly as `JSON.parse` would, and marks the wanted members that it has
 * with the number `scan`. Returns 0, `invalid` or `nestedTooDeep`.
 */
export function scanObject(
  bytes: Buffer,
  view: DataView,
  start: number,
  end: number,
  wanted: Members,
  scan: number,
): number {
  let last = end - 1;
  while (last > start && isSpace(bytes[last] as number)) last--;
  if (last <= start || bytes[last] !== 0x7d) return invalid;
  const first = skipSpace(bytes, start);
  if (bytes[first] !== 0x7b) return invalid;
  const after = scanContainer(bytes, view, first, last, wanted, scan, 1);
  return after === last + 1 ? 0 : Math.min(after, invalid);
}
