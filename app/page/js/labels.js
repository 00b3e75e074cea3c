// The collection's labels, which may be tens of thousands: fetched once, and shown a few at a time.

import { get } from "./api.js";
import { el, fill } from "./dom.js";

const SUGGESTIONS = 50;
// The most that the server gives at once.
const PAGE = 10000;

let fetched = null;
let lists = 0;

export const forgetLabels = () => (fetched = null);

const folded = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();

async function fetchLabels(offset = 0) {
  const { labels } = await get("labels", { limit: PAGE, offset });
  const page = labels.map((entry) => ({ ...entry, key: folded(entry.label) }));
  return page.length < PAGE ? page : page.concat(await fetchLabels(offset + PAGE));
}

/** Those that contain `text`, whatever its case and accents. The ones that start with it come first. */
export async function findLabels(text) {
  fetched ??= fetchLabels();
  const labels = await fetched.catch((error) => {
    forgetLabels();
    throw error;
  });
  const wanted = folded(text.trim());
  return [
    ...labels.filter(({ key }) => key.startsWith(wanted)),
    ...labels.filter(({ key }) => key.indexOf(wanted) > 0),
  ];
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
