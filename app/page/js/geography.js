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

export const edgesOf = (area) => String(area).split(",").map(Number);

/** In kilometres, along its middle. */
export function widthOf(area) {
  const [west, south, east, north] = edgesOf(area);
  return KM_A_DEGREE * cos((south + north) / 2) * Math.min(360, east - west + (east < west ? 360 : 0));
}
