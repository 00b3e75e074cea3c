// The filters in an address: what the server is asked for, and how each reads on its chip.

import { datesText } from "./dates.js";
import { distance } from "./format.js";
import { widthOf } from "./geography.js";

const NAMES = "q town label tag folder taken_after taken_before kind has_location area near radius_km".split(" ");

/** For `Route.with`. */
export const NO_FILTERS = Object.fromEntries(NAMES.map((name) => [name, null]));

export const filterParams = ({ params }) =>
  Object.fromEntries(Object.entries(params).filter(([name]) => NAMES.includes(name)));

/** The last word may be unfinished: "pal" finds "palace". */
export const asKeywords = (typed) => String(typed).replace(/[\p{L}\p{N}]$/u, "$&*");

/** As the API takes them. A town is a phrase among the keywords, so a folder of that name passes too. */
export function filtersOf(route) {
  const { q, town, ...filters } = filterParams(route);
  const words = [...valuesOf(route, "town").map((name) => `"${name}"`), q && asKeywords(q)].filter(Boolean);
  return words.length ? { ...filters, q: words.join(" ") } : filters;
}

export const valuesOf = (route, name) => [route.params[name] ?? []].flat();

/** Each has an `icon`, a `text`, and the changes that take it away. */
export function chipsOf(route) {
  const { q, folder, taken_after, taken_before, kind, has_location, area, near, radius_km } = route.params;
  const chip = (icon, text, ...names) => ({
    icon,
    text,
    removal: Object.fromEntries(names.map((name) => [name, null])),
  });
  const each = (name, icon = name) =>
    valuesOf(route, name).map((text, _, all) => ({
      icon,
      text,
      removal: { [name]: all.filter((other) => other !== text) },
    }));
  return [
    q && chip("lens", `“${q}”`, "q"),
    (taken_after || taken_before) &&
      chip("calendar", datesText(taken_after, taken_before), "taken_after", "taken_before"),
    ...each("town", "pin"),
    ...each("label"),
    ...each("tag"),
    folder && chip("folder", folder, "folder"),
    kind && chip("picture", kind === "video" ? "Videos" : "Photos", "kind"),
    has_location && chip("pin", has_location === "true" ? "With a place" : "Without a place", "has_location"),
    area && chip("pin", `Area ${distance(widthOf(area))} wide`, "area"),
    near && chip("pin", `Within ${distance(Number(radius_km))}`, "near", "radius_km"),
  ].filter(Boolean);
}
