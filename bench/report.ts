import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chartOf } from "./chart.ts";
import { root } from "./contenders.ts";
import { median, medianRate, type Results, type Run, rateOf, sum, type Throughput } from "./results.ts";
import { comparisonsOf, rateVerdict, targetRows, times } from "./targets.ts";

const whole = (value: number): string => Math.round(value).toLocaleString("en-US");
const millions = (rate: number): string => (rate / 1e6).toFixed(2);
const mebibytes = (bytes: number): string => whole(bytes / 2 ** 20);
const medianOf = <Item>(items: Item[], value: (item: Item) => number): number => median(items.map(value));
const wallRate = ({ records, wallSeconds }: Run): number => records / wallSeconds;

function spread(values: number[], text: (value: number) => string): string {
  return `${text(median(values))} (${text(Math.min(...values))}–${text(Math.max(...values))})`;
}

const rates = ({ runs }: Throughput): string => spread(runs.map(rateOf), millions);

/** The broker's CPU-seconds for each million records. */
const brokerCost = ({ runs }: Throughput): number =>
  medianOf(runs, (run) => (1e6 * run.brokerCpuSeconds) / run.records);

function table(header: string[], rows: string[][] = []): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** What 10 million records a second would take, at the rate of each measured group of four. */
function millionUavs({ scaling }: Results): string {
  const rows = scaling
    ?.filter(({ members }) => members === 4)
    .map((group) => [
      `${whole(group.keys)} keys, ${group.partitions} partitions`,
      (1e7 / medianRate(group)).toFixed(1),
      (10 * brokerCost(group)).toFixed(1),
    ]);
  return table(["At the rate of four members on", "Slackwater cores", "Broker cores to serve them"], rows);
}

/** Each takes the place of what stands between the comments that bear its name. */
const blocks: Record<string, (results: Results) => string> = {
  machine: ({ machine = "" }) => machine,
  targets: (results) => table(["Measure", "Must reach", "Goal", "Measured", "Target"], targetRows(results)),
  first: ({ throughput: { first = [] } = {} }) =>
    table(
      [
        "Contender",
        "Million records per CPU-second",
        "Slackwater's lead",
        "The same, cold",
        "Seconds a run",
        "Broker CPU-seconds a run",
        "Peak MiB",
        "Heap MiB",
      ],
      first.map((each, index) => [
        each.title,
        rates(each),
        index === 0 ? "" : times(medianRate(first[0] as Throughput) / medianRate(each)),
        millions(rateOf(each.warmUp)),
        medianOf(each.runs, (run) => run.wallSeconds).toFixed(1),
        medianOf(each.runs, (run) => run.brokerCpuSeconds).toFixed(1),
        mebibytes(each.peakResidentBytes),
        String(each.heapMb ?? "default"),
      ]),
    ),
  shapes: (results) =>
    table(
      [
        "Shape",
        "Records a run",
        "Slackwater",
        "Flink",
        "Ratio",
        "Target",
        "Broker CPU-seconds a million: Slackwater, Flink",
      ],
      comparisonsOf(results)
        .filter(({ name }) => name !== "first")
        .map((each) => [
          each.title,
          whole(each.own.runs[0]?.records ?? 0),
          rates(each.own),
          rates(each.best),
          times(each.ratio),
          rateVerdict(each),
          [each.own, each.best].map((side) => brokerCost(side).toFixed(2)).join(", "),
        ]),
    ),
  latency: ({ latency }) =>
    table(
      ["Contender", "p50, ms", "p99, ms", "Windows a run", "CPU, % of a core"],
      latency?.map(({ title, runs }) => [
        title,
        spread(
          runs.map((run) => run.p50Ms),
          whole,
        ),
        spread(
          runs.map((run) => run.p99Ms),
          whole,
        ),
        whole(medianOf(runs, (run) => run.windows)),
        whole(100 * medianOf(runs, (run) => run.cpuShare)),
      ]),
    ),
  launch: ({ launch }) =>
    table(
      ["Contender", "Seconds to the first results"],
      launch?.map(({ title, firstResultSeconds }) => [title, spread(firstResultSeconds, (value) => value.toFixed(2))]),
    ),
  scaling: ({ scaling }) =>
    table(
      [
        "Keys",
        "Partitions",
        "Members",
        "Million records per CPU-second",
        "Million records a second",
        "Commits a million records",
        "Mean commit, ms",
        "Peak MiB a member",
      ],
      scaling?.map((each) => [
        ...[each.keys, each.partitions, each.members].map(whole),
        rates(each),
        millions(medianOf(each.runs, wallRate)),
        whole((1e6 * each.commits) / sum(each.runs.map((run) => run.records))),
        whole((1000 * each.commitSeconds) / each.commits),
        mebibytes(each.peakResidentBytes / each.members),
      ]),
    ),
  million: millionUavs,
  commands: ({ commands }) =>
    table(
      ["Command", "Records", "Seconds", "CPU-seconds", "Peak MiB"],
      commands?.flatMap(({ title, sizes }) =>
        sizes.map(({ records, runs }, index) => [
          index === 0 ? title : "",
          whole(records),
          medianOf(runs, (run) => run.wallSeconds).toFixed(2),
          medianOf(runs, (run) => run.cpuSeconds).toFixed(2),
          mebibytes(medianOf(runs, (run) => run.peakResidentBytes)),
        ]),
      ),
    ),
};

/** Prints every table that has figures, and puts them and the chart into the docs. */
export function writeReport(results: Results, { intoDocs }: { intoDocs: boolean }): void {
  const texts = Object.values(blocks).map((block) => block(results));
  console.log(texts.filter((text) => !text.endsWith("--- |")).join("\n\n"));
  if (!intoDocs) return;
  const page = join(root, "docs/performance.md");
  const filled = readFileSync(page, "utf8").replace(
    /<!-- (\w+) -->\n[\s\S]*?<!-- \/\1 -->/g,
    (_, name) => `<!-- ${name} -->\n${blocks[name]?.(results)}\n<!-- /${name} -->`,
  );
  writeFileSync(page, filled);
  writeFileSync(join(root, "docs/performance.svg"), chartOf(results));
}
