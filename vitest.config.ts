import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    // Most tests wait on a broker and on processes of their own, which need the cores more than the workers do.
    maxWorkers: Math.max(2, Math.min(4, Math.floor(availableParallelism() / 2))),
    testTimeout: 120_000,
    hookTimeout: 240_000,
    slowTestThreshold: 5000,
  },
});
