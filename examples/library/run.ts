// Runs the job on Kafka until Ctrl-C, with the program's own logger and registry. Arguments: BROKERS TOPIC NAME.
import { pino } from "pino";
import { Registry } from "prom-client";
import { runJob } from "slackwater";
import { meanTemperature } from "./job.ts";

const [brokers = "localhost:9092", topic = "readings", name = "mean-temperature"] = process.argv.slice(2);
const logger = pino();
const registry = new Registry();
const stop = new AbortController();
process.once("SIGINT", () => stop.abort());

for await (const output of runJob(meanTemperature, { brokers, topic, name, logger, registry, signal: stop.signal })) {
  if (output.type === "window") logger.info({ sensor: output.key, mean: output.values.mean }, "window");
  else logger.warn({ reason: output.reason }, output.type);
}
