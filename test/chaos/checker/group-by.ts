// A plain group-by of one key's records. It knows nothing of watermarks, partitions or the order of arrival.

const emptyGroup = (start, end) => ({ start, end, count: 0, sum: 0, stragglers: [] });

/** The start of the last tumbling or sliding window that holds this time. */
export const lastStartOf = (time, { sizeMs, slideMs = sizeMs }) => Math.floor(time / slideMs) * slideMs;

/** Windows in time order. Their count and sum leave out the stragglers. */
export function alignedGroups({ times, values }, stragglers, window) {
  const { sizeMs, slideMs = sizeMs } = window;
  const groups = new Map();
  const eachGroup = (time, visit) => {
    for (let start = lastStartOf(time, window); start > time - sizeMs; start -= slideMs) {
      if (!groups.has(start)) groups.set(start, emptyGroup(start, start + sizeMs));
      visit(groups.get(start));
    }
  };
  times.forEach((time, index) => {
    eachGroup(time, (group) => {
      group.count++;
      group.sum += values[index];
    });
  });
  for (const straggler of stragglers) eachGroup(straggler.ts, (group) => group.stragglers.push(straggler));
  return [...groups.values()].sort((one, other) => one.start - other.start);
}

/** Sessions in time order. Their count and sum include the stragglers. */
export function sessionGroups({ times, values }, stragglers, { gapMs }) {
  const records = [...times.map((ts, index) => ({ ts, v: values[index] })), ...stragglers];
  const groups = [];
  for (const record of records.sort((one, other) => one.ts - other.ts)) {
    if (groups.length === 0 || record.ts > groups.at(-1).end) groups.push(emptyGroup(record.ts, 0));
    const group = groups.at(-1);
    group.end = record.ts + gapMs;
    group.count++;
    group.sum += record.v;
    if (record.straggler) group.stragglers.push(record);
  }
  return groups;
}
