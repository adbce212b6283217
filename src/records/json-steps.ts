import type { Member, Members } from "./json-members.ts";

const maskOf = (bytes: number): number => (bytes >= 4 ? -1 : (1 << (8 * Math.max(0, bytes))) - 1);

/**
 * The text between two values of a record, such as `},"battery":{"pct":`, and what it means where it was seen.
 * A string's opening quote is part of the text.
 */
export class Step {
  readonly length: number;
  // The text as words: its first and its last eight bytes, masked if it is shorter, and all of it.
  readonly head0: number;
  readonly head1: number;
  readonly mask0: number;
  readonly mask1: number;
  readonly tailOffset: number;
  readonly tail0: number;
  readonly tail1: number;
  readonly words: Int32Array;
  /** What follows the text: a string, a number or a word, or nothing. */
  readonly kind: "string" | "bare" | "end";
  /** The member that the value belongs to, if it is wanted. */
  readonly member: Member | null;
  /** The wanted members whose objects or arrays the text opens. */
  readonly opens: Member[] | null;
  readonly leadsTo: Place;
  /** The step that came after this one last time. */
  next: Step | null = null;

  constructor(text: Buffer, kind: Step["kind"], member: Member | null, opens: Member[], leadsTo: Place) {
    const padded = Buffer.concat([text], text.length + 8);
    this.length = text.length;
    this.words = Int32Array.from({ length: 2 + (text.length >> 2) }, (_, word) => padded.readInt32LE(word * 4));
    this.head0 = padded.readInt32LE(0);
    this.head1 = padded.readInt32LE(4);
    this.mask0 = maskOf(text.length);
    this.mask1 = maskOf(text.length - 4);
    this.tailOffset = Math.max(0, text.length - 8);
    this.tail0 = padded.readInt32LE(this.tailOffset);
    this.tail1 = padded.readInt32LE(this.tailOffset + 4);
    this.kind = kind;
    this.member = member;
    this.opens = opens.length === 0 ? null : opens;
    this.leadsTo = leadsTo;
  }

  /** Whether its text stands at `at`, and ends by `end`. The view must reach eight bytes past `end`. */
  isAt(view: DataView, at: number, end: number): boolean {
    const { length, mask0, mask1 } = this;
    if (((at + length) | 0) > end) return false;
    const tailAt = (at + this.tailOffset) | 0;
    const even = (view.getInt32(at, true) ^ this.head0) | (view.getInt32(tailAt, true) ^ this.tail0);
    const odd = (view.getInt32((at + 4) | 0, true) ^ this.head1) | (view.getInt32((tailAt + 4) | 0, true) ^ this.tail1);
    return ((even & mask0) | (odd & mask1)) === 0 && (length <= 16 || this.#middleIsAt(view, at));
  }

  #middleIsAt(view: DataView, at: number): boolean {
    for (let offset = 8; offset < this.length - 8; offset += 4) {
      if (view.getInt32(at + offset, true) !== this.words[offset >> 2]) return false;
    }
    return true;
  }
}

// Steps are filed by a hash of their first six bytes, which all but a few have.
const hashedBytes = 6;
const buckets = 64;
const bucketOf = (head0: number, head1: number): number =>
  Math.imul(Math.imul(head0, 0x85ebca6b) ^ (head1 & 0xffff), 0x9e3779b1) >>> 26;

const none: readonly Step[] = [];

/** A position in records' nesting, just after a value there, and the steps that have been seen to lead on from it. */
export class Place {
  readonly parent: Place | null;
  readonly isArray: boolean;
  readonly wanted: Members | null;
  readonly children = new Map<string, Place>();
  /** By bucket, and then those too short to hash; in each list the longest first. */
  readonly #steps: (readonly Step[])[] = Array.from({ length: buckets + 1 }, () => none);

  constructor(parent: Place | null, isArray: boolean, wanted: Members | null) {
    this.parent = parent;
    this.isArray = isArray;
    this.wanted = wanted;
  }

  add(step: Step): void {
    const bucket = step.length < hashedBytes ? buckets : bucketOf(step.head0, step.head1);
    this.#steps[bucket] = [...(this.#steps[bucket] as Step[]), step].sort((one, other) => other.length - one.length);
  }

  /** The longest step that stands at `at`. */
  find(view: DataView, at: number, end: number): Step | null {
    const long = this.#steps[bucketOf(view.getInt32(at, true), view.getInt32(at + 4, true))] as Step[];
    return firstAt(long, view, at, end) ?? firstAt(this.#steps[buckets] as Step[], view, at, end);
  }
}

function firstAt(steps: readonly Step[], view: DataView, at: number, end: number): Step | null {
  for (let index = 0; index < steps.length; index++) {
    const step = steps[index] as Step;
    if (step.isAt(view, at, end)) return step;
  }
  return null;
}
