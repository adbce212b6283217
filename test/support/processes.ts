import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { eventually } from "./eventually.ts";

/** SLACKWATER_TEST_CLI names another build, such as a copy that a rebuild does not disturb. */
export const cliPath =
  process.env.SLACKWATER_TEST_CLI ?? fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const running = new Set();
process.on("exit", () => {
  for (const { child } of running) child.kill("SIGKILL");
});

/** Kills whatever `spawnProcess` started that still runs. */
export const killLeftovers = () => Promise.all([...running].map((started) => started.stop("SIGKILL")));

/** Starts a process and collects what it prints. `input` is its whole standard input; `null` leaves that open. */
export function spawnProcess(command, args, { env = {}, cwd = undefined, input = "" } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("SLACKWATER_"));
  const child = spawn(command, args.map(String), { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  const started = {
    child,
    stdout: "",
    stderr: "",
    /** Gives `{ status, signal, stdout, stderr }` once the process has ended. */
    ended: new Promise((resolve) => {
      child.once("error", (error) => (started.stderr += error.message));
      child.once("close", (status, signal) => {
        running.delete(started);
        resolve({ status, signal, stdout: started.stdout, stderr: started.stderr });
      });
    }),
    /** The JSON log lines so far. */
    logs: () => (started.stderr.match(/^\{.*\}(?=\n)/gm) ?? []).map((line) => JSON.parse(line)),
    /** Gives the match once either stream has it, and fails at once if the process ends without. */
    async waitFor(pattern, options) {
      const find = () => started.stdout.match(pattern) ?? started.stderr.match(pattern);
      await eventually(() => find() !== null || !running.has(started), options).catch(() => {});
      const match = find();
      if (match === null)
        throw new Error(`${pattern} was not printed; standard error:\n${started.stderr.slice(-4000)}`);
      return match;
    },
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return started.ended;
    },
  };
  running.add(started);
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (started[name] += text));
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  return started;
}
