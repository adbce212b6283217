import { z } from "zod";
import { readMoment } from "../job/moment.ts";
import { integer, textSetting } from "../job/values.ts";

const readStart = (text: string): "earliest" | number | undefined => (text === "earliest" ? text : readMoment(text));

/** A bare number is epoch ms whatever its size, since a recording's clock may start at zero. */
function readEnd(text: string): number | undefined {
  if (text === "now") return Date.now();
  return /^\d{1,14}$/.test(text) ? Number(text) : readMoment(text);
}

export const mostPartitions = 10_000;

const field = textSetting((text) => text || undefined, "the name of a field");

/** How a file's rows become records on partitions. */
export const fileSchema = z.object({
  arrival: field.optional().meta({
    placeholder: "field",
    description: "in a file, when each record arrived (default: the highest event time so far)",
  }),
  partitionField: field.optional().meta({
    placeholder: "field",
    description: "in a file, each record's partition (default: by key, as Kafka's default partitioner)",
  }),
  partitions: integer(1, mostPartitions).optional().meta({
    placeholder: "count",
    description: "how many partitions a file is spread over (default: 1, or all that --partition-field names)",
  }),
  decimal: z.enum(["point", "comma"]).optional().meta({
    placeholder: "mark",
    description: "in CSV, the decimal mark: point or comma (default: from the first rows)",
  }),
  dateOrder: z.enum(["dmy", "mdy"]).optional().meta({
    placeholder: "order",
    description: "in CSV, how 01/02/2024 is read: dmy or mdy (default: from the first rows)",
  }),
});

/** What `replay` and `doctor` read: a file, or with `connectionSchema` a span of a topic. */
export const sourceSchema = z.object({
  ...fileSchema.shape,
  topic: z.string().min(1).optional().meta({ placeholder: "topic", description: "read this topic instead of a file" }),
  from: textSetting(readStart, "earliest, a time or a duration ago")
    .optional()
    .meta({ placeholder: "start", description: "where to start in a topic: earliest, a time, or a duration ago" }),
  endOffsets: textSetting(
    (text) => (/^\d{1,15}(\s*,\s*\d{1,15})*$/.test(text) ? text.split(",").map(Number) : undefined),
    "an offset for each partition, such as 120,98,77",
  )
    .optional()
    .meta({ placeholder: "list", description: "where to end in a topic: an offset for each partition, in order" }),
  until: textSetting(readEnd, "epoch ms, a time, a duration ago or now").optional().meta({
    placeholder: "time",
    description: "the arrival time at which to end, such as epoch ms (default: the end)",
  }),
});

export type FileSettings = z.output<typeof fileSchema> & { until?: number };
export type SourceSettings = z.output<typeof sourceSchema>;
