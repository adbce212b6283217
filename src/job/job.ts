import type { Aggregate } from "../event-time/aggregate.ts";
import type { Decoder } from "../records/decoder.ts";
import type { JobSettings } from "./settings.ts";

/** Everything that defines a job's results, wherever it runs. */
export interface Job<Value = unknown, Accumulator = unknown, Result = unknown> {
  settings: JobSettings;
  createDecoder(): Decoder<Value>;
  aggregate: Aggregate<Value, Accumulator, Result>;
  /** What gives stored state its meaning, by setting name. A job cannot restart on state stored under other values. */
  identity: Record<string, string>;
}
