import { setTimeout as sleep } from "node:timers/promises";
import { Random } from "./random.ts";
import { Writer } from "./writer.ts";

/** Event time starts here, far enough back for any run to stay in the past. */
export const epoch = Date.UTC(2024, 0, 1);
export const outOfOrdernessMs = 1000;

const roundMs = 200;
const eventMsPerRound = 500;

/** One input record, as the checker reads it. */
export const recordOf = (partition, key, ts, v, straggler = false) => ({
  partition,
  value: `{"uavId":"${key}","ts":${ts},"v":${v}${straggler ? ',"straggler":true' : ""}}`,
});

/** Records that make every window before `time` due, and the end of the last window that they do. */
export function closingRecords(partitions, time) {
  const ts = time + 60_000;
  const records = Array.from({ length: partitions }, (_, partition) => recordOf(partition, "closing", ts, 0));
  return { records, dueThrough: ts - outOfOrdernessMs };
}

/**
 * A steady stream, in rounds. A round spans less event time than the out-of-orderness, and is in the log before the
 * next begins. So whichever partitions are idle, unread or new, only a straggler can rightly be late.
 */
export class Load {
  /** Records written outside transactions; the topic holds at least these. */
  written = 0;
  silent = new Set();
  /** While set, the first transactional producer does not end its transaction. */
  holding = false;
  #time = epoch;
  #stopping = false;

  constructor({ cluster, topic, partitions, seed, rate, enough = Infinity, keyed = false, rareKeys = 5000 }) {
    Object.assign(this, { partitions, rate, enough, keyed, rareKeys });
    this.random = new Random(seed, "load");
    this.plain = new Writer(cluster, topic);
    this.transactional = [0, 1].map((index) => new Writer(cluster, topic, `${topic}-writer-${index}`));
    this.running = this.#run();
    // Reported by `finish`.
    this.running.catch(() => {});
  }

  /** Ends the stream so that all its windows are due, and returns the end of the last one that is. */
  async finish() {
    this.#stopping = true;
    await this.running;
    for (const writer of this.transactional) await writer.end("commit");
    const { records, dueThrough } = closingRecords(this.partitions, this.#time);
    await this.plain.send(records.map((record) => this.#withKey(record)));
    await this.close();
    return dueThrough;
  }

  async close() {
    this.#stopping = true;
    await this.running.catch(() => {});
    for (const writer of [this.plain, ...this.transactional]) writer.close();
  }

  async #run() {
    const startedAt = performance.now();
    for (; !this.#stopping; this.#time += eventMsPerRound) {
      const pause = sleep(roundMs);
      const open = [...Array(this.partitions).keys()].filter((partition) => !this.silent.has(partition));
      const draw = (count) => Array.from({ length: count }, () => this.#withKey(this.#record(this.random.pick(open))));
      // After an outage, it makes up for lost time at up to five times its rate. Once it has written enough, it eases off.
      const usual = ((this.written < this.enough ? this.rate : this.rate / 4) * roundMs) / 1000;
      const owed = Math.min(this.enough, (this.rate * (performance.now() - startedAt)) / 1000) - this.written;
      const records = draw(Math.ceil(Math.min(5 * usual, Math.max(usual, owed))));
      const transactions = this.transactional.map(async (writer, index) => {
        const [ends, outcome] = [this.random.chance(0.5), this.random.pick(["commit", "abort"])];
        await writer.send(draw(Math.ceil(usual / 20)));
        if (ends && !(this.holding && index === 0)) await writer.end(outcome);
      });
      await Promise.all([this.plain.send(records), ...transactions, pause]);
      this.written += records.length;
    }
  }

  #record(partition) {
    const { random } = this;
    // Busy keys come and go, which ends their sessions. Rare ones keep many small windows open.
    const busy = (Math.floor(this.#time / 4000) * 37 + random.below(100)) % 500;
    const key = random.chance(0.01) ? `rare-${random.below(this.rareKeys)}` : `busy-${busy}`;
    const [ts, v] = [this.#time + random.below(eventMsPerRound), random.below(2 ** 30)];
    if (random.chance(0.001))
      return { partition, value: random.pick([`{"uavId":"${key}","ts":`, `{"ts":${ts}}`, "{"]) };
    if (random.chance(0.003)) return recordOf(partition, key, ts - random.below(15_000), v, true);
    return recordOf(partition, key, ts, v);
  }

  /** No two records share a Kafka key, so compaction removes only aborted ones, and the checker sees all the rest. */
  #withKey(record) {
    this.serial = (this.serial ?? 0) + 1;
    return this.keyed ? { ...record, key: String(this.serial) } : record;
  }
}
