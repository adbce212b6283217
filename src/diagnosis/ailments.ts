import { isShared } from "./clock.ts";
import type { Frozen } from "./freeze.ts";
import { lengthOf, quantile } from "./gaps.ts";
import type { Lagging } from "./lag.ts";
import { type Silence, Silences } from "./silence.ts";
import type { PartitionSurvey, Survey } from "./survey.ts";
import type { WrongClocks } from "./wrong-clocks.ts";

/** What is wrong with one partition, with each fault under the one name that fits it best. */
export interface Ailments {
  partition: number;
  survey: PartitionSurvey;
  silences: Silence[];
  frozen: Frozen | undefined;
  lagging: Lagging | undefined;
  lateAfterResume: boolean;
}

/** Weighs the survey's evidence, for each partition that has records. */
export function ailmentsOf(survey: Survey, { clock }: WrongClocks, growing?: ReadonlySet<number>): Ailments[] {
  const shared = isShared(clock.kind);
  const used = survey.partitions.filter(({ records }) => records > 0);
  // By its own event times, a partition with wrong ones would look silent.
  const timed = new Set(shared ? used : used.filter(({ wrongRecords, records }) => wrongRecords < records / 2));
  const silences = new Silences([...timed].map(({ gaps }) => gaps));
  const peerStepMs = quantile(
    used.flatMap(({ freeze }) => freeze.usualStepMs ?? []),
    0.5,
  );
  const usualStart = used.map(({ gaps }) => gaps.first).sort((one, other) => one - other)[used.length >> 1] ?? 0;

  const all = survey.partitions.flatMap((own, partition): Ailments[] => {
    if (own.records === 0) return [];
    let pauses = timed.has(own) ? silences.of(own.gaps) : [];
    const tail = pauses.find(({ ongoing }) => ongoing);
    const frozen =
      (shared ? own.freeze.byClock(peerStepMs) : undefined) ??
      (!shared || (clock.kind === "order" && used.length === 1) ? own.freeze.byCount(tail) : undefined);
    let lagging = own.lag.find();
    // With no common clock, a partition that ends early is lagging if it also began early, or was still being written.
    if (!shared && tail !== undefined) {
      const beganEarly = usualStart - own.gaps.first >= lengthOf(tail) / 2 && own.records > 1;
      if (
        frozen === undefined &&
        (beganEarly || growing?.has(partition) || (clock.kind !== "stamped" && own.runsBehind >= 3))
      ) {
        lagging = { from: own.gaps.first, to: own.gaps.last, lagMs: lengthOf(tail), ongoing: true };
      }
      if (frozen !== undefined || lagging !== undefined) pauses = pauses.filter((pause) => pause !== tail);
    }

    const { afterResume, costliestPause } = own;
    const explains = (pause: Silence) => pause.to === costliestPause?.to;
    const wasSilent = pauses.some(explains);
    const lasting = lagging !== undefined && lengthOf(lagging) > 0;
    // A partition that lags or stands still is overdue after any pause; only a real silence is to blame for that.
    const lateAfterResume =
      lasting || frozen !== undefined
        ? wasSilent && afterResume.records > 0
        : afterResume.records > own.disorder.records / 20 &&
          (afterResume.late > 0 || wasSilent || afterResume.worstMs >= 10_000);
    if (lateAfterResume) pauses = pauses.filter((pause) => !explains(pause));
    if (lateAfterResume && !lasting) lagging = undefined;
    return [{ partition, survey: own, silences: pauses, frozen, lagging, lateAfterResume }];
  });

  if (clock.kind !== "arrival" && all.some(({ lagging }) => lagging !== undefined)) {
    // The others only seem to start late because the lagging one's times start early.
    for (const one of all) one.silences = one.silences.filter(({ to }) => to !== one.survey.gaps.first);
  }
  return all;
}
