import picocolors from "picocolors";
import { counted, printable } from "../../src/text.ts";
import type { Verdict } from "./check.ts";

export interface ScenarioResult {
  name: string;
  file: string;
  mode: "virtual" | "live";
  /** With the file, this reproduces the run. */
  seed: number;
  /** Wall-clock time. */
  tookMs: number;
  verdicts: Verdict[];
}

export const countOf = (results: ScenarioResult[], status: Verdict["status"]): number =>
  results.flatMap(({ verdicts }) => verdicts).filter((verdict) => verdict.status === status).length;

export function formatResult({ name, mode, seed, verdicts }: ScenarioResult, colour: boolean): string {
  const { bold, dim, green, red, yellow } = picocolors.createColors(colour);
  const marks = { passed: green("pass"), failed: red("FAIL"), skipped: yellow("skip") };
  const lines = verdicts.flatMap(({ job, expectation, location, status, details }) => {
    const line = `  ${marks[status]}  ${printable(`${job} ${expectation}`)}`;
    if (status === "failed")
      return [line, ...[...details, `See ${location}`].map((each) => `        ${printable(each)}`)];
    return details.length === 0 ? line : `${line}. ${dim(printable(details.join(" ")))}`;
  });
  const heading = `${bold(printable(name))} ${dim(`(${mode === "live" ? "live" : "virtual time"}, seed ${seed})`)}`;
  return [heading, ...lines, ""].join("\n");
}

export function formatSummary(results: ScenarioResult[]): string {
  const counts = (["passed", "failed", "skipped"] as const)
    .filter((status) => status === "passed" || countOf(results, status) > 0)
    .map((status) => `${countOf(results, status)} ${status}`);
  return `${counted(results.length, "scenario")}: ${counts.join(", ")}`;
}
