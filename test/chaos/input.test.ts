import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/index.ts";
import { readInput } from "./checker/input.ts";
import { eagerCompaction } from "./rig/cluster.ts";
import { describeScenes } from "./rig/describe-scenes.ts";
import { epoch } from "./rig/load.ts";

const subtask = async ({ job }, partition) => (await job.progress())[`subtask/${partition}`];

describeScenes("awkward input makes no record late", (scene) => {
  scene(
    "an open transaction holds time back, though its partition had gone idle",
    { kind: "session" },
    async (it, expect) => {
      const [kept, dropped] = [it.newWriter("kept"), it.newWriter("dropped")];
      await it.writeAll(0, 10);
      await it.job.scale(2);
      await eventually(async () => (await subtask(it, 1)).idle);
      for (let second = 10; second < 14; second++) {
        await it.write(1, second, second + 1, { writer: dropped });
        await it.write(1, second, second + 1, { writer: kept });
        await dropped.end("abort");
      }
      await it.write(0, 10, 60);
      await eventually(async () =>
        expect(await it.job.members[0].status()).toMatchObject({ reason: "open-transaction", holder: 1 }),
      );
      // Longer than the idleness timeout, which must not run.
      await sleep(3000);
      expect((await it.job.members[0].status()).watermark).toBeLessThan(epoch + 10_000);
      await kept.end("commit");
      const { violations, input } = await it.finish();
      expect(violations).toEqual({});
      expect(input.records).toBe(200 + 40 + 500 + 2);
    },
  );

  scene(
    "compacted input is read across its gaps and emptied batches",
    { partitions: 1, config: { "cleanup.policy": "compact" } },
    async (it, expect) => {
      const aborting = it.newWriter("aborting");
      const keyed = (from, to, name) =>
        it.records(0, from, to).map((record, index) => ({ ...record, key: `${name}-${index}` }));
      for (let second = 0; second < 20; second += 2) {
        await it.writer.send(keyed(second, second + 1, "superseded"));
        await it.writer.send(keyed(second + 1, second + 2, `kept-${second}`));
        await aborting.send(keyed(second, second + 1, "aborted"));
        await aborting.end("abort");
      }
      await it.cluster.configure(it.topic, eagerCompaction);
      await sleep(1100);
      await it.writer.send(keyed(20, 21, "next-segment"));
      await eventually(async () => expect((await readInput(it.cluster.brokers, it.topic)).records).toBe(120), {
        intervalMs: 500,
      });
      await it.job.scale(2);
      expect((await it.finish()).violations).toEqual({});
    },
  );

  scene("an added partition is counted before it is heard from", { kind: "sliding" }, async (it, expect) => {
    await it.writeAll(0, 10);
    await it.job.scale(2);
    await it.firedThrough(8);
    await it.job.settled();
    // The members wake to find the old partitions far ahead, and a new one that they know nothing of.
    for (const member of it.job.members) member.signal("SIGSTOP");
    await it.cluster.growTopic(it.topic, 3);
    await it.write(2, 10, 100);
    await it.write(0, 10, 100);
    await it.write(1, 10, 100);
    it.partitions = 3;
    for (const member of it.job.members) member.signal("SIGCONT");
    expect((await it.finish()).violations).toEqual({});
  });

  scene(
    "a backlog far longer on one partition is not taken for silence",
    { flags: { idleness: "100ms" } },
    async (it, expect) => {
      await it.writeAll(0, 10);
      await it.job.scale(2);
      await it.firedThrough(8);
      await it.job.scale(0);
      await it.write(0, 10, 600, { count: 300_000 });
      await it.write(1, 10, 600, { count: 100 });
      await it.job.scale(2);
      expect((await it.finish()).violations).toEqual({});
    },
  );

  for (const members of [1, 2]) {
    scene(
      `a partition that went idle and then gained a backlog is waited for by ${members} restarted`,
      {},
      async (it, expect) => {
        await it.writeAll(0, 10);
        await it.write(0, 10, 20);
        await it.job.scale(members);
        await it.firedThrough(18);
        expect((await subtask(it, 1)).idle).toBe(true);
        await it.job.members[0].end("SIGKILL");
        await it.job.scale(0);
        await it.write(1, 20, 600, { count: 100_000 });
        await it.write(0, 20, 600, { count: 100 });
        await it.job.scale(members);
        expect((await it.finish()).violations).toEqual({});
      },
    );
  }
});
