// Starts the page, and keeps it in step with the address and with the server.

import { progressOf, showActivity } from "./activity.js";
import { signIn, signOut } from "./api.js";
import { el, failure, fill, notice } from "./dom.js";
import { askForImage, askForToken } from "./forms.js";
import { ignoreSecondClicks } from "./gestures.js";
import { acceptDropsAndPastes } from "./intake.js";
import { onKeys } from "./keys.js";
import { Route } from "./route.js";
import { allowSelection } from "./selection.js";
import { announceChange, mayI, onChange, onLostToken, onNews, passesOn, server, watchServer } from "./server.js";
import { toast } from "./toast.js";
import { undo } from "./undo.js";
import { syncViewer } from "./viewer.js";
import { browseView } from "./views/browse.js";
import { duplicatesView } from "./views/duplicates.js";
import { exploreView } from "./views/explore.js";
import { homeView } from "./views/home.js";
import { mapView } from "./views/map.js";
import { reviewView } from "./views/review.js";
import { searchView } from "./views/search.js";
import { sharesView } from "./views/shares.js";
import { statusView } from "./views/status.js";
import { trashView } from "./views/trash.js";

// `make(route)` gives `{ node, update(route)?, refresh()?, news()?, query? }`.
// `update` runs on each change of the view's parameters, and `news` after each look at the server.
// `refresh` runs when the collection has changed, and keeps the scroll, the focus and the selection.
const VIEWS = {
  home: { make: homeView, needs: "search" },
  search: { make: searchView, needs: "search", title: "Results" },
  browse: { make: browseView, needs: "read", title: "Browse" },
  map: { make: mapView, needs: "read", title: "Map" },
  explore: { make: exploreView, needs: "read", title: "Explore" },
  duplicates: { make: duplicatesView, needs: "read", title: "Duplicates" },
  review: { make: reviewView, needs: "read", title: "Review" },
  shares: { make: sharesView, needs: "write", title: "Shares", needsNoImages: true },
  trash: { make: trashView, needs: "trash", title: "Trash", needsNoImages: true },
  status: { make: statusView, needs: "read", title: "Status", needsNoImages: true },
};
// Views that Back finds as they were left, scroll and all.
const KEPT_VIEWS = 8;

const $ = (selector) => document.querySelector(selector);
const viewNamed = (name) => (Object.hasOwn(VIEWS, name) ? VIEWS[name] : null);
const isLocked = ({ name }) => !mayI(viewNamed(name)?.needs ?? "none");

const kept = new Map();
let shown = null;
/** What the views were made for. When it changes, they are made again. */
let terms = null;

function render() {
  const route = Route.current();
  const { upload, sample, like, like_frame } = route.params;
  const key = JSON.stringify([route.name, upload, sample, like, like_frame]);
  const returning = history.state != null;
  if (!returning) history.replaceState({ overView: shown?.href === route.beneath.href }, "");

  const [last, arriving] = [shown, shown?.key !== key];
  if (arriving) {
    if (last) last.scrolls = scrollsIn(last.node);
    shown = (returning && kept.get(key)) || { key, scrolls: [[window, 0, 0]], ...makeView(route.beneath) };
    kept.delete(key);
    kept.set(key, shown);
    if (kept.size > KEPT_VIEWS) kept.delete(kept.keys().next().value);
    fill($("main"), shown.node);
    for (const [scroller, x, y] of shown.scrolls) scroller.scrollTo(x, y);
    dressBar(route);
  }
  if (shown.href !== route.beneath.href) {
    shown.href = route.beneath.href;
    shown.update?.(route.beneath);
  }
  refreshIfStale();
  // The address keeps the picture, which opens once the token is given.
  syncViewer(isLocked(route) ? route.beneath : route, shown.query);
  if (arriving && last) $("main").focus({ preventScroll: true });
}

/** An element forgets how far it was scrolled when it leaves the page. */
function scrollsIn(node) {
  const scrolled = [...node.querySelectorAll("*")].filter((it) => it.scrollTop || it.scrollLeft);
  return [[window, 0, scrollY], ...scrolled.map((it) => [it, it.scrollLeft, it.scrollTop])];
}

/** For "Try again", where a view could not even be made. */
function remakeView() {
  kept.delete(shown.key);
  shown = null;
  render();
}

function refreshIfStale() {
  if (!shown?.isStale) return;
  shown.isStale = false;
  return shown.refresh?.();
}

function makeView(route) {
  const view = viewNamed(route.name);
  if (!view) {
    const home = el("a.button", { href: "#/" }, "Search");
    return plainView(() => notice("There is no such page", "The link may be cut short.", home));
  }
  if (isLocked(route)) {
    const unlock = el("button.primary", { onclick: askForToken }, "Enter the token");
    const advice = "Open the link that the server printed, or enter its token.";
    return plainView(() => notice(mayI("read") ? "This view is private" : "This collection is private", advice, unlock));
  }
  if (server.info.images > 0 || view.needsNoImages) return view.make(route);
  const waiting = plainView(emptyNotice);
  return { ...waiting, news: waiting.draw };
}

function plainView(content) {
  const node = el("div");
  const draw = () => fill(node, el("h1.unseen", "Lookalike"), content());
  return { node: draw(), draw };
}

function emptyNotice() {
  const work = server.status?.work;
  if (server.info.indexing)
    return notice(
      "Indexing has begun",
      work ? progressOf(work) : "The first pictures will be here in a moment.",
    );
  const command = el("code", "lookalike index FOLDER");
  return notice("No images yet", ["Run ", command, " on a folder of photos. This page will notice."]);
}

function dressBar({ name }) {
  document.title = [viewNamed(name)?.title, "Lookalike"].filter(Boolean).join(" · ");
  for (const link of $("nav").children) {
    const views = link.dataset.views.split(" ");
    link.ariaCurrent = views.includes(name) ? "page" : null;
    link.hidden = isLocked({ name: views[0] });
  }
  $("nav").hidden = !mayI("read");
  $("#add").hidden = $("#shares").hidden = !mayI("write");
  $("#unlock").hidden = mayI("write");
  $("#lock-up").hidden = !server.credential;
}

function followServer() {
  showActivity($("#activity"), $("#banner"));
  if (server.fault) return shown || fill($("main"), failure(server.fault, el("p.busy", "Trying again…")));
  dressBar(Route.current());
  const before = terms;
  terms = JSON.stringify([server.access, server.trash, server.info?.text, passesOn(server.status), server.info?.images === 0]);
  if (terms === before) return shown.news?.();
  kept.clear();
  shown = null;
  render();
  shown.isNew = true;
  if (!before && Route.current().name !== "home" && isLocked(Route.current())) askForToken();
}

/** Views that were made for this very change have nothing to catch up with. */
function followChange() {
  for (const view of kept.values()) Object.assign(view, { isStale: !view.isNew, isNew: false });
  return refreshIfStale();
}

/** Takes a token out of the address bar, the history and any link copied from here. */
async function takeToken(goingTo) {
  const link = location.hash;
  history.replaceState(null, "", goingTo || "#/");
  await signIn(link).catch((error) => toast(error.message));
}

const hasTokenLink = () => location.hash.startsWith("#token=");

history.scrollRestoration = "manual";
$("#add").onclick = askForImage;
$("#unlock").onclick = askForToken;
$("#lock-up").onclick = () => signOut().then(announceChange, (error) => toast(error.message));
ignoreSecondClicks();
onKeys(null, { "Ctrl+z": undo });
acceptDropsAndPastes();
allowSelection($("main"));
onNews(followServer);
onChange(followChange);
onLostToken(() => toast("The server has a new token.", { label: "Enter it", run: askForToken }));
addEventListener("remake", remakeView);
// The viewer alone is in the address. Any other dialog belongs to where it was opened.
addEventListener("popstate", () => {
  for (const dialog of document.querySelectorAll("dialog[open]:not(.viewer)")) dialog.close();
});
addEventListener("hashchange", ({ oldURL }) => {
  if (hasTokenLink()) takeToken(new URL(oldURL).hash).then(announceChange);
  else if (shown) render();
});
if (hasTokenLink()) await takeToken();
watchServer();
