// Follows the job's results from its topic, in any process, until Ctrl-C. Arguments: BROKERS NAME.
import { readResults } from "slackwater";
import { meanTemperature } from "./job.ts";

const [brokers = "localhost:9092", name = "mean-temperature"] = process.argv.slice(2);
const stop = new AbortController();
process.once("SIGINT", () => stop.abort());

for await (const { key, start, values } of readResults(meanTemperature, { brokers, name, signal: stop.signal })) {
  console.log(key, new Date(start).toISOString(), values.mean);
}
