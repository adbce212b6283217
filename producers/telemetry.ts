import { type Flight, flightAt } from "./flight.ts";

const scratch = Buffer.alloc(512);

function writeText(start: number, text: string): number {
  for (let index = 0; index < text.length; index++) scratch[start + index] = text.charCodeAt(index);
  return start + text.length;
}

/** Writes a whole number below 2^31 with at least `width` digits. */
function writeDigits(start: number, number: number, width: number): number {
  let length = 1;
  for (let limit = 10; limit <= number; limit *= 10) length++;
  const end = start + Math.max(length, width);
  for (let at = end - 1, rest = number | 0; at >= start; at--) {
    const next = (rest / 10) | 0;
    scratch[at] = 0x30 + rest - next * 10;
    rest = next;
  }
  return end;
}

function writeWhole(start: number, number: number): number {
  if (number < 0) return writeWhole(writeText(start, "-"), -number);
  const high = Math.floor(number / 1e8);
  return high === 0 ? writeDigits(start, number, 1) : writeDigits(writeDigits(start, high, 1), number - high * 1e8, 8);
}

/** Writes a number that is not negative with up to `places` decimals; `scale` is ten to that power. */
function writeDecimal(start: number, number: number, places: number, scale: number): number {
  const whole = Math.floor(number);
  const point = writeDigits(start, whole, 1);
  scratch[point] = 0x2e;
  let end = writeDigits(point + 1, Math.round((number - whole) * scale), places);
  while (scratch[end - 1] === 0x30) end--;
  return end === point + 1 ? point : end;
}

/** The text that `JSON.stringify` gives for a report, whose printing of doubles would be most of a fleet's work. */
export function telemetryJson(uavId: string, ts: number, seq: number, flight: Flight): string {
  let at = writeText(writeText(0, '{"uavId":"'), uavId);
  at = writeWhole(writeText(at, '","ts":'), ts);
  at = writeWhole(writeText(at, ',"seq":'), seq);
  at = writeDecimal(writeText(at, ',"lat":'), flight.lat, 7, 1e7);
  at = writeDecimal(writeText(at, ',"lon":'), flight.lon, 7, 1e7);
  at = writeDecimal(writeText(at, ',"altM":'), flight.altM, 2, 100);
  at = writeDecimal(writeText(at, ',"speedMps":'), flight.speedMps, 2, 100);
  at = writeDecimal(writeText(at, ',"headingDeg":'), flight.headingDeg, 1, 10);
  at = writeDecimal(writeText(at, ',"batteryPct":'), flight.batteryPct, 1, 10);
  at = writeText(writeText(at, ',"phase":"'), flight.phase);
  return scratch.toString("latin1", 0, writeText(at, '"}'));
}

export const telemetryFields = Object.keys(JSON.parse(telemetryJson("", 0, 0, flightAt(0, 0))));
