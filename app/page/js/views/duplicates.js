// Groups of identical files and of copies, for review. Choices made here steer `duplicates --move-to`, and move nothing.

import { get, request } from "../api.js";
import { el, failure, fill, notice } from "../dom.js";
import { Feed } from "../feed.js";
import { count, fileSize, percent } from "../format.js";
import { mayI } from "../server.js";
import { tile } from "../tiles.js";

const PAGE = 20;
// A group can hold thousands of one placeholder picture.
const SHOWN_OF_A_GROUP = 24;

export function duplicatesView() {
  const node = el("div.duplicates");
  return { node, update: (route) => fill(node, listing(route)) };
}

function listing(route) {
  const [total, groups] = [el("span.muted"), el("div.groups")];
  const dismissed = route.params.dismissed ? true : null;
  let offset = 0;

  // Until the check is complete each call takes it further, and the groups may change: the first page is asked for again.
  const feed = new Feed(async (signal) => {
    const page = await get("duplicates", { limit: PAGE, offset, dismissed }, signal);
    if (offset === 0) fill(groups);
    groups.append(...page.groups.map((group) => card(group, route, dismissed, (step) => (offset += step))));
    total.textContent = count(page.total, "group");
    if (!page.complete && offset === 0) {
      feed.waiting = `Looking for copies: ${percent(page.checked / page.frames)} checked`;
      groups.before(feed.end);
      return true;
    }
    feed.waiting = "Loading…";
    groups.after(feed.end);
    if (page.total === 0)
      groups.append(
        dismissed
          ? notice("Nothing dismissed", "The groups that you mark as not copies are listed here.")
          : notice("No duplicates", "No file is a copy of another, at any size or crop."),
      );
    offset += PAGE;
    return offset < page.total;
  }, "Looking for copies…").start();

  const other = el(
    "a",
    { href: route.beneath.with({ dismissed: dismissed ? null : 1 }).href },
    dismissed ? "Back to the copies" : "Dismissed groups",
  );
  const title = el("h1", dismissed ? "Not copies" : "Duplicates");
  return [el("header.heading", title, total, other), groups, feed.end];
}

/** `shifted` is told when the group leaves this list (-1) or returns to it (1), as later pages then move. */
function card({ kind, images, reason, chosen }, route, dismissed, shifted) {
  const title = count(images.length, kind === "identical" ? "identical file" : "version");
  const spare = images.reduce((sum, { bytes, spare }) => sum + (spare ? bytes : 0), 0);
  const [grid, why, controls] = [el("div.tiles"), el("p.reason", { role: "status" }), el("div.row")];
  const heading = el("h2", title, el("span.muted", ` · ${fileSize(spare)} in spare copies`));
  const loaded = dismissed ? { not_copies: true } : chosen ? { keep: images[0].id } : {};
  let [choice, shown] = [loaded, SHOWN_OF_A_GROUP];

  async function choose(next) {
    try {
      await request("POST", "duplicates/choices", { body: { images: images.map(({ id }) => id), ...next } });
    } catch (error) {
      return fill(why, failure(error));
    }
    const listed = ({ not_copies }) => Number(Boolean(not_copies) === Boolean(dismissed));
    shifted(listed(next) - listed(choice));
    choice = next;
    draw();
  }

  function draw() {
    const kept = images.find(({ id }) => id === choice.keep);
    const isAsLoaded = choice.keep === loaded.keep && choice.not_copies === loaded.not_copies;
    const verdict = (image) => {
      if (choice.not_copies) return "keep · ";
      if (isAsLoaded) return image.spare ? "spare · " : "keep · ";
      return kept ? (image === kept ? "keep · " : "spare · ") : "";
    };
    const note = (image) => `${verdict(image)}${image.relation} · ${image.width} × ${image.height}`;
    const visible = images.slice(0, shown);
    fill(
      grid,
      visible.map((image) => tile(image, route, note(image))),
    );
    if (choice.not_copies) fill(why, "You said that these are not copies, so all of them stay.");
    else if (isAsLoaded) fill(why, reason);
    else fill(why, kept ? `Keep ${kept.path}: you chose it.` : "Your choice is withdrawn.");
    const all = el("button", { onclick: () => ((shown = images.length), draw()) }, "Show all");
    fill(controls, images.length > shown && all, mayI("write") && choosers(visible, choice, choose));
  }

  draw();
  return el("div.card", heading, grid, why, controls);
}

function choosers(images, choice, choose) {
  if (choice.keep != null || choice.not_copies)
    return [el("button", { onclick: () => choose({}) }, "Undo my choice")];
  const isSpread = images.some(({ folder }) => folder !== images[0].folder);
  const name = ({ folder, path }) => (isSpread && folder ? `${folder}/${path}` : path);
  const options = images.map((image) => el("option", { value: image.id }, name(image)));
  return [
    el(
      "form.row",
      { onsubmit: (event) => (event.preventDefault(), choose({ keep: Number(event.target[0].value) })) },
      el("select", { "aria-label": "File to keep" }, options),
      el("button", "Keep only this"),
    ),
    el("button", { onclick: () => choose({ not_copies: true }) }, "Not copies"),
  ];
}
