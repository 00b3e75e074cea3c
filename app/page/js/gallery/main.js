// The gallery that a share's link opens: its pictures by date, a search among them, and downloads.

import { form } from "../api.js";
import { el, fill, icon, iconButton } from "../dom.js";
import { download } from "../download.js";
import { count, day } from "../format.js";
import { ignoreSecondClicks } from "../gestures.js";
import { Grid, trouble } from "./grid.js";
import { ask, linkTo, paramsInLink, tokenInLink, withShare } from "./link.js";
import { Slides } from "./slides.js";

const PAGE = 100;
// Unrelated pictures score under this.
const WEAK = 0.2;

const main = document.querySelector("main");
const [total, caption, body] = [el("span"), el("div.row.caption"), el("div")];
const words = el("input", { type: "search", "aria-label": "Search", placeholder: "Describe it" });
const token = tokenInLink();
/** The files that were searched with, by their place in this list. */
const uploads = [];
/** The `grid` on show, the `href` that it is for, and whether Back leads there from an open picture. */
let shown = null;

async function pageOfAll(offset) {
  const page = await ask("images", { sort: "taken_at", offset, limit: PAGE });
  total.textContent = count(page.total, "picture");
  return { images: page.images, hasMore: page.next_after != null };
}

async function pageOfResults({ text, like, upload }, offset) {
  const file = uploads[upload];
  const options = { text, like, offset, k: PAGE, min_score: WEAK };
  const { results } = await ask("search", options, file && form({ file }));
  return { images: results, hasMore: results.length === PAGE };
}

function render(slides) {
  if (tokenInLink() !== token) return location.reload();
  const { open, ...asked } = paramsInLink();
  const href = linkTo(asked);
  if (href !== shown?.href) shown = { href, grid: list(asked), isBehind: false };
  shown.isBehind ||= !open;
  slides.show(open, shown.grid, () => (shown.isBehind ? history.back() : location.replace(href)));
}

function list(asked) {
  const { text, like, upload } = asked;
  const title = text
    ? `“${text}”`
    : like
      ? "More like that one"
      : uploads[upload] && `Like ${uploads[upload].name}`;
  const grid = title
    ? new Grid((offset) => pageOfResults(asked, offset), "None of these pictures fits")
    : new Grid(pageOfAll, "Nothing is shared here just now");
  words.value = text ?? "";
  fill(caption, title && [el("h2", title), el("a.button", { href: linkTo({}) }, "Show all")]);
  fill(body, grid.node);
  scrollTo(0, 0);
  return grid;
}

function searchForm(share) {
  function onsubmit(event) {
    event.preventDefault();
    location.assign(linkTo({ text: words.value.trim() || null }));
  }
  function choose() {
    const onchange = ({ target }) => location.assign(linkTo({ upload: uploads.push(target.files[0]) - 1 }));
    el("input", { type: "file", accept: "image/*,video/*", onchange }).click();
  }
  const name = "Search with a picture";
  return share.text
    ? el("form", { role: "search", onsubmit }, words, iconButton("camera", name, choose))
    : el("button", { onclick: choose }, icon("camera"), name);
}

async function start() {
  try {
    const share = await ask("share");
    total.textContent = count((await ask("images", { limit: 1 })).total, "picture");
    document.title = share.name || document.title;
    const until = share.expires_at && ` · until ${day(share.expires_at)}`;
    const onclick = () => download({ params: withShare(), token: null });
    const all = el("button.primary", { onclick }, icon("download"), "Download all");
    const heading = el("div", el("h1", document.title), el("p.muted", total, until));
    fill(main, el("header", heading, el("div.row", searchForm(share), all)), caption, body);
    const slides = new Slides(share);
    onhashchange = () => render(slides);
    render(slides);
  } catch (error) {
    fill(main, el("h1.unseen", document.title), trouble(error, start));
  }
}

onhashchange = () => location.reload();
ignoreSecondClicks();
start();
