import { eventually } from "../../support/eventually.ts";
import { cliPath, spawnProcess } from "../../support/processes.ts";
import { findViolations, readOutputs } from "../checker/check.ts";
import { readJson } from "../checker/kcat.ts";
import { outOfOrdernessMs } from "./load.ts";

/** Each kind of window, as the flag spells it and as the checker takes it. */
export const windows = {
  tumbling: { flag: "tumbling:5s", sizeMs: 5000 },
  sliding: { flag: "sliding:6s/2s", sizeMs: 6000, slideMs: 2000 },
  session: { flag: "session:3s", gapMs: 3000 },
};

const probes = ["tripwire.js", "memory.js"].map((name) => `--import=${new URL(name, import.meta.url)}`);

/** A real `slackwater consume` process. */
class Member {
  /** Whether the suite has ended it, or is about to. */
  doomed = false;
  gone = false;

  constructor(args, nodeOptions) {
    this.process = spawnProcess(process.execPath, [...nodeOptions, "--expose-gc", ...probes, cliPath, ...args], {
      input: null,
    });
    this.ended = this.process.ended.finally(() => (this.gone = true));
  }

  events(name) {
    return this.process.logs().filter(({ event }) => event === name);
  }

  signal(name) {
    this.process.child.kill(name);
  }

  end(signal) {
    this.doomed = true;
    return this.process.stop(signal);
  }

  /** See tripwire.js; `null` disarms it. */
  arm(trip) {
    this.process.child.stdin.write(`${JSON.stringify(trip)}\n`);
  }

  async get(path) {
    const [url] = await this.process.waitFor(/http:\/\/127\.0\.0\.1:\d+/);
    return fetch(`${url}${path}`, { signal: AbortSignal.timeout(30_000) });
  }

  async status() {
    return (await (await this.get("/api/status")).json()).jobs[0];
  }

  /** See memory.js. */
  memory() {
    const { length } = this.events("memory");
    this.signal("SIGUSR2");
    return eventually(() => this.events("memory")[length] ?? null);
  }
}

/** A job's members. One that ends by itself is noted in `crashes`. */
export class Job {
  /** Those that run and are meant to, and every one that ever ran. */
  members = [];
  history = [];
  crashes = [];

  constructor({ cluster, topic, name, kind = "tumbling", allowedLatenessMs = 0, flags = {}, nodeOptions = [] }) {
    Object.assign(this, { cluster, topic, name, allowedLatenessMs, nodeOptions, window: windows[kind] });
    this.flags = {
      brokers: cluster.proxied,
      topic,
      job: name,
      window: this.window.flag,
      aggregate: "sum:v",
      "out-of-orderness": `${outOfOrdernessMs}ms`,
      "allowed-lateness": `${allowedLatenessMs}ms`,
      idleness: "2s",
      "window-tasks": 4,
      "session-timeout": "4s",
      format: "none",
      port: 0,
      ...flags,
    };
  }

  start() {
    const flags = Object.entries(this.flags).flatMap(([name, value]) => [`--${name}`, value]);
    const member = new Member(["consume", ...flags], this.nodeOptions);
    this.members.push(member);
    this.history.push(member);
    member.ended.then(({ status, signal, stderr }) => {
      this.members = this.members.filter((other) => other !== member);
      // A command that cannot reach its brokers at the start is meant to say so and end.
      const neverConnected =
        status === 3 &&
        member.events("running").length === 0 &&
        /^slackwater: (cannot reach Kafka|Kafka at \S+ (closed|did not answer))/m.test(stderr);
      const tripped = signal === "SIGKILL" && member.events("tripped").length > 0;
      if (!member.doomed && !tripped && !neverConnected)
        this.crashes.push(`status ${status ?? signal}: ${stderr.slice(-600)}`);
    });
    return member;
  }

  /** Starts or cleanly stops members until there are so many. */
  async scale(count) {
    while (this.members.length < count) this.start();
    await Promise.all(this.members.slice(count).map((member) => member.end("SIGTERM")));
  }

  /** Waits until all members run in one generation of the group. */
  settled(options) {
    return eventually(
      async () => {
        const statuses = await Promise.all(this.members.map((member) => member.status()));
        return (
          statuses.length > 0 &&
          statuses.every(({ phase, members }) => phase === "running" && members === statuses.length)
        );
      },
      { intervalMs: 200, ...options },
    );
  }

  /** By key, the latest committed record of the progress topic. */
  async progress() {
    const records = await readJson(this.cluster.brokers, `${this.name}.progress`);
    return Object.fromEntries(records.map(({ key, value }) => [key, value]));
  }

  /** Waits until every window that ends at or before this time has fired, or a member has crashed. */
  async firedThrough(time, { timeoutMs = 90_000 } = {}) {
    const crashes = this.crashes.length;
    await eventually(
      async () => {
        if (this.crashes.length > crashes) return;
        const progress = await this.progress();
        for (let task = 0; task < this.flags["window-tasks"]; task++) {
          const record = progress[`window-task/${task}`];
          if (!(record?.combined.value >= time - 1))
            throw new Error(`${this.name} is stuck: ${JSON.stringify(progress)}`);
        }
      },
      { timeoutMs, intervalMs: 500 },
    );
  }

  /** Stops the members, and holds what the job wrote against its input. */
  async check(input, dueThrough) {
    await this.scale(0);
    const outputs = await readOutputs(this.cluster.brokers, this.name);
    const violations = findViolations(input, outputs, this, dueThrough);
    if (this.crashes.length > 0)
      violations["member-crashed"] = { count: this.crashes.length, examples: this.crashes.slice(0, 5) };
    return { violations, outputs };
  }
}
