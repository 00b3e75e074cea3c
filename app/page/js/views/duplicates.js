// Groups of identical files and of copies, for review. Nothing is deleted from here.

import { get } from "../api.js";
import { el, fill, notice } from "../dom.js";
import { Feed } from "../feed.js";
import { count, fileSize, percent } from "../format.js";
import { tile } from "../tiles.js";

const PAGE = 20;
// A group can hold thousands of one placeholder picture.
const SHOWN_OF_A_GROUP = 24;

export function duplicatesView(route) {
  const [total, groups] = [el("span.muted"), el("div.groups")];
  let offset = 0;

  // Until the check is complete each call takes it further, and the groups may change: the first page is asked for again.
  const feed = new Feed(async (signal) => {
    const page = await get("duplicates", { limit: PAGE, offset }, signal);
    if (offset === 0) fill(groups);
    groups.append(...page.groups.map((group) => card(group, route)));
    total.textContent = count(page.total, "group");
    if (!page.complete && offset === 0) {
      feed.waiting = `Looking for copies: ${percent(page.checked / page.frames)} checked`;
      groups.before(feed.end);
      return true;
    }
    feed.waiting = "Loading…";
    groups.after(feed.end);
    if (page.total === 0)
      groups.append(notice("No duplicates", "No file is a copy of another, at any size or crop."));
    offset += PAGE;
    return offset < page.total;
  }, "Looking for copies…").start();

  return {
    node: el("div.duplicates", el("header.heading", el("h1", "Duplicates"), total), groups, feed.end),
  };
}

function card({ kind, images }, route) {
  const title = count(images.length, kind === "identical" ? "identical file" : "version");
  const spare = images.slice(1).reduce((sum, { bytes }) => sum + bytes, 0);
  const note = ({ relation, width, height }) => `${relation} · ${width} × ${height}`;
  const tiles = (some) => some.map((image) => tile(image, route, note(image)));
  const grid = el("div.tiles", tiles(images.slice(0, SHOWN_OF_A_GROUP)));
  const rest = el("button", { onclick: () => (fill(grid, tiles(images)), rest.remove()) }, "Show all");
  return el(
    "div.card",
    el("h2", title, el("span.muted", ` · ${fileSize(spare)} in copies`)),
    grid,
    images.length > SHOWN_OF_A_GROUP && rest,
  );
}
