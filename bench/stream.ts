import { flightAt } from "../producers/flight.ts";
import { keyOf } from "../producers/placement.ts";
import { draw, subSeed } from "../producers/random.ts";
import type { Shape } from "./shapes.ts";

const templateCount = 8191;
const hourMs = 3_600_000;
const [keyMark, timeMark] = ["<key>", "<time>"];

/** With session windows, each key reports for 10 s in every 15. */
const [burstMs, cycleMs] = [10_000, 15_000];

/** A record's text, cut where its key and its time go. */
interface Template {
  parts: string[];
  keyFirst: boolean;
}

export type Emit = (partition: number, key: string, value: string, at: number) => void;

function templateOf(shape: Shape, index: number): Template {
  let draws = 0;
  const reading = { uavId: keyMark, ts: timeMark, seq: index, ...flightAt(subSeed(1, index), 0) };
  const text = shape.format(reading, () => draw(index, draws++, 0, 1));
  return {
    parts: text.split(new RegExp(`${keyMark}|"${timeMark}"`)),
    keyFirst: text.indexOf(keyMark) < text.indexOf(timeMark),
  };
}

/** The endless, seeded records of a shape. They are filled in from templates, which is faster than any contender. */
export class RecordStream {
  readonly #shape: Shape;
  readonly #keys: string[];
  readonly #templates: Template[];
  /** Recent enough that no broker's retention removes the records. */
  #startAt = (Math.floor(Date.now() / hourMs) - 24) * hourMs;
  #slot = 0;
  #count = 0;
  #timeText = { of: 0, text: "" };

  constructor(shape: Shape) {
    this.#shape = shape;
    this.#keys = Array.from({ length: shape.keys }, (_, uav) => keyOf(uav));
    this.#templates = Array.from({ length: templateCount }, (_, index) => templateOf(shape, index));
  }

  get count(): number {
    return this.#count;
  }

  /** The event time of the next record. */
  get now(): number {
    return this.#startAt + Math.floor((this.#slot * 1000) / (this.#shape.keys * this.#shape.hertz));
  }

  take(count: number, emit: Emit): void {
    const { keys, partitions, window, roundRobin, lateShare } = this.#shape;
    for (const end = this.#count + count; this.#count < end; this.#slot++) {
      const uav = this.#slot % keys;
      const at = this.now;
      if (window.kind === "session" && (at + uav * 617) % cycleMs >= burstMs) continue;
      const late = lateShare > 0 && draw(2, this.#count, 0, 1) < lateShare;
      this.#emit((roundRobin ? this.#count : uav) % partitions, uav, late ? at - hourMs : at, at, emit);
    }
  }

  /** Skips to a later minute and sends one record on each partition, which makes every earlier window due. */
  jump(emit: Emit): void {
    this.#startAt = (Math.ceil(this.now / 60_000) + 1) * 60_000;
    this.#slot = 0;
    for (let uav = 0; uav < this.#shape.partitions; uav++) this.#emit(uav, uav, this.#startAt, this.#startAt, emit);
  }

  #emit(partition: number, uav: number, time: number, at: number, emit: Emit): void {
    const key = this.#keys[uav] as string;
    const { parts, keyFirst } = this.#templates[this.#count++ % templateCount] as Template;
    if (this.#timeText.of !== time) {
      this.#timeText = { of: time, text: JSON.stringify(this.#shape.isoTime ? new Date(time) : time) };
    }
    const { text } = this.#timeText;
    emit(partition, key, `${parts[0]}${keyFirst ? key : text}${parts[1]}${keyFirst ? text : key}${parts[2]}`, at);
  }
}
