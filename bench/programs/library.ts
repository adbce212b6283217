/** The first job as a user of the library writes it: `kafka BROKERS TOPIC`, or `driver RECORDS`. */
import { defineJob, runJob, TestDriver } from "../../library/index.ts";

const job = defineJob({
  decode: (bytes): { uavId: string; ts: number; speedMps: number } => JSON.parse(bytes.toString()),
  key: (reading) => reading.uavId,
  eventTime: (reading) => reading.ts,
  window: "tumbling:10s",
  aggregate: {
    create: () => ({ count: 0, sum: 0 }),
    add: ({ count, sum }, reading) => ({ count: count + 1, sum: sum + reading.speedMps }),
    merge: (one, other) => ({ count: one.count + other.count, sum: one.sum + other.sum }),
    result: ({ count, sum }) => sum / count,
  },
});

const [mode, first = "", topic = ""] = process.argv.slice(2);
if (mode === "kafka") await runJob(job, { brokers: first, topic, name: `${topic}-job`, stopAtEnd: true }).done;
else {
  const driver = new TestDriver(job, { partitions: 6 });
  for (let index = 0; index < Number(first); index++) {
    const uav = index % 1000;
    driver.push(uav % 6, { uavId: `uav-${uav}`, ts: driver.now, speedMps: index % 30 });
    if (uav === 999) driver.advance(100);
  }
}
