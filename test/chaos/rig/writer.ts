import { eventually } from "../../support/eventually.ts";

/** Writes records `{partition, key, value}` to one topic, through any broker fault. */
export class Writer {
  #cluster;
  #topic;
  #transactionalId;
  #producer = null;
  #transaction = null;

  constructor(cluster, topic, transactionalId = undefined) {
    this.#cluster = cluster;
    this.#topic = topic;
    this.#transactionalId = transactionalId;
  }

  /**
   * Resolves once the records are in the log; with a transactional id, in an open transaction. A retry may write them
   * twice, or abort what came before. That does no harm: the checker goes by what the topic holds.
   */
  async send(messages) {
    if (messages.length === 0) return;
    const attempt = async () => {
      const producer = await this.#connect();
      if (this.#transactionalId !== undefined) this.#transaction ??= await producer.transaction();
      const written = await (this.#transaction ?? producer).send({ topic: this.#topic, messages });
      // kafkajs drops records for a partition that it has not heard of.
      if (written.length < new Set(messages.map(({ partition }) => partition)).size) throw new Error("stale metadata");
    };
    await eventually(() => attempt().catch((error) => this.close().then(() => Promise.reject(error))), {
      timeoutMs: 180_000,
      intervalMs: 200,
    });
  }

  /** `outcome` is "commit" or "abort". If that fails, the transaction is ended by fencing it. */
  async end(outcome) {
    const transaction = this.#transaction;
    this.#transaction = null;
    await transaction?.[outcome]().catch(() =>
      eventually(
        async () => {
          await this.close();
          this.#transaction = await (await this.#connect()).transaction();
        },
        { timeoutMs: 180_000, intervalMs: 200 },
      ),
    );
  }

  async close() {
    await this.#producer?.disconnect();
    this.#producer = null;
    this.#transaction = null;
  }

  async #connect() {
    const transactionalId = this.#transactionalId;
    this.#producer ??= this.#cluster.kafka.producer({
      createPartitioner:
        () =>
        ({ message }) =>
          message.partition,
      retry: { initialRetryTime: 20, maxRetryTime: 200, retries: 8 },
      ...(transactionalId && {
        transactionalId,
        idempotent: true,
        maxInFlightRequests: 1,
        transactionTimeout: 300_000,
      }),
    });
    await this.#producer.connect();
    return this.#producer;
  }
}
