import { z } from "zod";
import { faultSchema, partitionNumber as partition } from "../../producers/faults.ts";
import { fleetSchema, topicName } from "../../producers/settings.ts";
import { subtaskReasons } from "../../src/event-time/waiting.ts";
import { jobSchema } from "../../src/job/settings.ts";
import { duration, durationOrOff, integer, positiveDuration } from "../../src/job/values.ts";

const longestMs = 7 * 86_400_000;

const moment = (description: string) => duration.meta({ placeholder: "duration", description });
const field = (name: string, description: string) => z.string().min(1).prefault(name).meta({ description });
const count = integer(0, Number.MAX_SAFE_INTEGER);

const span = {
  from: moment("when the span starts (default: 0s)").optional(),
  to: moment("when the span ends (default: the scenario's end)").optional(),
};

const bounds = z
  .strictObject({ atLeast: count.optional(), atMost: count.optional() })
  .refine(({ atLeast, atMost }) => (atLeast ?? atMost) !== undefined, "expected atMost, atLeast or both")
  .refine(({ atLeast = 0, atMost = atLeast }) => atLeast <= atMost, "atLeast is above atMost");

/** Each kind of expectation, and what it is told. Times count from the scenario's start. */
const claims = {
  stalls: z.strictObject(span).meta({ description: "event time does not move in this span" }),
  advances: z
    .strictObject({
      ...span,
      every: positiveDuration.optional().meta({ placeholder: "duration", description: "the longest pause allowed" }),
    })
    .meta({ description: "event time moves in this span" }),
  idle: z
    .strictObject({ partition, by: moment("when it must be idle") })
    .meta({ description: "the partition has turned idle by this time, and still is" }),
  active: z.strictObject({ partition, ...span }).meta({ description: "the partition is never idle in this span" }),
  waits: z
    .strictObject({
      reason: z.enum([...subtaskReasons, "all-silent"]),
      partition: partition.optional(),
      at: moment("when to look"),
    })
    .meta({ description: "what holds time back at this moment, in the words of `slackwater status`" }),
  fires: z
    .strictObject({
      key: z.string().optional(),
      start: moment("the window's start").optional(),
      end: moment("the window's end").optional(),
      count: count.optional(),
      by: moment("when it must have fired (default: the scenario's end)").optional(),
    })
    .meta({ description: "a window with all these properties fires" }),
  late: bounds.meta({ description: "how many records are late" }),
  rejected: bounds.meta({ description: "how many records are rejected" }),
  sameWindows: z
    .strictObject({
      as: z.string().meta({ description: "the other job" }),
      within: moment("windows that fire this close to the end may still be missing from the other job").prefault("5s"),
    })
    .meta({ description: "both jobs emit the same windows" }),
};

export type Claims = { [Kind in keyof typeof claims]: z.output<(typeof claims)[Kind]> };
export const claimKinds = Object.keys(claims) as (keyof Claims)[];

const expectationSchema = z
  .strictObject(claims)
  .partial()
  .extend({
    job: z
      .union([z.string(), z.array(z.string()).min(1)], "expected a job's name, or a list of them")
      .optional()
      .meta({ description: "a job's name, or a list of them (default: every job)" }),
  })
  .refine(
    (expectation) => claimKinds.filter((kind) => kind in expectation).length === 1,
    `expected exactly one of ${claimKinds.join(", ")}; start each expectation with a dash`,
  );

const outputSchema = z.strictObject({
  topic: topicName.meta({ description: "where the job writes its windows, as JSON" }),
  key: field("key", "the field with the window's key: a name, a dotted path, @key or @none"),
  start: z
    .string()
    .min(1)
    .optional()
    .meta({ description: "the field with its start (default: start, if there is one)" }),
  end: field("end", "the field with the window's end"),
  count: z
    .string()
    .min(1)
    .optional()
    .meta({ description: "the field with its count (default: count, if there is one)" }),
  values: z
    .record(z.string(), z.string().min(1))
    .prefault({})
    .meta({ description: 'fields to compare with aggregates, such as { "max:altM": highest }' }),
  lateTopic: topicName.optional().meta({ description: "where the job writes its late records" }),
});

export type OutputSettings = z.output<typeof outputSchema>;

export const scenarioSchema = z
  .strictObject({
    name: z.string().optional().meta({ description: "what the scenario shows (default: the file's name)" }),
    duration: positiveDuration
      .refine((ms) => ms <= longestMs, "a scenario lasts at most 7d")
      .meta({ placeholder: "duration", description: "how long the fleet flies" }),
    topic: topicName.optional().meta({ description: "live, the fleet's topic (default: a temporary one)" }),
    warmUp: durationOrOff.prefault("2m").meta({
      placeholder: "duration",
      description: "live, how long a healthy fleet waits for the first window of each job with an output, or off",
    }),
    fleet: z.strictObject(fleetSchema.shape).prefault({}),
    jobs: z
      .record(
        z.string(),
        z.strictObject({
          ...jobSchema.shape,
          output: outputSchema.optional().meta({ description: "the job is your own, and is watched through this" }),
        }),
      )
      .refine((jobs) => Object.keys(jobs).length > 0, "expected at least one job")
      .meta({ description: "the jobs that read the fleet, by name" }),
    faults: z.array(faultSchema.safeExtend({ at: moment("when it is injected").prefault("0s") })).prefault([]),
    expect: z.array(expectationSchema).min(1, "expected at least one expectation"),
  })
  .meta({ title: "Slackwater scenario" });

export type ScenarioDocument = z.output<typeof scenarioSchema>;
