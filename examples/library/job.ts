import { defineJob } from "slackwater";

export interface Reading {
  sensor: string;
  at: string;
  celsius: number;
}

/** The mean temperature of each sensor, every ten seconds. */
export const meanTemperature = defineJob({
  decode: (bytes): Reading => JSON.parse(bytes.toString()),
  key: (reading) => reading.sensor,
  eventTime: (reading) => reading.at,
  window: "tumbling:10s",
  idleness: "30s",
  aggregate: {
    create: () => ({ sum: 0, count: 0 }),
    add: ({ sum, count }, reading) => ({ sum: sum + reading.celsius, count: count + 1 }),
    merge: (one, other) => ({ sum: one.sum + other.sum, count: one.count + other.count }),
    result: ({ sum, count }) => ({ mean: sum / count }),
  },
});
