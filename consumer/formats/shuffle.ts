import type { Progress } from "../../src/event-time/subtask.ts";

/** Records of one key and one slice or session, none of which can turn out late. */
export type Folded = [kind: "f", key: string, first: number, last: number, count: number, accumulator: unknown];

/** One record that may turn out late, with what the late topic would need of it. */
export type Whole = [
  kind: "w",
  key: string,
  eventTime: number,
  accumulator: unknown,
  partition: number,
  offset: number,
  rawKey: Buffer | null,
  raw: Buffer | null,
];

/** A subtask's progress. It follows every record that it covers. */
export interface Mark extends Progress {
  partition: number;
  /** The subtask has delivered all records before this offset. */
  offset: number;
  /** How many times the subtask has resumed from idleness. */
  activation: number;
}

export type ShuffleItem = Folded | Whole | [kind: "m", mark: Mark];
