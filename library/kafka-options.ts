import type { z } from "zod";
import { parseSettings } from "../src/job/values.ts";
import { type Connection, connectionOf, connectionSchema } from "../src/kafka/connection.ts";

export interface KafkaOptions extends z.input<typeof connectionSchema> {
  /** `host:port`, or several with commas between them. */
  brokers: string;
  saslPassword?: string;
  /** The job's name: its consumer group, and the prefix of its topics. */
  name: string;
  signal?: AbortSignal;
}

export const connectionFrom = (options: KafkaOptions): Connection =>
  connectionOf({ ...parseSettings(connectionSchema, options), saslPassword: options.saslPassword });
