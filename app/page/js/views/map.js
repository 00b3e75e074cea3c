// The collection on a map, beside the photos in view.

import { get } from "../api.js";
import { el, failure, fill, notice } from "../dom.js";
import { count, number } from "../format.js";
import { areaOf, closestZoom, createMap, photoMarker } from "../maps.js";
import { Route } from "../route.js";
import { server } from "../server.js";
import { Timeline } from "../timeline.js";

const WORLD = [
  [-55, -170],
  [72, 170],
];
// Zoom levels that a click on a cluster goes in.
const CLOSER = 3;

export function mapView() {
  if (!server.info.located) {
    const advice = "Index photos with GPS tags, or give a manifest lat and lon columns.";
    return { node: el("div", el("h1.unseen", "Map"), notice("No image has a location", advice)) };
  }
  const canvas = el("div.map", { role: "group", "aria-label": "Map of the collection" });
  const [total, pictures] = [el("span.muted"), el("div")];
  const node = el(
    "div.atlas",
    canvas,
    el("div.found", el("header.heading", el("h1", "Around here"), total), pictures),
  );
  const timeline = new Timeline((images) => {
    total.textContent = count(images, "image");
    if (images === 0) fill(pictures, notice("Nothing here", "Zoom out, or move the map."));
  });
  let pins, placed, stopper;

  const centreOf = (map) => {
    const { lat, lng } = map.getCenter().wrap();
    return `${lat.toFixed(5)},${lng.toFixed(5)},${map.getZoom()}`;
  };
  const made = createMap(canvas).then(({ L, map }) => {
    pins = L.layerGroup().addTo(map);
    map.on("moveend", () => {
      placed = centreOf(map);
      if (node.isConnected) Route.current().with({ at: placed }).replace();
    });
    return { L, map };
  });

  async function pin(L, map) {
    stopper?.abort();
    stopper = new AbortController();
    const zoom = map.getZoom() - 1; // a coarser grid, which leaves some map between the pins
    const { clusters } = await get("map", { bbox: map.getBounds().toBBoxString(), zoom }, stopper.signal);
    pins.clearLayers();
    for (const { lat, lon, count: size, image } of clusters) {
      // On the copy of the world that is in view.
      const position = [lat, lon + 360 * Math.round((map.getCenter().lng - lon) / 360)];
      const choose = () =>
        size === 1 ? Route.current().opening(image).go() : map.setView(position, map.getZoom() + CLOSER);
      photoMarker(L, position, image, count(size, "image"), 52, size)
        .on("click keypress", choose)
        .addTo(pins);
    }
  }

  async function look(route) {
    const { L, map } = await made;
    const at = route.params.at?.split(",").map(Number);
    // A move of the map puts its place into the address, which calls this again.
    if (at?.length !== 3 || !at.every(Number.isFinite)) {
      return map.fitBounds(await extent(L), { maxZoom: closestZoom(), padding: [50, 50], animate: false });
    }
    if (route.params.at !== placed) map.setView(at.slice(0, 2), at[2], { animate: false });
    if (route.params.at !== placed) return;
    fill(pictures, timeline.node);
    timeline.show(route, { area: areaOf(map) });
    await pin(L, map);
  }

  const update = (route) =>
    look(route).catch((error) => error.name === "AbortError" || fill(pictures, failure(error)));
  return { node, update };
}

/** What holds all the collection's places. */
async function extent(L) {
  const { clusters } = await get("map", { zoom: 3 });
  return L.latLngBounds(clusters.length ? clusters.map(({ lat, lon }) => [lat, lon]) : WORLD);
}
