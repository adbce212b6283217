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

/** `(high * lowScale + low) / divisor` in twice the precision; NaN if it lies too near halfway between two doubles. */
export function divideLong(high: number, lowScale: number, low: number, divisor: number): number {
  const scaled = high * lowScale;
  const quotient = scaled / divisor;
  const back = quotient * divisor;
  const rest = scaled - back - productError(quotient, divisor, back) + (productError(high, lowScale, scaled) + low);
  const correction = rest / divisor;
  const margin = quotient * 1e-26;
  const result = quotient + (correction + margin);
  return result === quotient + (correction - margin) ? result : Number.NaN;
}
