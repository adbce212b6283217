import type { WaitReason } from "../event-time/waiting.ts";

export interface ReasonWords {
  /** Two or three words, for a table or a badge. */
  label: string;
  /** Finishes a sentence that starts with a partition: "Partition 1 ...". */
  predicate: string;
  /** What can be done about it; `null` when nothing is wrong. */
  advice: string | null;
}

/** The plain words for each reason for waiting: the same in the status, the logs, the page, scenarios and `doctor`. */
export const reasonWords: Record<WaitReason, ReasonWords> = {
  flowing: { label: "flowing", predicate: "is sending", advice: null },
  "silent-partition": {
    label: "silent",
    predicate: "has gone silent",
    advice: "Idleness lets time move on without it, at the price that what it sends later may be late.",
  },
  "empty-partition": {
    label: "empty",
    predicate: "has never had a record",
    advice: "Idleness lets time move on without it; so does spreading the keys over every partition.",
  },
  "frozen-timestamps": {
    label: "frozen timestamps",
    predicate: "keeps sending, but its event time stands still",
    advice: "Idleness cannot help while records arrive: fix the clock of what sends them.",
  },
  "lagging-partition": {
    label: "lagging",
    predicate: "keeps sending, but its event time is behind the others'",
    advice: "Idleness cannot help while records arrive: look for a slow link or a slow clock.",
  },
  "consumer-backlog": {
    label: "backlog",
    predicate: "has a backlog that the job is still reading",
    advice: "Time moves on as the job catches up; if it never does, add members.",
  },
  "open-transaction": {
    label: "open transaction",
    predicate: "has unread records behind a transaction that is still open",
    advice: "They can be read once the producer commits or aborts, or its transaction times out.",
  },
  paused: {
    label: "paused",
    predicate: "is paused, because it is ahead and the limit of open windows is reached",
    advice: "It resumes when time moves on; --max-open-windows raises the limit.",
  },
  unread: {
    label: "not being read",
    predicate: "is not being read",
    advice: "Check that the brokers can be reached and that the job's members are running.",
  },
  "all-silent": {
    label: "all silent",
    predicate: "has gone silent, like every other",
    advice: "Idleness cannot help when nothing sends; --advance-when-idle moves time on with the clock.",
  },
};

/** One sentence, without its full stop, on what holds time back. */
export function describeWait({ reason, holder }: { reason: WaitReason; holder: number | null }): string {
  if (reason === "flowing") return "Time is moving";
  if (reason === "all-silent" || holder === null) return "Every partition is silent, so nothing moves time on";
  return `Partition ${holder} holds time back: it ${reasonWords[reason].predicate}`;
}
