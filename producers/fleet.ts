import { SlackwaterError } from "../src/errors.ts";
import { FaultChain, hits, type Report, type Stage, viewOf } from "./fault-chain.ts";
import type { ActiveFault, Fault, FaultFilter, Target } from "./faults.ts";
import { type Flight, flightAt } from "./flight.ts";
import { keyOf, partitionOf, strideFor, uavOf } from "./placement.ts";
import { subSeed } from "./random.ts";
import type { FleetSettings } from "./settings.ts";
import { telemetryJson } from "./telemetry.ts";

export interface FleetMessage {
  partition: number;
  key: string;
  /** JSON in ASCII, unless a fault has malformed it. */
  value: string;
  /** When it is due at the topic, in epoch ms. */
  at: number;
}

interface UavSnapshot extends Flight {
  key: string;
  partition: number;
  faulted: boolean;
}

export interface FleetSnapshot {
  now: number;
  startedAt: number;
  uavCount: number;
  partitions: number;
  rate: number;
  seed: number;
  uavsByPartition: number[];
  /** Every UAV. Of a fleet that is larger than asked for: an even sample, and those that a fault names. */
  uavs: UavSnapshot[];
  faults: ActiveFault[];
}

/** The ways in which a value is malformed, taken in turn. No job can read an event time from any of them. */
const corruptions: ((value: string) => string)[] = [
  (value) => value.slice(0, value.length / 2),
  (value) => value.replace(/"ts":-?\d+,/, ""),
  (value) => value.replace(/"ts":-?\d+/, '"ts":"no fix"'),
  () => "$GPGGA,,,,,,0,00,,,M,,M,,*66",
];

/**
 * A seeded fleet of UAVs that report in turn, evenly spaced. It has no clock: it is handed `now`, in epoch ms, and
 * returns what is due. What it sends depends on its settings and faults alone, never on how often it is asked.
 */
export class Fleet {
  readonly settings: FleetSettings;
  /** Messages handed out so far, by partition. */
  readonly produced: number[] = [];
  readonly #startAt: number;
  readonly #clocksBehindMs: number;
  readonly #stride: number;
  readonly #chain: FaultChain;
  #partitions = 0;
  #reports = 0;

  /** Every UAV's clock runs `clocksBehindMs` behind the times that the fleet is handed. */
  constructor(settings: FleetSettings, startAt: number, clocksBehindMs = 0) {
    this.#clocksBehindMs = clocksBehindMs;
    this.settings = settings;
    this.#startAt = startAt;
    this.#stride = strideFor(settings.uavs);
    this.#chain = new FaultChain(subSeed(settings.seed, -1));
    this.spreadOver(settings.partitions);
  }

  get partitions(): number {
    return this.#partitions;
  }

  /** Reports lost so far because faults held too many. */
  get overflowed(): number {
    return this.#chain.overflowed;
  }

  /** Nothing is due before this. */
  get nextAt(): number {
    return Math.min(this.#nextReportAt, this.#chain.nextReleaseAt);
  }

  /** Places the UAVs afresh, as a keyed producer does when its topic gains partitions. */
  spreadOver(partitions: number): void {
    this.#partitions = partitions;
    while (this.produced.length < partitions) this.produced.push(0);
  }

  /** The messages due before `now`, in order. After `most` reports it stops short, and `nextAt` stays below `now`. */
  due(now: number, most = Number.POSITIVE_INFINITY): FleetMessage[] {
    const messages: FleetMessage[] = [];
    for (let done = 0; done < most; done++) {
      const [reportAt, releaseAt] = [this.#nextReportAt, this.#chain.nextReleaseAt];
      if (Math.min(reportAt, releaseAt) >= now) break;
      // A backlog goes out before the report of the same moment, which keeps its link in order.
      const report = releaseAt <= reportAt ? this.#chain.release(releaseAt) : this.#chain.pass(this.#take(reportAt));
      if (report !== null) messages.push(this.#messageOf(report));
    }
    this.#chain.forgetBefore(Math.min(now, this.nextAt));
    return messages;
  }

  inject(fault: Fault, now: number): ActiveFault {
    return viewOf(this.#chain.add(fault, this.#resolve(fault), now));
  }

  /** Ends the matching faults and returns them. A partition takes in the faults on its UAVs. */
  heal({ fault, partition, key }: FaultFilter, now: number): ActiveFault[] {
    const uav = this.#resolve({ partition, key });
    const healed = this.#chain
      .activeAt(now)
      .filter((stage) => (fault ?? stage.fault.fault) === stage.fault.fault && (uav ?? stage.uav) === stage.uav)
      .filter((stage) => partition === undefined || partition === this.#partitionHit(stage));
    for (const stage of healed) stage.until = Math.max(now, stage.since);
    return healed.map(viewOf);
  }

  faults(now: number): ActiveFault[] {
    return this.#chain.activeAt(now).map(viewOf);
  }

  /** The partition that a target lies on; `undefined` for the whole fleet. */
  partitionOf({ partition, key }: Target): number | undefined {
    return key === undefined ? partition : this.#placeOf(uavOf(key, this.settings.uavs));
  }

  snapshot(now: number, mostUavs = 10_000): FleetSnapshot {
    const { uavs: uavCount, rate, seed } = this.settings;
    const stages = this.#chain.activeAt(now);
    const partitions = this.#partitions;
    const length = Math.min(uavCount, mostUavs);
    const sample = Array.from({ length }, (_, index) => Math.floor((index * uavCount) / length));
    const shown = new Set([...sample, ...stages.flatMap(({ uav }) => uav ?? [])]);
    const uavs = [...Uint32Array.from(shown).sort()].map((uav) => {
      const partition = this.#placeOf(uav);
      const faulted = stages.some((stage) => hits(stage, uav, partition));
      return { key: keyOf(uav), partition, faulted, ...this.#flightOf(uav, now) };
    });
    const uavsByPartition = Array.from(
      { length: partitions },
      (_, index) => Math.ceil((uavCount - index) / partitions) || 0,
    );
    return {
      now,
      startedAt: this.#startAt,
      uavCount,
      partitions,
      rate,
      seed,
      uavsByPartition,
      uavs,
      faults: stages.map(viewOf),
    };
  }

  get #nextReportAt(): number {
    return this.#startAt + Math.floor((this.#reports * 1000) / (this.settings.rate * this.settings.uavs));
  }

  #take(at: number): Report {
    const { uavs } = this.settings;
    const uav = ((this.#reports % uavs) * this.#stride) % uavs;
    const seq = Math.floor(this.#reports++ / uavs);
    return { uav, partition: this.#placeOf(uav), seq, takenAt: at, ts: at, at, malformed: false };
  }

  #messageOf({ uav, partition, seq, takenAt, ts, at, malformed }: Report): FleetMessage {
    const key = keyOf(uav);
    const value = telemetryJson(key, ts - this.#clocksBehindMs, seq, this.#flightOf(uav, takenAt));
    (this.produced[partition] as number)++;
    const corrupt = malformed ? corruptions[(uav + seq) % corruptions.length] : undefined;
    return { partition, key, value: corrupt?.(value) ?? value, at };
  }

  #flightOf(uav: number, time: number): Flight {
    return flightAt(subSeed(this.settings.seed, uav), Math.max(0, time - this.#startAt));
  }

  #placeOf(uav: number): number {
    return partitionOf(uav, this.settings.uavs, this.#partitions);
  }

  #partitionHit({ uav, fault }: Stage): number | undefined {
    return uav === undefined ? fault.partition : this.#placeOf(uav);
  }

  /** Returns the UAV that a target names, if any. Throws if the target does not exist. */
  #resolve({ partition, key }: Target): number | undefined {
    if (partition !== undefined && partition >= this.#partitions) {
      throw new SlackwaterError("usage", `there is no partition ${partition}; the last is ${this.#partitions - 1}`);
    }
    return key === undefined ? undefined : uavOf(key, this.settings.uavs);
  }
}
