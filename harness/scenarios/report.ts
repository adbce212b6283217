import { html } from "hono/html";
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

/** XML 1.0 has no way to write control characters, lone surrogates or the last two of the basic plane. */
const xmlText = (text: string): string => printable(text.toWellFormed()).replace(/[\ufffe\uffff]/g, "\ufffd");

function testCase(suite: ScenarioResult, { job, expectation, location, status, details }: Verdict) {
  const message = xmlText(details[0] ?? "");
  const text = [...details, location].map(xmlText).join("\n");
  const outcome = {
    passed: "",
    failed: html`<failure message="${message}">${text}</failure>`,
    skipped: html`<skipped message="${message}"/>`,
  }[status];
  const [name, classname, file] = [`${job} ${expectation}`, suite.name, suite.file].map(xmlText);
  return html`    <testcase name="${name}" classname="${classname}" file="${file}">${outcome}</testcase>\n`;
}

function totals(results: ScenarioResult[]) {
  const tests = results.reduce((sum, { verdicts }) => sum + verdicts.length, 0);
  const seconds = results.reduce((sum, { tookMs }) => sum + tookMs, 0) / 1000;
  return html`tests="${tests}" failures="${countOf(results, "failed")}" errors="0" skipped="${countOf(results, "skipped")}" time="${seconds}"`;
}

/** A suite for each scenario, and a test case for each expectation of each job. */
export function formatJunit(results: ScenarioResult[]): string {
  const suites = results.map((result) => {
    const cases = result.verdicts.map((verdict) => testCase(result, verdict));
    return html`  <testsuite name="${xmlText(result.name)}" ${totals([result])}>\n${cases}  </testsuite>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n${html`<testsuites name="slackwater" ${totals(results)}>\n${suites}</testsuites>`}\n`;
}
