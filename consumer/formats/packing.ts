import { Packr } from "msgpackr";
import { SlackwaterError } from "../../src/errors.ts";
import { largestRecordBytes } from "../topics.ts";
import { formatVersion, requireVersion } from "./version.ts";

const packr = new Packr({ moreTypes: true, copyBuffers: true });
const itemsPerRecord = 4096;
const preferredRecordBytes = 512 * 1024;

function* packSlice(items: unknown[]): Iterable<Buffer> {
  const body = packr.pack(items);
  if (body.length > preferredRecordBytes && items.length > 1) {
    yield* packSlice(items.slice(0, items.length >> 1));
    yield* packSlice(items.slice(items.length >> 1));
  } else if (body.length < largestRecordBytes) {
    yield Buffer.concat([Buffer.of(formatVersion), body]);
  } else {
    throw new SlackwaterError(
      "state-limit",
      "one window's accumulator is over 7 MiB; keep less in it, or use shorter windows",
    );
  }
}

/** Packs any number of items, in order, into Kafka record values: a version byte, then a MessagePack array. */
export function* pack<Item>(items: Iterable<Item>): Iterable<Buffer> {
  let slice: Item[] = [];
  for (const item of items) {
    if (slice.push(item) < itemsPerRecord) continue;
    yield* packSlice(slice);
    slice = [];
  }
  if (slice.length > 0) yield* packSlice(slice);
}

export function unpack<Item>(topic: string, value: Buffer | null): Item[] {
  requireVersion(topic, value?.[0]);
  return packr.unpack((value as Buffer).subarray(1));
}
