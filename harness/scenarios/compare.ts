import { counted } from "../../src/text.ts";
import type { Recording, SeenWindow } from "./recording.ts";
import { clock, describeWindow } from "./words.ts";

const differencesShown = 3;

/** Sums taken in another order differ in their last digits. */
const agree = (one: number | null, other: number | null): boolean =>
  one === other || (one !== null && other !== null && Math.abs(one - other) <= 1e-9 * Math.max(1, Math.abs(one)));

/** Each window's last revision and when it first fired, by key and end. Those that reach into the warm-up are left out. */
function latest({ windows }: Recording): Map<string, SeenWindow> {
  const byIdentity = new Map<string, SeenWindow>();
  for (const window of windows) {
    const identity = `${window.end} ${window.key}`;
    if ((window.start ?? 0) >= 0)
      byIdentity.set(identity, { ...window, at: byIdentity.get(identity)?.at ?? window.at });
  }
  return byIdentity;
}

const measures = ({ start, count, values }: SeenWindow): SeenWindow["values"] => ({
  ...(start !== null && { start }),
  ...(count !== null && { count }),
  ...values,
});

/**
 * Returns how two jobs' windows differ, and how many were alike. A window that one job fires by `settledAt` must come
 * from the other too; later ones may still be on their way.
 */
export function compareWindows(one: Recording, other: Recording, settledAt: number): { met: boolean; facts: string[] } {
  const [names, sides] = [[one.job.name, other.job.name], [latest(one), latest(other)] as const];
  const differences: string[] = [];
  const compared = new Set(["key", "end"]);
  let alike = 0;
  for (const [side, windows] of sides.entries()) {
    for (const [identity, window] of windows) {
      const twin = sides[1 - side]?.get(identity);
      if (twin === undefined && window.at <= settledAt) {
        differences.push(`Only ${names[side]} emitted ${describeWindow(window)}, at ${clock(window.at)}.`);
      }
      if (twin === undefined || side === 1) continue;
      const [ours, theirs] = [measures(window), measures(twin)];
      const shared = Object.keys(ours).filter((name) => name in theirs);
      for (const name of shared) compared.add(name);
      const differing = shared.find((name) => !agree(ours[name] ?? null, theirs[name] ?? null));
      if (differing === undefined) alike++;
      else {
        const amounts = `${ours[differing]} from ${names[0]} and ${theirs[differing]} from ${names[1]}`;
        differences.push(`In ${describeWindow(window)}, ${differing} is ${amounts}.`);
      }
    }
  }
  if (differences.length > 0) {
    const summary = `The jobs differ in ${counted(differences.length, "window")} and agree in ${alike}.`;
    return { met: false, facts: [summary, ...differences.slice(0, differencesShown)] };
  }
  if (alike === 0) return { met: false, facts: ["No window came from both jobs, so there is nothing to compare."] };
  return { met: true, facts: [`They agree in ${counted(alike, "window")}, on ${[...compared].join(", ")}.`] };
}
