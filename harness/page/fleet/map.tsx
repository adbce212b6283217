import { useContext, useRef } from "preact/hooks";
import type { FleetSnapshot } from "../../../producers/fleet.ts";
import { counted } from "../../../src/text.ts";
import { ControlsContext, toggleOf } from "../controls.ts";

const width = 320;
const height = 210;
const margin = 24;
const metresPerDegree = 111_320;
/** A larger fleet is drawn as dots, with no names. */
const mostNamed = 16;

/** Places the UAVs in a frame that only ever grows, so that the ground stands still under them. */
function usePlaces({ uavs }: FleetSnapshot) {
  const frame = useRef({ west: 180, east: -180, south: 90, north: -90 }).current;
  for (const { lat, lon } of uavs) {
    [frame.west, frame.east] = [Math.min(frame.west, lon), Math.max(frame.east, lon)];
    [frame.south, frame.north] = [Math.min(frame.south, lat), Math.max(frame.north, lat)];
  }
  const [lat, lon] = [(frame.south + frame.north) / 2, (frame.west + frame.east) / 2];
  const metresPerLon = metresPerDegree * Math.cos((lat * Math.PI) / 180);
  const pixelsPerMetre = Math.min(
    (width - 2 * margin) / Math.max(1000, (frame.east - frame.west) * metresPerLon),
    (height - 2 * margin) / Math.max(1000, (frame.north - frame.south) * metresPerDegree),
  );
  const places = uavs.map((uav) => ({
    ...uav,
    x: width / 2 + (uav.lon - lon) * metresPerLon * pixelsPerMetre,
    y: height / 2 - (uav.lat - lat) * metresPerDegree * pixelsPerMetre,
  }));
  return { places, kilometre: 1000 * pixelsPerMetre };
}

/** The keyboard reaches every UAV through the lanes and the form, so the map adds no tab stops. */
export function FleetMap({ fleet }: { fleet: FleetSnapshot }) {
  const { act } = useContext(ControlsContext);
  const { places, kilometre } = usePlaces(fleet);
  const named = fleet.uavCount <= mostNamed;
  const isCrowdedBelow = (x: number, y: number) =>
    places.some((other) => Math.abs(other.x - x) < 40 && other.y > y && other.y < y + 28);
  return (
    <svg
      class="map"
      viewBox={`0 0 ${width} ${height}`}
      role="img"
      aria-label={`Map of ${counted(places.length, "UAV")}`}
    >
      <pattern id="grid" width={kilometre} height={kilometre} x="12" y={height - 10} patternUnits="userSpaceOnUse">
        <path class="grid" d={`M0 ${kilometre}V0h${kilometre}`} />
      </pattern>
      <rect width={width} height={height} fill="url(#grid)" />
      <path class="scale" d={`M12 ${height - 13}v3h${kilometre}v-3`} />
      <text x="16" y={height - 15}>
        1 km
      </text>
      {places.map(({ key, partition, x, y, headingDeg, faulted }) => (
        // biome-ignore lint/a11y/noStaticElementInteractions: a shortcut for the pointer; buttons do the same
        <g
          key={key}
          class={faulted ? "craft faulted" : "craft"}
          transform={`translate(${x.toFixed(1)} ${y.toFixed(1)})`}
          onClick={() => act(toggleOf({ key }, fleet).run)}
        >
          <title>{`${key}, on partition ${partition}`}</title>
          <circle class="halo" r={named ? 11 : 4.5} />
          {named ? <path d="M0-7 5 6 0 3-5 6z" transform={`rotate(${headingDeg})`} /> : <circle class="dot" r="1.8" />}
          {named && <text y={isCrowdedBelow(x, y) ? -13 : 20}>{key}</text>}
        </g>
      ))}
    </svg>
  );
}
