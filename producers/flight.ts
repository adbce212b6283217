import { draw } from "./random.ts";

export interface Flight {
  lat: number;
  lon: number;
  altM: number;
  speedMps: number;
  headingDeg: number;
  batteryPct: number;
  phase: "takeoff" | "mission" | "landing" | "recharge";
}

const base = { lat: 53.1, lon: 5.1 };
const metresPerDegreeLat = 111_320;
const metresPerDegreeLon = metresPerDegreeLat * Math.cos((base.lat * Math.PI) / 180);
const rangeM = 2000;

/** Each of takeoff, landing, recharging, speeding up and slowing down takes this long. */
const manoeuvreS = 25;

const clamp = (share: number): number => Math.min(1, Math.max(0, share));
const rounded = (value: number, scale: number): number => Math.round(value * scale) / scale;

/**
 * Where a UAV is after `elapsedMs`. It takes off, flies laps of an orbit, a figure of eight or a three-lane survey,
 * lands where it began and recharges, over and over. All of it follows from the seed and the time, so a fleet keeps no
 * state for a UAV, and flies the same missions at any rate.
 */
export function flightAt(seed: number, elapsedMs: number): Flight {
  const lanes = Math.floor(draw(seed, 0, 1, 4));
  const lengthM = draw(seed, 1, 400, 900);
  const widthM = (lengthM * draw(seed, 2, 0.5, 0.9)) / lanes;
  const radiansPerS = draw(seed, 3, 14, 22) / Math.sqrt(lengthM ** 2 + (widthM * lanes) ** 2);
  const lapS = (2 * Math.PI) / radiansPerS;
  const lapsS = Math.round(1200 / lapS) * lapS;
  const missionS = lapsS + manoeuvreS;
  const airborneS = missionS + 2 * manoeuvreS;
  const cycleS = airborneS + manoeuvreS;
  const timeS = (elapsedMs / 1000 + draw(seed, 4, 0, cycleS)) % cycleS;

  // The throttle ramps up and down, and `flownS` is its integral.
  const onMissionS = Math.min(missionS, Math.max(0, timeS - manoeuvreS));
  const [faster, slower] = [clamp(onMissionS / manoeuvreS), clamp((onMissionS - lapsS) / manoeuvreS)];
  const flownS = Math.max(0, onMissionS - manoeuvreS) + ((faster * faster - slower * slower) * manoeuvreS) / 2;
  const angle = flownS * radiansPerS;
  const sweep = lanes * angle + (lanes % 2) * (Math.PI / 2);
  const [along, alongPace] = [lengthM * Math.sin(angle), lengthM * Math.cos(angle)];
  const [across, acrossPace] = [widthM * Math.sin(sweep), widthM * lanes * Math.cos(sweep)];

  const bearing = draw(seed, 5, 0, 2 * Math.PI);
  const [sin, cos] = [Math.sin(bearing), Math.cos(bearing)];
  const northM = draw(seed, 6, -rangeM, rangeM) + along * cos - across * sin;
  const eastM = draw(seed, 7, -rangeM, rangeM) + along * sin + across * cos;
  const headingDeg = ((bearing + Math.atan2(acrossPace, alongPace)) * 180) / Math.PI + 360;
  const height = clamp(Math.min(timeS, airborneS - timeS) / manoeuvreS);
  const drained = Math.min(timeS / airborneS, (cycleS - timeS) / manoeuvreS);
  const landed = timeS >= airborneS;
  return {
    lat: rounded(base.lat + northM / metresPerDegreeLat, 1e7),
    lon: rounded(base.lon + eastM / metresPerDegreeLon, 1e7),
    altM: rounded(height * (draw(seed, 8, 50, 110) + (8 * across) / widthM), 100),
    speedMps: rounded((faster - slower) * radiansPerS * Math.sqrt(alongPace ** 2 + acrossPace ** 2), 100),
    headingDeg: (Math.round(headingDeg * 10) % 3600) / 10,
    batteryPct: rounded(100 - drained * draw(seed, 9, 65, 82), 10),
    phase: landed ? "recharge" : onMissionS === 0 ? "takeoff" : onMissionS === missionS ? "landing" : "mission",
  };
}
