import { TestDriver } from "slackwater";
import { expect, test } from "vitest";
import { meanTemperature } from "./job.ts";

test("a silent partition holds a window back until it is idle", () => {
  const driver = new TestDriver(meanTemperature, { partitions: 2, now: new Date("2026-01-01T12:00:00Z") });
  driver.push(0, { sensor: "roof", at: "2026-01-01T12:00:01Z", celsius: 4 });
  driver.push(1, { sensor: "cellar", at: "2026-01-01T12:00:02Z", celsius: 11 });
  driver.advance("20s").push(0, { sensor: "roof", at: "2026-01-01T12:00:20Z", celsius: 5 });

  expect(driver.advance("1s").waiting).toMatchObject({ reason: "silent-partition", holder: 1 });
  expect(driver.windows).toEqual([]);

  expect(driver.advance("10s").windows).toMatchObject([
    { key: "roof", values: { mean: 4 } },
    { key: "cellar", values: { mean: 11 } },
  ]);
});
