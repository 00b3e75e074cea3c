// Numbers and names as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const degrees = ({ lat, lon }) => `${lat.toFixed(4)}, ${lon.toFixed(4)}`;
export const nameOf = (image) => image.path?.split("/").at(-1) ?? `Image ${image.id}`;

/** Never rounds a doubt away to 100%. */
export const percent = (share) => (share < 0.01 ? "<1%" : `${Math.min(99, Math.round(100 * share))}%`);

export function distance(km) {
  const round = (value) => number(Number(value.toPrecision(2)));
  return km < 1 ? `${round(1000 * km)}\u00a0m` : `${round(km)}\u00a0km`;
}

export function moment(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

export function fileSize(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
