export type WindowSpec =
  | { kind: "tumbling"; sizeMs: number }
  | { kind: "sliding"; sizeMs: number; slideMs: number }
  | { kind: "session"; gapMs: number };

/** All that the core needs to know of a job. Times are integer milliseconds. */
export interface EventTimeSettings {
  window: WindowSpec;
  outOfOrdernessMs: number;
  /** `null` is off. */
  idlenessMs: number | null;
  allowedLatenessMs: number;
  watermarkIntervalMs: number;
  advanceWhenIdle: boolean;
}
