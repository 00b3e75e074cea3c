// Picking several tiles, in any view, to download, share, label, tag, place or delete their images together.

import { el, icon, iconButton } from "./dom.js";
import { download } from "./download.js";
import { deleteImages, editLabel, editPlace, editTags } from "./editors.js";
import { number } from "./format.js";
import { onKeys } from "./keys.js";
import { Route } from "./route.js";
import { mayI, onChange, server } from "./server.js";
import { shareImages } from "./sharing.js";
import { fetcherOf, imageOf, onTilesChange, sequence, shownTiles, tileOf } from "./tiles.js";
import { toast } from "./toast.js";

// Each is fetched, and held in the tab.
export const MOST_SELECTED = 10_000;

/** Images by their ids. */
const selected = new Map();
/** The id from which Shift picks a range. */
let anchor = null;

const tally = el("strong", { role: "status" });
// An edit ends the selection: its images may leave the view, and would then be part of the next edit unseen.
const action = (symbol, name, run) =>
  el("button.quiet", { onclick: () => run([...selected.values()], clear) }, icon(symbol), el("span", name));
const forWriters = [
  action("link", "Share", shareImages),
  action("label", "Label", editLabel),
  action("tag", "Tag", editTags),
  action("pin", "Place", editPlace),
  action("trash", "Delete", remove),
];
const bar = el(
  "section.selection",
  { "aria-label": "Selection", hidden: true },
  iconButton("cross", "Clear the selection", clear),
  tally,
  action("download", "Download", (images) => download({ ids: images.map(({ id }) => id) })),
  forWriters,
);

function mark() {
  const isOn = selected.size > 0;
  for (const link of shownTiles()) {
    const { id } = imageOf.get(link);
    if (selected.has(id)) selected.set(id, imageOf.get(link));
    link.role = isOn ? "checkbox" : null;
    link.ariaChecked = isOn ? selected.has(id) : null;
    link.classList.toggle("anchor", id === anchor);
  }
  bar.hidden = !isOn;
  for (const button of forWriters) button.hidden = !mayI("write");
  const text = `${number(selected.size)} selected`;
  if (tally.textContent !== text) tally.textContent = text; // or it would be read out again
}

function clear() {
  if (bar.contains(document.activeElement)) tileOf(anchor)?.focus({ preventScroll: true });
  selected.clear();
  anchor = null;
  mark();
}

function remove(images) {
  clear();
  deleteImages(images);
}

/** Adds the images of these tiles and undrawn batches. If it has them all already, it may `toggle` them off. */
async function pick(parts, toggle) {
  const size = parts.reduce((sum, part) => sum + Number(part.style.getPropertyValue("--tiles") || 1), 0);
  if (size > MOST_SELECTED) return tooMany();
  try {
    const images = await Promise.all(parts.map((part) => imageOf.get(part) ?? fetcherOf.get(part)()));
    selectImages(images.flat(), toggle);
  } catch (error) {
    toast(error.message);
  }
}

/** As `pick`, for images that need have no tiles. */
export function selectImages(images, toggle) {
  const added = images.filter(({ id }) => !selected.has(id));
  if (selected.size + added.length > MOST_SELECTED) return tooMany();
  if (toggle && !added.length) for (const { id } of images) selected.delete(id);
  for (const image of added) selected.set(image.id, image);
  mark();
}

const tooMany = () => toast(`At most ${number(MOST_SELECTED)} images can be selected at once.`);

export const selectAll = (list) => pick(sequence(list), true);

/** In place of what was selected. They need no tiles. */
export function selectOnly(images) {
  clear();
  selectImages(images);
}

function pickTile(link, asRange) {
  const all = sequence();
  const ends = [all.indexOf(tileOf(anchor)), all.indexOf(link)];
  anchor = imageOf.get(link).id;
  if (asRange && ends[0] >= 0) pick(all.slice(Math.min(...ends), Math.max(...ends) + 1));
  else pick([link], true);
}

/** The tile that an arrow key leads to. */
function towards(link, key) {
  const tiles = shownTiles().filter((it) => it.checkVisibility());
  const index = tiles.indexOf(link);
  if (key === "ArrowLeft" || key === "ArrowRight") return tiles[index + (key === "ArrowLeft" ? -1 : 1)];
  const boxOf = (it) => it.getBoundingClientRect();
  const own = boxOf(link);
  const onwards = key === "ArrowUp" ? tiles.slice(0, index).reverse() : tiles.slice(index);
  const first = onwards.find((it) => boxOf(it).top !== own.top);
  const offCentre = (it) => Math.abs(boxOf(it).left + boxOf(it).right - own.left - own.right);
  const row = first && onwards.filter((it) => boxOf(it).top === boxOf(first).top);
  return row?.sort((a, b) => offCentre(a) - offCentre(b))[0];
}

function onclick(event) {
  const link = event.target.closest(".tile");
  if (!link || !mayI("read") || !(selected.size || event.shiftKey || event.target.closest(".pick"))) return;
  event.preventDefault();
  pickTile(link, event.shiftKey);
}

function onkeydown(event) {
  const { target, key, shiftKey, altKey, metaKey } = event;
  if (!target.matches(".tile") || altKey || metaKey) return;
  if (key === " " && mayI("read")) pickTile(target, shiftKey);
  else if (key.startsWith("Arrow")) {
    const next = towards(target, key);
    next?.focus();
    if (next && shiftKey && mayI("read")) {
      anchor = imageOf.get(target).id;
      pickTile(next, true);
    }
  } else return;
  event.preventDefault();
}

export function allowSelection(main) {
  main.after(bar);
  main.addEventListener("click", onclick);
  main.addEventListener("keydown", onkeydown);
  onKeys(bar, { Escape: clear, Delete: () => mayI("write") && remove([...selected.values()]) });
  onTilesChange(mark);
  // Nothing may stay selected that cannot be seen or changed.
  let view = Route.current().beneath.href;
  addEventListener("hashchange", () => {
    if (view !== Route.current().beneath.href) clear();
    view = Route.current().beneath.href;
  });
  let access = server.access;
  onChange(() => {
    if (access !== server.access) clear();
    access = server.access;
  });
}
