import { startLocalBroker, watchBroker } from "../../harness/broker/local-broker.ts";
import { integer } from "../../src/job/values.ts";
import { createLogger, logSchema } from "../../src/logger.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({
  schema: logSchema.extend({
    port: integer(0, 65_535)
      .prefault(9092)
      .meta({ placeholder: "port", description: "the port on 127.0.0.1; 0 takes a free one" }),
  }),
  examples: ["slackwater broker", "slackwater broker --port 19092"],
  async run({ settings, signal }) {
    const logger = createLogger(settings.logLevel);
    const broker = await startLocalBroker({ port: settings.port, logger, signal });
    logger.info(`Apache Kafka is ready at ${broker.brokers}; Ctrl-C stops it and deletes its data`);
    process.stdout.write(`${broker.brokers}\n`);
    await watchBroker(broker, signal).finally(broker.stop);
  },
});
