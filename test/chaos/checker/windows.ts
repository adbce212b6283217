import { alignedGroups, lastStartOf, sessionGroups } from "./group-by.ts";

const boundsOf = ({ start, end }) => `[${start}, ${end})`;
const totalsOf = ({ count, sum }) => `${count} records with sum ${sum}`;

/** By key and bounds, the latest revision of each window that no session replaced. */
function latestRevisions(firings, report) {
  const byKey = new Map();
  for (const { key, start, end, count, values, revision, replaces = [] } of firings) {
    if (!byKey.has(key)) byKey.set(key, new Map());
    const windows = byKey.get(key);
    const bounds = boundsOf({ start, end });
    const earlier = windows.get(bounds);
    const expected = earlier === undefined ? 0 : earlier.revision + 1;
    if (revision < expected || count <= earlier?.count)
      report("repeated-firing", `${key} ${bounds} revision ${revision}`);
    else if (revision > expected) report("lost-firing", `${key} ${bounds} has no revision ${expected}`);
    for (const replaced of replaces.map(boundsOf)) {
      if (!windows.delete(replaced)) report("lost-firing", `${key} ${bounds} replaces ${replaced}, which never fired`);
    }
    windows.set(bounds, { start, end, count, sum: values.v.sum, revision });
  }
  return byKey;
}

/** Those of the candidates that make up exactly this count and sum; `null` if none do. */
function subsetWith(candidates, count, sum) {
  if (count <= 0 || count > candidates.length) return count === 0 && sum === 0 ? [] : null;
  const [first, ...rest] = candidates;
  const others = subsetWith(rest, count - 1, sum - first.v);
  return others === null ? subsetWith(rest, count, sum) : [first, ...others];
}

/** Windows close in order, so a straggler that is not late is in its last window, and in all from its first on. */
function matchAligned(groups, fired, window, report) {
  const accepted = new Set();
  for (const group of groups) {
    const actual = fired.get(boundsOf(group));
    fired.delete(boundsOf(group));
    const possible = [];
    const certain = { count: group.count, sum: group.sum };
    for (const straggler of group.stragglers) {
      if (accepted.has(straggler) || lastStartOf(straggler.ts, window) === group.start) {
        certain.count++;
        certain.sum += straggler.v;
      } else possible.push(straggler);
    }
    const others = subsetWith(possible, (actual?.count ?? 0) - certain.count, (actual?.sum ?? 0) - certain.sum);
    for (const straggler of others ?? []) accepted.add(straggler);
    if (others === null) report({ ...group, ...certain }, actual);
  }
}

/** A straggler cannot merge with a session that has closed, so its group may have fired in several parts. */
function matchSessions(groups, fired, _window, report) {
  for (const group of groups) {
    const inside = ({ start, end }) => start >= group.start && end <= group.end;
    const parts =
      group.stragglers.length > 0 ? [...fired.values()].filter(inside) : [fired.get(boundsOf(group)) ?? []].flat();
    for (const part of parts) fired.delete(boundsOf(part));
    const total = (field) => parts.reduce((sum, part) => sum + part[field], 0);
    const actual = { count: total("count"), sum: total("sum") };
    if (actual.count !== group.count || actual.sum !== group.sum) report(group, parts.length > 0 ? actual : undefined);
  }
}

/** Holds the firings against a group-by of the input. `accepted` are the stragglers that did not turn out late. */
export function checkWindows({ input, accepted, firings, window, dueThrough }, report) {
  const [groupsOf, match] = window.gapMs ? [sessionGroups, matchSessions] : [alignedGroups, matchAligned];
  const fired = latestRevisions(firings, report);
  const stragglers = new Map(accepted.map(({ uavId }) => [uavId, []]));
  for (const straggler of accepted) stragglers.get(straggler.uavId).push(straggler);
  for (const key of new Set([...input.inOrder.keys(), ...stragglers.keys(), ...fired.keys()])) {
    const groups = groupsOf(input.inOrder.get(key) ?? { times: [], values: [] }, stragglers.get(key) ?? [], window);
    const unmatched = fired.get(key) ?? new Map();
    const due = groups.filter(({ end }) => end <= dueThrough);
    match(due, unmatched, window, (expected, actual) => {
      const subject = `${key} ${boundsOf(expected)} should have ${totalsOf(expected)}`;
      if (actual === undefined) report("lost-firing", `${subject}, and never fired`);
      else report("wrong-result", `${subject}, and has ${totalsOf(actual)}`);
    });
    for (const bounds of unmatched.keys()) report("unexpected-firing", `${key} ${bounds} is not a window that was due`);
  }
}
