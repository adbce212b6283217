import FlatQueue from "flatqueue";
import { SlackwaterError } from "../src/errors.ts";
import { counted } from "../src/text.ts";
import { type ActiveFault, defaultAmountsMs, type Fault, faultKinds } from "./faults.ts";
import { draw } from "./random.ts";

/** One report on its way from a UAV to the topic. */
export interface Report {
  uav: number;
  partition: number;
  seq: number;
  takenAt: number;
  /** What the UAV's clock showed. */
  ts: number;
  /** When it moves on: `takenAt`, unless a fault has held it. */
  at: number;
  malformed: boolean;
}

export interface Stage {
  readonly fault: Fault;
  /** The UAV that the fault's key names. */
  readonly uav: number | undefined;
  readonly since: number;
  until: number;
  readonly held: FlatQueue<Report>;
  taken: number;
  overflowed: number;
}

export const mostFaults = 256;
export const mostHeldReports = 1_000_000;

export const overflowText = `faults can hold back at most ${counted(mostHeldReports, "report")}`;

export const hits = (stage: Stage, uav: number, partition: number): boolean =>
  (stage.uav ?? uav) === uav && (stage.fault.partition ?? partition) === partition;

export const viewOf = ({
  fault: { fault, partition, key, by },
  since,
  until,
  held,
  overflowed,
}: Stage): ActiveFault => ({
  fault,
  partition,
  key,
  byMs: by,
  since,
  until: Number.isFinite(until) ? until : null,
  held: held.length,
  overflowed,
});

/** A fault that ends lets go of all that it holds. */
const releaseAt = ({ held, until }: Stage): number =>
  held.length === 0 ? Number.POSITIVE_INFINITY : Math.min((held.peek() as Report).at, until);

/**
 * The faults between the UAVs and the topic. A report passes each one that is aimed at it, and is changed, held or
 * lost there. Faults act by the report's own time, so they hit the same reports however late those are worked out.
 */
export class FaultChain {
  /** Reports lost so far because too many were held. */
  overflowed = 0;
  readonly #seed: number;
  #stages: Stage[] = [];
  #held = 0;

  constructor(seed: number) {
    this.#seed = seed;
  }

  activeAt(now: number): Stage[] {
    return this.#stages.filter(({ until }) => now < until);
  }

  /** When the next held report moves on; infinite if none will. */
  get nextReleaseAt(): number {
    let next = Number.POSITIVE_INFINITY;
    if (this.#held > 0) for (const stage of this.#stages) next = Math.min(next, releaseAt(stage));
    return next;
  }

  /** The same fault on the same target replaces the earlier one, or extends it if the amount is the same too. */
  add(given: Fault, uav: number | undefined, now: number): Stage {
    const fault = { ...given, by: given.by ?? defaultAmountsMs[given.fault] };
    const until = now + (fault.for ?? Number.POSITIVE_INFINITY);
    const active = this.activeAt(now);
    const same = active.find(
      (stage) => stage.fault.fault === fault.fault && stage.uav === uav && stage.fault.partition === fault.partition,
    );
    if (same !== undefined && same.fault.by === fault.by) return Object.assign(same, { until });
    if (same !== undefined) same.until = now;
    else if (active.length >= mostFaults) {
      throw new SlackwaterError(
        "usage",
        `at most ${mostFaults} faults can be active; heal some, or aim at a partition`,
      );
    }
    const stage = { fault, uav, since: now, until, held: new FlatQueue<Report>(), taken: 0, overflowed: 0 };
    this.#stages.push(stage);
    this.#stages.sort((one, other) => faultKinds.indexOf(one.fault.fault) - faultKinds.indexOf(other.fault.fault));
    return stage;
  }

  /** Drops the faults that can do nothing from `time` on. */
  forgetBefore(time: number): void {
    this.#stages = this.#stages.filter(({ until, held }) => time < until || held.length > 0);
  }

  /** Returns the report if it gets through now. */
  pass(report: Report, from = 0): Report | null {
    for (let index = from; index < this.#stages.length; index++) {
      const stage = this.#stages[index] as Stage;
      if (report.at < stage.since || report.at >= stage.until || !hits(stage, report.uav, report.partition)) continue;
      const { fault, by = 0 } = stage.fault;
      if (fault === "frozen-clock") report.ts = Math.min(report.ts, stage.since);
      else if (fault === "clock-skew") report.ts += by;
      else if (fault === "malformed") report.malformed = true;
      else {
        if (fault !== "silence") this.#hold(stage, report, by);
        return null;
      }
    }
    return report;
  }

  /** Moves on a report that is held until `at`, which is `nextReleaseAt`. Returns it if it gets through. */
  release(at: number): Report | null {
    const index = this.#stages.findIndex((stage) => releaseAt(stage) === at);
    const report = (this.#stages[index] as Stage).held.pop() as Report;
    this.#held--;
    report.at = at;
    return this.pass(report, index + 1);
  }

  #hold(stage: Stage, report: Report, byMs: number): void {
    if (this.#held >= mostHeldReports) {
      stage.overflowed++;
      this.overflowed++;
      return;
    }
    const { fault } = stage.fault;
    const turn = stage.taken++;
    if (fault === "disorder") report.at += Math.floor(draw(this.#seed, turn, 0, byMs + 1));
    else report.at += fault === "delay" ? byMs : Number.POSITIVE_INFINITY;
    stage.held.push(report, fault === "disorder" ? report.at : turn);
    this.#held++;
  }
}
