// One picture, opened over its view: beside the query if there is one, with its facts.

import { get, originalOf, previewOf } from "./api.js";
import { drawComparison } from "./comparison.js";
import { el, failure, fill, icon, iconButton } from "./dom.js";
import { degrees, fileSize, moment, nameOf, count } from "./format.js";
import { askForLabel } from "./forms.js";
import { closestZoom } from "./maps.js";
import { Route } from "./route.js";
import { mayI } from "./server.js";
import { score, shownTiles } from "./tiles.js";

const title = el("h2", { id: "viewer-title" });
const stage = el("div.stage");
const verdict = el("div.verdict", { role: "status" });
const details = el("div.details");
const previous = iconButton("left", "Previous", () => step(-1));
const next = iconButton("right", "Next", () => step(1));
const closer = iconButton("cross", "Close", () => dialog.close());
const dialog = el(
  "dialog.viewer",
  {
    "aria-labelledby": title.id,
    onkeydown,
    onclose,
    onclick: ({ target }) => target === dialog && dialog.close(),
  },
  el("div.sheet", el("header", title, previous, next, closer), stage, verdict, details),
);
closer.autofocus = true;
document.body.append(dialog);

let stopper = new AbortController();
let shownId = null;

const position = (tiles) => tiles.findIndex(({ image }) => image.id === shownId);

/** Shows the picture that `route` opens, or closes. `query` is a promise of the view's query, if it has one. */
export async function syncViewer(route, query) {
  stopper.abort();
  const { signal } = (stopper = new AbortController());
  for (const part of [title, stage, verdict, details]) fill(part);
  const tiles = shownTiles();
  if (!route.params.open) {
    dialog.close();
    tiles[position(tiles)]?.link.focus({ preventScroll: true });
    shownId = null;
    return;
  }

  shownId = Number(route.params.open);
  const index = position(tiles);
  previous.ariaDisabled = index <= 0;
  next.ariaDisabled = index < 0 || index === tiles.length - 1;
  if (!dialog.open) dialog.showModal();
  try {
    const image =
      tiles[index]?.image ?? (await get(`images/${shownId}`, { frame: route.params.frame }, signal));
    title.textContent = nameOf(image);
    describe(image, tiles[index]?.link);
    await show(image, await query, route.params.region, signal);
  } catch (error) {
    if (signal.aborted) return;
    title.textContent ||= "Image";
    fill(verdict, failure(error));
  }
}

function onclose() {
  if (dialog.open || !Route.current().params.open) return; // the address closed it
  // Going back leaves no trace of the picture in the history, but a link opened afresh has nowhere to go back to.
  if (history.state?.overView) history.back();
  else Route.current().beneath.replace();
}

function step(by) {
  const tiles = shownTiles();
  const neighbour = position(tiles) >= 0 && tiles[position(tiles) + by];
  if (!neighbour) return;
  neighbour.link.closest("details")?.setAttribute("open", "");
  neighbour.link.scrollIntoView({ block: "nearest" }); // which also draws in the next page
  Route.current().opening(neighbour.image).replace();
}

function onkeydown({ key, target, altKey, metaKey }) {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && !altKey && !metaKey && target.tagName !== "VIDEO") step(by);
}

async function show(image, query, region, signal) {
  const asked = query && el("img", { src: (await query.picture).url, alt: "Your query" });
  if (signal.aborted) return;
  const found = mediaOf(image);
  fill(stage, asked, found);
  if (!query) return;

  const comparison = await query.compare({ b_id: image.id, b_frame: image.frame, region }, signal);
  if (!comparison.verified) {
    // Search may have confirmed it from another frame of a video than the one on show.
    const text = image.verified
      ? "Verified by the search, in another view of the query."
      : "No shared region found.";
    return fill(verdict, score(image.score == null ? comparison : image), text);
  }
  drawComparison(stage, asked, found, comparison);
  const toggle = el("input", { type: "checkbox", checked: true, onchange: () => mark(toggle.checked) });
  const mark = (on) => (stage.querySelector(".comparison").style.display = on ? "" : "none");
  found.addEventListener("play", () => mark((toggle.checked = false)));
  fill(
    verdict,
    score(image.verified ? image : comparison),
    el("span", count(comparison.matches.length, "matched point")),
    el("label", toggle, "Show them"),
  );
}

function mediaOf(image) {
  const still = el("img", { src: previewOf(image), alt: nameOf(image) });
  if (image.kind !== "video" || !mayI("read")) return still;
  const src = `${originalOf(image)}#t=${image.time_s ?? 0}`;
  const video = el("video", { src, poster: still.src, controls: true, playsinline: true, preload: "metadata" });
  video.addEventListener("error", () => video.replaceWith(still)); // the browser cannot play this format
  return video;
}

function describe(image, link) {
  function relabelled(label) {
    link?.querySelector(".note").replaceChildren(label ?? "");
    describe(Object.assign(image, { label }), link);
    details.querySelector(".relabel").focus();
  }
  const linked = (text, route) => (mayI("read") ? el("a", { href: route.href }, text) : text);
  const { label, location: spot } = image;
  const facts = [
    ["Label", label && linked(label, new Route("browse", { label }))],
    [
      "Place",
      spot && linked(degrees(spot), new Route("map", { at: `${spot.lat},${spot.lon},${closestZoom()}` })),
    ],
    image.kind === "video"
      ? ["Moment", moment(image.time_s ?? 0)]
      : ["Page", image.frame && String(image.frame + 1)],
    ["Size", `${image.width} × ${image.height}, ${fileSize(image.bytes)}`],
    ["Path", image.path],
    ["Key", image.external_id],
    ...Object.entries(image.metadata),
  ];
  const like = new Route("search", { like: image.id, like_frame: image.frame || null });
  fill(
    details,
    el(
      "dl",
      facts.map(([name, value]) => value && el("div", el("dt", name), el("dd", value))),
    ),
    el(
      "div.row",
      mayI("write") && el("button.relabel", { onclick: () => askForLabel(image, relabelled) }, "Edit label"),
      mayI("read") && el("a.button", { href: originalOf(image), download: nameOf(image) }, "Download"),
      el("a.button.primary", { href: like.href }, icon("lens"), "More like this"),
    ),
  );
}
