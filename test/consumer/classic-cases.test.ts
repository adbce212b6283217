import { describe, expect, test } from "vitest";
import { describeKafka, eventually } from "../support/index.ts";
import { epoch, stage } from "./support.ts";

describeKafka("the four classic cases", () => {
  describe.each([1, 2])("with %i member(s)", (count) => {
    test("one key on one subtask fires its windows as its data moves time", async () => {
      const job = await stage(1);
      await job.start(count);
      await job.send([0, "a", 1], [0, "a", 9], [0, "a", 10]);
      await eventually(async () => expect(await job.windows()).toEqual(["a 0-10 ×2"]));
      await job.send([0, "a", 25]);
      await eventually(async () => expect(await job.windows()).toEqual(["a 0-10 ×2", "a 10-20 ×1"]));
    });

    test("a key that goes offline stalls nothing while its subtask has other keys", async () => {
      const job = await stage(2, ["--idleness", "off"]);
      await job.start(count);
      await job.send([0, "a", 1], [1, "b", 1], [1, "offline", 2]);
      await job.send([0, "a", 11], [1, "b", 11], [0, "a", 21], [1, "b", 21]);
      await eventually(async () =>
        expect(await job.windows()).toEqual(["a 0-10 ×1", "a 10-20 ×1", "b 0-10 ×1", "b 10-20 ×1", "offline 0-10 ×1"]),
      );
    });

    test("a silent subtask stalls every window when there is no idleness", async () => {
      const job = await stage(2, ["--idleness", "off"]);
      const members = await job.start(count);
      await job.send([0, "a", 1], [1, "b", 1], [0, "a", 11], [0, "a", 21]);
      job.keepSending([0, "a", 21]);
      for (const member of members) {
        await eventually(async () =>
          expect(await member.status()).toMatchObject({
            holder: 1,
            reason: "silent-partition",
            watermark: epoch + 999,
          }),
        );
      }
      expect(await job.windows()).toEqual([]);
      await job.send([1, "b", 21]);
      await eventually(async () => expect(await job.windows()).toEqual(["a 0-10 ×1", "a 10-20 ×1", "b 0-10 ×1"]));
    });

    test("with idleness the windows resume, and what the subtask sends from before is late", async () => {
      const job = await stage(2, ["--idleness", "2s"]);
      await job.send([0, "a", 1], [1, "b", 1], [0, "a", 11], [0, "a", 21]);
      job.keepSending([0, "a", 21]);
      const members = await job.start(count);
      await eventually(async () => expect(await job.windows()).toEqual(["a 0-10 ×1", "a 10-20 ×1", "b 0-10 ×1"]));
      await eventually(() => expect(members.map(({ stderr }) => stderr).join()).toMatch(/partition 1 .*idle/i));

      await job.send([1, "a", 2], [1, "b", 3], [1, "b", 22]);
      await eventually(async () => expect(await job.outputs("late")).toHaveLength(2));
      expect((await job.outputs("late")).find(({ key }) => key === "b")).toMatchObject({
        partition: 1,
        offset: 2,
        raw: `{"uavId":"b","ts":${epoch + 3000},"altM":3}`,
      });
    });
  });
});

describeKafka("a new member", () => {
  test("never takes the backlog of a silent partition for a sign that it still sends", async () => {
    const job = await stage(2, ["--idleness", "off"]);
    await job.send([0, "a", 60], [1, "b", 1]);
    const [member] = await job.start();
    const reasons = new Set();
    await eventually(async () => {
      const subtask = (await member.status()).subtasks[1];
      reasons.add(subtask?.reason);
      return subtask?.quietMs > 2000;
    });
    expect(reasons).toContain("silent-partition");
    expect(reasons).not.toContain("lagging-partition");
  });
});
