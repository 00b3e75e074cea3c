// What typed words may mean. A suggestion has an `icon`, a `text`, a `note`, and the `route` that it leads to.

import { datesText, typedDates } from "./dates.js";
import { filterParams, valuesOf } from "./filters.js";
import { count } from "./format.js";
import { findNames } from "./labels.js";
import { Route } from "./route.js";
import { mayI, server } from "./server.js";

const KINDS = { label: "Label", tag: "Tag", folder: "Folder" };
// Names of each kind that are offered among others, and after "label:" or the like.
const AMONG_OTHERS = 4;
const ALONE = 100;

export const hasPicture = ({ params }) => Boolean(params.upload || params.sample || params.like);

/** The same view with other filters. One that is left with nothing to rank by becomes Browse. */
export function narrowed(route, changes) {
  const next = route.with({ ...changes, at: null, spot: null }); // a map goes to what passes
  const lists = !["home", "search"].includes(next.name) || hasPicture(next) || next.params.text;
  if (lists) return next;
  return mayI("read") ? new Route("browse", filterParams(next)) : new Route("home");
}

/** The kinds of name that can filter what `route` shows. */
export function nameKinds(route) {
  if (mayI("read")) return Object.keys(KINDS);
  return route.name === "search" ? ["label"] : [];
}

/** The first is what Enter does. */
export async function suggestionsFor(route, typed) {
  const [, only, rest] = typed.match(/^(label|tag|folder):(.*)/i) ?? [];
  if (nameKinds(route).includes(only?.toLowerCase())) return names(route, only.toLowerCase(), rest, ALONE);
  if (!typed) return [];

  const dates = mayI("read") && typedDates(typed);
  const described = server.info.text && sentence(route, typed);
  const worded = mayI("read") && {
    icon: "lens",
    text: `“${typed}”`,
    note: "In names, tags and places",
    route: narrowed(route, { q: typed }),
  };
  const named = nameKinds(route).map((kind) => names(route, kind, typed, AMONG_OTHERS).catch(() => []));
  return [
    dates && {
      icon: "calendar",
      text: datesText(dates.taken_after, dates.taken_before),
      note: "Date taken",
      route: narrowed(route, dates),
    },
    ...(route.name === "map" ? [worded, described] : [described, worded]),
    ...(await Promise.all(named)).flat(),
  ].filter(Boolean);
}

function sentence(route, text) {
  const isSteering = hasPicture(route);
  return {
    icon: "picture",
    text,
    note: isSteering ? "Like this picture, but so" : "What the picture shows",
    route: isSteering ? route.with({ text }) : new Route("search", { ...filterParams(route), text }),
  };
}

/** An image has several tags, but one label and one folder. */
async function names(route, kind, text, most) {
  const others = kind === "tag" ? valuesOf(route, kind) : [];
  const found = (await findNames(kind, text)).filter((it) => !others.includes(it[kind]));
  return found.slice(0, most).map(({ [kind]: name, images }) => ({
    icon: kind,
    text: name,
    note: `${KINDS[kind]}, ${count(images, "image")}`,
    route: narrowed(route, { [kind]: [...others, name] }),
  }));
}
