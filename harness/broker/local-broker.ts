import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { SlackwaterError } from "../../src/errors.ts";
import type { Logger } from "../../src/logger.ts";
import { kafkaClassPath, kafkaVersion } from "./distribution.ts";
import { type BrokerSettings, KafkaNode } from "./kafka-node.ts";
import { freePort } from "./ports.ts";

export interface LocalBrokerOptions {
  /** The first node's plaintext port. By default, any free one. */
  port?: number;
  /** How many nodes the cluster has, each a broker and a controller. */
  nodes?: number;
  /** Kafka's own settings, which override those of the local broker. A function is given the node's index. */
  settings?: BrokerSettings | ((node: number) => BrokerSettings);
  /** Further listeners, by name, with their security protocols, such as `{ SECURE: "SASL_SSL" }`. */
  listeners?: Record<string, string>;
  /** The port that clients are told to use for a further listener, where a proxy stands in front of it. */
  advertise?(port: number, node: number): number | Promise<number>;
  /** Further arguments of `kafka-storage format`, such as `--add-scram`. */
  formatArguments?: string[];
  javaOptions?: string[];
  logger?: Logger;
  /** Gives up starting. A broker that has started runs until `stop`, or until this process ends. */
  signal?: AbortSignal;
}

export interface LocalBroker {
  /** The plaintext addresses, as `--brokers` takes them. */
  brokers: string;
  /** The same for each further listener. */
  listeners: Record<string, string>;
  nodes: KafkaNode[];
  /** Ends every node and deletes its data. */
  stop(): Promise<void>;
}

interface Listener {
  name: string;
  protocol: string;
  port: number;
  advertisedPort: number;
}

const address = (port: number): string => `127.0.0.1:${port}`;

async function planListeners(node: number, options: LocalBrokerOptions): Promise<Listener[]> {
  const listeners: Listener[] = [];
  const protocols = { PLAINTEXT: "PLAINTEXT", CONTROLLER: "PLAINTEXT", ...options.listeners };
  for (const [name, protocol] of Object.entries(protocols)) {
    const port = await freePort(node === 0 && name === "PLAINTEXT" ? options.port : 0);
    const proxyPort = options.listeners?.[name] === undefined ? undefined : await options.advertise?.(port, node);
    listeners.push({ name, protocol, port, advertisedPort: proxyPort ?? port });
  }
  return listeners;
}

function clusterSettings(node: number, listeners: Listener[], controllers: string[]): BrokerSettings {
  const replicas = Math.min(controllers.length, 3);
  return {
    "process.roles": "broker,controller",
    "node.id": node + 1,
    "controller.quorum.voters": controllers.map((controller, index) => `${index + 1}@${controller}`).join(),
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    listeners: listeners.map(({ name, port }) => `${name}://${address(port)}`).join(),
    "advertised.listeners": listeners.map(({ name, advertisedPort }) => `${name}://${address(advertisedPort)}`).join(),
    "listener.security.protocol.map": listeners.map(({ name, protocol }) => `${name}:${protocol}`).join(),
    "offsets.topic.replication.factor": replicas,
    "offsets.topic.num.partitions": 4,
    "transaction.state.log.replication.factor": replicas,
    "transaction.state.log.min.isr": Math.max(1, replicas - 1),
    "transaction.state.log.num.partitions": 4,
    "share.coordinator.state.topic.replication.factor": replicas,
    "share.coordinator.state.topic.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "auto.create.topics.enable": false,
    // The defaults reserve 20 MB of index for each partition and 128 MB for the cleaner.
    "log.index.size.max.bytes": 1 << 20,
    "log.cleaner.dedupe.buffer.size": 16 << 20,
  };
}

/** Starts real Apache Kafka on loopback. Its processes and data are gone once this process is, however it ends. */
export async function startLocalBroker(options: LocalBrokerOptions = {}): Promise<LocalBroker> {
  const { settings, logger, signal, javaOptions } = options;
  // A port in use is reported before a long fetch, not after it.
  await freePort(options.port);
  const classPath = await kafkaClassPath(logger, signal);
  const plans = await Promise.all(
    Array.from({ length: options.nodes ?? 1 }, (_, node) => planListeners(node, options)),
  );
  const addressesOf = (wanted: string): string[] =>
    plans.flat().flatMap(({ name, advertisedPort }) => (name === wanted ? [address(advertisedPort)] : []));

  logger?.info(`starting Apache Kafka ${kafkaVersion}`);
  const nodes = plans.map((listeners, node) => {
    const own = typeof settings === "function" ? settings(node) : settings;
    const all = { ...clusterSettings(node, listeners, addressesOf("CONTROLLER")), ...own };
    return new KafkaNode({ classPath, settings: all, javaOptions, logger, signal });
  });
  const stop = async () => void (await Promise.all(nodes.map((node) => node.stop())));
  try {
    const clusterId = randomBytes(16).toString("base64url");
    await Promise.all(nodes.map((node) => node.format(clusterId, options.formatArguments)));
    await Promise.all(nodes.map((node) => node.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  const listeners = Object.keys(options.listeners ?? {}).map((name) => [name, addressesOf(name).join()]);
  return { brokers: addressesOf("PLAINTEXT").join(), listeners: Object.fromEntries(listeners), nodes, stop };
}

/** Resolves when the signal is aborted, and fails if a node ends before that. */
export async function watchBroker({ nodes }: LocalBroker, signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await Promise.race([once(signal, "abort"), ...nodes.map((node) => node.ended)]);
  if (!signal.aborted) throw new SlackwaterError("failure", "Apache Kafka ended; --log-level debug shows its log");
}
