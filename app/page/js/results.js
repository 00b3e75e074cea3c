// A ranking, a page at a time, in tiers.

import { el, failure, fill, isTransient, keepingFocus, notice } from "./dom.js";
import { Feed } from "./feed.js";
import { number } from "./format.js";
import { redraw } from "./redraw.js";
import { selectImages } from "./selection.js";
import { mayI } from "./server.js";
import { tile } from "./tiles.js";
import { toast } from "./toast.js";

const PAGE = 40;
// The most that the server gives at once, and the deepest that it ranks.
const MOST = 500;
const LAST_OFFSET = 5000;
// Unrelated pictures score under this.
const WEAK = 0.2;

const TIERS = ["verified", "alike", "weak"];
const ALIKE = ["Look-alikes", "similar, and only confirmed where ticked"];
const FITTING = ["Matches", "what fits the description"];

const heading = (title, meaning) => [el("h2", title), el("span.muted", meaning)];
const tierOf = ({ verified, score }) => (verified ? "verified" : score >= WEAK ? "alike" : "weak");
// A thumbnail's address holds the start of its file's hash.
const contentOf = (image) => `${image.bytes} ${image.thumbnail_url.split("v=")[1]}`;

/**
 * By result, its tier. A page adds nothing to the tiers above the last that has begun: it would
 * appear behind the back of someone who is scrolling or stepping through them.
 */
function tiersOf(results) {
  const tiers = new Map();
  for (let offset = 0, reached = 0; offset < results.length; offset += PAGE) {
    const page = results.slice(offset, offset + PAGE);
    const ranks = page.map((result) => Math.max(reached, TIERS.indexOf(tierOf(result))));
    page.forEach((result, index) => tiers.set(result, TIERS[ranks[index]]));
    reached = Math.max(...ranks);
  }
  return tiers;
}

/** Identical files are shown once, where the first comes, with the others' ids as its `copies`. */
function folded(images) {
  return [...Map.groupBy(images, contentOf).values()].map((same) => {
    const ids = new Set(same.flatMap(({ id, copies = [] }) => [id, ...copies]));
    return Object.assign(same[0], { copies: [...ids].slice(1) });
  });
}

/**
 * `source` has:
 * - `page({ k, offset }, signal)`, which resolves to results;
 * - `named(signal)`, which resolves to the `images` whose names have the words, their `total` and an `href`, or to null;
 * - `advice()`, for when no result is any good, and `remedies()`, the buttons for when the search is refused.
 */
export class ResultList {
  #tiers = {
    named: el("div.tiles"),
    verified: el("div.tiles"),
    alike: el("div.tiles"),
    weak: el("div.tiles"),
  };
  #folded = el(
    "details.tier",
    el("summary", heading("Weak matches", "probably unrelated")),
    this.#tiers.weak,
  );
  #verdict = el("div");
  #allNamed = el("a");
  #named = [];
  #results = [];
  #hasMore = true;
  #stopper = new AbortController();

  constructor(route, source) {
    this.route = route;
    this.source = source;
    const tier = (name, ...header) => el("section.tier", el("header", ...header), this.#tiers[name]);
    this.feed = new Feed((signal) => this.#loadPage(signal), "Searching…");
    this.node = el(
      "div.results",
      tier("named", heading("By their words", "in the path, label, tags, place or the picture itself"), this.#allNamed),
      this.#verdict,
      tier("verified", heading("Verified matches", "the very same thing"), this.#selector("verified")),
      tier("alike", heading(...(route.params.text ? FITTING : ALIKE)), this.#selector("alike")),
      this.#folded,
      this.feed.end,
    );
    this.feed.start();
  }

  stop() {
    this.feed.stop();
    this.#stopper.abort();
  }

  /** Asks again for as many as are shown. If that fails, they stay. */
  async refresh() {
    this.#stopper.abort();
    const { signal } = (this.#stopper = new AbortController());
    const [wanted, fresh] = [Math.max(this.#results.length, PAGE), []];
    try {
      await this.#loadNamed(signal);
      for (let offset = 0; offset < wanted; offset += MOST) {
        fresh.push(...(await this.source.page({ k: Math.min(MOST, wanted - offset), offset }, signal)));
      }
    } catch {
      return;
    }
    this.#results.splice(0, wanted, ...fresh);
    this.#draw();
    this.#judge();
    // A list that had ended may go on now.
    if (!this.#hasMore && fresh.length === wanted && wanted <= LAST_OFFSET) this.feed.start();
  }

  /** A button that selects a whole tier, with the results that are still to be fetched. */
  #selector(name) {
    const onclick = async ({ target }) => {
      target.disabled = true;
      try {
        const all = await this.#allButWeak();
        if (this.node.isConnected) selectImages(all.filter((it) => tierOf(it) === name), true);
      } catch (error) {
        toast(error.message);
      }
      target.disabled = false;
    };
    return mayI("read") && el("button.link.select-all", { onclick }, "Select all");
  }

  async #allButWeak() {
    const all = [...this.#results];
    let hasMore = this.#hasMore && all.at(-1).score >= WEAK;
    while (hasMore && all.length <= LAST_OFFSET) {
      const page = await this.source.page({ k: MOST, offset: all.length, min_score: WEAK });
      all.push(...page);
      hasMore = page.length === MOST;
    }
    return all;
  }

  async #loadPage(signal) {
    const offset = this.#results.length;
    try {
      if (offset === 0) await this.#loadNamed(signal);
      const results = await this.source.page({ k: PAGE, offset }, signal);
      this.#results.splice(offset, PAGE, ...results);
      this.#draw();
      if (offset === 0) this.#judge();
      return (this.#hasMore = results.length === PAGE && offset + PAGE <= LAST_OFFSET);
    } catch (error) {
      if (isTransient(error)) throw error;
      fill(this.#verdict, failure(error, ...this.source.remedies()));
      return false;
    }
  }

  async #loadNamed(signal) {
    const found = await this.source.named(signal);
    if (!found) return;
    this.#named = found.images;
    this.#allNamed.href = found.href;
    fill(this.#allNamed, `Browse all ${number(found.total)}`).hidden = found.total <= found.images.length;
    this.#draw();
  }

  #draw() {
    const tiers = tiersOf(this.#results);
    const dealt = Object.groupBy(folded([...this.#named, ...this.#results]), (it) => tiers.get(it) ?? "named");
    keepingFocus(this.node, () => {
      for (const [name, node] of Object.entries(this.#tiers))
        redraw(node, dealt[name] ?? [], (image) => tile(image, this.route));
    });
    // Once results turn weak, more are fetched only for those who unfold them.
    (dealt.weak ? this.#folded : this.node).append(this.feed.end);
  }

  #judge() {
    const isPoor = this.#named.length === 0 && this.#results.every((result) => tierOf(result) === "weak");
    const title = this.#results.length ? "Nothing looks much like this" : "No results";
    fill(this.#verdict, isPoor && notice(title, this.source.advice()));
    this.#folded.open ||= isPoor;
  }
}
