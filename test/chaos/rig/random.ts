import { createHash } from "node:crypto";

/** A stream of numbers that follows from its name alone (xorshift32). */
export class Random {
  #state: number;

  constructor(...name) {
    this.#state = createHash("sha256").update(name.join("/")).digest().readInt32BE() | 1;
  }

  below(limit) {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * limit);
  }

  between(least, most) {
    return least + this.below(most - least + 1);
  }

  chance(probability) {
    return this.below(1e6) < probability * 1e6;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  shuffled(items) {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
