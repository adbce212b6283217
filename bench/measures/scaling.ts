import { slackwater } from "../contenders.ts";
import { type Bench, Contest, type Entrant } from "../contest.ts";
import { type Scaling, sum, type Throughput } from "../results.ts";
import { type Shape, shapes } from "../shapes.ts";
import { measuredRounds, round } from "./throughput.ts";

const plans: [shape: Shape, members: number[]][] = [
  [{ ...shapes.first, records: 2_000_000, warmUpRecords: 4_000_000 }, [1, 2, 4]],
  [shapes.partitions, [1, 4]],
  [shapes.keys, [1, 4]],
];

/** Each member's value of a metric. */
async function scrape(entrant: Entrant, names: string[]): Promise<number[][]> {
  const pages = await Promise.all(
    entrant.programs.map(async ({ printed }) => {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(printed)?.[0];
      return url === undefined ? "" : (await fetch(`${url}/metrics`)).text();
    }),
  );
  return names.map((name) => pages.map((page) => Number(new RegExp(`^${name}\\S* (.*)`, "m").exec(page)?.[1])));
}

/** The commits of all members so far. It waits until every member has joined and runs. */
async function commitsOf(entrant: Entrant): Promise<{ commits: number; seconds: number }> {
  const names = ["members", "running", "commit_duration_seconds_count", "commit_duration_seconds_sum"];
  let totals: number[] = [];
  await entrant.turn(() =>
    entrant.until(async () => {
      totals = (
        await scrape(
          entrant,
          names.map((name) => `slackwater_${name}`),
        )
      ).map(sum);
      const { length } = entrant.programs;
      return totals[0] === length * length && totals[1] === length;
    }, 100),
  );
  return { commits: totals[2] as number, seconds: totals[3] as number };
}

export async function measureScaling(bench: Bench): Promise<Scaling[]> {
  const found: Scaling[] = [];
  for (const [shape, sizes] of plans) {
    await Contest.hold(bench, { shape }, async (contest) => {
      const entrants = await Promise.all(
        sizes.map((members) => contest.enter(slackwater({ members, flags: { port: 0 } }))),
      );
      const everyCommit = async () => {
        const all = [];
        for (const entrant of entrants) all.push(await commitsOf(entrant));
        return all;
      };
      // The group forms on the empty topic, so that every member gets its share of the warm-up.
      await everyCommit();
      const warmUps = await round(contest, entrants, shape.warmUpRecords);
      const before = await everyCommit();
      const measured = await measuredRounds(contest, entrants, warmUps);
      for (const [index, after] of (await everyCommit()).entries()) {
        found.push({
          ...(measured[index] as Throughput),
          keys: shape.keys,
          partitions: shape.partitions,
          members: sizes[index] as number,
          commits: after.commits - (before[index]?.commits ?? 0),
          commitSeconds: after.seconds - (before[index]?.seconds ?? 0),
        });
      }
    });
  }
  return found;
}
