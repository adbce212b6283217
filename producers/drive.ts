import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import { messageOf, SlackwaterError } from "../src/errors.ts";
import type { Logger } from "../src/logger.ts";
import { counted, roughDuration } from "../src/text.ts";
import type { Fleet, FleetMessage } from "./fleet.ts";

/** Where a fleet's messages go: a topic, or jobs in the same process. */
export interface FleetSink {
  /** After a failure with the code `unreachable`, the same messages are offered again. */
  send(messages: FleetMessage[]): void | Promise<void>;
  /** The topic's partition count, if it can change. */
  partitions?(): Promise<number>;
}

const mostPerSend = 10_000;
const shortestRestMs = 10;
/** Bounds the wait for a backlog whose fault is healed by hand. */
const longestRestMs = 100;
const retryMs = 500;
const partitionCheckMs = 2000;
const behindAfterMs = 5000;

/**
 * Feeds the sink by the wall clock until the signal is aborted. While the sink is unreachable or too slow, the fleet
 * falls behind the clock and then catches up in order, so nothing is lost and nothing piles up in memory.
 */
export async function driveFleet(
  fleet: Fleet,
  sink: FleetSink,
  { signal, logger }: { signal: AbortSignal; logger: Logger },
): Promise<void> {
  const rest = (ms: number) => sleep(ms, undefined, { signal }).catch(() => {});
  let unsent: FleetMessage[] = [];
  let checkedAt = Number.NEGATIVE_INFINITY;
  let trouble: "unreachable" | "behind" | null = null;

  async function followPartitions(): Promise<void> {
    const partitions = await sink.partitions?.();
    checkedAt = performance.now();
    if (partitions === undefined || partitions === fleet.partitions) return;
    fleet.spreadOver(partitions);
    logger.info({ event: "partitions", partitions }, `the fleet now spreads over ${counted(partitions, "partition")}`);
  }

  while (!signal.aborted) {
    try {
      if (performance.now() - checkedAt >= partitionCheckMs) await followPartitions();
      if (unsent.length === 0) unsent = fleet.due(Date.now(), mostPerSend);
      if (unsent.length > 0) await sink.send(unsent);
      unsent = [];
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof SlackwaterError && error.code === "unreachable")) throw error;
      if (trouble !== "unreachable") logger.warn({ event: "unreachable" }, `the fleet waits: ${messageOf(error)}`);
      trouble = "unreachable";
      await rest(retryMs);
      continue;
    }
    const behindMs = Date.now() - fleet.nextAt;
    if (behindMs > behindAfterMs && trouble !== "behind") {
      trouble = "behind";
      logger.warn({ event: "behind", behindMs }, `the fleet is ${roughDuration(behindMs)} behind the clock`);
    } else if (behindMs < longestRestMs && trouble !== null) {
      trouble = null;
      logger.info({ event: "caught-up" }, "the fleet has caught up with the clock");
    }
    if (behindMs > shortestRestMs) await breathe();
    else await rest(Math.min(longestRestMs, Math.max(shortestRestMs, 1 - behindMs)));
  }
}
