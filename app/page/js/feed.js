// Lists that load their next page as their end scrolls near.

import { busy, el, failure, fill, retry } from "./dom.js";
import { shownTiles, tileOf } from "./tiles.js";

// The pages that are loaded in search of one picture, which the list may not have at all.
const MOST_SOUGHT_PAGES = 12;
// The most that the server gives at once.
const LARGEST_PAGE = 500;

export class Feed {
  /** Put this after the list's last item. */
  end = el("div.feed-end", { onseek: ({ detail }) => this.#seek(detail) });
  #stopper = new AbortController();
  #watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.#next(), {
    rootMargin: "800px",
  });
  #hasMore = false;
  #sought = { id: null, pages: 0 };

  /** `loadPage(signal)` adds a page to the list, and resolves to whether there are more. */
  constructor(loadPage, waiting = "Loading…") {
    this.loadPage = loadPage;
    this.waiting = waiting;
  }

  start() {
    this.firstPage = this.#next();
    return this;
  }

  stop() {
    this.#stopper.abort();
    this.#watcher.disconnect();
    this.#hasMore = false;
  }

  #seek(id) {
    if (id !== this.#sought.id) this.#sought = { id, pages: 0 };
    const isDrawn = tileOf(id) && tileOf(id) !== shownTiles().at(-1);
    if (this.#hasMore && !isDrawn && this.#sought.pages++ < MOST_SOUGHT_PAGES) this.#next();
  }

  async #next() {
    const { signal } = this.#stopper;
    this.#watcher.disconnect();
    this.#hasMore = false;
    fill(this.end, this.waiting && busy(this.waiting));
    try {
      this.#hasMore = (await this.loadPage(signal)) && !signal.aborted;
      fill(this.end);
      if (this.#hasMore) this.#watcher.observe(this.end);
    } catch (error) {
      if (signal.aborted) return;
      const again = retry(error, () => this.#next());
      fill(this.end, failure(error, again));
    }
  }
}

/** A feed that can fetch again all that it has shown. */
export class LiveFeed {
  end = el("div");
  #feed = null;
  #shown = 0;

  /** `fetchPage({ offset, limit }, signal)` gives `{ items, total }`. `draw` gets the last of these, with all the items. */
  constructor(pageSize, fetchPage, draw, waiting) {
    Object.assign(this, { pageSize, fetchPage, draw, waiting });
  }

  refresh() {
    const items = [];
    const loadPage = async (signal) => {
      const goal = Math.max(this.#shown, items.length + this.pageSize);
      let page;
      do {
        const limit = Math.min(LARGEST_PAGE, goal - items.length);
        page = await this.fetchPage({ offset: items.length, limit }, signal);
        items.push(...page.items);
      } while (page.items.length && items.length < Math.min(goal, page.total));
      this.#shown = items.length;
      this.draw({ ...page, items });
      return page.items.length > 0 && items.length < page.total;
    };
    this.stop();
    this.#feed = new Feed(loadPage, this.#feed ? null : this.waiting).start();
    fill(this.end, this.#feed.end);
    return this.#feed.firstPage;
  }

  stop() {
    this.#feed?.stop();
  }
}
