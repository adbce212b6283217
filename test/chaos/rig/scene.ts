import { readInput } from "../checker/input.ts";
import { Job } from "./job.ts";
import { closingRecords, epoch, recordOf } from "./load.ts";
import { Random } from "./random.ts";
import { Writer } from "./writer.ts";

/** A topic and a job of their own, for a test that stages one fault by hand. Times are seconds from `epoch`. */
export class Scene {
  #writers = [];
  #random = new Random("scene");
  #latest = 0;

  static async create(cluster, name, { partitions = 2, config, ...jobOptions } = {}) {
    const topic = `${name}-input`;
    await cluster.createTopic(topic, partitions, config);
    const scene = Object.assign(new Scene(), { cluster, topic, partitions });
    scene.job = new Job({ cluster, topic, name, ...jobOptions });
    scene.writer = scene.newWriter();
    return scene;
  }

  newWriter(transactionalId) {
    this.#writers.push(new Writer(this.cluster, this.topic, transactionalId && `${this.topic}-${transactionalId}`));
    return this.#writers.at(-1);
  }

  /** `count` records in order, spread evenly over `[from, to)`. */
  records(partition, from, to, { count = (to - from) * 10, keyOf = (index) => `key-${index % 40}` } = {}) {
    this.#latest = Math.max(this.#latest, to);
    return Array.from({ length: count }, (_, index) => {
      const ts = epoch + Math.floor((from + ((to - from) * index) / count) * 1000);
      return recordOf(partition, keyOf(index), ts, this.#random.below(2 ** 30));
    });
  }

  async write(partition, from, to, { writer = this.writer, ...options } = {}) {
    const records = this.records(partition, from, to, options);
    for (let first = 0; first < records.length; first += 5000) await writer.send(records.slice(first, first + 5000));
  }

  /** Writes the same span to every partition at once. */
  writeAll(from, to) {
    return this.writer.send(
      [...Array(this.partitions).keys()].flatMap((partition) => this.records(partition, from, to)),
    );
  }

  firedThrough(seconds, options) {
    return this.job.firedThrough(epoch + seconds * 1000, options);
  }

  /** Makes every window due, waits until they have fired, and returns the checker's findings. */
  async finish(options) {
    const { records, dueThrough } = closingRecords(this.partitions, epoch + this.#latest * 1000);
    await this.writer.send(records.map((record) => ({ ...record, key: "closing" })));
    await this.job.firedThrough(dueThrough, options);
    const input = await readInput(this.cluster.brokers, this.topic);
    return { input, dueThrough, ...(await this.job.check(input, dueThrough)) };
  }

  async close() {
    await Promise.all(this.job.members.map((member) => member.end("SIGKILL")));
    for (const writer of this.#writers) writer.close();
  }
}
