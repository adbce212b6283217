import kafkajs from "kafkajs";
import { startLocalBroker } from "../../../harness/broker/local-broker.ts";
import { eventually } from "../../support/eventually.ts";
import { Network } from "./proxy.ts";

const brokerSettings = {
  "log.cleaner.backoff.ms": 300,
  // A node that was killed loses its partitions after 3 s instead of 9 s.
  "broker.heartbeat.interval.ms": 500,
  "broker.session.timeout.ms": 3000,
};

/** Kafka then compacts a topic within a second or two of its next record. */
export const eagerCompaction = {
  "cleanup.policy": "compact",
  "segment.ms": "1000",
  "min.cleanable.dirty.ratio": "0.01",
};

const entriesOf = (config) => Object.entries(config).map(([name, value]) => ({ name, value }));

/** Brokers of the suite's own. Members reach them through `network`; the load and the checker go straight to them. */
export class Cluster {
  network = new Network();

  static async start(nodes = 1) {
    const cluster = new Cluster();
    const advertise = (port) => cluster.network.forward(port);
    const listeners = { PROXIED: "PLAINTEXT" };
    cluster.local = await startLocalBroker({ nodes, listeners, advertise, settings: brokerSettings });
    cluster.brokers = cluster.local.brokers;
    cluster.proxied = cluster.local.listeners.PROXIED;
    cluster.kafka = new kafkajs.Kafka({
      brokers: cluster.brokers.split(","),
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 10_000,
      retry: { initialRetryTime: 20, maxRetryTime: 200, retries: 5 },
    });
    return cluster;
  }

  /** Runs `use` with a new admin client until it succeeds, so that it carries on through broker faults. */
  admin(use) {
    const attempt = async () => {
      const admin = this.kafka.admin();
      try {
        await admin.connect();
        return { result: await use(admin) };
      } finally {
        await admin.disconnect();
      }
    };
    return eventually(attempt, { timeoutMs: 180_000, intervalMs: 250 }).then(({ result }) => result);
  }

  async createTopic(topic, numPartitions, config = {}) {
    const replicationFactor = this.local.nodes.length;
    const configEntries = entriesOf({ ...config, "min.insync.replicas": String(Math.max(1, replicationFactor - 1)) });
    await this.admin((admin) =>
      admin.createTopics({ topics: [{ topic, numPartitions, replicationFactor, configEntries }] }),
    );
  }

  async growTopic(topic, count) {
    await this.admin(async (admin) => {
      const { partitions } = (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0];
      if (partitions.length >= count) return;
      await admin.createPartitions({ topicPartitions: [{ topic, count }] });
      throw new Error("not confirmed yet");
    });
  }

  /** Changes some of a topic's settings, and keeps the others. */
  async configure(name, config) {
    const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name };
    await this.admin(async (admin) => {
      const { configEntries } = (await admin.describeConfigs({ resources: [resource] })).resources[0];
      const own = configEntries.filter(({ configSource }) => configSource === kafkajs.ConfigSource.TOPIC_CONFIG);
      const kept = Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue]));
      await admin.alterConfigs({ resources: [{ ...resource, configEntries: entriesOf({ ...kept, ...config }) }] });
    });
  }

  partitionsOf(topic) {
    return this.admin(async (admin) => (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions);
  }

  async leaderOf(topic, partition) {
    const { leader } = (await this.partitionsOf(topic)).find(({ partitionId }) => partitionId === partition);
    return this.local.nodes[leader - 1];
  }

  /** The node that coordinates a group (in `__consumer_offsets`) or a transactional id (in `__transaction_state`). */
  async coordinatorOf(topic, id) {
    const javaHash = [...id].reduce((hash, char) => (Math.imul(hash, 31) + char.charCodeAt(0)) | 0, 0);
    return this.leaderOf(topic, Math.abs(javaHash) % (await this.partitionsOf(topic)).length);
  }

  /** Waits until every partition has all its replicas again. */
  async whole() {
    await this.admin(async (admin) => {
      const partitions = (await admin.fetchTopicMetadata()).topics.flatMap((topic) => topic.partitions);
      if (partitions.some(({ isr, replicas }) => isr.length < replicas.length)) throw new Error("replicas are behind");
    });
  }

  async stop() {
    this.network.close();
    await this.local.stop();
  }
}
