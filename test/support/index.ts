import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { cliPath, killLeftovers, spawnProcess } from "./processes.ts";

export { eventually } from "./eventually.ts";
export { cliPath } from "./processes.ts";
export { brokers, describeKafka, describeWith, findTool } from "./tools.ts";

const directories = [];
afterAll(async () => {
  await killLeftovers();
  for (const directory of directories) rmSync(directory, { recursive: true, force: true });
});

/** A name for a topic or job that no other test uses. */
export const uniqueName = (prefix = "test") => `${prefix}-${randomBytes(5).toString("hex")}`;

/** A new folder, deleted after the file's tests. */
export function temporaryDirectory() {
  directories.push(mkdtempSync(join(tmpdir(), "slackwater-test-")));
  return directories.at(-1);
}

/** Starts a process that is killed when the test ends or, if a hook started it, when the file's tests do. */
export function spawnTool(command, args, options) {
  const started = spawnProcess(command, args, options);
  try {
    onTestFinished(() => started.stop("SIGKILL"));
  } catch {
    // Outside a test, `afterAll` ends it.
  }
  return started;
}

/** Starts the built command line. Options: `env`, `cwd`, `input`. */
export const spawnCli = (args, options) => spawnTool(process.execPath, [cliPath, ...args], options);

/** Runs it to its end, and gives `{ status, signal, stdout, stderr }`. */
export const runCli = (args, options) => spawnCli(args, options).ended;
