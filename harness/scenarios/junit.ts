import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { html } from "hono/html";
import { messageOf, SlackwaterError } from "../../src/errors.ts";
import { printable } from "../../src/text.ts";
import type { Verdict } from "./check.ts";
import { countOf, type ScenarioResult } from "./report.ts";
import { yamlEnding } from "./scenario.ts";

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
function suitesOf(results: ScenarioResult[]) {
  const suites = results.map((result) => {
    const cases = result.verdicts.map((verdict) => testCase(result, verdict));
    return html`  <testsuite name="${xmlText(result.name)}" ${totals([result])}>\n${cases}  </testsuite>\n`;
  });
  return html`<testsuites name="slackwater" ${totals(results)}>\n${suites}</testsuites>`;
}

const unfinished = `<testsuites name="slackwater" tests="1" failures="0" errors="1">
  <testsuite name="slackwater" tests="1" failures="0" errors="1" skipped="0">
    <testcase name="the run finishes" classname="slackwater"><error message="It was cut short; see its log."/></testcase>
  </testsuite>
</testsuites>`;

/**
 * Returns the function that writes the report. Until it is called the file says that the run did not finish, so a bad
 * path shows before the wait, and an earlier report never stands for a run that was cut short.
 */
export function openJunit(path: string): (results: ScenarioResult[]) => void {
  if (yamlEnding.test(path)) {
    throw new SlackwaterError("usage", `--junit would overwrite ${path}; give it a file such as report.xml`);
  }
  function write(root: unknown): void {
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`);
    } catch (cause) {
      throw new SlackwaterError("usage", `--junit: ${messageOf(cause)}`, { cause });
    }
  }
  write(unfinished);
  return (results) => write(suitesOf(results));
}
