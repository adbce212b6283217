import { setTimeout as sleep } from "node:timers/promises";
import type { KafkaClient } from "../kafka/client.ts";
import { describeGroup, groupOffsets } from "../kafka/group.ts";
import { listOffsets, topicConfig } from "../kafka/topics.ts";
import { counted, roughDuration } from "../text.ts";
import { type Finding, findingOf } from "./report.ts";

/** What the cluster knows of a topic that its records do not show. */
export interface TopicFacts {
  logAppendTime: boolean;
  /** When the ends of the span were taken. */
  readAt: number;
  /** Partitions with records from before the span. */
  earlier: Set<number>;
  /** Partitions whose end is hidden by a transaction that stays open. */
  blocked: Set<number>;
  /** Partitions that have had records since the span's end, and so are not silent. */
  growing: Set<number>;
  findings: Finding[];
}

export interface TopicQuestion {
  topic: string;
  readAt: number;
  /** Each partition's offsets at the two ends of the span. */
  span: readonly { start: number; end: number }[];
  /** The offset after each partition's last record in the span; transaction markers may follow it. */
  recordEnds: ReadonlyMap<number, number>;
  group: string | undefined;
  signal?: AbortSignal;
}

/** A working producer ends its transaction, and a working consumer commits, within this. Kafka's auto-commit takes 5 s. */
const patienceMs = 6000;
/** Unread records older than this are more than the wait for the next commit or checkpoint. */
const staleAfterMs = 60_000;

/** Asks until nothing is left, or patience runs out, and returns what is left. */
async function stillAfterWaiting<Item>(ask: () => Promise<Item[]>, signal: AbortSignal | undefined): Promise<Item[]> {
  const deadline = Date.now() + patienceMs;
  for (let left = await ask(); ; left = await ask()) {
    if (left.length === 0 || Date.now() >= deadline) return left;
    await sleep(250, undefined, { signal });
  }
}

async function openTransaction(
  client: KafkaClient,
  { topic, span, signal }: TopicQuestion,
): Promise<Finding | undefined> {
  const all = [...span.keys()];
  const high = await listOffsets(client, topic, all, "high-watermark");
  const first = await listOffsets(client, topic, all, "stable");
  const stuck = await stillAfterWaiting(async () => {
    const stable = await listOffsets(client, topic, all, "stable");
    return [...stable].filter(
      ([partition, offset]) => offset === first.get(partition) && offset < (high.get(partition) ?? 0),
    );
  }, signal);
  if (stuck.length === 0) return undefined;
  return findingOf("open-transaction", {
    partitions: stuck.map(([partition]) => partition),
    evidence: stuck.map(
      ([partition, offset]) =>
        `Partition ${partition}: a read_committed reader stops at offset ${offset}, ` +
        `${counted((high.get(partition) as number) - offset, "offset")} short of the end; that did not change in ${roughDuration(patienceMs)}.`,
    ),
  });
}

async function consumerBacklog(
  client: KafkaClient,
  { topic, span, recordEnds, readAt, signal }: TopicQuestion,
  group: string,
  earliest: Map<number, number>,
  isLive: () => Promise<boolean>,
): Promise<Finding | undefined> {
  let commits = 0;
  const behind = await stillAfterWaiting(async () => {
    const committed = await groupOffsets(client, group, topic);
    commits = committed.size;
    return span.flatMap(({ end }, partition) => {
      const offset = Math.max(committed.get(partition) ?? 0, earliest.get(partition) ?? 0);
      // A reader may stop one short of the end, before a transaction's marker.
      const unread = (recordEnds.get(partition) ?? end - 1) - offset;
      return unread > 0 ? [{ partition, offset, unread }] : [];
    });
  }, signal);
  if (behind.length === 0) return undefined;

  const members = (await describeGroup(client, group)).members.length;
  const recent = await listOffsets(client, topic, [...span.keys()], readAt - staleAfterMs);
  const stale = behind.some(({ partition, offset }) => offset < (recent.get(partition) ?? 0));
  const unread = behind.reduce((sum, one) => sum + one.unread, 0);
  const read = span.reduce((sum, { start, end }) => sum + end - start, 0);
  const harmful = stale || unread >= read / 4 || (members === 0 && !(await isLive()));
  const state =
    commits === 0
      ? "It has never committed an offset for this topic: check its name, and that the job commits (Flink does at checkpoints)."
      : members === 0
        ? "It has no members: the job is stopped, unless it assigns its own partitions, as Flink does."
        : `It has ${counted(members, "member")}.`;
  return findingOf("consumer-backlog", {
    harmful,
    partitions: behind.map(({ partition }) => partition),
    summary: `Group "${group}" is ${counted(unread, "record")} behind${harmful ? "" : ", no more than a wait for its next commit"}.`,
    evidence: [
      state,
      ...behind.map(
        ({ partition, offset, unread }) =>
          `Partition ${partition}: at offset ${offset}, ${counted(unread, "record")} unread.`,
      ),
    ],
    advice: harmful
      ? members === 0
        ? "Start the job, or see why it does not commit; idleness does not help."
        : undefined
      : null,
  });
}

/** Only reads: it joins no group and commits nothing. */
export async function askTopicFacts(client: KafkaClient, question: TopicQuestion): Promise<TopicFacts> {
  const { topic, span, group, readAt } = question;
  const all = [...span.keys()];
  const earliest = await listOffsets(client, topic, all, "earliest");
  const grown = async () => {
    const stable = await listOffsets(client, topic, all, "stable");
    return all.filter((partition) => (stable.get(partition) ?? 0) > (span[partition]?.end ?? 0));
  };
  const [transaction, backlog, config] = await Promise.all([
    openTransaction(client, question),
    group === undefined
      ? undefined
      : consumerBacklog(client, question, group, earliest, async () => (await grown()).length > 0),
    // Reading a topic does not need the right to read its settings, and only the wording rests on them.
    topicConfig(client, topic).catch((): Record<string, string> => ({})),
  ]);
  return {
    logAppendTime: config["message.timestamp.type"] === "LogAppendTime",
    readAt,
    earlier: new Set(all.filter((partition) => (span[partition]?.start ?? 0) > 0)),
    blocked: new Set(transaction?.partitions),
    growing: new Set(await grown()),
    findings: [transaction, backlog].filter((finding) => finding !== undefined),
  };
}
