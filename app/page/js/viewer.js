// One picture, opened over its view: beside the query if there is one, with its facts.

import { get, originalOf } from "./api.js";
import { verdictOn } from "./comparison.js";
import { el, failure, fill, icon, iconButton, notice, retry } from "./dom.js";
import { deleteImages, fateOf, unlockTo } from "./editors.js";
import { EXAMPLE_KINDS, withExample } from "./examples.js";
import { factsOf } from "./facts.js";
import { filterParams } from "./filters.js";
import { nameOf } from "./format.js";
import { onSwipe } from "./gestures.js";
import { onKeys } from "./keys.js";
import { mediaOf } from "./media.js";
import { redraw } from "./redraw.js";
import { Route } from "./route.js";
import { mayI, onChange } from "./server.js";
import { imageOf, onTilesChange, seek, sequence } from "./tiles.js";
import { showWords } from "./words.js";

const title = el("h2", { id: "viewer-title" });
const stage = el("div.stage");
const caveat = el("p.caveat", { role: "status" });
const verdict = el("div.verdict", { role: "status" });
const [facts, actions, words] = [el("div"), el("div.row"), el("section.read")];
const previous = iconButton("left", "Previous", () => step(-1));
const next = iconButton("right", "Next", () => step(1));
const closer = iconButton("cross", "Close", () => dialog.close());
const header = el("header", title, previous, next, closer);
const dialog = el(
  "dialog.viewer",
  { "aria-labelledby": title.id, onclose, onclick: ({ target }) => target === dialog && dialog.close() },
  el("div.sheet", header, el("div.shown", stage, caveat, verdict), el("div.details", actions, facts, words)),
);
closer.autofocus = true;
for (const button of [previous, next]) button.classList.add("repeatable");
document.body.append(dialog);

let stopper = new AbortController();
/** What is open: its `id`, the `image` once known, by -1 and 1 its `neighbours` in the view, and a `step` to take. */
let open = null;

onKeys(dialog, { ArrowLeft: () => step(-1), ArrowRight: () => step(1), Delete: remove });
onSwipe(stage, step);
onTilesChange(orient);
onChange(refresh);

/** Shows the picture that `route` opens, or closes. `query` is a promise of the view's query, if it has one. */
export async function syncViewer(route, query) {
  stopper.abort();
  const { signal } = (stopper = new AbortController());
  if (dialog.open && !header.contains(document.activeElement)) closer.focus();
  for (const part of [title, stage, caveat, verdict, facts, actions, words]) fill(part);
  if (!route.params.open) {
    dialog.close();
    if (open) openerOf(open.id)?.focus({ preventScroll: true });
    open = null;
    return;
  }

  const { frame, region, among } = route.params;
  open = { id: Number(route.params.open), frame, region, among, query, neighbours: null, step: 0 };
  if (!dialog.open) dialog.showModal();
  orient();
  try {
    const known = imageOf.get(openerOf(open.id));
    await show(known?.frame === Number(frame ?? 0) ? known : await fetchImage(signal), signal);
  } catch (error) {
    if (!signal.aborted) showFault(error, () => syncViewer(route, query));
  }
}

const fetchImage = (signal) => get(`images/${open.id}`, { frame: open.frame }, signal);

/** What is stepped through: the view's tiles, or a place's evidence. */
const openers = () => (open.among ? [...document.querySelectorAll("main .evidence button")] : sequence());
const openerOf = (id) => openers().find((it) => imageOf.get(it)?.id === id);

function onclose() {
  if (dialog.open || !open) return; // the address closed it, or a lock, which leaves the address as it is
  // Going back leaves no trace of the picture in the history, but a link opened afresh has nowhere to go back to.
  if (history.state?.overView) history.back();
  else Route.current().beneath.replace();
}

/** Finds the neighbours as the view's tiles arrive. An image that leaves the view keeps those that it had. */
function orient() {
  if (!open) return;
  const all = openers();
  const index = all.indexOf(openerOf(open.id));
  if (index >= 0) open.neighbours = { [-1]: all[index - 1], 1: all[index + 1] };
  previous.ariaDisabled = !open.neighbours?.[-1];
  next.ariaDisabled = !open.neighbours?.[1];
  if (!open.among && ![-1, 1].every((by) => imageOf.has(open.neighbours?.[by]))) seek(open.id);
  if (open.step) step(open.step);
}

/** A step to a tile that is still on its way is taken when it comes. */
function step(by) {
  const neighbour = open.neighbours?.[by];
  const image = imageOf.get(neighbour);
  open.step = !image && (neighbour || !open.neighbours) ? by : 0;
  if (!image) return;
  openerOf(image.id)?.closest("details")?.setAttribute("open", "");
  openerOf(image.id)?.scrollIntoView({ block: "nearest" }); // which also draws in the next page
  Route.current().opening(image).replace();
}

async function remove() {
  const { image, neighbours } = open;
  if (!image || !mayI("write") || open.isDeleting) return;
  const by = [1, -1].find((it) => imageOf.has(neighbours?.[it]));
  open.isDeleting = true;
  const isDeleted = await deleteImages([image]);
  if (open?.id !== image.id) return;
  open.isDeleting = false;
  if (!isDeleted) return;
  if (by) step(by);
  else dialog.close();
}

async function refresh() {
  if (!open) return;
  const { signal } = stopper;
  try {
    const image = await fetchImage(signal);
    const isOnShow = image.thumbnail_url === open.image?.thumbnail_url; // the address has the file's hash
    await (isOnShow ? describe({ ...open.image, ...image }) : show(image, signal));
  } catch (error) {
    if (error.status === 404 && !signal.aborted) showFault(error);
  }
}

function showFault(error, again) {
  title.textContent ||= "Image";
  if (error.status !== 404) return fill(verdict, failure(error, retry(error, again)));
  open.image = null;
  for (const part of [caveat, verdict, facts, actions, words]) fill(part);
  const trash = mayI("trash") && el("a.button", { href: new Route("trash").href }, "Look in the trash");
  fill(
    stage,
    notice("This image is not in the collection", "It was deleted, or its file has moved away.", trash),
  );
}

async function show(image, signal) {
  describe(image);
  const [{ region }, query] = [open, await open.query];
  const asked = query && el("img", { alt: "Your query" });
  if (signal.aborted) return;
  const found = mediaOf(image, signal, (text, isOutOfReach) => {
    fill(caveat, text);
    if (isOutOfReach) actions.querySelector("[download]")?.remove();
  });
  fill(stage, asked, found);
  if (mayI("read") && image.kind === "image") {
    showWords(image, found, words, signal).catch(() => signal.aborted || fill(words));
  }
  if (!query) return;
  asked.src = (await query.pictureFor(image)).url;
  const pair = { a_frame: image.query_frame, b_id: image.id, b_frame: image.frame };
  const compare = (region) => query.compare({ ...pair, region }, signal);
  let comparison = await compare(region);
  // A small thing may be verified only in the part of an upload where the search found it.
  if (image.verified && !comparison.verified && query.file && image.query_region)
    comparison = await compare(image.query_region);
  fill(verdict, verdictOn(comparison, image, stage));
}

function describe(image) {
  open.image = image;
  title.textContent = nameOf(image);
  redraw(facts, [image], () => el("dl", factsOf(image)));
  if (actions.firstChild) return;
  const hint = `Move it to the trash. ${fateOf([image])}`;
  fill(
    actions,
    searchesFrom(image),
    mayI("read") && el("a.button", { href: originalOf(image), download: nameOf(image) }, "Download"),
    mayI("write")
      ? el("button", { onclick: remove, title: hint }, icon("trash"), "Delete")
      : mayI("read") && unlockTo("edit"),
  );
}

/** Over results, the image can steer their search, or start another with the same filters. */
function searchesFrom(image) {
  const link = (selector, route, symbol, text) => el(selector, { href: route.href }, icon(symbol), text);
  const [route, like] = [Route.current(), { like: image.id, like_frame: image.frame || null }];
  if (route.name !== "search") return link("a.button.primary", new Route("search", like), "lens", "More like this");
  const steer = ({ name, symbol, title }) => link("a.button", withExample(route, name, image), symbol, title);
  return [
    el("div.steer", EXAMPLE_KINDS.map(steer)),
    link("a.button.primary", new Route("search", { ...filterParams(route), ...like }), "lens", "Search with this"),
  ];
}
