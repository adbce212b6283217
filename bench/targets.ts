import { median, medianRate, type Results, type Throughput } from "./results.ts";
import { type ShapeName, shapes } from "./shapes.ts";

export interface Comparison {
  name: ShapeName;
  title: string;
  own: Throughput;
  /** The peer with most records per CPU-second. */
  best: Throughput;
  ratio: number;
}

export const comparisonsOf = ({ throughput }: Results): Comparison[] =>
  (Object.keys(shapes) as ShapeName[]).flatMap((name) => {
    const [own, ...peers] = throughput?.[name] ?? [];
    const [best] = peers.toSorted((one, other) => medianRate(other) - medianRate(one));
    if (own === undefined || best === undefined) return [];
    return [{ name, title: shapes[name].title, own, best, ratio: medianRate(own) / medianRate(best) }];
  });

/** The multiples of the best peer's rate that a shape must reach, and aims for. */
const rateTargets = (name: ShapeName): [must: number, goal: number] => (name === "first" ? [3, 5] : [2, 3]);

const verdict = (must: boolean, goal = false): string => (!must ? "**missed**" : goal ? "met, goal too" : "met");

export const rateVerdict = ({ name, ratio }: Comparison): string =>
  verdict(ratio >= rateTargets(name)[0], ratio >= rateTargets(name)[1]);

/** Rounded down, so that a miss never reads as the target itself. */
export const times = (ratio: number): string => `${(Math.floor(ratio * 10) / 10).toFixed(1)}×`;

const share = (ratio: number): string => (Math.ceil(ratio * 100) / 100).toFixed(2);

/** A row for each target that has been measured: the measure, what it must reach, the goal, the figure, the verdict. */
export function targetRows(results: Results): string[][] {
  const rows: string[][] = [];
  const comparisons = comparisonsOf(results);
  const first = comparisons.find(({ name }) => name === "first");
  const others = comparisons.filter((each) => each !== first).sort((one, other) => one.ratio - other.ratio);
  const [worst, best] = [others[0], others.at(-1)];
  if (first !== undefined) {
    rows.push(["Records per CPU-second, first job", "3× the best peer", "5×", times(first.ratio), rateVerdict(first)]);
  }
  if (worst !== undefined && best !== undefined) {
    const missed = others.filter(({ name, ratio }) => ratio < rateTargets(name)[0]).length;
    const result = `${rateVerdict(worst)}${missed > 0 ? ` on ${missed} of ${others.length}` : ""}`;
    rows.push([
      "The same, other shapes",
      "2× the best peer",
      "3×",
      `${times(worst.ratio)} to ${times(best.ratio)}`,
      result,
    ]);
  }
  if (first !== undefined) {
    const nearlyAsFast = (results.throughput?.first ?? [])
      .slice(1)
      .filter((peer) => medianRate(peer) >= 0.9 * medianRate(first.best));
    const ratio = first.own.peakResidentBytes / Math.min(...nearlyAsFast.map((peer) => peer.peakResidentBytes));
    rows.push([
      "Peak resident memory",
      "1/2 of the best peer's",
      "1/4",
      share(ratio),
      verdict(ratio <= 0.5, ratio <= 0.25),
    ]);
  }
  if (results.latency !== undefined) {
    const [own = 0, flink = 0, loose = 0] = results.latency.map(({ runs }) => median(runs.map(({ p99Ms }) => p99Ms)));
    const figure = `${share(own / flink)}; ${share(own / loose)} of at-least-once`;
    const result = verdict(own <= flink / 2, own < loose);
    rows.push(["p99 delay of a result", "1/2 of Flink's", "under Flink's at-least-once", figure, result]);
  }
  if (results.launch !== undefined) {
    const [own = 0, flink = 0] = results.launch.map(({ firstResultSeconds }) => median(firstResultSeconds));
    const result = verdict(own <= flink / 4, own <= flink / 10);
    rows.push(["Launch to first result", "1/4 of Flink's", "1/10", share(own / flink), result]);
  }
  if (results.idle !== undefined) {
    const idle = median(results.idle);
    rows.push(["An idle member", "under 1% of a core", "", `${(100 * idle).toFixed(1)}%`, verdict(idle < 0.01)]);
  }
  return rows;
}
