import { roughDuration } from "../../src/text.ts";

/** A time of day in UTC, as `status` and the logs give it. */
export const clock = (time: number): string =>
  new Date(time).toLocaleTimeString("en-GB", { timeZone: "UTC", hourCycle: "h23" });

/** A duration that is read as it changes, and so shows no fractions of a second. */
export const seconds = (ms: number): string => (ms < 1000 ? "0 s" : roughDuration(Math.floor(ms / 1000) * 1000));

export const number = (value: number): string => value.toLocaleString("en-US", { maximumFractionDigits: 1 });
