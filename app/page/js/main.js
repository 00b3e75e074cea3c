// Starts the page, and keeps it in step with the address.

import { hasToken, signIn, signOut } from "./api.js";
import { el, failure, fill, notice } from "./dom.js";
import { count } from "./format.js";
import { askForImage, askForToken } from "./forms.js";
import { acceptDropsAndPastes, pickPhoto } from "./intake.js";
import { forgetLabels } from "./labels.js";
import { Route } from "./route.js";
import { connect, mayI, server } from "./server.js";
import { watchText } from "./text_progress.js";
import { syncViewer } from "./viewer.js";
import { browseView } from "./views/browse.js";
import { duplicatesView } from "./views/duplicates.js";
import { homeView } from "./views/home.js";
import { mapView } from "./views/map.js";
import { searchView } from "./views/search.js";

// `make(route)` gives `{ node, update(route)?, query? }`. `update` runs on each change of the view's parameters.
const VIEWS = {
  home: { make: homeView, needs: "search" },
  search: { make: searchView, needs: "search", title: "Results" },
  browse: { make: browseView, needs: "read", title: "Browse" },
  map: { make: mapView, needs: "read", title: "Map" },
  duplicates: { make: duplicatesView, needs: "read", title: "Duplicates" },
};
// Views that Back finds as they were left, scroll and all.
const KEPT_VIEWS = 8;
const POLL_MS = 2000;

const $ = (selector) => document.querySelector(selector);
const kept = new Map();
let shown = null;
let poll;

function render() {
  const route = Route.current();
  const { upload, sample, like, like_frame } = route.params;
  const key = JSON.stringify([route.name, upload, sample, like, like_frame]);
  const returning = history.state != null;
  if (!returning) history.replaceState({ overView: shown?.href === route.beneath.href }, "");

  const [last, arriving] = [shown, shown?.key !== key];
  if (arriving) {
    if (last) last.scroll = scrollY;
    shown = (returning && kept.get(key)) || { key, scroll: 0, ...makeView(route.beneath) };
    kept.delete(key);
    kept.set(key, shown);
    if (kept.size > KEPT_VIEWS) kept.delete(kept.keys().next().value);
    fill($("main"), shown.node);
    scrollTo(0, shown.scroll);
    dressBar(route);
  }
  if (shown.href !== route.beneath.href) {
    shown.href = route.beneath.href;
    shown.update?.(route.beneath);
  }
  syncViewer(route, shown.query);
  if (arriving && last) $("main").focus({ preventScroll: true });
}

function makeView(route) {
  const plain = (title, ...rest) => ({
    node: el("div", el("h1.unseen", "Lookalike"), notice(title, ...rest)),
  });
  const view = Object.hasOwn(VIEWS, route.name) && VIEWS[route.name];
  if (!view)
    return plain(
      "There is no such page",
      "The link may be cut short.",
      el("a.button", { href: "#/" }, "Search"),
    );
  if (!mayI(view.needs)) {
    const unlock = el("button.primary", { onclick: askForToken }, "Enter the token");
    return plain(
      "This collection is private",
      "Open the link that the server printed, or enter its token.",
      unlock,
    );
  }
  if (server.info?.images === 0) {
    if (server.info.indexing)
      return plain("Indexing has begun", "The first pictures will be here in a moment.");
    const advice = [
      "Run ",
      el("code", "lookalike index FOLDER"),
      " on a folder of photos. This page will notice.",
    ];
    return plain("No images yet", advice);
  }
  return view.make(route);
}

function dressBar({ name }) {
  document.title = [VIEWS[name]?.title, "Lookalike"].filter(Boolean).join(" · ");
  for (const link of $("nav").children) link.ariaCurrent = link.dataset.views.includes(name) ? "page" : null;
  $("nav").hidden = !mayI("read");
  $("#add").hidden = !mayI("write");
  $("#lock-up").hidden = !(hasToken() && mayI("read"));
  $("#unlock").hidden = !$("#lock-up").hidden;
  $("#new-search").hidden = !mayI("search") || name === "home";
}

/** Follows an indexer at work, and waits for one while there is nothing to show. */
function watchIndexing() {
  clearTimeout(poll);
  const { images, indexing } = server.info ?? {};
  if (indexing)
    fill($("#banner"), el("p.busy", `Indexing: ${count(images, "image")} so far. You can search already.`));
  if (!indexing && images !== 0) return;
  poll = setTimeout(async () => {
    await connect().catch(() => {}); // the next poll tries again
    if (images === 0 && (server.info?.images || server.info?.indexing !== indexing)) return start();
    if (indexing && !server.info?.indexing) {
      fill(
        $("#banner"),
        el("p", "Indexing has finished. ", el("button.link", { onclick: start }, "Refresh")),
      );
    }
    watchIndexing();
  }, POLL_MS);
}

async function start() {
  fill($("#banner"));
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    history.replaceState(null, "", "#/"); // out of the address bar, the history and any link copied from here
    await signIn(token).catch((error) => fill($("#banner"), el("p", error.message)));
  }
  try {
    await connect();
  } catch (error) {
    return fill($("main"), failure(error, el("button", { onclick: start }, "Try again")));
  }
  kept.clear();
  forgetLabels();
  shown = null;
  render();
  watchIndexing();
  watchText($("#text-banner"));
}

history.scrollRestoration = "manual";
$("#add").onclick = askForImage;
$("#unlock").onclick = askForToken;
$("#lock-up").onclick = () => signOut().finally(start);
$("#new-search").onclick = () => (server.info?.text ? new Route("home").go() : pickPhoto());
acceptDropsAndPastes();
addEventListener("hashchange", () => (location.hash.startsWith("#token=") ? start() : shown && render()));
addEventListener("lookalike:change", start);
start();
