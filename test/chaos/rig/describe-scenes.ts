import { afterAll, beforeAll, it } from "vitest";
import { describeWith } from "../../support/index.ts";
import { Cluster } from "./cluster.ts";
import { Scene } from "./scene.ts";

/** A suite on a broker of its own. `define` gets `scene(sentence, options, test)`, whose tests run side by side. */
export function describeScenes(title, define, { concurrent = true } = {}) {
  describeWith("java", "kcat")(title, () => {
    let cluster = null;
    let count = 0;
    beforeAll(async () => {
      cluster = await Cluster.start();
    });
    afterAll(() => cluster?.stop());
    define((sentence, options, test) =>
      it(sentence, { concurrent, timeout: 240_000 }, async ({ expect, onTestFinished, onTestFailed }) => {
        const scene = await Scene.create(cluster, `job-${count++}`, options);
        onTestFinished(() => scene.close());
        onTestFailed(() => console.log(scene.job.history.map((member) => member.process.stderr).join("\n")));
        await test(scene, expect);
      }));
  });
}
