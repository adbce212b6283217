import { setTimeout as sleep } from "node:timers/promises";
import { paused, stall } from "./limits.ts";
import { describeScenes } from "./rig/describe-scenes.ts";

const size = { keys: 10_000, slices: 15 };
const limit = 25_000;

describeScenes("at --max-open-windows", (scene) => {
  for (const [kind, members] of [
    ["tumbling", 1],
    ["session", 2],
  ]) {
    scene(
      `the partition that is ahead of a stall pauses, and nothing is dropped: ${kind} windows, ${members} running`,
      { kind, flags: { idleness: "off", "max-open-windows": limit } },
      async (it, expect) => {
        const resume = await stall(it, size);
        await it.job.scale(members);
        const { subtasks, holder } = await paused(it);
        expect(holder).toBe(1);
        expect(subtasks[0].lag).toBeGreaterThan(0);
        await resume();
        const { violations, outputs } = await it.finish();
        expect(violations).toEqual({});
        // A fetch that is under way when the limit is reached is still taken in.
        const perTask = outputs.progress.map(({ value }) => value.openWindows ?? 0);
        expect(4 * Math.max(...perTask)).toBeLessThan((size.keys * size.slices) / 2);
      },
    );
  }

  scene(
    "a paused partition does not go idle",
    { flags: { idleness: "500ms", "max-open-windows": limit } },
    async (it, expect) => {
      const open = it.newWriter("open");
      await it.write(1, 0, 1, { writer: open });
      const resume = await stall(it, size);
      it.job.start();
      await paused(it);
      await sleep(2000);
      expect((await it.job.members[0].status()).subtasks[0]).toMatchObject({ state: "paused", idle: false });
      await resume();
      await open.end("commit");
      expect((await it.finish()).violations).toEqual({});
    },
  );
});
