import { expect, test } from "vitest";
import { Subtask } from "../../src/event-time/subtask.ts";
import { settings } from "./support.ts";

function quietSince(time) {
  const subtask = new Subtask(settings());
  subtask.observe(1000);
  subtask.tick(time - 1, "zero");
  subtask.tick(time, "zero");
  return subtask;
}

test("a tick sets the watermark one below the highest event time less the out-of-orderness", () => {
  const subtask = new Subtask(settings({ outOfOrdernessMs: 5 }));
  subtask.observe(50);
  subtask.observe(20);
  expect(subtask.watermark).toBeNull();
  expect(subtask.tick(0, "zero")).toBe(true);
  expect(subtask.watermark).toBe(44);
});

test("a subtask turns idle only once it has been quiet for strictly longer than the timeout", () => {
  const subtask = quietSince(10);
  expect(subtask.tick(110, "zero")).toBe(false);
  expect(subtask.tick(111, "zero")).toBe(true);
  expect(subtask.idle).toBe(true);
});

test("a record that does not raise the watermark leaves an idle subtask idle, and one that does resumes it", () => {
  const subtask = quietSince(10);
  subtask.tick(200, "zero");
  subtask.observe(900);
  subtask.tick(210, "zero");
  expect(subtask.idle).toBe(true);
  subtask.observe(1001);
  subtask.tick(220, "zero");
  expect(subtask.idle).toBe(false);
});

test("backlog holds the quiet timer where it is", () => {
  const subtask = quietSince(10);
  subtask.tick(70, "zero");
  subtask.tick(5000, "positive");
  subtask.tick(5040, "zero");
  expect([subtask.idle, subtask.quietMs(5040)]).toEqual([false, 100]);
  subtask.tick(5041, "zero");
  expect(subtask.idle).toBe(true);
});

test("an unknown lag stops the quiet timer", () => {
  const subtask = quietSince(10);
  subtask.tick(5000, "unknown");
  subtask.tick(5010, "zero");
  expect([subtask.idle, subtask.quietMs(5010)]).toEqual([false, 0]);
});

test("a subtask that was idle is active when it is restored with idleness off", () => {
  const restored = { watermark: 7, idle: true };
  expect(new Subtask(settings(), restored).idle).toBe(true);
  expect(new Subtask(settings({ idlenessMs: null }), restored).idle).toBe(false);
});

test("a restored watermark does not go back under a larger out-of-orderness", () => {
  const subtask = new Subtask(settings({ outOfOrdernessMs: 500 }), { watermark: 999, idle: false });
  subtask.observe(1100);
  subtask.tick(0, "zero");
  expect(subtask.watermark).toBe(999);
});
