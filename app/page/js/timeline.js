// The images that pass some filters, newest first, under their months. Every image has its room from the start,
// so the scroll bar is true, but only the batches near the screen are fetched and drawn.

import { get } from "./api.js";
import { busy, el, failure, fill, retry } from "./dom.js";
import { months, number } from "./format.js";
import { redraw } from "./redraw.js";
import { selectAll } from "./selection.js";
import { fetcherOf, tile, tileOf } from "./tiles.js";

// It fills whole rows at each number of columns that a batch can have.
const BATCH = 60;
// Months of one year share a heading up to this many images, or a sparse year would be mostly blank.
const FEW = 24;
// Firefox lays out no page taller than 17 million pixels.
const MOST_LISTED = 200_000;
// How far off the screen a batch is drawn.
const AHEAD = "600px";

export class Timeline {
  #sections = el("div.periods");
  #end = el("div");
  node = el("div.timeline", { onseek: ({ detail }) => this.#seek(detail) }, this.#sections, this.#end);
  #batchOf = new WeakMap();
  #watcher = new IntersectionObserver((seen) => this.#notice(seen), {
    rootMargin: AHEAD,
    scrollMargin: AHEAD,
  });
  #stopper = new AbortController();
  #sought = null;

  /** `counted(total, years)` is called with each layout. A year has its `name`, `images` and first `node`. */
  constructor(counted) {
    this.counted = counted;
  }

  show(route, filters) {
    Object.assign(this, { route, filters });
    this.#watcher.disconnect();
    fill(this.#sections);
    fill(this.#end, el("div.feed-end", busy("Loading…")));
    return this.refresh();
  }

  async refresh() {
    this.#stopper.abort();
    const { signal } = (this.#stopper = new AbortController());
    try {
      this.#layOut(periodsOf(await get("timeline", this.filters, signal)));
    } catch (error) {
      const again = retry(error, () => this.refresh());
      return void (signal.aborted || fill(this.#end, failure(error, again)));
    }
    const inUse = this.#batches().filter(({ isWanted }) => isWanted);
    await Promise.all(inUse.map((batch) => batch.draw()));
    this.#sought = null;
  }

  #layOut(periods) {
    const listed = periods.filter(({ offset }) => offset < MOST_LISTED);
    const sections = redraw(this.#sections, listed, section, ({ newest }) => newest);
    const years = new Map();
    listed.forEach((period, index) => {
      const [node, name] = [sections[index], period.newest?.slice(0, 4) ?? "No date"];
      fill(node.querySelector("h2"), period.newest ? months(period.oldest, period.newest) : name);
      fill(node.querySelector(".muted"), number(period.images));
      this.#divide(node.lastChild, period.offset, Math.min(period.images, MOST_LISTED - period.offset));
      if (!years.has(name)) years.set(name, { name, node, images: 0 });
      years.get(name).images += period.images;
    });
    const total = periods.reduce((sum, { images }) => sum + images, 0);
    const advice = `These are the newest ${number(MOST_LISTED)}. Filter by date or folder for the others.`;
    fill(this.#end, total > MOST_LISTED && el("p.muted", advice));
    this.counted(total, [...years.values()]);
  }

  #divide(grid, offset, images) {
    const starts = Array.from({ length: Math.ceil(images / BATCH) }, (_, index) => index * BATCH);
    const make = () => {
      const batch = new Batch(this.route, this.filters);
      this.#batchOf.set(batch.node, batch);
      this.#watcher.observe(batch.node);
      return batch.node;
    };
    redraw(grid, starts, make).forEach((node, index) =>
      this.#batchOf.get(node).place(offset + starts[index], Math.min(BATCH, images - starts[index])),
    );
  }

  #batches() {
    return [...this.node.querySelectorAll(".batch")].map((node) => this.#batchOf.get(node));
  }

  #notice(seen) {
    if (!this.node.isConnected) return; // Back finds it as it was left
    for (const { target, isIntersecting } of seen) {
      const batch = this.#batchOf.get(target);
      if (isIntersecting) batch.want();
      else batch.clear();
    }
  }

  async #seek(id) {
    const batches = this.#batches();
    const index = batches.findIndex(({ node }) => node === tileOf(id)?.parentNode);
    if (index >= 0) return [index - 1, index + 1].forEach((it) => batches[it]?.want());
    if (id === this.#sought || !batches.length) return;
    this.#sought = id;
    const { offset } = await get(`timeline/${id}`, this.filters).catch(() => ({})); // it may not be listed
    const batch = this.#batches().find((it) => offset < it.offset + it.size);
    if (!batch || id !== this.#sought) return;
    batch.node.scrollIntoView();
    await batch.want();
    tileOf(id)?.scrollIntoView({ block: "center" });
  }
}

/** Runs of months, newest first, and then the undated. Each has the `offset` of its first image. */
function periodsOf({ months, undated }) {
  const periods = [];
  let offset = 0;
  for (const { month, images } of months.toReversed()) {
    const last = periods.at(-1);
    if (last?.newest.startsWith(month.slice(0, 4)) && last.images + images <= FEW) {
      Object.assign(last, { oldest: month, images: last.images + images });
    } else periods.push({ newest: month, oldest: month, images, offset });
    offset += images;
  }
  return undated ? [...periods, { newest: null, images: undated, offset }] : periods;
}

function section() {
  const grid = el("div.batches");
  const all = el("button.link", { onclick: () => selectAll(grid) }, "Select all");
  return el("section.period", el("header", el("h2"), el("span.muted"), all), grid);
}

class Batch {
  node = el("div.batch");
  isWanted = false;
  #stopper = new AbortController();

  constructor(route, filters) {
    Object.assign(this, { route, filters });
    fetcherOf.set(this.node, () => this.#fetch());
  }

  place(offset, size) {
    Object.assign(this, { offset, size });
    this.node.style.setProperty("--tiles", size);
  }

  async #fetch(signal) {
    const page = { sort: "-taken_at", offset: this.offset, limit: this.size };
    return (await get("images", { ...this.filters, ...page }, signal)).images;
  }

  want() {
    if (!this.isWanted) this.drawn = this.draw();
    this.isWanted = true;
    return this.drawn;
  }

  async draw() {
    this.#stopper.abort();
    const { signal } = (this.#stopper = new AbortController());
    try {
      redraw(this.node, await this.#fetch(signal), (image) => tile(image, this.route));
    } catch (error) {
      const again = retry(error, () => this.draw());
      if (!signal.aborted) fill(this.node, failure(error, again));
    }
  }

  /** The tile that was last picked stays, as a range may start from it. */
  clear() {
    if (this.node.matches(":focus-within, :has(.anchor)")) return;
    this.#stopper.abort();
    this.isWanted = false;
    if (this.node.firstChild) fill(this.node);
  }
}
