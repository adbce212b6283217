import { javaPeers } from "../contenders.ts";
import { type Bench, Contest } from "../contest.ts";
import { median, type Results } from "../results.ts";
import { shapes } from "../shapes.ts";

const heapSizesMb = [256, 128, 96, 64];
const [warmUpRecords, runRecords] = [3_000_000, 1_000_000];

/** Each Java peer's rate on the first job in heaps of several sizes. */
export const measureHeaps = (bench: Bench): Promise<Results["heaps"]> =>
  Contest.hold(bench, { shape: shapes.first }, async (contest) => {
    const contenders = Object.values(javaPeers).flatMap((peer) => heapSizesMb.map((heapMb) => peer.withHeap(heapMb)));
    const entrants = await Promise.all(contenders.map((contender) => contest.enter(contender)));
    const rates = new Map(entrants.map((entrant) => [entrant, [] as number[]]));
    for (let run = 0; run <= bench.runs; run++) {
      const records = Math.round((run === 0 ? warmUpRecords : runRecords) * bench.scale);
      await contest.feed.append(records);
      for (const [entrant, own] of rates) {
        try {
          own.push(records / (await entrant.turn()).cpuSeconds);
          bench.log(`${entrant.contender.title} in ${entrant.contender.heapMb} MiB: ${own.at(-1)?.toFixed()}`);
        } catch (error) {
          if (!/OutOfMemoryError/.test(String(error))) throw error;
          rates.delete(entrant);
        }
      }
    }
    return entrants.map((entrant) => {
      const warm = rates.get(entrant)?.slice(1);
      const { title, heapMb = 0 } = entrant.contender;
      return { title, heapMb, rate: warm === undefined ? null : median(warm) };
    });
  });
