import { SlackwaterError } from "../../src/errors.ts";
import { judge } from "./check.ts";
import type { LiveOptions } from "./live.ts";
import type { Recording } from "./recording.ts";
import type { ScenarioResult } from "./report.ts";
import { jobsIn, type Scenario } from "./scenario.ts";
import { runVirtual } from "./virtual.ts";

async function resultOf(
  scenario: Scenario,
  mode: ScenarioResult["mode"],
  run: () => Promise<Recording[]>,
): Promise<ScenarioResult> {
  const began = performance.now();
  const verdicts = judge(scenario, await run());
  const { name, file, fleet } = scenario;
  return { name, file, mode, seed: fleet.seed, tookMs: Math.round(performance.now() - began), verdicts };
}

export async function* runInVirtualTime(scenarios: Scenario[], signal: AbortSignal): AsyncGenerator<ScenarioResult> {
  for (const { file, jobs, expectations } of scenarios) {
    const ours = jobs.filter(({ output }) => output === null).map(({ name }) => name);
    if (expectations.some((each) => jobsIn(each).every((name) => ours.includes(name)))) continue;
    const message = `${file}: every expectation is about your own job, so run it with --live --brokers LIST`;
    throw new SlackwaterError("usage", message);
  }
  for (const scenario of scenarios) yield await resultOf(scenario, "virtual", () => runVirtual(scenario, signal));
}

/** Runs the scenarios one after another, on a local broker of their own unless a connection is given. */
export async function* runOnKafka(
  scenarios: Scenario[],
  { connection, ...options }: Omit<LiveOptions, "connection"> & { connection: LiveOptions["connection"] | null },
): AsyncGenerator<ScenarioResult> {
  for (const { file, topic, jobs } of scenarios) {
    if (jobs.every(({ output }) => output === null) || (connection !== null && topic !== null)) continue;
    const wanted = connection === null ? "its cluster with --brokers" : "the topic that it reads with --topic";
    throw new SlackwaterError("usage", `${file} watches your own job; name ${wanted}`);
  }
  const [{ runLive }, { startLocalBroker }] = await Promise.all([
    import("./live.ts"),
    import("../broker/local-broker.ts"),
  ]);
  const broker = connection === null ? await startLocalBroker(options) : null;
  const live = { ...options, connection: connection ?? { brokers: broker?.brokers.split(",") ?? [] } };
  try {
    for (const scenario of scenarios) yield await resultOf(scenario, "live", () => runLive(scenario, live));
  } finally {
    await broker?.stop();
  }
}
