import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";

/** Each line of its input is the id of the process to end, or 0. Its input closes however its parent ends. */
const script = `
let pid = 0;
const signal = (name) => { try { return pid > 0 && process.kill(pid, name); } catch { return false; } };
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => {});
require("node:readline").createInterface({ input: process.stdin })
  .on("line", (line) => { pid = Number(line); })
  .on("close", async () => {
    signal("SIGKILL");
    for (let tries = 0; tries < 50 && signal(0); tries++) await new Promise((done) => setTimeout(done, 20));
    require("node:fs").rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 10 });
  });
`;

export type Child = ChildProcessByStdio<null, Readable, Readable>;

/**
 * Owns a folder and one process at a time that works in it. Both are removed by a small process of their own, so
 * that they go even when this one is killed.
 */
export class Janitor {
  readonly directory: string;
  readonly #watcher: ChildProcessByStdio<Writable, null, null>;
  readonly #ended: Promise<unknown>;

  constructor(directory: string) {
    this.directory = directory;
    this.#watcher = spawn(process.execPath, ["--input-type=commonjs", "-e", script, directory], {
      stdio: ["pipe", "ignore", "ignore"],
      env: { ...process.env, NODE_OPTIONS: "" },
      detached: true,
      windowsHide: true,
    });
    this.#ended = once(this.#watcher, "exit");
    // A watcher that somebody has killed must not take this process with it.
    this.#watcher.stdin.on("error", () => {});
  }

  /** The child gets its own process group: at Ctrl-C, a broker has to outlive its clients' last commits. */
  spawn(command: string, args: string[], { shell = false } = {}): Child {
    const child = spawn(command, args, {
      cwd: this.directory,
      stdio: ["ignore", "pipe", "pipe"],
      detached: process.platform !== "win32",
      windowsHide: true,
      shell,
    });
    this.#watcher.stdin.write(`${child.pid ?? 0}\n`);
    child.once("exit", () => this.#watcher.stdin.write("0\n"));
    return child;
  }

  async cleanUp(): Promise<void> {
    this.#watcher.stdin.end();
    await this.#ended;
  }
}
