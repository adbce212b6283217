import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, SlackwaterError } from "../../src/errors.ts";
import { parseScenario, type Scenario, yamlEnding } from "./scenario.ts";

const largestKiB = 256;

/** Built code lies one folder deeper than its source. */
const shippedFolder = fileURLToPath(
  new URL(`${import.meta.url.endsWith(".ts") ? "" : "../"}../../scenarios`, import.meta.url),
);

const filesIn = (folder: string): string[] =>
  readdirSync(folder)
    .filter((name) => yamlEnding.test(name))
    .sort();

/** The names under which `run` knows the scenarios that come with Slackwater. */
export const shippedNames = (): string[] => filesIn(shippedFolder).map((name) => name.replace(yamlEnding, ""));

function load(file: string): Scenario {
  let text: string;
  try {
    if (statSync(file).size > largestKiB * 1024) throw new Error(`a scenario takes at most ${largestKiB} KiB`);
    text = readFileSync(file, "utf8");
  } catch (cause) {
    throw new SlackwaterError("bad-input", `cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
  return parseScenario(file, text);
}

export const loadShipped = (name: string): Scenario => load(join(shippedFolder, `${name}.yaml`));

/** The scenario in a file, those in a folder, or the shipped one of that name. */
export function loadScenarios(name: string): Scenario[] {
  const found = statSync(name, { throwIfNoEntry: false });
  if (found?.isDirectory()) {
    const files = filesIn(name);
    if (files.length > 0) return files.map((file) => load(join(name, file)));
  } else if (found !== undefined) return [load(name)];
  if (shippedNames().includes(name)) return [loadShipped(name)];
  throw new SlackwaterError(
    "usage",
    found === undefined
      ? `there is no file ${name}, and no shipped scenario of that name; --list shows those`
      : `the folder ${name} has no .yaml file`,
  );
}
