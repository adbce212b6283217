import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { replayFile } from "../replay/support.ts";

const cases = process.env.SLACKWATER_TEST_CASES ?? join(import.meta.dirname, "cases");

const fieldsCompared = {
  watermarks: ["at", "watermark"],
  statuses: ["at", "partition", "idle"],
  windows: ["at", "key", "start", "end", "count", "sum", "min", "max"],
};

const inAnyOrder = (outcome) => ({
  ...Object.fromEntries(
    Object.entries(fieldsCompared).map(([list, fields]) => [
      list,
      outcome[list].map((item) => JSON.stringify(item, fields)).sort(),
    ]),
  ),
  late: outcome.late.toSorted((one, other) => one - other),
});

describe("replay gives Flink's watermarks, idle marks, windows and late records", () => {
  it.each(readdirSync(cases))("in case %s", async (name) => {
    const read = (file) => JSON.parse(readFileSync(join(cases, name, file), "utf8"));
    const { partitions, until, window, idleness, ...durations } = read("job.json");
    const { of } = await replayFile(join(cases, name, "input.jsonl"), {
      arrival: "at",
      partitionField: "partition",
      partitions,
      until,
      job: {
        window: `${window.kind}:${window.size ?? window.gap}ms${window.slide ? `/${window.slide}ms` : ""}`,
        aggregate: "sum:altM,min:altM,max:altM",
        outOfOrderness: `${durations.outOfOrderness}ms`,
        idleness: idleness === null ? "off" : `${idleness}ms`,
        allowedLateness: `${durations.allowedLateness}ms`,
        watermarkInterval: `${durations.watermarkInterval}ms`,
      },
    });
    const ours = {
      watermarks: of("watermark"),
      statuses: of("status"),
      windows: of("window").map((result) => ({ ...result, ...result.values.altM, at: result.firedAt })),
      late: of("late").map(({ line }) => line),
    };
    expect(inAnyOrder(ours)).toEqual(inAnyOrder(read("expected.json")));
  });
});
