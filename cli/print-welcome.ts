import type { Engine } from "../harness/start/engine.ts";
import { counted } from "../src/text.ts";
import { colours } from "./colours.ts";
import { selfCommand, urlFlag } from "./self-command.ts";

export interface Welcome {
  url: string;
  engine: Engine;
  topic: string;
  /** Whether the broker is the harness's own, and so needs no login and goes when the harness does. */
  ownBroker: boolean;
  /** Why it runs embedded, when nobody asked for that. */
  excuse: string | null;
}

/** What `start` prints once it runs: where, and what to try next. */
export function welcomeText({ url, engine, topic, ownBroker, excuse }: Welcome): string {
  const { bold, cyan, dim } = colours;
  const { source, brokers, fleet, jobs } = engine;
  const [stalling, recovering] = jobs.map(({ name }) => name);
  const partition = Math.min(2, fleet.partitions, fleet.settings.uavs) - 1;
  const at = urlFlag(url);
  const effect = partition === 0 ? "both jobs stall" : `${stalling} stalls, ${recovering} recovers`;
  const steps = [
    [`Silence a partition (${effect}):`, `inject silence --partition ${partition}${at}`],
    ["See who holds time back, and why:", `status${at}`],
    ...(ownBroker
      ? [["Diagnose it from the topic alone:", `doctor --brokers ${brokers} --topic ${topic} --idleness off`]]
      : []),
    ["End the silence:", `heal${at}`],
  ];
  const kept = brokers !== null && !ownBroker ? "; its topics stay on the cluster" : " and leaves nothing behind";
  return [
    "",
    `Slackwater is running${brokers === null ? "" : ":"} ${source}${excuse === null ? "" : `: ${excuse}`}.`,
    `${counted(fleet.settings.uavs, "UAV")} on ${counted(fleet.partitions, "partition")}, read by two jobs: ${stalling} and ${recovering}.`,
    "",
    `Open the live page: ${bold(cyan(url))}`,
    "",
    "Or, in another terminal:",
    ...steps.flatMap(([purpose, words]) => [dim(`  # ${purpose}`), `  ${selfCommand()} ${words}`]),
    "",
    `Ctrl-C stops it${kept}.`,
    "\n",
  ].join("\n");
}
