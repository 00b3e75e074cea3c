// What typed words may mean. A suggestion has an `icon`, a `text`, a `note`, the `route` that it leads to,
// and perhaps the `chips` that it adds.

import { chipsOf, filterParams, valuesOf } from "./filters.js";
import { count } from "./format.js";
import { findNames } from "./labels.js";
import { Route } from "./route.js";
import { describes, keyOf, readSentence } from "./sentence.js";
import { mayI, server } from "./server.js";

const KINDS = { label: "Label", tag: "Tag", folder: "Folder" };
// Names of each kind that are offered among others, and after "label:" or the like.
const AMONG_OTHERS = 4;
const ALONE = 100;

export const hasPicture = ({ params }) => Boolean(params.upload || params.sample || params.like || params.more);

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

/** The kind of name that "tag: …" or the like asks for alone, and the rest. */
export function kindAskedFor(route, typed) {
  const [, kind, rest] = typed.match(/^(label|tag|folder):(.*)/i) ?? [];
  return nameKinds(route).includes(kind?.toLowerCase()) ? [kind.toLowerCase(), rest] : null;
}

/** The first is what Enter does. */
export async function suggestionsFor(route, typed) {
  const alone = kindAskedFor(route, typed);
  if (alone) return names(route, ...alone, ALONE);
  if (!typed) return [];

  const [bare, reading] = await Promise.all([withoutSentence(route), read(route, typed)]);
  const asDescription = (from, text) => server.info.text && description(from, text);
  const asKeywords = (from, text) => mayI("read") && keywords(from, text);
  const meanings = (from, text, words) =>
    route.name === "map"
      ? [asKeywords(from, words), asDescription(from, text)]
      : [asDescription(from, text), asKeywords(from, words)];
  const added = await filtersIn(route, bare, reading);
  const chips = chipsOf(new Route(route.name, added));
  const understood = meanings(bare.with(added), reading.text, reading.keywords).find(Boolean);
  // A name alone is offered as that, further down.
  const isOneName = reading.names.some(({ kind, name }) => kind !== "town" && keyOf(name) === keyOf(typed));
  const named = nameKinds(route).map((kind) => names(route, kind, typed, AMONG_OTHERS).catch(() => []));
  return [
    chips.length > 0 && !isOneName && understood && { ...understood, chips },
    ...meanings(bare, typed, typed),
    ...(await Promise.all(named)).flat(),
  ].filter(Boolean);
}

function read(route, text = "") {
  const kinds = mayI("read") ? ["date", "town", "label", "tag"] : nameKinds(route);
  return readSentence(text, text ? kinds : []);
}

/** The view without its sentence, and without the labels and tags that stand in it. */
export async function withoutSentence(route) {
  const { names } = await read(route, route.params.text);
  const others = (kind) => valuesOf(route, kind).filter((name) => !isAmong(names, { kind, name }));
  return route.with({ text: null, label: others("label"), tag: others("tag") });
}

const isAmong = (names, { kind, name }) => names.some((it) => it.kind === kind && it.name === name);

/** The filters that a reading sets. A chip that was taken back stays away while its word is in the sentence. */
async function filtersIn(route, bare, { dates, names }) {
  const before = (await read(route, route.params.text)).names;
  const isRefused = (it) => describes(it) && isAmong(before, it) && !valuesOf(route, it.kind).includes(it.name);
  const filters = { ...dates };
  for (const { kind, name } of names.filter((it) => !isRefused(it))) {
    const others = kind === "town" ? [] : (filters[kind] ?? valuesOf(bare, kind));
    filters[kind] = [...new Set([...others, name])];
  }
  return filters;
}

function description(route, text) {
  if (!text) return filtersAlone(route);
  return {
    icon: "picture",
    text,
    note: hasPicture(route) ? "Like this picture, but so" : "What the picture shows",
    route: route.name === "search" ? route.with({ text }) : new Route("search", { ...filterParams(route), text }),
  };
}

function keywords(route, q) {
  if (!q) return filtersAlone(route);
  return { icon: "lens", text: `“${q}”`, note: "In names, tags, places and pictures' words", route: narrowed(route, { q }) };
}

const filtersAlone = (route) => ({ icon: "lens", note: "Only these", route: narrowed(route, {}) });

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
