import type { Target } from "../../producers/faults.ts";
import type { FleetSnapshot } from "../../producers/fleet.ts";
import { keyOf } from "../../producers/placement.ts";
import { isAimedAt } from "./controls.ts";

export interface ClassicCase {
  title: string;
  outcome: string;
  /** What to watch for once it is staged. */
  lesson: string;
  /** What it silences, or why this fleet cannot show it. */
  silences: Target[] | string;
  /** The jobs that it is about: those with idleness, or those without. */
  idleness?: boolean;
}

/** Each takes a fault of its own, and a fleet allows only so many. */
const mostNeighbours = 200;

export function classicCases({ uavsByPartition }: FleetSnapshot): ClassicCase[] {
  const [onFirst = 0, onSecond = 0] = uavsByPartition;
  const shared = onSecond > 1 ? { partition: 1, key: keyOf(onFirst + 1) } : { partition: 0, key: keyOf(1) };
  const wholePartition = onSecond > 0 ? [{ partition: 1 }] : "Needs UAVs on two partitions";
  return [
    {
      title: "One key, one subtask",
      outcome: "Its records move time",
      lesson: `${keyOf(0)} is now alone on partition 0. One key is enough: its records raise that subtask's watermark, and windows fire.`,
      silences:
        onFirst > mostNeighbours
          ? `Needs at most ${mostNeighbours} UAVs a partition`
          : Array.from({ length: onFirst - 1 }, (_, index) => ({ key: keyOf(index + 1) })),
    },
    {
      title: "A key goes offline",
      outcome: "Windows keep firing",
      lesson: `${shared.key} is offline, and nothing stalls. Keys have no watermarks; partition ${shared.partition} has one, and its other keys keep it moving.`,
      silences: onFirst > 1 ? [{ key: shared.key }] : "Needs two UAVs on a partition",
    },
    {
      title: "A partition goes silent",
      outcome: "Every window stalls",
      lesson:
        "A job's time is that of its slowest partition. Without idleness, silent partition 1 stops the windows of every UAV, on every partition.",
      silences: wholePartition,
      idleness: false,
    },
    {
      title: "The same, with idleness",
      outcome: "Windows resume",
      lesson:
        "A job's time is that of its slowest partition. With idleness it stops waiting for silent partition 1 after a countdown; without, it waits for ever.",
      silences: wholePartition,
      idleness: true,
    },
  ];
}

/** Whether the fleet has exactly the case's faults. */
export const isStaged = ({ silences }: ClassicCase, { faults }: FleetSnapshot): boolean =>
  typeof silences !== "string" &&
  faults.length === silences.length &&
  faults.every((fault) => fault.fault === "silence" && silences.some((target) => isAimedAt(fault, target)));
