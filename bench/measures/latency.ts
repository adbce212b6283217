import { setTimeout as sleep } from "node:timers/promises";
import { bestPeer, flinkAtLeastOnce, slackwater } from "../contenders.ts";
import { type Bench, Contest, type Entrant } from "../contest.ts";
import { type Latency, quantile } from "../results.ts";
import { liveShape, outOfOrdernessMs } from "../shapes.ts";
import { round } from "./throughput.ts";

const sendIntervalMs = 5;
const perSend = (liveShape.keys * liveShape.hertz * sendIntervalMs) / 1000;
const [warmUpMs, runMs] = [6000, 12_000];
/** Results are not sampled until a resumed contender has had this long to settle. */
const settleMs = 1000;

/** Sends in real time, and gives the delay of each result from the send that made its window due. */
async function playLive({ feed }: Contest, entrant: Entrant, durationMs: number): Promise<Latency["runs"][number]> {
  const sends: { at: number; reached: number }[] = [];
  const results: { at: number; end: number }[] = [];
  entrant.ledger.onWindow = (end, at) => results.push({ at, end });
  const startAt = performance.now();
  const { cpuSeconds, wallSeconds } = await entrant.turn(async () => {
    for (let dueMs = 0; dueMs < durationMs; dueMs += sendIntervalMs) {
      const aheadMs = startAt + dueMs - performance.now();
      if (aheadMs > 0) await sleep(aheadMs);
      // Every partition gets a record of this event time, or a later one, from this send.
      sends.push({ at: performance.now(), reached: feed.stream.now });
      await feed.send(perSend);
    }
    // Results that are on their way must not queue behind those that the end of the run makes due.
    await sleep(500);
    await feed.makeDue();
  });
  entrant.ledger.onWindow = undefined;
  const ends = [...new Set(results.map(({ end }) => end))];
  const dueAt = new Map(ends.map((end) => [end, sends.find(({ reached }) => reached >= end + outOfOrdernessMs)?.at]));
  for (const [end, at] of dueAt) if (at === undefined || at < startAt + settleMs) dueAt.delete(end);
  const delays = results.flatMap(({ at, end }) => (dueAt.has(end) ? [at - (dueAt.get(end) as number)] : []));
  const [p50Ms, p99Ms] = [quantile(delays, 0.5), quantile(delays, 0.99)];
  return { windows: dueAt.size, p50Ms, p99Ms, cpuShare: cpuSeconds / wallSeconds };
}

export const measureLatency = (bench: Bench): Promise<Latency[]> =>
  Contest.hold(bench, { shape: liveShape, lowLatency: true }, async (contest) => {
    const entrants = await Promise.all([slackwater(), bestPeer, flinkAtLeastOnce].map((each) => contest.enter(each)));
    const found: Latency[] = entrants.map(({ contender }) => ({ title: contender.title, runs: [] }));
    await contest.feed.append(2_000_000 * bench.scale);
    for (let run = 0; run <= bench.runs; run++) {
      for (const [index, entrant] of entrants.entries()) {
        // First it catches up on what was sent during the others' turns.
        await entrant.turn();
        const result = await playLive(contest, entrant, Math.max(3000, (run === 0 ? warmUpMs : runMs) * bench.scale));
        bench.log(
          `Live: ${entrant.contender.title}, p50 ${result.p50Ms.toFixed()} ms, p99 ${result.p99Ms.toFixed()} ms`,
        );
        if (run > 0) found[index]?.runs.push(result);
      }
    }
    await round(contest, entrants, 0);
    return found;
  });
