// The links that are open, and revoking them.

import { get, request } from "../api.js";
import { el, failure, fill, notice, retry } from "../dom.js";
import { chipsOf, filterParams } from "../filters.js";
import { count, day } from "../format.js";
import { ask } from "../forms.js";
import { redraw } from "../redraw.js";
import { Route } from "../route.js";
import { announceChange } from "../server.js";

const HOW = "Select some images, or filter them under Browse, and take Share.";

export function sharesView() {
  const [total, list, nothing] = [el("span.muted"), el("ul"), el("div")];

  async function refresh() {
    try {
      const { shares } = await get("shares");
      total.textContent = count(shares.length, "open link");
      redraw(list, shares, entry);
      fill(nothing, shares.length === 0 && notice("Nothing is shared", HOW));
    } catch (error) {
      fill(nothing, failure(error, retry(error, refresh)));
    }
  }

  const node = el("div.open-shares", el("header.heading", el("h1", "Shares"), total), list, nothing);
  return { node, update: refresh, refresh };
}

function entry(share) {
  const { id, name, images, originals, created_at, expires_at } = share;
  const title = name || `Share ${id}`;
  const terms = [
    originals ? "Originals" : "Previews",
    `made on ${day(created_at)}`,
    expires_at ? `expires on ${day(expires_at)}` : "never expires",
  ];
  return el(
    "li",
    el(
      "div",
      el("strong", title),
      el("p", `${count(images, "image")}: `, scopeOf(share)),
      el("p.muted", terms.join(", ")),
    ),
    el("button", { "aria-label": `Revoke ${title}`, onclick: () => revoke(id, title) }, "Revoke"),
  );
}

/** It leads to its images, where Browse can show just those. */
function scopeOf({ filters, is_selection }) {
  const typed = Object.entries(filters).map(([name, value]) => [
    name,
    Array.isArray(value) ? value : String(value),
  ]);
  const route = new Route("browse", Object.fromEntries(typed));
  const others = typed.filter(([name]) => !(name in filterParams(route))).map((pair) => pair.join(" = "));
  const text = [is_selection && "a selection", ...chipsOf(route).map(({ text }) => text), ...others]
    .filter(Boolean)
    .join(", ");
  return is_selection || others.length ? text : el("a", { href: route.href }, text);
}

function revoke(id, title) {
  const warning = el(
    "p",
    "The link stops working at once, for good. What was downloaded stays with its holders.",
  );
  ask(`Revoke ${title}?`, warning, "Revoke", async () => {
    await request("DELETE", `shares/${id}`);
    await announceChange();
  });
}
