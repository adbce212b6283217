// Writes conformance inputs: `node cases.mjs named DIR`, or `node cases.mjs random DIR FIRST_SEED COUNT`.
import { mkdirSync, writeFileSync } from "node:fs";

const T0 = 1767225600000; // 2026-01-01T00:00:00Z
const defaults = {
  partitions: 2,
  window: { kind: "tumbling", size: 5000 },
  outOfOrderness: 1000,
  idleness: null,
  allowedLateness: 0,
  watermarkInterval: 200,
};

function write(dir, name, about, settings, records, tail = 1000) {
  const job = { about, ...defaults, ...settings };
  records.sort((a, b) => a.at - b.at);
  job.until = Math.ceil((records.at(-1).at + tail) / job.watermarkInterval) * job.watermarkInterval;
  mkdirSync(`${dir}/${name}`, { recursive: true });
  writeFileSync(`${dir}/${name}/job.json`, `${JSON.stringify(job, null, 2)}\n`);
  writeFileSync(`${dir}/${name}/input.jsonl`, records.map((r) => `${JSON.stringify(r)}\n`).join(""));
}

const one = (uav, partition, ts, at = ts + 30) => ({
  at: T0 + at,
  partition,
  uavId: `uav-${String(uav).padStart(3, "0")}`,
  ts: T0 + ts,
  altM: 100 + uav + (((ts / 250) | 0) % 40) / 4,
});
const fly = (uav, partition, from, to, arrival = (ts) => ts + 30) =>
  Array.from({ length: to - from }, (_, i) => one(uav, partition, (from + i) * 1000, arrival((from + i) * 1000)));

function named(dir) {
  const w = (...args) => write(dir, ...args);
  w(
    "01-one-key-one-subtask",
    "Data advances the watermark; once it stops, the subtask goes idle.",
    { partitions: 1, idleness: 10000 },
    fly(1, 0, 0, 20),
    15000,
  );
  w(
    "02-key-offline-subtask-alive",
    "uav-002 goes offline but shares its subtask with uav-001: windows keep firing, uav-002's last one too.",
    { partitions: 1 },
    [...fly(1, 0, 0, 40), ...fly(2, 0, 0, 12)],
  );
  w("03-subtask-silent-stalls", "uav-002 is alone on subtask 1 and goes offline: uav-001's windows stop firing.", {}, [
    ...fly(1, 0, 0, 40),
    ...fly(2, 1, 0, 12),
  ]);
  w(
    "04-subtask-silent-with-idleness",
    "The same input with 10 s idleness: subtask 1 leaves the minimum and windows fire again.",
    { idleness: 10000 },
    [...fly(1, 0, 0, 40), ...fly(2, 1, 0, 12)],
  );
  const fleet = [
    [1, 0],
    [2, 0],
    [3, 0],
    [4, 1],
    [5, 1],
    [6, 1],
    [7, 2],
    [8, 2],
  ];
  w(
    "05-fleet-last-key-leaves",
    "Eight UAVs on three subtasks. Losing uav-007 changes nothing; losing uav-008 too stalls everyone until idleness.",
    { partitions: 3, idleness: 10000 },
    fleet.flatMap(([u, p]) => fly(u, p, 0, u === 7 ? 8 : u === 8 ? 18 : 40)),
  );
  w("06-empty-partition-stalls", "Partition 2 never gets a record: there is never a watermark.", { partitions: 3 }, [
    ...fly(1, 0, 0, 20),
    ...fly(2, 1, 0, 20),
  ]);
  w(
    "07-empty-partition-with-idleness",
    "A partition that never got a record goes idle as well.",
    { partitions: 3, idleness: 10000 },
    [...fly(1, 0, 0, 20), ...fly(2, 1, 0, 20)],
  );
  w(
    "08-all-idle",
    "Everything goes idle: the watermark moves to the highest subtask watermark and stays; the last window stays open.",
    { idleness: 10000 },
    [...fly(1, 0, 0, 18), ...fly(2, 1, 0, 12)],
    30000,
  );
  w(
    "09-resume-with-backlog-is-late",
    "A link returns and delivers what it buffered: idleness let the watermark pass, so those records are late.",
    { idleness: 5000 },
    [...fly(1, 0, 0, 45), ...fly(2, 1, 0, 45, (ts) => (ts >= 10000 && ts < 30000 ? 30000 : ts + 30))],
  );
  w(
    "10-resume-with-allowed-lateness",
    "The same input with 12 s allowed lateness: the newer windows fire again, the older records are late.",
    { idleness: 5000, allowedLateness: 12000 },
    [...fly(1, 0, 0, 45), ...fly(2, 1, 0, 45, (ts) => (ts >= 10000 && ts < 30000 ? 30000 : ts + 30))],
  );
  w(
    "11-resumed-and-still-behind",
    "A subtask returns 15 s behind and stays behind: it is active but never holds the watermark again.",
    { idleness: 5000 },
    [...fly(1, 0, 0, 50), ...fly(2, 1, 0, 35, (ts) => (ts >= 10000 ? ts + 15000 : ts + 30))],
  );
  w(
    "12-slow-subtask-is-not-idle",
    "A subtask whose clock runs 20 s behind keeps sending: idleness does not help, every window waits.",
    { idleness: 5000 },
    [...fly(1, 0, 20, 60), ...fly(2, 1, 0, 40, (ts) => ts + 20000)],
  );
  w("13-frozen-timestamps", "A subtask keeps sending one timestamp: never idle, never advancing.", { idleness: 5000 }, [
    ...fly(1, 0, 0, 30),
    ...fly(2, 1, 0, 8),
    ...Array.from({ length: 22 }, (_, i) => one(2, 1, 7000, 8000 + i * 1000)),
  ]);
  w(
    "14-fast-clock-makes-neighbours-late",
    "One UAV's clock runs 60 s ahead: it drags its subtask's watermark, and its neighbour turns late.",
    { partitions: 1 },
    [...fly(1, 0, 0, 25), ...fly(2, 0, 70, 85, (ts) => ts - 60000)],
  );
  w(
    "15-key-across-partitions",
    "One key is spread round-robin over three partitions: one result a window.",
    { partitions: 3 },
    Array.from({ length: 60 }, (_, i) => one(1, i % 3, i * 400)),
  );
  w(
    "16-window-edges",
    "A window fires when the watermark reaches end - 1; a record behind the watermark whose window is open is not late.",
    { partitions: 1, outOfOrderness: 0 },
    [
      one(1, 0, 0, 100),
      one(1, 0, 4999, 5000),
      one(1, 0, 10, 5300),
      one(1, 0, 5000, 5500),
      one(1, 0, 4999, 5900),
      one(1, 0, 9999, 10000),
      one(1, 0, 5000, 10300),
    ],
  );
  w(
    "17-sliding-partly-late",
    "A record is late only when every sliding window that holds it is closed.",
    { partitions: 1, window: { kind: "sliding", size: 10000, slide: 2500 } },
    [...fly(1, 0, 0, 30), one(1, 0, 12000, 18500), one(1, 0, 3000, 18600)],
  );
  w(
    "18-sessions-merge",
    "An out-of-order record bridges two sessions; sessions that only touch merge too.",
    { partitions: 1, outOfOrderness: 10000, window: { kind: "session", gap: 3000 } },
    [
      ...fly(9, 0, 0, 45),
      one(1, 0, 1000),
      one(1, 0, 6000),
      one(1, 0, 3500, 8000),
      one(2, 0, 10000),
      one(2, 0, 13000),
      one(2, 0, 16001),
      one(1, 0, 2000, 40000),
    ],
  );
  w(
    "19-sessions-late-merge",
    "Within allowed lateness a record extends a fired session, which fires again.",
    { partitions: 1, allowedLateness: 20000, window: { kind: "session", gap: 3000 } },
    [...fly(9, 0, 0, 45), one(1, 0, 1000), one(1, 0, 6000), one(1, 0, 3500, 15000), one(1, 0, 500, 44000)],
  );
  w(
    "20-resume-without-progress",
    "An idle subtask gets a record that does not raise its watermark.",
    { idleness: 3000 },
    [...fly(1, 0, 0, 30), ...fly(2, 1, 0, 8), one(2, 1, 6500, 15000), ...fly(2, 1, 24, 30)],
  );
  w(
    "21-all-idle-then-one-returns",
    "After everything was idle, one subtask alone drives the watermark.",
    { partitions: 3, idleness: 3000 },
    [...fly(1, 0, 0, 8), ...fly(2, 1, 0, 6), ...fly(3, 2, 0, 9), ...fly(2, 1, 20, 35)],
  );
  w(
    "22-last-to-idle-is-behind",
    "The last subtask to go idle had resumed behind the watermark: there is no move to the highest watermark.",
    { partitions: 3, idleness: 3000 },
    [
      ...fly(1, 0, 90, 101, (ts) => ts - 90000),
      ...fly(2, 1, 0, 31),
      ...fly(3, 2, 0, 4),
      ...fly(3, 2, 4, 18, (ts) => ts + 25000),
    ],
    10000,
  );
}

function random(dir, seed) {
  let s = seed * 2654435761;
  const r = () => {
    s = (s + 0x6d2b79f5) | 0;
    let t = Math.imul(s ^ (s >>> 15), 1 | s);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (n) => Math.floor(r() * n);
  const pick = (...xs) => xs[int(xs.length)];
  const partitions = pick(1, 2, 3, 3, 4, 6);
  const window = pick(
    { kind: "tumbling", size: pick(1000, 3000, 7000) },
    { kind: "sliding", size: pick(4000, 7000), slide: pick(2000, 3000) },
    { kind: "session", gap: pick(900, 2000, 4000) },
  );
  const job = {
    partitions,
    window,
    outOfOrderness: pick(0, 300, 2000),
    idleness: pick(null, 1000, 2500, 2500, 6000),
    allowedLateness: pick(0, 0, 1500, 8000),
    watermarkInterval: pick(100, 200, 200, 700),
  };
  const outages = Array.from({ length: partitions }, () =>
    Array.from({ length: int(3) }, () => {
      const from = int(40000);
      return { from, to: from + 1000 + int(15000), buffered: r() < 0.5 };
    }),
  );
  const records = [];
  for (let uav = 1, uavs = 1 + int(6); uav <= uavs; uav++) {
    const home = int(partitions),
      roams = r() < 0.2,
      skew = r() < 0.2 ? int(12000) - 6000 : 0,
      jitter = pick(50, 50, 1500, 5000),
      period = pick(700, 1300, 3100);
    for (let t = int(5000), end = 15000 + int(30000); t < end; t += 1 + int(2 * period)) {
      const partition = roams ? int(partitions) : home,
        outage = outages[partition].find((o) => t >= o.from && t < o.to);
      if (!outage || outage.buffered)
        records.push(one(uav, partition, 10000 + t + skew, 10000 + (outage ? outage.to : t) + int(jitter)));
    }
  }
  if (records.length === 0) records.push(one(1, 0, 0));
  write(
    dir,
    `random-${String(seed).padStart(4, "0")}`,
    "Generated: outages, buffering, clock skew and disorder.",
    job,
    records,
    pick(500, 12000),
  );
}

const [mode, dir, first, count] = process.argv.slice(2);
if (mode === "named") named(dir);
else for (let seed = +first; seed < +first + +count; seed++) random(dir, seed);
