import { bestPeer, type Contender, javaPeers, kafkajs, slackwater } from "../contenders.ts";
import { type Bench, Contest, type Entrant } from "../contest.ts";
import { type Run, rateOf, sum, type Throughput } from "../results.ts";
import { type Shape, type ShapeName, shapes } from "../shapes.ts";

/** Adds records to the topic, lets each entrant work through them in turn, and holds their results against each other. */
export async function round(contest: Contest, entrants: Entrant[], count: number): Promise<Run[]> {
  const { bench, feed, shape } = contest;
  const records = Math.round(count * bench.scale);
  await feed.append(records);
  const runs: Run[] = [];
  for (const entrant of entrants) {
    const run = { records, ...(await entrant.turn()) };
    const figures = `${(rateOf(run) / 1e6).toFixed(2)} million per CPU-second, ${run.wallSeconds.toFixed(1)} s`;
    bench.log(`${shape.title}, ${records} records: ${entrant.contender.title}, ${figures}`);
    runs.push(run);
  }
  // Timing decides which records are late. Each turn has checked that windowed plus late equals the input.
  for (const { ledger, contender } of shape.lateShare === 0 ? entrants.slice(1) : []) {
    const difference = ledger.differenceFrom((entrants[0] as Entrant).ledger);
    if (difference !== undefined) throw new Error(`${contender.title} has other results: ${difference}`);
  }
  for (const { ledger } of entrants) ledger.forgetWindows();
  return runs;
}

/** The measured rounds, for entrants that have had their warm-up. */
export async function measuredRounds(contest: Contest, entrants: Entrant[], warmUps: Run[]): Promise<Throughput[]> {
  const rounds: Run[][] = [];
  while (rounds.length < contest.bench.runs) rounds.push(await round(contest, entrants, contest.shape.records));
  return entrants.map(({ contender, programs }, index) => ({
    title: contender.title,
    heapMb: contender.heapMb,
    warmUp: warmUps[index] as Run,
    runs: rounds.map((runs) => runs[index] as Run),
    peakResidentBytes: sum(programs.map((program) => program.peakResidentBytes)),
  }));
}

export const race = (bench: Bench, shape: Shape, contenders: Contender[]): Promise<Throughput[]> =>
  Contest.hold(bench, { shape }, async (contest) => {
    const entrants = await Promise.all(contenders.map((contender) => contest.enter(contender)));
    return measuredRounds(contest, entrants, await round(contest, entrants, shape.warmUpRecords));
  });

export function measureShape(bench: Bench, name: ShapeName): Promise<Throughput[]> {
  // The best peer runs in three heaps, so that neither its speed nor its memory is understated.
  const everyPeer = [bestPeer, bestPeer.withHeap(256), ...Object.values(javaPeers), kafkajs];
  const peers = name === "first" ? everyPeer : [bestPeer];
  return race(bench, shapes[name], [slackwater(), ...peers]);
}
