const longestInterned = 128;
const mostKeys = 1 << 18;
const mostStoredBytes = 1 << 24;
const longestProbe = 32;

// A slot of the hash table is four numbers.
const [hashAt, lengthAt, storedAt, keyAt] = [0, 1, 2, 3];

/**
 * Gives the same string for the same bytes, so that a known key costs no allocation, and maps find it by identity.
 * It is only a cache: when full it makes new strings, and starts afresh once that has become the rule.
 */
export class KeyTable {
  readonly #read: (bytes: Buffer) => string;
  #slots = new Int32Array(4 * 256);
  #stored = new Int32Array(1024);
  #storedWords = 0;
  /** Index 0 stands for an empty slot. */
  #keys = [""];
  #missesWhileFull = 0;
  /** The bytes being looked up, four to a word. */
  readonly #words = new Int32Array(longestInterned / 4 + 1);

  /** `read` makes the key from its bytes, the first time that they are seen. */
  constructor(read: (bytes: Buffer) => string) {
    this.#read = read;
  }

  /** `view` covers the same memory as `bytes`. */
  get(bytes: Buffer, view: DataView, start: number, end: number): string {
    const length = end - start;
    if (length > longestInterned) return this.#read(bytes.subarray(start, end));
    const words = this.#words;
    let count = 0;
    let hash = length;
    for (let at = start; at < end; at += 4) {
      // The last word overlaps the one before it, rather than reach past the end.
      const word = length < 4 ? shortWord(bytes, start, end) : view.getInt32(at + 4 > end ? end - 4 : at, true);
      words[count++] = word;
      hash = Math.imul(hash ^ word, 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    hash = Math.imul(hash, 0x85ebca6b);
    hash ^= hash >>> 16;

    const slots = this.#slots;
    const stored = this.#stored;
    const mask = slots.length - 4;
    for (let probe = 0, slot = (hash << 2) & mask; probe < longestProbe; probe++, slot = (slot + 4) & mask) {
      const key = slots[slot + keyAt] as number;
      if (key === 0) return this.#add(bytes.subarray(start, end), slot, hash, count);
      if (slots[slot + hashAt] !== hash || slots[slot + lengthAt] !== length) continue;
      const from = slots[slot + storedAt] as number;
      let same = 0;
      while (same < count && stored[from + same] === words[same]) same++;
      if (same === count) return this.#keys[key] as string;
    }
    return this.#read(bytes.subarray(start, end));
  }

  #add(bytes: Buffer, slot: number, hash: number, count: number): string {
    const key = this.#read(bytes);
    const from = this.#storedWords;
    if (this.#keys.length >= mostKeys || (from + count) * 4 > mostStoredBytes) {
      if (++this.#missesWhileFull > 8 * mostKeys) this.#clear();
      return key;
    }
    if (from + count > this.#stored.length) {
      const larger = new Int32Array(this.#stored.length * 2);
      larger.set(this.#stored);
      this.#stored = larger;
    }
    this.#stored.set(this.#words.subarray(0, count), from);
    this.#storedWords += count;
    this.#slots.set([hash, bytes.length, from, this.#keys.push(key) - 1], slot);
    if (this.#keys.length * 8 > this.#slots.length) this.#grow();
    return key;
  }

  #grow(): void {
    const old = this.#slots;
    const slots = new Int32Array(old.length * 2);
    const mask = slots.length - 4;
    for (let from = 0; from < old.length; from += 4) {
      if (old[from + keyAt] === 0) continue;
      let slot = ((old[from + hashAt] as number) << 2) & mask;
      while (slots[slot + keyAt] !== 0) slot = (slot + 4) & mask;
      for (let part = 0; part < 4; part++) slots[slot + part] = old[from + part] as number;
    }
    this.#slots = slots;
  }

  #clear(): void {
    this.#slots.fill(0);
    this.#keys = [""];
    this.#storedWords = 0;
    this.#missesWhileFull = 0;
  }
}

function shortWord(bytes: Buffer, start: number, end: number): number {
  let word = 0;
  for (let at = start; at < end; at++) word = (word << 8) | (bytes[at] as number);
  return word;
}
