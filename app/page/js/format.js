// Numbers and names as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** An estimate gets only the decimals that its radius supports: the last is worth at most a fifth of it. */
export function degrees({ lat, lon, radius_km }) {
  const supported = radius_km ? Math.ceil(Math.log10((5 * 111.2) / radius_km)) : Infinity;
  const decimals = Math.min(Math.max(supported, 0), 4);
  return `${lat.toFixed(decimals)}, ${lon.toFixed(decimals)}`;
}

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

export const pixels = ({ width, height }) => `${width}\u00a0×\u00a0${height}`;

/** Where its file lies. `root` stands for the indexed folder. */
export const directoryOf = (image, root = image.folder) =>
  [root, ...image.path.split("/").slice(0, -1)].join("/");

// A camera's time is read and shown as UTC, so that the browser's own zone cannot shift it.
const calendar = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const DATE_AND_TIME = calendar({ dateStyle: "long", timeStyle: "short" });
const DATE = calendar({ dateStyle: "medium" });
const MONTH = calendar({ month: "long", year: "numeric" });

export const dateAndTime = (takenAt) => DATE_AND_TIME.format(new Date(`${takenAt.slice(0, 19)}Z`));
export const shortDate = (takenAt) => DATE.format(new Date(takenAt.slice(0, 10)));
export const months = (first, last) => MONTH.formatRange(new Date(first), new Date(last));
export const day = (instant) => new Date(instant).toLocaleDateString("en-GB", { dateStyle: "long" });
