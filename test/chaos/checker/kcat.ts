import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const settings = [
  "isolation.level=read_committed",
  "check.crcs=true",
  "fetch.wait.max.ms=20",
  // librdkafka stops fetching for a second whenever its queue is full.
  "queued.min.messages=1000000",
  "queued.max.messages.kbytes=262144",
].flatMap((setting) => ["-X", setting]);

/** Hands over each committed record of a topic. Keys may hold no space, and values no line break; "%S" gives their sizes. */
export async function readTopic(brokers, topic, onRecord, valueFormat = "%s") {
  const kcat = spawn("kcat", [
    "-C",
    "-e",
    "-q",
    "-b",
    brokers,
    "-t",
    topic,
    "-f",
    `%p %o %k ${valueFormat}\\n`,
    ...settings,
  ]);
  let complaints = "";
  kcat.stderr.on("data", (text) => (complaints += text));
  const lines = createInterface({ input: kcat.stdout }).on("line", (line) => {
    const afterPartition = line.indexOf(" ");
    const afterOffset = line.indexOf(" ", afterPartition + 1);
    const afterKey = line.indexOf(" ", afterOffset + 1);
    onRecord({
      partition: Number(line.slice(0, afterPartition)),
      offset: Number(line.slice(afterPartition + 1, afterOffset)),
      key: line.slice(afterOffset + 1, afterKey),
      value: line.slice(afterKey + 1),
    });
  });
  const [[status]] = await Promise.all([once(kcat, "close"), once(lines, "close")]);
  if (status !== 0) throw new Error(`kcat could not read ${topic}: ${complaints}`);
}

/** A topic whose values are JSON, in each partition's order. */
export async function readJson(brokers, topic) {
  const records = [];
  await readTopic(brokers, topic, ({ key, value }) => records.push({ key, value: JSON.parse(value) }));
  return records;
}
