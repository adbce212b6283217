/** Kafka's numbers for the requests that faults aim at. */
const apiKeys = { produce: 0, fetch: 1, syncGroup: 14, initProducerId: 22, addPartitionsToTxn: 24, endTxn: 26 };

/** Whether these bytes begin such a request: a frame's length, the request's number, and a version. */
export const isRequest = (bytes, name) =>
  Buffer.isBuffer(bytes) &&
  bytes.length >= 8 &&
  bytes[0] < 2 &&
  bytes.readInt16BE(4) === apiKeys[name] &&
  bytes[6] === 0;
