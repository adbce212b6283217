import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { createJob } from "../../src/job/create-job.ts";
import { parseJobSettings } from "../../src/job/settings.ts";
import { openFileSource } from "../../src/replay/file-source.ts";
import { replaySource } from "../../src/replay/replay.ts";

export const epoch = 1_767_225_600_000;

export function writeRecords(directory, records, name = "records.jsonl") {
  const path = join(directory, name);
  writeFileSync(
    path,
    records.map((record) => `${typeof record === "string" ? record : JSON.stringify(record)}\n`).join(""),
  );
  return path;
}

/** `p0:11` is a record on partition 0 at 11 s; `p0/a:11@12` also names its key and arrives at 12 s. */
export function recordsOf(text, { base = epoch, unitMs = 1 } = {}) {
  let clock = Number.NEGATIVE_INFINITY;
  return text.split(" ").map((word) => {
    const [, partition, key = `k${partition}`, time, at = time] = word.match(
      /^p(\d+)(?:\/(\w+))?:([\d.]+)(?:@([\d.]+))?$/,
    );
    clock = Math.max(clock, Number(at));
    return {
      partition: Number(partition),
      uavId: key,
      ts: (base + time * 1000) / unitMs,
      at: (base + clock * 1000) / unitMs,
    };
  });
}

async function withSource(path, { job: options = {}, ...file }, use) {
  const job = await createJob(parseJobSettings(options));
  const source = await openFileSource(path, job, { partitionField: "partition", ...file });
  try {
    return await use(job, source);
  } finally {
    await source.close();
  }
}

export const examine = (path, { parallelism, ...options } = {}) =>
  withSource(path, options, (job, source) =>
    diagnose(source, { settings: job.settings, replayWords: [path], parallelism }),
  );

/** The late records of a real replay under a trial's settings. */
export async function lateInReplay(path, options, { outOfOrdernessMs, idlenessMs }) {
  const job = {
    ...options.job,
    outOfOrderness: `${outOfOrdernessMs}ms`,
    idleness: idlenessMs === null ? "off" : `${idlenessMs}ms`,
  };
  const quiet = { print: () => {}, flush: async () => {} };
  return (await withSource(path, { ...options, job }, (job, source) => replaySource(job, source, quiet, false))).late;
}

export const harmfulOf = (report) => report.findings.filter(({ harmful }) => harmful);
