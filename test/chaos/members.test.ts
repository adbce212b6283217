import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/index.ts";
import { readTopic } from "./checker/kcat.ts";
import { trip } from "./faults.ts";
import { eagerCompaction } from "./rig/cluster.ts";
import { describeScenes } from "./rig/describe-scenes.ts";

const steady = { idleness: "off" };

async function readState({ cluster, job }) {
  const chunks = [];
  await readTopic(cluster.brokers, `${job.name}.state`, (chunk) => chunks.push(chunk), "%S");
  return chunks.map(({ offset, value }) => ({ offset, bytes: Number(value) }));
}

const bytesOf = (chunks) => chunks.reduce((sum, { bytes }) => sum + Math.max(0, bytes), 0);

const readThrough = ({ job }, offset) =>
  eventually(async () => (await job.progress())["subtask/0"].offset === offset, { intervalMs: 300 });

describeScenes("members that fail lose and repeat nothing", (scene) => {
  for (const request of ["addPartitionsToTxn", "produce", "endTxn"]) {
    scene(
      `a zombie stopped just before its ${request} request commits nothing when it wakes`,
      { flags: steady },
      async (it, expect) => {
        await it.writeAll(0, 10);
        const zombie = it.job.start();
        await it.firedThrough(8);
        const naming = request === "endTxn" ? "" : `${it.job.name}.windows`;
        const [tripped] = await Promise.all([
          trip([zombie], { request, naming, sent: false, signal: "SIGSTOP" }, 60_000),
          sleep(200).then(() => it.writeAll(10, 30)),
        ]);
        expect(tripped()).toEqual([zombie]);
        it.job.start();
        await it.firedThrough(28);
        zombie.signal("SIGCONT");
        await it.writeAll(30, 40);
        await it.job.settled();
        expect((await it.finish()).violations).toEqual({});
      },
    );
  }

  scene(
    "state larger than a message is restored, and a commit writes only what changed",
    { partitions: 1, flags: { ...steady, "window-tasks": 1 } },
    async (it, expect) => {
      const keyOf = (index) => `a-key-that-is-long-enough-to-take-up-room-in-the-state-topic-${index}`;
      await it.write(0, 0, 4, { count: 120_000, keyOf });
      it.job.start();
      await readThrough(it, 120_000);
      const before = bytesOf(await readState(it));
      expect(before).toBeGreaterThan(8 * 2 ** 20);
      await it.write(0, 4, 5, { count: 10, keyOf });
      await readThrough(it, 120_010);
      expect(bytesOf(await readState(it)) - before).toBeLessThan(10_000);

      await it.job.members[0].end("SIGKILL");
      const restoring = it.job.start();
      restoring.arm({ request: "fetch", naming: `${it.job.name}.state`, sent: true, signal: "SIGKILL" });
      expect((await restoring.ended).signal).toBe("SIGKILL");
      it.job.start();
      const { violations, outputs } = await it.finish();
      expect(violations).toEqual({});
      expect(outputs.firings).toHaveLength(120_000);
    },
  );

  scene(
    "state and progress are restored after compaction",
    { partitions: 1, kind: "session", flags: { ...steady, "window-tasks": 1 } },
    async (it, expect) => {
      it.job.start();
      await it.job.settled();
      for (const suffix of ["state", "progress"]) {
        await it.cluster.configure(`${it.job.name}.${suffix}`, { ...eagerCompaction, "delete.retention.ms": "500" });
      }
      let second = 0;
      await eventually(async () => {
        await it.write(0, second, ++second, { count: 1000, keyOf: (index) => `key-${index}` });
        await readThrough(it, second * 1000);
        return (await readState(it))[0].offset > 4;
      });
      await it.job.members[0].end("SIGKILL");
      await it.write(0, second, second + 1, { count: 1000, keyOf: (index) => `key-${index}` });
      it.job.start();
      const { violations, outputs } = await it.finish();
      expect(violations).toEqual({});
      expect(outputs.firings.map(({ count }) => count)).toEqual(Array(1000).fill(second + 1));
    },
  );
});
