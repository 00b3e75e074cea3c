// Thumbnails that open their picture.

import { get } from "./api.js";
import { el, icon, svg } from "./dom.js";
import { Feed } from "./feed.js";
import { moment, nameOf, percent } from "./format.js";

// It fills whole rows at each number of columns that a batch can have.
const PAGE = 60;
// Taller or wider pictures than these are cropped, or a panorama would take a row to itself.
const NARROWEST = 0.7;
const WIDEST = 2.2;

const imageOfTile = new WeakMap();

/** A link that opens `image` over the view at `route`. */
export function tile(image, route, note = image.label) {
  const picture = el(
    "span.picture",
    el("img", { src: image.thumbnail_url, alt: "", loading: "lazy", draggable: "false" }),
    image.outline && outline(image),
    image.score != null && score(image),
    image.kind === "video" && el("span.badge.moment", icon("play"), moment(image.time_s ?? 0)),
  );
  const link = el(
    "a.tile",
    { href: route.opening(image).href, title: image.path, "data-id": image.id },
    picture,
    el("span.name", nameOf(image)),
    el("span.note", note),
  );
  link.style.setProperty("--shape", Math.min(WIDEST, Math.max(NARROWEST, image.width / image.height)));
  imageOfTile.set(link, image);
  return link;
}

export function score({ score, verified }) {
  return verified
    ? el("span.badge.verified", icon("check"), el("span.unseen", "Verified, "), percent(score))
    : el("span.badge", percent(score));
}

function outline({ width, height, outline }) {
  const attributes = {
    class: "outline",
    viewBox: `0 0 ${width} ${height}`,
    preserveAspectRatio: "xMidYMid slice",
  };
  return svg("svg", attributes, svg("polygon", { points: outline.join(" ") }));
}

/** The tiles on the page, in order. */
export function shownTiles() {
  return [...document.querySelectorAll("main .tile")].map((link) => ({ link, image: imageOfTile.get(link) }));
}

/** Fills `grid` with the collection's images that pass `filters`, and tells `counted` how many there are. */
export function imageFeed(grid, route, filters, counted) {
  let after = null;
  return new Feed(async (signal) => {
    const page = await get("images", { ...filters, limit: PAGE, after }, signal);
    const batch = el(
      "div.batch",
      page.images.map((image) => tile(image, route)),
    );
    batch.style.setProperty("--tiles", page.images.length);
    grid.append(batch);
    counted(page.total);
    after = page.next_after;
    return after != null;
  }).start();
}
