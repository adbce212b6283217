import { setTimeout as sleep } from "node:timers/promises";

/**
 * Calls `check` until it neither throws nor returns `false` or `null`, and gives what it returned. At the deadline it
 * throws the last failure. A check may be a bare `expect(...)`, so `undefined` counts as success.
 */
export async function eventually(check, { timeoutMs = 60_000, intervalMs = 50 } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    let failure: unknown;
    try {
      const result = await check();
      if (result !== false && result !== null) return result;
      failure = new Error(`still not so after ${timeoutMs} ms: ${check}`);
    } catch (error) {
      failure = error;
    }
    if (performance.now() > deadline) throw failure;
    await sleep(intervalMs);
  }
}
