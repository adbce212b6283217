import { messageOf } from "../errors.ts";
import type { TimeUnit } from "../job/settings.ts";
import { epochMs, shown, timeUnitOf } from "./event-time.ts";
import { Fields, keyOf } from "./fields.ts";
import { readIsoTime } from "./iso-time.ts";
import { type Member, Members } from "./json-members.ts";
import { nestedTooDeep, scanObject } from "./json-scanner.ts";
import { KeyTable } from "./key-table.ts";
import { tooDeep } from "./limits.ts";
import { readNumber } from "./numbers.ts";
import { readingsOf } from "./paths.ts";
import type { RawRecord } from "./raw-record.ts";
import { View } from "./view.ts";

/** As `JSON.parse`, but a long whole number keeps its digits, so that 64-bit ids stay distinct. */
const parseValue = (text: string): unknown => (/^-?\d{16,40}$/.test(text) ? BigInt(text) : JSON.parse(text));

/** Parsing a large record only to say where it goes wrong could take far more memory than the record. */
const longestExplained = 64 * 1024;

function whyNoObject(bytes: Buffer): string {
  if (bytes.length === 0) return "the value is empty";
  if (bytes.length > longestExplained) return "not a valid JSON object";
  try {
    return `not a JSON object, but ${shown(JSON.parse(bytes.toString()))}`;
  } catch (error) {
    return `not valid JSON: ${messageOf(error)}`;
  }
}

/** The fields of JSON records, read from their bytes with no allocation. */
export class JsonFields extends Fields {
  readonly #wanted = new Members();
  /** For each field, the member that each reading of its path ends at. */
  readonly #readings: Member[][];
  readonly #keys = new KeyTable((bytes) => keyOf(parseValue(bytes.toString())) as string);
  readonly #view = new View();
  readonly #number = [Number.NaN];
  #bytes: Buffer = Buffer.alloc(0);
  #start = 0;
  #end = 0;
  #scan = 0;

  constructor(paths: readonly string[]) {
    super();
    this.#readings = paths.map((path) => readingsOf(path).map((names) => this.#wanted.add(names)));
  }

  load({ bytes, valueStart, valueEnd }: RawRecord): string | null {
    if (bytes !== this.#bytes) this.#bytes = bytes;
    this.#start = valueStart;
    this.#end = valueEnd;
    // Starting over keeps the number a small integer, which the engine stores without allocating.
    if (++this.#scan === 1 << 30) {
      for (const member of this.#wanted.byName.values()) member.forget();
      this.#scan = 1;
    }
    const outcome = scanObject(bytes, this.#view.of(bytes), valueStart, valueEnd, this.#wanted, this.#scan);
    if (outcome === 0) return null;
    return outcome === nestedTooDeep ? tooDeep : whyNoObject(bytes.subarray(valueStart, valueEnd));
  }

  value(field: number): unknown {
    const member = this.#find(field);
    return member === null ? undefined : parseValue(this.#bytes.toString("utf8", member.start, member.end));
  }

  whole(): object {
    return JSON.parse(this.#bytes.toString("utf8", this.#start, this.#end));
  }

  override key(field: number): string | null {
    const member = this.#find(field);
    if (member === null) return null;
    const bytes = this.#bytes;
    const first = bytes[member.start] as number;
    if (first === 0x6e || (first | 0x20) === 0x7b) return null;
    return this.#keys.get(bytes, this.#view.of(bytes), member.start, member.end);
  }

  override number(field: number, into: number[], at: number): void {
    const member = this.#find(field);
    const first = member === null ? 0x6e : (this.#bytes[member.start] as number);
    if (member === null || first > 0x39) into[at] = Number.NaN;
    else if (!this.#readNumber(member, into, at)) super.number(field, into, at);
  }

  override time(field: number, unit: TimeUnit | null): string | null {
    const member = this.#find(field);
    if (member === null) return super.time(field, unit);
    const bytes = this.#bytes;
    const read = this.#number;
    const quoted = bytes[member.start] === 0x22 ? 1 : 0;
    if (quoted === 1 && readIsoTime(bytes, member.start + 1, member.end - 1, read, 0)) {
      this.timeMs = read[0] as number;
      this.timeUnit = null;
      return null;
    }
    if (!this.#readNumber(member, read, 0)) return super.time(field, unit);
    const number = read[0] as number;
    const known = unit ?? timeUnitOf(number);
    const ms = known === null ? Number.NaN : epochMs(number, known);
    // Within a microsecond of the next millisecond, only the digits can say on which side nanoseconds fall.
    if (Number.isNaN(ms) || (known === "ns" && number - ms * 1e6 < 1000)) return super.time(field, unit);
    this.timeMs = ms;
    this.timeUnit = known;
    return null;
  }

  /** Reads a plain decimal, quoted or not. Returns false for all else. */
  #readNumber({ start, end }: Member, into: number[], at: number): boolean {
    const quoted = this.#bytes[start] === 0x22 ? 1 : 0;
    return readNumber(this.#bytes, start + quoted, end - quoted, into, at);
  }

  #find(field: number): Member | null {
    const readings = this.#readings[field] as Member[];
    for (let index = 0; index < readings.length; index++) {
      const member = readings[index] as Member;
      if (member.scan === this.#scan) return member;
    }
    return null;
  }
}
