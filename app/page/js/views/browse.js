// The whole collection, or one label of it.

import { el, failure, fill, notice } from "../dom.js";
import { count, number } from "../format.js";
import { findLabels } from "../labels.js";
import { Route } from "../route.js";
import { server } from "../server.js";
import { imageFeed } from "../tiles.js";

// The rest are found by typing.
const LISTED_LABELS = 100;

export function browseView() {
  const [title, total, pictures, list] = [el("h1"), el("span.muted"), el("div"), el("div.labels")];
  const finder = el("input", {
    type: "search",
    placeholder: "Find a label",
    "aria-label": "Find a label",
    oninput: listLabels,
  });
  const side = server.info.labels > 0 && el("nav.side", { "aria-label": "Labels" }, finder, list);
  let chosen, feed;

  function entry({ label, images }) {
    const attributes = {
      href: new Route("browse", { label }).href,
      "aria-current": label === chosen && "page",
    };
    return el("a", attributes, el("span", label ?? "All images"), el("span.muted", number(images)));
  }

  async function listLabels() {
    try {
      const found = await findLabels(finder.value);
      const more = found.length - LISTED_LABELS;
      const focused = list.contains(document.activeElement);
      fill(
        list,
        entry({ images: server.info.images }),
        found.slice(0, LISTED_LABELS).map(entry),
        more > 0 && el("p.muted", `Type to find ${number(more)} more.`),
        found.length === 0 && el("p.muted", "No label has that in it."),
      );
      if (focused) list.querySelector("[aria-current]")?.focus();
    } catch (error) {
      fill(list, failure(error));
    }
  }

  function update(route) {
    chosen = route.params.label;
    const grid = el("div.batches");
    feed?.stop();
    feed = imageFeed(grid, route, { label: chosen }, (images) => {
      total.textContent = count(images, "image");
      if (images === 0) fill(pictures, notice("No image has this label", "Pick another from the list."));
    });
    title.textContent = chosen ?? "All images";
    fill(total);
    fill(pictures, grid, feed.end);
    scrollTo(0, 0);
    if (side) listLabels();
  }

  return {
    node: el("div.browse", side, el("div.found", el("header.heading", title, total), pictures)),
    update,
  };
}
