// Thumbnails on a map, which keep clear of each other.

import { get } from "./api.js";
import { el, fill, retry } from "./dom.js";
import { filtersOf } from "./filters.js";
import { count, number } from "./format.js";
import { positionOf } from "./geography.js";
import { areaOf, boundsOf } from "./maps.js";

// The pixels between two pins, across and down: room for a badge.
const GAP = [14, 11];

/** `image` stands for `photos` of them. The pin's middle is `lift` pixels above its position. */
export function photoMarker(position, image, title, side, photos, lift = 0) {
  const badge = photos > 1 && el("span.badge", { "aria-hidden": "true" }, number(photos));
  const html = el("span.pin", el("img", { src: image.thumbnail_url, alt: title }), badge);
  const iconAnchor = [side / 2, side / 2 + lift];
  const icon = L.divIcon({ html, className: "", iconSize: [side, side], iconAnchor });
  return L.marker(position, { title, icon, riseOnHover: true });
}

/** Groups the items whose pins would overlap. The first of each group has the pin. */
export function gathered(items, pixelOf, side) {
  const groups = [];
  for (const item of items) {
    const { x, y } = pixelOf(item);
    const near = groups.find((it) => Math.abs(it.x - x) < side + GAP[0] && Math.abs(it.y - y) < side + GAP[1]);
    if (near) near.items.push(item);
    else groups.push({ x, y, items: [item] });
  }
  return groups.map((it) => it.items);
}

/**
 * Gives a function that pins the images in view which pass a route's filters, or says on the map why it cannot.
 * A click on a pin calls `choose` with its `image`, its number of `photos` and their `bounds`.
 */
export function clusterLayer(map, side, choose) {
  const [markers, fault] = [L.layerGroup().addTo(map), el("div.map-fault", { role: "alert" })];
  L.DomEvent.disableClickPropagation(map.getContainer().appendChild(fault));
  const position = (cluster) => positionOf(cluster, map.getCenter().lng);
  let stopper;

  function pin(group) {
    const [{ image }, place] = [group[0], position(group[0])];
    const photos = group.reduce((sum, it) => sum + it.count, 0);
    const bounds = group.map((it) => boundsOf(it.bbox, place.lng)).reduce((all, it) => all.extend(it));
    const marker = photoMarker(place, image, count(photos, "image"), side, photos).addTo(markers);
    if (choose) marker.on("click keypress", () => choose({ image, photos, bounds }));
  }

  return async function show(route) {
    stopper?.abort();
    const { signal } = (stopper = new AbortController());
    const zoom = Math.max(0, map.getZoom() - 1); // a coarser grid, which leaves some map between the pins
    let clusters = [];
    try {
      ({ clusters } = await get("map", { ...filtersOf(route), bbox: areaOf(map), zoom }, signal));
      fill(fault);
    } catch (error) {
      if (signal.aborted) return;
      const again = retry(error, () => show(route));
      fill(fault, el("span", `The photos cannot be shown on the map. ${error.message}`), again);
    }
    markers.clearLayers();
    clusters.sort((a, b) => b.count - a.count);
    gathered(clusters, (it) => map.project(position(it)), side).forEach(pin);
    map.fire("pinned");
  };
}
