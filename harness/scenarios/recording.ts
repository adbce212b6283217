import { SlackwaterError } from "../../src/errors.ts";
import { explainWait, type SubtaskView, type WaitReason } from "../../src/event-time/waiting.ts";
import type { Output } from "../../src/job/output.ts";
import { counted } from "../../src/text.ts";
import { jobsIn, type Scenario, type ScenarioJob } from "./scenario.ts";
import type { Claims } from "./schema.ts";

/** A fired window. What the output of the user's job does not show is `null`. */
export interface SeenWindow {
  at: number;
  key: string | null;
  start: number | null;
  end: number;
  count: number | null;
  /** By aggregate, such as `max:altM`. */
  values: Record<string, number | null>;
}

export interface Tally {
  count: number;
  /** When the first one came, and what it was. */
  first: { at: number; detail: string } | null;
}

const mostWindowsKept = 2_000_000;

/** Whether it is a window that the claim is about, whatever its count and firing time. */
const concerns = ({ key, start, end }: Claims["fires"], window: SeenWindow): boolean =>
  (key ?? window.key) === window.key && (start ?? window.start) === window.start && (end ?? window.end) === window.end;

const valuesOf = (result: unknown): SeenWindow["values"] => {
  const values: SeenWindow["values"] = {};
  for (const [field, byFunction] of Object.entries(result as Record<string, SeenWindow["values"]>)) {
    for (const [name, value] of Object.entries(byFunction)) values[`${name}:${field}`] = value;
  }
  return values;
};

/**
 * What one job did during a scenario, however it was run: all that its expectations are checked against.
 * It is told epoch times and keeps them as times since the scenario's start. What comes after the end is left out.
 */
export class Recording {
  readonly job: ScenarioJob;
  /** Each time that event time moved. */
  readonly moves: { at: number; watermark: number }[] = [];
  readonly statuses: { at: number; partition: number; idle: boolean }[] = [];
  readonly waits: { at: number; reason: WaitReason; holder: number | null }[] = [];
  /** For each `fires` claim, the window that meets it or else the first that it concerns. */
  readonly sightings = new Map<Claims["fires"], SeenWindow>();
  /** Every firing, if the job is compared with another. */
  readonly windows: SeenWindow[] = [];
  readonly late: Tally = { count: 0, first: null };
  readonly rejected: Tally = { count: 0, first: null };
  lastWindow: SeenWindow | null = null;
  readonly #startAt: number;
  readonly #eventStartAt: number;
  readonly #durationMs: number;
  readonly #compared: boolean;
  readonly #unmet = new Set<Claims["fires"]>();
  readonly #idle = new Set<number>();

  /** `eventStartAt` is the event time of 0s. */
  constructor(scenario: Scenario, job: ScenarioJob, startAt: number, eventStartAt = startAt) {
    this.#eventStartAt = eventStartAt;
    this.job = job;
    this.#startAt = startAt;
    this.#durationMs = scenario.durationMs;
    this.#compared = scenario.expectations.some(
      (each) => each.kind === "sameWindows" && jobsIn(each).includes(job.name),
    );
    for (const each of scenario.expectations)
      if (each.job === job && each.kind === "fires") this.#unmet.add(each.claim);
  }

  moved(time: number, to: number): void {
    const [at, watermark] = [time - this.#startAt, to - this.#eventStartAt];
    const last = this.moves.at(-1);
    if (at <= this.#durationMs && (last === undefined || watermark > last.watermark))
      this.moves.push({ at, watermark });
  }

  status(time: number, partition: number, idle: boolean): void {
    if (idle === this.#idle.has(partition)) return;
    if (!this.#idle.delete(partition)) this.#idle.add(partition);
    this.statuses.push({ at: time - this.#startAt, partition, idle });
  }

  sample(time: number, subtasks: readonly SubtaskView[]): void {
    for (const { partition, idle } of subtasks) this.status(time, partition, idle);
    const { reason, holder } = explainWait(subtasks);
    const last = this.waits.at(-1);
    if (last?.reason === reason && last.holder === holder) return;
    this.waits.push({ at: time - this.#startAt, reason, holder });
  }

  /** Takes what a job of Slackwater's emits. */
  emitted(time: number, output: Output): void {
    if (output.type === "window") {
      const { key, start, end, count, values } = output;
      this.fired({ at: time, key, start, end, count, values: this.#compared ? valuesOf(values) : {} });
    } else this.tally(output.type, time, output.type === "late" ? `from ${output.key}` : output.reason);
  }

  tally(kind: "late" | "rejected", time: number, detail: string): void {
    const at = time - this.#startAt;
    if (at < 0 || at > this.#durationMs) return;
    this[kind].count++;
    this[kind].first ??= { at, detail };
  }

  fired(seen: SeenWindow): void {
    const start = seen.start === null ? null : seen.start - this.#eventStartAt;
    const window = { ...seen, at: seen.at - this.#startAt, start, end: seen.end - this.#eventStartAt };
    // A window that the warm-up fired is no part of the scenario.
    if (window.at < 0 || window.at > this.#durationMs) return;
    this.lastWindow = window;
    for (const claim of this.#unmet) {
      if (!concerns(claim, window)) continue;
      const met = (claim.count ?? window.count) === window.count;
      if (met || !this.sightings.has(claim)) this.sightings.set(claim, window);
      if (met) this.#unmet.delete(claim);
    }
    if (this.#compared && this.windows.push(window) > mostWindowsKept) {
      const limit = counted(mostWindowsKept, "window");
      throw new SlackwaterError("usage", `sameWindows compares at most ${limit}; shorten the scenario or its fleet`);
    }
  }
}
