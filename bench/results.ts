import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { ShapeName } from "./shapes.ts";

export interface Run {
  records: number;
  cpuSeconds: number;
  wallSeconds: number;
  brokerCpuSeconds: number;
}

export interface Throughput {
  title: string;
  heapMb?: number;
  /** From launch to the end of the warm-up records. */
  warmUp: Run;
  runs: Run[];
  peakResidentBytes: number;
}

export interface Latency {
  title: string;
  runs: { windows: number; p50Ms: number; p99Ms: number; cpuShare: number }[];
}

export interface Launch {
  title: string;
  firstResultSeconds: number[];
}

export interface Scaling extends Throughput {
  keys: number;
  partitions: number;
  members: number;
  commits: number;
  commitSeconds: number;
}

export interface CommandRun {
  cpuSeconds: number;
  wallSeconds: number;
  peakResidentBytes: number;
}

export interface CommandTiming {
  title: string;
  sizes: { records: number; runs: CommandRun[] }[];
}

export interface Results {
  machine?: string;
  /** Slackwater comes first in each list. */
  throughput?: Partial<Record<ShapeName, Throughput[]>>;
  latency?: Latency[];
  launch?: Launch[];
  /** Shares of one core. */
  idle?: number[];
  scaling?: Scaling[];
  commands?: CommandTiming[];
}

export const loadResults = (path: string): Results => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {});

export function saveResults(path: string, results: Results): void {
  const rounded = (_: string, value: unknown) =>
    typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;
  writeFileSync(path, `${JSON.stringify(results, rounded, 2)}\n`);
}

/** By nearest rank. */
export const quantile = (values: number[], share: number): number =>
  values.toSorted((one, other) => one - other)[Math.ceil(share * values.length) - 1] ?? Number.NaN;

export const median = (values: number[]): number => quantile(values, 0.5);

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const rateOf = ({ records, cpuSeconds }: Run): number => records / cpuSeconds;

/** Records per CPU-second. */
export const medianRate = ({ runs }: Throughput): number => median(runs.map(rateOf));
