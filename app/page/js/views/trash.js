// The deleted images, which can be restored.

import { get, request } from "../api.js";
import { el, fill, notice } from "../dom.js";
import { unlockTo } from "../editors.js";
import { restore } from "../edits.js";
import { LiveFeed } from "../feed.js";
import { count, day, directoryOf, nameOf } from "../format.js";
import { ask } from "../forms.js";
import { redraw } from "../redraw.js";
import { announceChange, mayI } from "../server.js";
import { toast } from "../toast.js";
import { offerUndo } from "../undo.js";

const PAGE = 60;
const MEANING =
  "These are left out of every search and list. Deleting does not touch a file in your folders. " +
  "An upload is erased 30 days after it was deleted.";

export function trashView() {
  const [total, tools, list, nothing] = [el("span.muted"), el("div.row"), el("ul.deleted"), el("div")];

  async function fetchPage(page, signal) {
    const { images, total } = await get("trash", page, signal);
    return { items: images, total };
  }

  function draw({ items, total: all }) {
    total.textContent = count(all, "image");
    redraw(list, items, entry);
    fill(
      nothing,
      all === 0 && notice("The trash is empty", "What you delete waits here, and can be restored."),
    );
    const name = items.length < all ? `Restore these ${items.length}` : "Restore all";
    const button = mayI("write")
      ? el("button", { onclick: () => bringBack(items) }, name)
      : unlockTo("restore");
    fill(tools, all > 0 && button);
  }

  const feed = new LiveFeed(PAGE, fetchPage, draw);
  const heading = el("header.heading", el("h1", "Trash"), total, tools);
  const refresh = () => feed.refresh();
  return {
    node: el("div.trash", heading, el("p.advice", MEANING), list, nothing, feed.end),
    update: refresh,
    refresh,
  };
}

function entry(image) {
  const { thumbnail_url, folder, deleted_at, expires_at } = image;
  const button = (verb, run) =>
    el("button", { "aria-label": `${verb} ${nameOf(image)}`, onclick: () => run(image) }, verb);
  return el(
    "li",
    el("span.picture", thumbnail_url && el("img", { src: thumbnail_url, alt: "", loading: "lazy" })),
    el(
      "div",
      el("strong", nameOf(image)),
      el("p.muted", folder ? `In ${directoryOf(image)}` : `An upload, to be erased on ${day(expires_at)}`),
      deleted_at && el("p.muted", `Deleted on ${day(deleted_at)}`),
    ),
    mayI("write") &&
      el(
        "div.row",
        !folder && button("Erase", erase),
        button("Restore", () => bringBack([image])),
      ),
  );
}

function bringBack(images) {
  restore(images).then(
    (undo) => offerUndo(`Restored ${count(images.length, "image")}.`, undo),
    (error) => toast(error.message),
  );
}

function erase(image) {
  const warning = el("p", "This removes Lookalike’s copy of the file for good. It cannot be undone.");
  ask(`Erase ${nameOf(image)}?`, warning, "Erase", async () => {
    await request("DELETE", `images/${image.id}`);
    announceChange();
  });
}
