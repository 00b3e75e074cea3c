// What stands beside the plane: all the clusters, or the images of one, or those in the lasso.

import { el, fill, icon, notice } from "./dom.js";
import { editLabel, editTags } from "./editors.js";
import { LiveFeed } from "./feed.js";
import { count, number } from "./format.js";
import { colourOf } from "./plane.js";
import { redraw } from "./redraw.js";
import { MOST_SELECTED, selectOnly } from "./selection.js";
import { mayI } from "./server.js";
import { tile } from "./tiles.js";
import { toast } from "./toast.js";

const PAGE = 60;
// The most that the server gives at once.
const LARGEST_PAGE = 500;

export const titleOf = ({ name }, rank) => name ?? `Cluster ${rank + 1}`;

/** `{ node, show(found, route) }`, where `found` is the body of /api/clusters. */
export function clusterList() {
  const [total, list, nothing] = [el("span.muted"), el("ul.clusters"), el("div")];

  function entry([cluster, rank, href]) {
    const pictures = cluster.images.map((it) => el("img", { src: it.thumbnail_url, alt: "", loading: "lazy" }));
    const size = el("span.muted", count(cluster.size, "image"));
    const link = el(
      "a",
      { href, "data-id": `cluster-${cluster.id}` },
      el("span.about", el("strong", titleOf(cluster, rank)), size),
      el("span.strip", pictures),
    );
    link.style.setProperty("--colour", colourOf(rank));
    return el("li", link);
  }

  function show({ clusters, left_out, work }, route) {
    total.textContent = clusters.length ? `${number(clusters.length)}, and ${count(left_out, "image")} in none` : "";
    const entries = clusters.map((it, rank) => [it, rank, route.with({ cluster: it.id }).href]);
    redraw(list, entries, entry);
    const why = left_out
      ? notice("No clusters", "Too few of these pictures are alike.")
      : notice("No image passes these filters", "Take one away.");
    fill(nothing, !clusters.length && !work && why);
  }

  return { node: el("div", el("header.heading", el("h1", "Clusters"), total), list, nothing), show };
}

/**
 * `{ node, refresh(), stop() }`, for images that can be labelled, tagged or selected all at once.
 * `fetchPage({ offset, limit }, signal)` resolves to `{ items, total }`, and `leave` goes back to the clusters.
 */
export function imageList(title, route, fetchPage, leave) {
  const [total, tiles] = [el("span.muted"), el("div.tiles")];
  const feed = new LiveFeed(PAGE, fetchPage, ({ items, total: all }) => {
    total.textContent = count(all, "image");
    redraw(tiles, items, (image) => tile(image, route));
  });
  const withAll = (run) => () => everyImage(fetchPage).then(run, (error) => toast(error.message));
  const action = (symbol, name, run) => el("button", { onclick: withAll(run) }, icon(symbol), name);
  const actions = mayI("write") && [
    action("label", "Label all", editLabel),
    action("tag", "Tag all", editTags),
    action("check", "Select all", selectOnly),
  ];
  const back = el("button.quiet.back", { onclick: leave }, icon("left"), "All clusters");
  const heading = el("header.heading", el("h1", { tabindex: -1 }, title), total);
  const node = el("div.listed", back, heading, el("div.row", actions), tiles, feed.end);
  feed.refresh();
  return { node, refresh: () => feed.refresh(), stop: () => feed.stop() };
}

export async function everyImage(fetchPage) {
  const images = [];
  for (let [offset, end] = [0, 1]; offset < end; offset += LARGEST_PAGE) {
    const { items, total } = await fetchPage({ offset, limit: LARGEST_PAGE });
    if (total > MOST_SELECTED)
      throw new Error(`The page takes at most ${number(MOST_SELECTED)} images at once. Narrow them with a filter.`);
    images.push(...items);
    end = total;
  }
  return images;
}
