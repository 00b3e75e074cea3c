// The collection's labels, tags and folders, which may be tens of thousands: fetched once, and shown a few at a time.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { queryString } from "./route.js";
import { onChange } from "./server.js";

const SUGGESTIONS = 50;
// The most that the server gives at once.
const PAGE = 10000;
// Each set of filters has its own.
const KEPT_LISTS = 12;

const fetched = new Map();
const inOrder = new Intl.Collator("en", { numeric: true }).compare;
let lists = 0;

onChange(() => fetched.clear());

const folded = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();

async function fetchAll(kind, filters) {
  const entries = [];
  for (let offset = 0; offset === entries.length; offset += PAGE) {
    entries.push(...(await get(`${kind}s`, { ...filters, limit: PAGE, offset }))[`${kind}s`]);
  }
  return entries
    .map((entry) => ({ ...entry, key: folded(entry[kind]) }))
    .sort((a, b) => inOrder(a.key, b.key));
}

/**
 * Each `{ [kind], images }` that contains `text`, whatever its case and accents. Those that start with it come first.
 * Only the images that pass the `filters` count.
 */
export async function findNames(kind, text, filters = {}) {
  const list = kind + queryString(filters);
  if (!fetched.has(list)) fetched.set(list, fetchAll(kind, filters));
  if (fetched.size > KEPT_LISTS) fetched.delete(fetched.keys().next().value);
  const entries = await fetched.get(list).catch((error) => {
    fetched.delete(list);
    throw error;
  });
  const wanted = folded(text.trim());
  return [
    ...entries.filter(({ key }) => key.startsWith(wanted)),
    ...entries.filter(({ key }) => key.indexOf(wanted) > 0),
  ];
}

export const findLabels = (text, filters) => findNames("label", text, filters);
export const findTags = (text) => findNames("tag", text);

/**
 * What is typed as a label, or null. One that the collection has in another case is spelt as it is there,
 * unless only the `relabelled` images have it: that is how its spelling is changed.
 */
export async function knownLabel(typed, relabelled = []) {
  const text = typed.normalize().trim();
  if (!text) return null;
  const isKept = ({ label, images }) => images > relabelled.filter((it) => it.label === label).length;
  const same = (await findLabels(text)).filter(({ label }) => label.toLowerCase() === text.toLowerCase());
  return same.some(({ label }) => label === text) ? text : (same.find(isKept)?.label ?? text);
}

/** A text box that suggests labels, and its list of suggestions. Both go into the page. */
export function labelInput(attributes) {
  const list = el("datalist", { id: `labels-${++lists}` });
  async function suggest() {
    const found = await findLabels(input.value).catch(() => []);
    fill(
      list,
      found.slice(0, SUGGESTIONS).map(({ label }) => el("option", { value: label })),
    );
  }
  const input = el("input", {
    list: list.id,
    autocomplete: "off",
    onfocus: suggest,
    oninput: suggest,
    ...attributes,
  });
  return [input, list];
}
