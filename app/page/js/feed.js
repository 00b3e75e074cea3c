// A list that loads its next page as its end scrolls near.

import { busy, el, failure, fill } from "./dom.js";

export class Feed {
  /** Put this after the list's last item. */
  end = el("div.feed-end");
  #stopper = new AbortController();
  #watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.#next(), {
    rootMargin: "800px",
  });

  /** `loadPage(signal)` adds a page to the list, and resolves to whether there are more. */
  constructor(loadPage, waiting = "Loading…") {
    this.loadPage = loadPage;
    this.waiting = waiting;
  }

  start() {
    this.#next();
    return this;
  }

  stop() {
    this.#stopper.abort();
    this.#watcher.disconnect();
  }

  async #next() {
    const { signal } = this.#stopper;
    this.#watcher.disconnect();
    fill(this.end, busy(this.waiting));
    try {
      const more = await this.loadPage(signal);
      fill(this.end);
      if (more && !signal.aborted) this.#watcher.observe(this.end);
    } catch (error) {
      if (!signal.aborted)
        fill(this.end, failure(error, el("button", { onclick: () => this.#next() }, "Try again")));
    }
  }
}
