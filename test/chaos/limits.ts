import { eventually } from "../support/eventually.ts";

// Two ways to make windows pile up, at any size. Each returns once the job is at its limit and says so, with a function
// that lets it go on. A slice is one 5 s window's worth of records, one for each key.

const writeSlices = async (scene, partition, slices, keys) => {
  const keyOf = (index) => `key-${index}`;
  for (let slice = 0; slice < slices; slice++)
    await scene.write(partition, slice * 5, slice * 5 + 5, { count: keys, keyOf });
};

/** The status, once it says that partition 0 is paused. */
export const paused = ({ job }, member = job.members[0]) =>
  eventually(
    async () => {
      const status = await member.status();
      return status.subtasks[0]?.state === "paused" && status;
    },
    { timeoutMs: 180_000, intervalMs: 100 },
  );

/** Partition 1 is silent, with idleness off, while partition 0 runs on. */
export async function stall(scene, { keys, slices }) {
  await scene.write(1, 0, 1, { count: 1 });
  await writeSlices(scene, 0, slices, keys);
  return () => scene.write(1, 1, slices * 5);
}

/** Both have the same span of time to catch up on, but partition 1 takes far longer to read for each window. */
export async function unevenBacklog(scene, { keys, slices }) {
  await writeSlices(scene, 0, slices, keys);
  await scene.write(1, 0, 1, { count: keys * Math.ceil(slices * 0.7) });
  await scene.write(1, 1, slices * 5);
}
