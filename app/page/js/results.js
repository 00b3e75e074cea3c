// A ranking, a page at a time, in three tiers.

import { el, notice } from "./dom.js";
import { Feed } from "./feed.js";
import { tile } from "./tiles.js";

const PAGE = 40;
// The server ranks no deeper.
const LAST_OFFSET = 5000;
// Unrelated pictures score under this.
export const WEAK = 0.2;

const ALIKE = ["Look-alikes", "similar, but not confirmed"];
const FITTING = ["Matches", "what fits the description"];

const tier = (title, meaning) => [el("h2", title), el("span.muted", meaning)];

/** `fetchPage({ k, offset }, signal)` resolves to results. `noMatch` says what to try if none is any good. */
export function resultList(route, fetchPage, noMatch) {
  const [verified, alike, weak] = [el("div.tiles"), el("div.tiles"), el("div.tiles")];
  const folded = el("details.tier", el("summary", tier("Weak matches", "probably unrelated")), weak);
  const node = el(
    "div.results",
    el("section.tier", el("header", tier("Verified matches", "the very same thing")), verified),
    el("section.tier", el("header", tier(...(route.params.text ? FITTING : ALIKE))), alike),
    folded,
  );
  let offset = 0;

  const feed = new Feed(async (signal) => {
    const results = await fetchPage({ k: PAGE, offset }, signal);
    for (const result of results) {
      (result.verified ? verified : result.score >= WEAK ? alike : weak).append(tile(result, route));
    }
    if (offset === 0 && !verified.firstChild && !alike.firstChild) {
      node.prepend(notice(results.length ? "Nothing looks much like this" : "No results", noMatch));
      folded.open = true;
    }
    // Once results turn weak, more are fetched only for those who unfold them.
    if (weak.firstChild) folded.append(feed.end);
    offset += results.length;
    return results.length === PAGE && offset <= LAST_OFFSET;
  }, "Searching…");
  node.append(feed.end);
  return { node, feed: feed.start() };
}
