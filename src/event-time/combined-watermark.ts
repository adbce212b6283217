import type { Progress } from "./subtask.ts";
import { higher, isAbove, lower, type Watermark } from "./watermark.ts";

export interface Input extends Progress {
  /** Whether the subtask takes part in the minimum. */
  counted: boolean;
}

export interface CombinedState {
  value: Watermark;
  candidate: Watermark;
  inputs: Input[];
}

/**
 * The minimum over the counted subtasks, which never goes back: Flink's `StatusWatermarkValve`.
 * Flink's rules give the `candidate`. The caller moves the `value` to it: at once when all input has been seen, or
 * after checking that no unread record would turn late.
 */
export class CombinedWatermark {
  readonly #inputs: Input[];
  #value: Watermark;
  #candidate: Watermark;
  #driftedAt: number | null = null;

  constructor(restored: CombinedState = { value: null, candidate: null, inputs: [] }) {
    this.#inputs = restored.inputs.map(({ watermark, idle, counted }) => ({ watermark, idle, counted }));
    this.#value = restored.value;
    this.#candidate = restored.candidate;
  }

  get value(): Watermark {
    return this.#value;
  }

  get candidate(): Watermark {
    return this.#candidate;
  }

  get inputs(): readonly Readonly<Input>[] {
    return this.#inputs;
  }

  get allIdle(): boolean {
    return this.#inputs.every((input) => input.idle);
  }

  /** A new subtask starts counted and with no watermark, so it holds time until it is heard from or idle. */
  growTo(subtasks: number): void {
    while (this.#inputs.length < subtasks) {
      this.#inputs.push({ watermark: null, idle: false, counted: true });
      this.#candidate = this.#value;
      this.#driftedAt = null;
    }
  }

  update(partition: number, { watermark, idle }: Progress): void {
    this.growTo(partition + 1);
    const input = this.#inputs[partition] as Input;
    const wasCounted = input.counted;
    const wasAhead = wasCounted && isAbove(input.watermark, this.#candidate);
    input.watermark = watermark;
    input.idle = idle;
    input.counted = !idle && (wasCounted || !isAbove(this.#value, watermark));
    if (!idle) this.#driftedAt = null;
    // Another subtask holds the minimum, and still does.
    if (wasAhead) return;

    let minimum: Watermark | undefined;
    for (const { counted, watermark } of this.#inputs) {
      if (counted) minimum = minimum === undefined ? watermark : lower(minimum, watermark);
    }
    if (minimum !== undefined) this.#candidate = higher(this.#value, minimum);
    // The last one out was not behind, so the result should not depend on the order in which they went idle.
    else if (wasCounted && this.allIdle) {
      this.#candidate = this.#inputs.reduce((high, { watermark }) => higher(high, watermark), this.#candidate);
    }
  }

  /** While every subtask is idle, moves the candidate on by the time since the last call. */
  drift(now: number): void {
    if (this.#candidate === null || !this.allIdle) return;
    this.#candidate += Math.max(0, now - (this.#driftedAt ?? now));
    this.#driftedAt = now;
  }

  /** Moves towards `limit`, but never past the candidate. Returns whether it moved. */
  advance(limit: Watermark = this.#candidate): boolean {
    const next = lower(limit, this.#candidate);
    if (!isAbove(next, this.#value)) return false;
    this.#value = next;
    return true;
  }
}
