import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SlackwaterError } from "../../src/errors.ts";
import type { Logger } from "../../src/logger.ts";
import { type Child, Janitor } from "./janitor.ts";
import { follow, javaCommand } from "./java.ts";

export type BrokerSettings = Record<string, string | number | boolean>;

export interface NodeOptions {
  classPath: string;
  settings: BrokerSettings;
  javaOptions?: string[];
  logger?: Logger;
  signal?: AbortSignal;
}

/** Chosen for a quick start and a small footprint. */
const defaultJavaOptions = [
  "-Xms64m",
  "-Xmx1g",
  "-XX:+UseSerialGC",
  "-XX:TieredStopAtLevel=1",
  "-XX:-UsePerfData",
  "-Djava.net.preferIPv4Stack=true",
  // Native codecs are unpacked there, and a killed JVM leaves them behind.
  "-Djava.io.tmpdir=.",
  "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
  "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
];

const startTimeoutMs = 180_000;

/** One Apache Kafka process, with its data in a temporary folder. */
export class KafkaNode {
  readonly #options: NodeOptions;
  readonly #janitor = new Janitor(mkdtempSync(join(tmpdir(), "slackwater-kafka-")));
  #process: Child | undefined;
  #ended: Promise<unknown> = Promise.resolve();

  constructor(options: NodeOptions) {
    this.#options = options;
    const lines = Object.entries({ "log.dirs": "data", ...options.settings }).map(
      ([name, value]) => `${name}=${String(value).replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}\n`,
    );
    writeFileSync(join(this.directory, "server.properties"), lines.join(""), { mode: 0o600 });
  }

  get directory(): string {
    return this.#janitor.directory;
  }

  get pid(): number | undefined {
    return this.#process?.pid;
  }

  /** Settles when the present process ends, for whatever reason. */
  get ended(): Promise<unknown> {
    return this.#ended;
  }

  format(clusterId: string, args: string[] = []): Promise<void> {
    return this.#run(["kafka.tools.StorageTool", "format", `-t=${clusterId}`, "-c", "server.properties", ...args]);
  }

  /** Resolves once the node serves clients. After `halt`, it carries on with the same data and ports. */
  start(): Promise<void> {
    return this.#run(["kafka.Kafka", "server.properties"], "Kafka Server started");
  }

  /** Ends the process and keeps the data. SIGTERM is Kafka's controlled shutdown. */
  async halt(signal: "SIGKILL" | "SIGTERM" = "SIGKILL"): Promise<void> {
    this.#process?.kill(signal);
    await this.#ended;
  }

  /** Ends the process and deletes the data. */
  async stop(): Promise<void> {
    await this.halt();
    await this.#janitor.cleanUp();
  }

  /** Runs a Java class until it prints `readyText` or, without one, ends well. */
  async #run(args: string[], readyText?: string): Promise<void> {
    const { classPath, javaOptions = [], logger, signal } = this.#options;
    signal?.throwIfAborted();
    const child = this.#janitor.spawn(javaCommand(), [
      ...defaultJavaOptions,
      ...javaOptions,
      "-cp",
      classPath,
      ...args,
    ]);
    this.#process = child;
    let failure: string | undefined;
    let lastLine = "";
    const kill = () => child.kill("SIGKILL");
    signal?.addEventListener("abort", kill);
    const timer = setTimeout(() => {
      failure = `it was not ready within ${startTimeoutMs / 1000} s`;
      kill();
    }, startTimeoutMs);
    const succeeded = await new Promise<boolean>((resolve) => {
      this.#ended = follow(child, (line) => {
        logger?.debug(`kafka: ${line}`);
        if (readyText !== undefined && line.includes(readyText)) resolve(true);
        if (/^\S.*(Exception|Error): /.test(line)) failure = line.replace(/^.*(Exception|Error): /, "");
        if (/^\S/.test(line)) lastLine = line;
      }).then((status) => resolve(status === 0 && readyText === undefined));
    });
    clearTimeout(timer);
    signal?.removeEventListener("abort", kill);
    signal?.throwIfAborted();
    if (succeeded) return;
    const cause = failure ?? lastLine;
    throw new SlackwaterError("failure", `Apache Kafka did not start: ${cause}; --log-level debug shows its log`);
  }
}
