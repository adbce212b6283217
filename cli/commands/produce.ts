import { z } from "zod";
import type { Playback } from "../../producers/play.ts";
import { fleetSchema, topicName } from "../../producers/settings.ts";
import { SlackwaterError } from "../../src/errors.ts";
import { listenSchema } from "../../src/http/settings.ts";
import { jobSchema } from "../../src/job/settings.ts";
import { positiveDuration, textSetting } from "../../src/job/values.ts";
import { connect } from "../../src/kafka/client.ts";
import { connectionOf, connectionSchema } from "../../src/kafka/connection.ts";
import { createLogger, logSchema } from "../../src/logger.ts";
import { fileSchema } from "../../src/replay/span.ts";
import { counted, printable } from "../../src/text.ts";
import { defineCommand } from "../command.ts";

function readSpeed(text: string): number | null | undefined {
  const speed = Number(text.replace(/x$/, ""));
  return text === "max" ? null : speed >= 0.001 && Number.isFinite(speed) ? speed : undefined;
}

const field = (description: string) => z.string().min(1).optional().meta({ placeholder: "field", description });

const schema = z.object({
  topic: topicName.meta({ placeholder: "topic", description: "the topic, which is created if it is missing" }),
  ...fleetSchema.shape,
  duration: positiveDuration
    .optional()
    .meta({ placeholder: "duration", description: "stop the fleet after this long" }),
  ...listenSchema.shape,
  speed: textSetting(readSpeed, "a number such as 1 or 60, or max")
    .prefault("max")
    .meta({ placeholder: "factor", description: "for a file: 1 is the recorded pace, 60 a minute a second" }),
  key: field("in a file, the Kafka key, which picks the partition (default: uavId where there is one)"),
  time: field("in a file, the event time that --speed follows (default: ts)"),
  timeUnit: jobSchema.shape.timeUnit,
  ...fileSchema.shape,
  partitions: fileSchema.shape.partitions.meta({
    placeholder: "count",
    description: "partitions of a new topic (default: 3 for the fleet, 1 for a file)",
  }),
  ...connectionSchema.shape,
  ...logSchema.shape,
});

type Settings = z.output<typeof schema>;

async function fly(settings: Settings, playback: Playback): Promise<number> {
  const { flyFleet } = await import("../../producers/fly.ts");
  const { port, partitions = fleetSchema.parse({}).partitions, duration, topic } = settings;
  const listen = port === undefined ? null : { ...settings, port };
  const { produced } = await flyFleet({ ...settings, partitions }, { ...playback, listen, durationMs: duration });
  const records = produced.reduce((sum, each) => sum + each);
  playback.logger.info({ event: "stopped", records }, `produced ${counted(records, "record")} for ${topic}`);
  return 0;
}

async function play(path: string, settings: Settings, playback: Playback): Promise<number> {
  const { playFile } = await import("../../producers/play.ts");
  const { records, partitions, unusable, firstUnusable } = await playFile(path, settings, playback);
  const { aborted } = playback.signal;
  const sent = `${counted(records, "record")} to ${counted(partitions, "partition")} of ${settings.topic}`;
  console.log(aborted ? `Stopped after sending at least ${sent}` : `Sent ${sent}`);
  if (firstUnusable !== null && !aborted) {
    const summary = `Among them, unchanged: ${counted(unusable, "row")} that a job will reject`;
    console.log(printable(`${summary}, the first at ${firstUnusable}`));
  }
  return aborted ? 130 : 0;
}

export default defineCommand({
  arguments: { "[file]": "JSON Lines or CSV to send in place of the fleet; - is standard input" },
  schema,
  examples: [
    "slackwater produce --brokers localhost:9092 --topic uav.telemetry --uavs 1000 --partitions 6 --port 8080",
    "slackwater produce flights.jsonl --brokers localhost:9092 --topic flights",
    "slackwater produce buses.csv --brokers localhost:9092 --topic buses --key vehicle_id --time timestamp --speed 60",
  ],
  async run({ settings, args: [path], signal }) {
    if (path === undefined && settings.speed !== null) {
      throw new SlackwaterError("usage", "--speed is for a file; name one, or set the fleet's pace with --rate");
    }
    if (path !== undefined && settings.duration !== undefined) {
      throw new SlackwaterError("usage", "--duration is for the fleet; a file is sent to its end");
    }
    const logger = createLogger(settings.logLevel);
    const client = await connect(connectionOf(settings), { logger, signal });
    // A send that is under way gets a moment to finish, but not the length of an outage.
    signal.addEventListener("abort", () => setTimeout(() => client.close(), 1000).unref());
    const playback = { client, topic: settings.topic, logger, signal };
    try {
      return await (path === undefined ? fly(settings, playback) : play(path, settings, playback));
    } finally {
      client.close();
    }
  },
});
