import { SlackwaterError } from "../src/errors.ts";

export const keyOf = (uav: number): string => `uav-${String(uav + 1).padStart(3, "0")}`;

export function uavOf(key: string, uavs: number): number {
  const uav = Number.parseInt(key.slice("uav-".length), 10) - 1;
  if (uav >= 0 && uav < uavs && keyOf(uav) === key) return uav;
  throw new SlackwaterError("usage", `there is no UAV "${key}"; the fleet has ${keyOf(0)} to ${keyOf(uavs - 1)}`);
}

/** UAVs fill the partitions in order, and the first partitions take one more: eight on three lie 3, 3 and 2. */
export function partitionOf(uav: number, uavs: number, partitions: number): number {
  const each = Math.floor(uavs / partitions);
  const fuller = uavs % partitions;
  return uav < fuller * (each + 1) ? Math.floor(uav / (each + 1)) : Math.floor((uav - fuller) / each);
}

export const greatestDivisor = (one: number, other: number): number =>
  other === 0 ? one : greatestDivisor(other, one % other);

/** A step that visits every UAV once a round, and spreads each partition's reports evenly over that round. */
export function strideFor(uavs: number): number {
  let stride = Math.max(1, Math.round(uavs * 0.382));
  while (greatestDivisor(stride, uavs) > 1) stride++;
  return stride;
}
