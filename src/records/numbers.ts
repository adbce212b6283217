const powersOfTen = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** A double holds every whole number below this, times ten, plus nine. */
const exactBelow = 9e14;

/** Splits a double into halves whose products are exact (Veltkamp). */
const splitter = 2 ** 27 + 1;

/** What rounding took from `product = a * b` (Dekker). */
function productError(a: number, b: number, product: number): number {
  const aScaled = a * splitter;
  const aHigh = aScaled - (aScaled - a);
  const aLow = a - aHigh;
  const bScaled = b * splitter;
  const bHigh = bScaled - (bScaled - b);
  const bLow = b - bHigh;
  return aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

/**
 * Puts the double nearest to a plain decimal, such as -12.5, in `into[at]`: a returned double would be an allocation.
 * Returns false for anything else, and for the rare number that it cannot round with certainty.
 */
export function readNumber(bytes: Buffer, start: number, end: number, into: number[], at: number): boolean {
  const negative = bytes[start] === 0x2d;
  const first = negative ? start + 1 : start;
  // The digits are `high * lowScale + low`.
  let high = 0;
  let low = 0;
  let lowScale = 1;
  let point = -1;
  for (let position = first; position < end; position++) {
    const digit = (bytes[position] as number) - 0x30;
    if (digit >>> 0 > 9) {
      if (digit !== -2 || point >= 0 || position === first) return false;
      point = position;
    } else if (high < exactBelow) high = high * 10 + digit;
    else {
      low = low * 10 + digit;
      lowScale *= 10;
    }
  }
  const decimals = point < 0 ? 0 : end - 1 - point;
  if (first >= end || decimals > 22 || lowScale > 1e6) return false;
  const divisor = powersOfTen[decimals] as number;
  // Both are exact, so the one division rounds correctly.
  if (lowScale === 1) {
    into[at] = (negative ? -high : high) / divisor;
    return true;
  }
  // Divide in twice the precision, and trust the result unless it lies too near halfway between two doubles.
  const scaled = high * lowScale;
  const quotient = scaled / divisor;
  const back = quotient * divisor;
  const rest = scaled - back - productError(quotient, divisor, back) + (productError(high, lowScale, scaled) + low);
  const correction = rest / divisor;
  const margin = quotient * 1e-26;
  const result = quotient + (correction + margin);
  into[at] = negative ? -result : result;
  return result === quotient + (correction - margin);
}

const decimal = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i;

/** A finite number, or text that spells one in decimal; NaN for all else. */
export function numberOf(value: unknown): number {
  const numeric =
    typeof value === "string" ? decimal.test(value) : typeof value === "number" || typeof value === "bigint";
  const number = numeric ? Number(value) : Number.NaN;
  return Number.isFinite(number) ? number : Number.NaN;
}
