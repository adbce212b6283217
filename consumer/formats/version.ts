import { SlackwaterError } from "../../src/errors.ts";

/** The version of every record in a job's progress, state and shuffle topics, and of the key groups. */
export const formatVersion = 1;

export function requireVersion(topic: string, version: unknown): void {
  if (version === formatVersion) return;
  const found = typeof version === "number" ? `has format version ${version}` : "is not Slackwater's";
  throw new SlackwaterError(
    "state-unreadable",
    `a record in ${topic} ${found}, and this release reads version ${formatVersion}; run the release that wrote it, or start afresh with "slackwater reset"`,
  );
}
