import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Child, Janitor } from "../harness/broker/janitor.ts";
import { follow } from "../harness/broker/java.ts";

const ticksPerSecond = 100;
const keptLines = 15;

/** The sum of a user time in /proc/PID/stat and the system time after it. `index` counts from the process's state. */
function secondsAt(pid: number, index: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[index]) + Number(fields[index + 1])) / ticksPerSecond;
}

/** User and system time of all a process's threads, as the kernel counts it. */
export const cpuSecondsOf = (pid: number): number => secondsAt(pid, 11);

/** The same for all children of this process that have ended. */
export const childrenCpuSeconds = (): number => secondsAt(process.pid, 13);

/** NaN for a process that is ending. */
export const peakResidentBytesOf = (pid: number): number =>
  1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);

/** A process in a temporary folder, watched from outside. It is gone when this one is, even while suspended. */
export class Program {
  readonly #janitor = new Janitor(mkdtempSync(join(tmpdir(), "slackwater-bench-")));
  readonly #child: Child;
  readonly #ended: Promise<number | null>;
  readonly #lines: string[] = [];

  constructor([command = "", ...args]: string[]) {
    this.#child = this.#janitor.spawn(command, args);
    this.#ended = follow(this.#child, (line) => {
      if (this.#lines.push(line) > 2 * keptLines) this.#lines.splice(keptLines, 1);
    });
  }

  /** The first and the last lines that it printed. */
  get printed(): string {
    return this.#lines.join("\n");
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  get cpuSeconds(): number {
    return cpuSecondsOf(this.#child.pid as number);
  }

  get peakResidentBytes(): number {
    return peakResidentBytesOf(this.#child.pid as number);
  }

  signal(name: NodeJS.Signals): void {
    this.#child.kill(name);
  }

  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    this.signal("SIGCONT");
    this.signal(signal);
    await this.#ended;
    await this.#janitor.cleanUp();
  }
}
