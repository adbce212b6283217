import { expect, test } from "vitest";
import { loadShipped } from "../../../harness/scenarios/catalogue.ts";
import { Fleet } from "../../../producers/fleet.ts";
import { runCli } from "../../support/index.ts";

const startAt = Date.UTC(2025, 0);

/** What `doctor` finds in the records of a shipped scenario, given their partitions and arrivals. */
async function causesIn(name) {
  const { fleet: settings, faults, durationMs } = loadShipped(name);
  const fleet = new Fleet(settings, startAt);
  for (const fault of faults) fleet.inject(fault, startAt + fault.at);
  const until = startAt + durationMs;
  const input = fleet
    .due(until)
    .map(({ value, partition, at }) => `${JSON.stringify({ ...JSON.parse(value), partition, at })}\n`)
    .join("");
  const flags = ["--partition-field", "partition", "--partitions", settings.partitions, "--arrival", "at"];
  const { stdout, stderr } = await runCli(["doctor", "-", ...flags, "--until", until, "--format", "json"], { input });
  return JSON.parse(stdout || stderr).findings.map(({ cause }) => cause);
}

test.each([
  "key-offline",
  "silent-partition",
  "empty-partition",
  "all-silent",
  "late-after-resume",
  "lagging-partition",
  "frozen-timestamps",
  "clock-skew",
  "future-timestamp",
  "disorder",
])("doctor names %s, and nothing else, in the scenario of that name", async (name) => {
  expect(await causesIn(name)).toEqual([name]);
});

test("doctor finds nothing in the scenario that has no fault", async () => {
  expect(await causesIn("one-key")).toEqual([]);
});
