/**
 * The baseline: tumbling windows over kafkajs's `eachBatch` and `JSON.parse`. Results and offsets are committed in one
 * transaction, but open windows are not stored, so it does less than the others.
 */
import kafkajs from "kafkajs";

interface Sum {
  count: number;
  speed: number;
  altitude: number;
  battery: number;
}

const settings = Object.fromEntries(process.argv.slice(2).map((argument) => argument.split("=")));
const { brokers, topic, job } = settings;
const [sizeMs, outOfOrdernessMs] = [Number(settings.sizeMs), Number(settings.outOfOrdernessMs)];

// The runner suspends this process while the others take their turns.
const patienceMs = 900_000;
const kafka = new kafkajs.Kafka({ brokers: [brokers], logLevel: kafkajs.logLevel.ERROR, enforceRequestTimeout: false });
const consumer = kafka.consumer({ groupId: job, sessionTimeout: patienceMs });
const retry = { initialRetryTime: 2, retries: 20 };
const producer = kafka.producer({ transactionalId: job, maxInFlightRequests: 1, idempotent: true, retry });
const admin = kafka.admin();
await Promise.all([consumer.connect(), producer.connect(), admin.connect()]);
const partitions = (await admin.fetchTopicOffsets(topic)).map(() => ({ highest: 0, offset: "0" }));
await admin.disconnect();

const windows = new Map<number, Map<string, Sum>>();
let committedAt = 0;
let commitPlanned = false;
let commits = Promise.resolve();

function add(text: string): number {
  const { uavId, ts, speedMps, altM, batteryPct } = JSON.parse(text);
  const start = ts - (ts % sizeMs);
  const sums = windows.get(start) ?? (windows.set(start, new Map()).get(start) as Map<string, Sum>);
  const sum = sums.get(uavId);
  if (sum === undefined) sums.set(uavId, { count: 1, speed: speedMps, altitude: altM, battery: batteryPct });
  else {
    sum.count++;
    sum.speed += speedMps;
    sum.altitude = Math.max(sum.altitude, altM);
    sum.battery = Math.min(sum.battery, batteryPct);
  }
  return ts;
}

async function commit(): Promise<void> {
  commitPlanned = false;
  committedAt = Date.now();
  const watermark = Math.min(...partitions.map(({ highest }) => highest)) - outOfOrdernessMs;
  const messages = [];
  for (const [start, sums] of windows) {
    if (start + sizeMs > watermark) continue;
    windows.delete(start);
    for (const [key, { count, speed, altitude, battery }] of sums) {
      const values = { speedMps: { avg: speed / count }, altM: { max: altitude }, batteryPct: { min: battery } };
      messages.push({ key, value: JSON.stringify({ key, start, end: start + sizeMs, count, values }) });
    }
  }
  if (messages.length === 0) return;
  const offsets = partitions.map(({ offset }, partition) => ({ partition, offset }));
  const transaction = await producer.transaction();
  for (let next = 0; next < messages.length; next += 2000) {
    await transaction.send({ topic: `${job}.windows`, messages: messages.slice(next, next + 2000) });
  }
  await transaction.sendOffsets({ consumerGroupId: job, topics: [{ topic, partitions: offsets }] });
  await transaction.commit();
}

await consumer.subscribe({ topic, fromBeginning: true });
await consumer.run({
  autoCommit: false,
  eachBatch: async ({ batch }) => {
    let highest = 0;
    for (const { value } of batch.messages) highest = Math.max(highest, add(String(value)));
    partitions[batch.partition] = { highest, offset: String(Number(batch.lastOffset()) + 1) };
    if (commitPlanned) return;
    commitPlanned = true;
    const enqueue = () => {
      commits = commits.then(commit);
    };
    setTimeout(enqueue, Math.max(0, committedAt + Number(settings.commitMs) - Date.now()));
  },
});
