import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/index.ts";
import { describeScenes } from "./rig/describe-scenes.ts";

const idlenessMs = 4000;

const outages = {
  "stalled connections": [({ network }) => network.stall(), ({ network }) => network.heal()],
  "a killed broker": [({ local }) => local.nodes[0].halt(), ({ local }) => local.nodes[0].start()],
};

describeScenes(
  "an outage longer than the idleness timeout",
  (scene) => {
    for (const [name, [begin, end]] of Object.entries(outages)) {
      scene(
        `makes nothing idle and nothing late: ${name}`,
        { flags: { idleness: `${idlenessMs}ms`, "session-timeout": "10s" } },
        async (it, expect) => {
          await it.job.scale(2);
          await it.job.settled();
          await it.writeAll(0, 10);
          await it.firedThrough(8);
          await it.writeAll(10, 20);
          await begin(it.cluster);
          await sleep(idlenessMs + 1000);
          await end(it.cluster);
          // Partition 1 stays silent until the members have read on, as it may for less than the timeout.
          await it.write(0, 20, 60);
          await eventually(async () => (await it.job.progress())["subtask/0"].offset === 600);
          await it.write(1, 20, 60);
          const { violations, outputs } = await it.finish();
          expect(violations).toEqual({});
          const sinceStart = outputs.progress.filter(
            ({ key, value }) => key.startsWith("subtask/") && value.offset > 0 && value.offset < 600,
          );
          expect(sinceStart.filter(({ value }) => value.idle)).toEqual([]);
        },
      );
    }
  },
  { concurrent: false },
);
