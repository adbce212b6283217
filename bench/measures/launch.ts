import { setTimeout as sleep } from "node:timers/promises";
import { javaPeers, kafkajs, slackwater } from "../contenders.ts";
import { type Bench, Contest } from "../contest.ts";
import type { Launch } from "../results.ts";
import { shapes } from "../shapes.ts";

const [settleMs, idleMs] = [10_000, 10_000];

/** The session timeout is the default, since heartbeats follow it. */
const unsuspended = () => slackwater({ flags: { "session-timeout": "10s" } });

/** A new job on a topic that holds one due window for each key. */
export const measureLaunch = (bench: Bench): Promise<Launch[]> =>
  Contest.hold(bench, { shape: shapes.first, lowLatency: true }, async (contest) => {
    const contenders = [unsuspended(), javaPeers.flinkTwoPhase, javaPeers.flinkSql, javaPeers.streams, kafkajs];
    const found: Launch[] = contenders.map(({ title }) => ({ title, firstResultSeconds: [] }));
    await contest.feed.append(shapes.first.keys);
    // The first round is for the broker, which creates its own topics and loads its code.
    for (let run = 0; run <= bench.runs; run++) {
      for (const [index, contender] of contenders.entries()) {
        const entrant = await contest.enter(contender);
        const { wallSeconds } = await entrant.turn();
        bench.log(`Launch: ${contender.title}, ${wallSeconds.toFixed(2)} s`);
        if (run > 0) found[index]?.firstResultSeconds.push(wallSeconds);
        await contest.dismiss(entrant);
      }
    }
    return found;
  });

/** Shares of a core, for a member that has read everything and whose topic is silent. */
export const measureIdle = (bench: Bench): Promise<number[]> =>
  Contest.hold(bench, { shape: shapes.first }, async (contest) => {
    await contest.feed.append(100_000);
    const entrant = await contest.enter(unsuspended());
    await entrant.turn(() => sleep(settleMs * bench.scale));
    const shares: number[] = [];
    while (shares.length < bench.runs) {
      const { cpuSeconds, wallSeconds } = await entrant.turn(() => sleep(idleMs * bench.scale));
      shares.push(cpuSeconds / wallSeconds);
      bench.log(`Idle: ${((100 * cpuSeconds) / wallSeconds).toFixed(1)}% of a core`);
    }
    return shares;
  });
