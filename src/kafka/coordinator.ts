import type { KafkaClient } from "./client.ts";
import { answerOf } from "./errors.ts";
import type { Lane } from "./lane.ts";
import type { Link } from "./link.ts";
import { addressOf } from "./metadata.ts";
import { type Attempt, answers, check } from "./refusal.ts";

/** Answers that only the right coordinator gives. */
const fromTheRightBroker = new Set<number | undefined>([
  answers.concurrentTransactions,
  answers.rebalanceInProgress,
  answers.memberIdRequired,
]);

/** The broker in charge of one group or transactional id, looked up once and again after a failure. */
export class Coordinator {
  readonly #client: KafkaClient;
  readonly #lane: Lane;
  readonly #attempt: Attempt;
  #address: string | undefined;

  /** `attempt` names the group or the transactional id, and what to report if the lookup is refused. */
  constructor(client: KafkaClient, lane: Lane, attempt: Attempt) {
    this.#client = client;
    this.#lane = lane;
    this.#attempt = attempt;
  }

  /** Runs `work` once. */
  async once<Result>(work: (link: Link) => Promise<Result>, lane = this.#lane): Promise<Result> {
    try {
      this.#address ??= await this.#find();
      return await work(await lane.to(this.#address));
    } catch (error) {
      if (!fromTheRightBroker.has(answerOf(error))) this.#address = undefined;
      throw error;
    }
  }

  /** Runs `work`, which must be safe to repeat, until it succeeds or is not worth another try. */
  retry<Result>(work: (link: Link) => Promise<Result>, lane = this.#lane): Promise<Result> {
    return this.#client.retry(() => this.once(work, lane));
  }

  async #find(): Promise<string> {
    const { on, name } = this.#attempt;
    const link = await this.#client.anyBroker();
    const found = await link.ask("GroupCoordinator", { groupId: name, coordinatorType: on === "group" ? 0 : 1 });
    check(found, this.#attempt);
    return addressOf(found.coordinator.host, found.coordinator.port);
  }
}
