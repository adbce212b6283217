import { readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../support/index.ts";
import { describeScenes } from "./rig/describe-scenes.ts";
import { Writer } from "./rig/writer.ts";

const markerBytes = 78;
const [attributesAt, markerAttributes] = [22, 0x30];

/** What KAFKA-20734 leaves behind, on any version: the coordinator is done, and these partitions lack its last marker. */
async function loseMarkers({ cluster, job }, partitions) {
  const [node] = cluster.local.nodes;
  const paths = partitions.map((name) => join(node.directory, "data", `${job.name}.${name}`, `${"0".repeat(20)}.log`));
  await eventually(() => paths.every((path) => readFileSync(path).at(attributesAt - markerBytes) === markerAttributes));
  await node.halt();
  for (const path of paths) truncateSync(path, statSync(path).size - markerBytes);
  await node.start();
}

const flags = { idleness: "off", "window-tasks": 1 };

describeScenes(
  "when Kafka loses a transaction's markers",
  (scene) => {
    scene("a commit that reached only some partitions is finished on the others", { flags }, async (it, expect) => {
      await it.writeAll(0, 12);
      it.job.start();
      await it.firedThrough(10);
      await it.job.scale(0);
      await loseMarkers(it, ["progress-0", "windows-0"]);
      it.job.start();
      await it.writeAll(12, 20);
      expect((await it.finish()).violations).toEqual({});
    });

    scene("an abort is never taken for a commit: the job stops and says where", { flags }, async (it, expect) => {
      await it.writeAll(0, 12);
      it.job.start();
      await it.firedThrough(10);
      await it.job.scale(0);
      const writer = new Writer(it.cluster, `${it.job.name}.progress`, `${it.job.name}.0`);
      await writer.send([{ partition: 0, key: "subtask/0", value: "never committed" }]);
      // Connecting anew fences, which aborts, and returns only once the coordinator is done.
      writer.close();
      await writer.end("abort");
      writer.close();
      await loseMarkers(it, ["progress-0"]);
      const { status, stderr } = await it.job.start().ended;
      expect(stderr).toMatch(
        /^slackwater: Kafka has left a transaction hanging at offset \d+ of \S+progress partition 0/m,
      );
      expect(status).toBe(3);
    });
  },
  { concurrent: false },
);
