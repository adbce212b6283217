import type { CombinedState } from "../../src/event-time/combined-watermark.ts";
import type { SubtaskView } from "../../src/event-time/waiting.ts";
import type { Mark } from "./shuffle.ts";
import { formatVersion, requireVersion } from "./version.ts";

/** Written once, when the job is created. */
export interface JobRecord {
  topic: string;
  identity: Record<string, string>;
  windowTasks: number;
  /** By name, for the input and the job's own topics: a topic made anew under the same name has another id. */
  topicIds: Record<string, string>;
  /** By partition. A partition added later starts at 0. */
  startOffsets: number[];
}

export interface SubtaskRecord extends Mark {
  /** The highest Kafka timestamp so far, which stands for arrival time in the future guard. */
  highestTimestamp: number;
  /** What other members show of this subtask. A restore does not use it. */
  view: Pick<SubtaskView, "reading" | "quietMs" | "frozenMs" | "onlyBacklog"> & { lag: number | null; keys: string[] };
}

/** Which records of a window task's state partition are in force. */
export interface StateExtent {
  firstChunk: number;
  nextChunk: number;
  /** None of them lies before this offset. */
  offset: number;
  /** Panes in those chunks, superseded ones included. */
  panes: number;
  bytes: number;
}

export interface WindowTaskRecord {
  combined: CombinedState;
  closedAt: number | null;
  /** By partition: the offset and activation of the last mark. */
  delivered: number[];
  activations: number[];
  shuffleOffset: number;
  state: StateExtent;
  openWindows: number;
  /** Of the open windows, those that pausing could not have avoided; 0 while the job is under its limit. */
  unavoidable: number;
}

export const progressKeys = {
  job: "job",
  subtask: (partition: number) => `subtask/${partition}`,
  windowTask: (index: number) => `window-task/${index}`,
};

export type ProgressRecord = JobRecord | SubtaskRecord | WindowTaskRecord;

export const encodeProgress = (record: ProgressRecord): string => JSON.stringify({ version: formatVersion, ...record });

export function decodeProgress(topic: string, text: string): ProgressRecord {
  let record: (ProgressRecord & { version?: unknown }) | null = null;
  try {
    record = JSON.parse(text);
  } catch {
    // Refused below, as a record with no version.
  }
  requireVersion(topic, record?.version);
  return record as ProgressRecord;
}
