import { createJob, type FieldJob } from "../src/job/create-job.ts";
import { parseJobSettings, type TimeUnit } from "../src/job/settings.ts";
import { FieldDecoder } from "../src/records/field-decoder.ts";
import type { RawRecord } from "../src/records/raw-record.ts";
import { openFileSource } from "../src/replay/file-source.ts";
import type { Source, SourceRecord } from "../src/replay/source.ts";
import type { FileSettings } from "../src/replay/span.ts";

export interface RecordingSettings extends FileSettings {
  key?: string | undefined;
  time?: string | undefined;
  timeUnit?: TimeUnit | undefined;
  /** How many times faster than it was recorded; `null` is as fast as it can be sent. */
  speed: number | null;
}

export interface OpenRecording {
  source: Source;
  /** The Kafka key of the record that is being visited. */
  keyOf(record: SourceRecord): string | null;
}

/** Reads no event time, so that a file need not have one. */
class TimelessDecoder extends FieldDecoder {
  override decode(record: RawRecord): string | null {
    record.timestamp = 0;
    return super.decode(record);
  }
}

/**
 * Opens a file as `replay` does, but asks less of it. Unless `key` is given, the default key is used where a row has
 * it. Unless `time` is given, an event time is needed only to keep a pace.
 */
export async function openRecording(
  path: string,
  settings: RecordingSettings,
  signal: AbortSignal,
): Promise<OpenRecording> {
  const { key = "@none", timeUnit, speed, arrival } = settings;
  const defaults = parseJobSettings({});
  const time = settings.time ?? arrival ?? (speed === null ? null : defaults.time);
  const job = await createJob(parseJobSettings({ key, time: time ?? "@timestamp", timeUnit, aggregate: "count" }));
  const optional = settings.key === undefined ? [defaults.key] : [];
  let decoder: FieldDecoder;
  const createDecoder: FieldJob["createDecoder"] = (options) => {
    const extras = [...(options?.extras ?? []), ...optional];
    decoder =
      time === null
        ? new TimelessDecoder({ key, time: "@timestamp", timeUnit: null, values: [], decodeValue: null, extras })
        : job.createDecoder({ ...options, extras });
    return decoder;
  };
  const source = await openFileSource(path, { ...job, createDecoder }, settings, { signal, wholeRows: true });
  return {
    source,
    keyOf(record) {
      if (record.rejection !== null && !record.future) return null;
      if (settings.key === undefined) return decoder.fields.key(decoder.paths.indexOf(defaults.key))?.key ?? null;
      return key === "@none" ? null : record.key;
    },
  };
}
