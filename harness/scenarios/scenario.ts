import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { overflowText } from "../../producers/fault-chain.ts";
import type { Fault } from "../../producers/faults.ts";
import { Fleet } from "../../producers/fleet.ts";
import { greatestDivisor, uavOf } from "../../producers/placement.ts";
import type { FleetSettings } from "../../producers/settings.ts";
import { telemetryFields } from "../../producers/telemetry.ts";
import { messageOf, SlackwaterError } from "../../src/errors.ts";
import { defaultAggregates, type JobSettings, jobSettingsOf } from "../../src/job/settings.ts";
import { exactDuration } from "../../src/text.ts";
import { type Claims, claimKinds, type OutputSettings, type ScenarioDocument, scenarioSchema } from "./schema.ts";
import { type Path, Source } from "./source.ts";

export interface ScenarioJob {
  name: string;
  settings: JobSettings;
  /** Set when the job is the user's own: Slackwater does not run it, but reads what it writes. */
  output: OutputSettings | null;
}

/** One claim about one job. */
export type Expectation = {
  [Kind in keyof Claims]: { kind: Kind; claim: Claims[Kind]; job: ScenarioJob; location: string };
}[keyof Claims];

/** The names of the job that an expectation is about, and of the one that it is compared with, if any. */
export const jobsIn = ({ kind, claim, job }: Expectation): string[] =>
  kind === "sameWindows" ? [job.name, claim.as] : [job.name];

export interface Scenario {
  name: string;
  file: string;
  durationMs: number;
  topic: string | null;
  warmUpMs: number | null;
  fleet: FleetSettings;
  jobs: ScenarioJob[];
  /** In the order of `at`. */
  faults: (Fault & { at: number })[];
  expectations: Expectation[];
}

export const yamlEnding = /\.ya?ml$/;

const mostJobs = 16;
const mostReports = 1e9;

/** A job that cannot read the fleet would stall and have nothing late, and so pass for the wrong reason. */
function misreadingOf({ key, time, aggregates, decoder }: JobSettings): [Path, string] | undefined {
  if (decoder !== null) return existsSync(decoder) ? undefined : [["decoder"], `there is no file ${decoder}`];
  const named = [
    { setting: "key", field: key, known: [...telemetryFields, "@key", "@none"] },
    { setting: "time", field: time, known: ["ts", "@timestamp"] },
    ...(aggregates ?? []).map(({ field }) => ({ setting: "aggregate", field, known: telemetryFields })),
  ];
  const wrong = named.find(({ field, known }) => !known.includes(field));
  return (
    wrong && [
      [wrong.setting],
      `the fleet sends no ${wrong.setting === "time" ? "time" : "field"} "${wrong.field}"; expected one of ${wrong.known.join(", ")}`,
    ]
  );
}

function jobsOf(document: ScenarioDocument, source: Source, file: string): ScenarioJob[] {
  const entries = Object.entries(document.jobs);
  if (entries.length > mostJobs) throw source.mistake(["jobs"], `a scenario has at most ${mostJobs} jobs`);
  return entries.map(([name, { output = null, decoder, ...written }]) => {
    const settings = jobSettingsOf({ ...written, decoder: decoder && resolve(dirname(file), decoder) });
    const flaw = output === null ? misreadingOf(settings) : undefined;
    if (flaw !== undefined) throw source.mistake(["jobs", name, ...flaw[0]], flaw[1]);
    return { name, settings, output };
  });
}

/** Puts the faults in order, and tries each on a fleet that sends nothing. */
function faultsOf(document: ScenarioDocument, source: Source): Scenario["faults"] {
  const fleet = new Fleet(document.fleet, 0);
  const ordered = [...document.faults.entries()].sort(([, one], [, other]) => one.at - other.at);
  return ordered.map(([index, fault]) => {
    if (fault.at >= document.duration) throw source.mistake(["faults", index, "at"], pastTheEnd(document));
    try {
      fleet.inject(fault, fault.at);
    } catch (error) {
      throw source.mistake(["faults", index, fault.key === undefined ? "partition" : "key"], messageOf(error));
    }
    return fault;
  });
}

const pastTheEnd = ({ duration }: ScenarioDocument): string =>
  `the scenario is over by then; its duration is ${exactDuration(duration)}`;

/** What is wrong with an expectation, if anything: the setting to blame, and why. */
function flawOf({ kind, claim, job }: Expectation, document: ScenarioDocument): [Path, string] | undefined {
  const { duration, fleet, jobs } = document;
  const numbers: { [Name in "from" | "to" | "by" | "at" | "every" | "partition"]?: number | undefined } & object =
    claim;
  const { from = 0, to = duration, every = 0, partition = 0 } = numbers;
  const beyond = (["from", "to", "by", "at"] as const).find((name) => (numbers[name] ?? 0) > duration);
  if (beyond !== undefined) return [[beyond], pastTheEnd(document)];
  if (from >= to) return [["from"], "the span is empty; it must start before it ends"];
  if (every > to - from) return [["every"], "this is longer than the span"];
  if (partition >= fleet.partitions) return [["partition"], `the last partition is ${fleet.partitions - 1}`];
  if (kind === "sameWindows" && !Object.hasOwn(jobs, claim.as)) return [["as"], noSuchJob(claim.as, document)];
  if (kind === "sameWindows" && claim.as === job.name) {
    return [["as"], `this compares ${job.name} with itself; name the other one with "job"`];
  }
  if (
    kind === "fires" &&
    claim.key !== undefined &&
    job.output === null &&
    job.settings.key === "uavId" &&
    job.settings.decoder === null
  ) {
    try {
      uavOf(claim.key, fleet.uavs);
    } catch (error) {
      return [["key"], messageOf(error)];
    }
  }
  if (job.output === null) return undefined;
  const other = kind === "sameWindows" ? jobs[claim.as] : undefined;
  if (other !== undefined && other.output === undefined) {
    const computed = (other.aggregate ?? defaultAggregates).map((spec) => `${spec.function}:${spec.field}`);
    const unknown = Object.keys(job.output.values).find((name) => !computed.includes(name));
    if (unknown !== undefined) return [["as"], `that job has no aggregate ${unknown}, only ${computed.join(", ")}`];
  }
  if (kind === "late" && job.output.lateTopic === undefined) {
    return [[], `give the output of ${job.name} a lateTopic, or name other jobs with "job"`];
  }
  if (["idle", "active", "waits", "rejected"].includes(kind)) {
    return [[], `this cannot be seen in the output of ${job.name}; name other jobs with "job"`];
  }
  return undefined;
}

const noSuchJob = (name: string, { jobs }: ScenarioDocument): string =>
  `there is no job "${name}"; expected one of ${Object.keys(jobs).join(", ")}`;

function expectationsOf(document: ScenarioDocument, source: Source, jobs: ScenarioJob[]): Expectation[] {
  return document.expect.flatMap((written, index) => {
    const kind = claimKinds.find((kind) => kind in written) as keyof Claims;
    const others = jobs.map(({ name }) => name).filter((name) => name !== written.sameWindows?.as || jobs.length === 1);
    return [written.job ?? others].flat().map((name) => {
      const job = jobs.find((job) => job.name === name);
      if (job === undefined) throw source.mistake(["expect", index, "job"], noSuchJob(name, document));
      const location = source.locate(["expect", index]);
      const expectation = { kind, claim: written[kind], job, location } as Expectation;
      const flaw = flawOf(expectation, document);
      if (flaw !== undefined) throw source.mistake(["expect", index, kind, ...flaw[0]], flaw[1]);
      return expectation;
    });
  });
}

/** Checks a scenario in full before anything runs. A mistake is reported with its line in `file`. */
export function parseScenario(file: string, text: string): Scenario {
  const source = new Source(file, text);
  const document = source.parse(scenarioSchema);
  const { duration, fleet } = document;
  if ((fleet.uavs * fleet.rate * duration) / 1000 > mostReports) {
    throw source.mistake(["duration"], "the fleet would send over a billion reports; shorten it, or shrink the fleet");
  }
  const jobs = jobsOf(document, source, file);
  return {
    name: document.name ?? basename(file).replace(yamlEnding, ""),
    file,
    durationMs: duration,
    topic: document.topic ?? null,
    warmUpMs: document.warmUp,
    fleet,
    jobs,
    faults: faultsOf(document, source),
    expectations: expectationsOf(document, source, jobs),
  };
}

/** A run in which reports were lost by accident has staged another scenario than the file's. */
export function refuseOverflow({ file }: Scenario, fleet: Fleet): void {
  if (fleet.overflowed === 0) return;
  throw new SlackwaterError("usage", `${file}: ${overflowText}; shorten the fault, or shrink the fleet`);
}

/** A window of every job starts at each multiple of this. So does a scenario, and 0s means the same in every run. */
export const periodOf = ({ jobs }: Scenario): number =>
  jobs
    .map(({ settings: { window } }) =>
      window.kind === "session" ? 1 : window.kind === "sliding" ? window.slideMs : window.sizeMs,
    )
    .reduce((multiple, stepMs) => (multiple / greatestDivisor(multiple, stepMs)) * stepMs);
