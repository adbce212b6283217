/** No record at or below this event time is expected any more. `null`, none yet, is lower than any time. */
export type Watermark = number | null;

export const isAbove = (one: Watermark, other: Watermark): one is number =>
  one !== null && (other === null || one > other);

export const lower = (one: Watermark, other: Watermark): Watermark => (isAbove(one, other) ? other : one);

export const higher = (one: Watermark, other: Watermark): Watermark => (isAbove(one, other) ? one : other);
