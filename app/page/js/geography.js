// Distances and directions on the Earth. A spot is `{ lat, lon }`, and an area is "west,south,east,north".

import { distance } from "./format.js";

const KM_A_DEGREE = 111.195;
const DIRECTIONS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

const RADIAN = Math.PI / 180;
const sin = (degrees) => Math.sin(degrees * RADIAN);
const cos = (degrees) => Math.cos(degrees * RADIAN);

/** The shortest way: its `km`, and the `bearing` at its start, in degrees clockwise from north. */
export function way(from, to) {
  const turn = to.lon - from.lon;
  const east = cos(to.lat) * sin(turn);
  const north = cos(from.lat) * sin(to.lat) - sin(from.lat) * cos(to.lat) * cos(turn);
  const up = sin(from.lat) * sin(to.lat) + cos(from.lat) * cos(to.lat) * cos(turn);
  return {
    km: (KM_A_DEGREE * Math.atan2(Math.hypot(east, north), up)) / RADIAN,
    bearing: Math.atan2(east, north) / RADIAN,
  };
}

/** "1.2 km north-east" */
export function wayText(from, to) {
  const { km, bearing } = way(from, to);
  return `${distance(km)} ${DIRECTIONS.at(Math.round(bearing / 45))}`;
}

/** The numbers of an area, or of any other list in an address. */
export const degreesOf = (text) => String(text).split(",").map(Number);

export const degreesAcross = (west, east) => Math.min(360, east - west + (east < west ? 360 : 0));

/** A spot as Leaflet takes it, on the copy of the world that is nearest the longitude `near`. */
export const positionOf = ({ lat, lon }, near) => ({ lat, lng: lon + 360 * Math.round((near - lon) / 360) });

/** In kilometres, along its middle. */
export function widthOf(area) {
  const [west, south, east, north] = degreesOf(area);
  return KM_A_DEGREE * cos((south + north) / 2) * degreesAcross(west, east);
}
