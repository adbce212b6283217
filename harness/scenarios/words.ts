import { exactDuration } from "../../src/text.ts";
import type { SeenWindow } from "./recording.ts";
import type { Expectation } from "./scenario.ts";
import type { Claims } from "./schema.ts";

/** A time since the scenario's start, as its file would spell it. */
export const clock = (ms: number): string => (ms % 1000 === 0 && ms >= 600_000 ? exactDuration(ms) : `${ms / 1000}s`);

const phrase = (...parts: (string | false)[]): string => parts.filter(Boolean).join(" ");

export const describeWindow = ({ key, start, end }: SeenWindow): string =>
  phrase("the window", key !== null && `of ${key}`, start !== null && `from ${clock(start)}`, `to ${clock(end)}`);

function describeSpan({ from, to }: { from?: number | undefined; to?: number | undefined }): string {
  if (to === undefined) return from === undefined ? "throughout" : `from ${clock(from)} on`;
  return from === undefined ? `until ${clock(to)}` : `from ${clock(from)} to ${clock(to)}`;
}

function describeBounds({ atLeast = 0, atMost }: Claims["late"]): string {
  if (atMost === undefined) return `at least ${atLeast}`;
  if (atMost === atLeast) return atMost === 0 ? "no" : `exactly ${atMost}`;
  return atLeast === 0 ? `at most ${atMost}` : `${atLeast} to ${atMost}`;
}

/** An expectation as a sentence about its job: "stalls from 12s to 40s". */
export function describeExpectation({ kind, claim }: Expectation): string {
  switch (kind) {
    case "stalls":
      return `stalls ${describeSpan(claim)}`;
    case "advances":
      return phrase("advances", claim.every !== undefined && `every ${clock(claim.every)}`, describeSpan(claim));
    case "idle":
      return `has partition ${claim.partition} idle by ${clock(claim.by)}`;
    case "active":
      return `keeps partition ${claim.partition} active ${describeSpan(claim)}`;
    case "waits":
      return phrase(
        `reports ${claim.reason}`,
        claim.partition !== undefined && `on partition ${claim.partition}`,
        `at ${clock(claim.at)}`,
      );
    case "fires":
      return phrase(
        "fires a window",
        claim.key !== undefined && `of ${claim.key}`,
        claim.start !== undefined && `from ${clock(claim.start)}`,
        claim.end !== undefined && `to ${clock(claim.end)}`,
        claim.count !== undefined && `with count ${claim.count}`,
        claim.by !== undefined && `by ${clock(claim.by)}`,
      );
    case "sameWindows":
      return `emits the same windows as ${claim.as}`;
    default:
      return `has ${describeBounds(claim)} ${kind} record${(claim.atMost ?? claim.atLeast) === 1 ? "" : "s"}`;
  }
}
