// Thumbnails that open their picture, and the order in which the page has them.

import { el, fill, icon, svg } from "./dom.js";
import { EXAMPLE_KINDS, withExample } from "./examples.js";
import { count, moment, nameOf, percent, shortDate } from "./format.js";
import { cuts } from "./names.js";
import { cornersOf } from "./region.js";
import { mayI } from "./server.js";

// Taller or wider pictures than these get a margin, or a panorama would take a row to itself.
const NARROWEST = 0.7;
const WIDEST = 2.2;

const main = document.querySelector("main");

/** By a tile, its image. */
export const imageOf = new WeakMap();
/** By an empty `.batch`, which holds the place of tiles that are not drawn, what fetches their images. */
export const fetcherOf = new WeakMap();

/** A link that opens `image` over the view at `route`. */
export function tile(image, route, note = noteOn(image, route)) {
  const picture = el(
    "span.picture",
    el("img", { src: image.thumbnail_url, alt: "", loading: "lazy", draggable: "false" }),
    (image.outline || image.region) && outline(image),
    image.score != null && score(image),
    el("span.corner", image.copies?.length > 0 && copies(image), image.kind === "video" && playing(image)),
    route.name === "search" && steering(image, route),
  );
  const link = el(
    "a.tile",
    { href: route.opening(image).href, title: image.path, "data-id": image.id },
    picture,
    mayI("read") && el("span.pick", { title: "Select (Space)" }, icon("check")),
    el("span.name", nameOf(image)),
    el("span.note", note),
  );
  link.style.setProperty("--shape", Math.min(WIDEST, Math.max(NARROWEST, image.width / image.height)));
  imageOf.set(link, image);
  return link;
}

function noteOn(image, { params }) {
  const date = (params.taken_after || params.taken_before) && image.taken_at && shortDate(image.taken_at);
  return [date, image.label ?? image.path?.split("/").at(-2)].filter(Boolean).join(" · ");
}

const playing = ({ time_s }) => el("span.badge.moment", icon("play"), time_s ? moment(time_s) : "Video");

function copies({ copies: { length } }) {
  const title = count(length + 1, "identical file");
  return el("span.badge.copies", { title }, icon("copy"), String(length + 1), el("span.unseen", " identical files"));
}

/** For a mouse. A link can hold no buttons, so fingers and keys have them in the viewer. */
function steering(image, route) {
  const button = ({ name, symbol, title }) => {
    const onclick = (event) => (event.preventDefault(), withExample(route, name, image).go());
    return el("span", { title, onclick }, icon(symbol));
  };
  return el("span.steering", { "aria-hidden": "true" }, EXAMPLE_KINDS.map(button));
}

export function score({ score, verified }) {
  return verified
    ? el("span.badge.verified", icon("check"), el("span.unseen", "Verified, "), percent(score))
    : el("span.badge", percent(score));
}

/** Where only a part matches, it is always shown. */
function outline({ width, height, outline, region }) {
  const attributes = { class: region ? "outline part" : "outline", viewBox: `0 0 ${width} ${height}` };
  return svg("svg", attributes, svg("polygon", { points: (outline ?? cornersOf(region)).join(" ") }));
}

export const shownTiles = () => [...main.querySelectorAll(".tile")];
export const tileOf = (id) => main.querySelector(`.tile[data-id="${id}"]`);

/** The tiles within `node` in order, and between them the batches that are not drawn. */
export const sequence = (node = main) => [...node.querySelectorAll(".tile, .batch:empty")];

/** Asks the page's lists to draw the tile of an image, and those beside it. */
export function seek(id) {
  for (const list of main.querySelectorAll(".timeline, .feed-end"))
    list.dispatchEvent(new CustomEvent("seek", { detail: id }));
}

export const onTilesChange = (listener) =>
  new MutationObserver(listener).observe(main, { childList: true, subtree: true });

onTilesChange(() => {
  const labels = shownTiles().map((link) => link.querySelector(".name"));
  const cutOf = cuts(labels.map((label) => label.textContent));
  for (const label of labels) {
    const [start, rest] = cutOf.get(label.textContent);
    if (label.lastElementChild?.textContent !== rest)
      fill(label, start && el("span.start", start), el("span", rest));
  }
});
