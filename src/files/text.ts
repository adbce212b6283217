import { SlackwaterError } from "../errors.ts";

/** Files that people take for text, by their first bytes in hex, and what to do with each. */
const notText = [
  ["1f8b", "is compressed with gzip; pipe it in, as in: zcat FILE | slackwater replay -"],
  ["28b52ffd", "is compressed with zstd; pipe it in, as in: zstdcat FILE | slackwater replay -"],
  ["504b0304", "is a zip archive or a workbook; unpack it, or save it as CSV"],
  ["d0cf11e0", "is an Excel workbook; save it as CSV"],
  ["5041523115", "is a Parquet file; export it as JSON Lines or CSV"],
  ["4f626a01", "is an Avro container; export it as JSON Lines or CSV"],
] as const;

/** Passes on text as UTF-8 with no byte-order mark. It is UTF-16 only if its mark says so. */
export async function* utf8Chunks(name: string, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let start: Buffer | null = Buffer.alloc(0);
  let utf16: InstanceType<typeof TextDecoder> | null = null;
  for await (let chunk of chunks) {
    if (start !== null) {
      start = start.length === 0 ? chunk : Buffer.concat([start, chunk]);
      if (start.length < 5) continue;
      const hex = start.toString("hex", 0, 5);
      const advice = notText.find(([signature]) => hex.startsWith(signature))?.[1];
      if (advice !== undefined) throw new SlackwaterError("bad-input", `${name} ${advice}`);
      if (/^(fffe|feff)/.test(hex)) utf16 = new TextDecoder(hex.startsWith("fffe") ? "utf-16le" : "utf-16be");
      chunk = hex.startsWith("efbbbf") ? start.subarray(3) : start;
      start = null;
    }
    yield utf16 === null ? chunk : Buffer.from(utf16.decode(chunk, { stream: true }));
  }
  if (start !== null) yield Buffer.from(new TextDecoder().decode(start));
}
