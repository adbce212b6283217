// Loaded into a member ahead of the product. At SIGUSR2 it reports its memory, the heap after a full collection.
import { writeSync } from "node:fs";

const inMb = (bytes) => Math.round(bytes / 1e5) / 10;

process.on("SIGUSR2", () => {
  const residentMb = inMb(process.memoryUsage.rss());
  globalThis.gc();
  const peakMb = inMb(process.resourceUsage().maxRSS * 1024);
  writeSync(
    2,
    `${JSON.stringify({ event: "memory", residentMb, peakMb, heapMb: inMb(process.memoryUsage().heapUsed) })}\n`,
  );
});
