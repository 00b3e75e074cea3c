// A gallery's thumbnails, which gain a page as their end scrolls near.

import { busy, el, fill, icon, notice, retry } from "../dom.js";
import { dateAndTime } from "../format.js";
import { linkTo, paramsInLink } from "./link.js";

// Taller or wider pictures than these are cropped, or a panorama would take a row to itself.
const [NARROWEST, WIDEST] = [0.5, 3];

export const titleOf = ({ id, label, taken_at }) =>
  [label, taken_at && dateAndTime(taken_at)].filter(Boolean).join(" · ") || `Picture ${id}`;

/** Why nothing can be shown, for someone who has only the link. */
export function trouble(error, again) {
  const said =
    error.status === 401
      ? notice("This link no longer works", "It has expired or was revoked, or a part of it is missing.")
      : notice("That did not work", error.message, retry(error, again));
  return el("div", { role: "alert" }, said);
}

export class Grid {
  images = [];
  hasMore = true;
  #tiles = el("div.prints");
  #end = el("div.end");
  node = el("div", this.#tiles, this.#end);
  #watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.more(), {
    rootMargin: "800px",
  });
  #loading = null;

  /** `fetchPage(offset)` resolves to `{ images, hasMore }`. `ifEmpty` is what to say of none. */
  constructor(fetchPage, ifEmpty) {
    Object.assign(this, { fetchPage, ifEmpty });
    this.firstPage = this.more();
  }

  more() {
    if (this.hasMore) return (this.#loading ??= this.#load().finally(() => (this.#loading = null)));
  }

  async #load() {
    this.#watcher.disconnect();
    fill(this.#end, busy("Loading…"));
    try {
      const { images, hasMore } = await this.fetchPage(this.images.length);
      this.images.push(...images);
      this.hasMore = hasMore;
      this.#tiles.append(...images.map(tile));
      fill(this.#end, this.images.length === 0 && el("div.notice", el("h2", this.ifEmpty)));
      if (hasMore) this.#watcher.observe(this.#end);
    } catch (error) {
      fill(
        this.#end,
        trouble(error, () => this.more()),
      );
    }
  }
}

function tile(image) {
  const link = el(
    "a",
    { href: linkTo({ ...paramsInLink(), open: image.id }) },
    el("img", { src: image.thumbnail_url, alt: titleOf(image), loading: "lazy" }),
    image.kind === "video" && el("span.badge", icon("play"), "Video"),
  );
  link.style.setProperty("--shape", Math.min(WIDEST, Math.max(NARROWEST, image.width / image.height)));
  return link;
}
