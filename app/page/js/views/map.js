// The collection on a map, beside the photos in view.

import { el, failure, fill, notice } from "../dom.js";
import { chipsOf, filterParams, filtersOf } from "../filters.js";
import { count } from "../format.js";
import { degreesOf } from "../geography.js";
import {
  areaOf,
  boundsOf,
  closestZoom,
  clusterLayer,
  createMap,
  isOneSpot,
  photoMarker,
  showCollection,
} from "../maps.js";
import { Route, queryString } from "../route.js";
import { searchBox } from "../search_box.js";
import { server } from "../server.js";
import { Timeline } from "../timeline.js";

// A pin's side, in pixels.
const PIN = 52;

const atOf = ({ lat, lng }, zoom) => `${lat.toFixed(6)},${lng.toFixed(6)},${zoom}`;

export function mapView() {
  const advice = "Index photos with GPS tags, or give a manifest lat and lon columns.";
  const node = el("div", el("h1.unseen", "Map"), notice("No image has a location", advice));
  let atlas = null;
  function update(route) {
    if (!atlas && server.info.located) fill(node, (atlas = new Atlas()).node);
    return atlas?.update(route);
  }
  return { node, update, refresh: () => (atlas ? atlas.refresh() : update(Route.current().beneath)) };
}

/** In the address, `at` is the map's middle and zoom, and `spot` the area of a cluster that is listed alone. */
class Atlas {
  #box = searchBox();
  #title = el("h1", "Around here");
  #total = el("span.muted");
  #allInView = el("a", { hidden: true }, "All in view");
  #remark = el("div");
  #timeline = new Timeline((images) => {
    this.#total.textContent = count(images, "image");
    const advice = chipsOf(this.#route).length
      ? "Zoom out, or take away a filter."
      : "Zoom out, or move the map.";
    fill(this.#remark, images === 0 && notice("Nothing here", advice));
  });
  #route = null;
  #pin;
  /** The `at` that the map has. */
  #placed;

  constructor() {
    const canvas = el("div.map", { role: "group", "aria-label": "Map of the collection" });
    const heading = el("header.heading", this.#title, this.#total, this.#allInView);
    const found = el("div.found", this.#box.node, heading, this.#remark, this.#timeline.node);
    this.node = el("div.atlas", canvas, found);
    this.made = createMap(canvas).then(({ map }) => {
      this.#pin = clusterLayer(map, (cluster, position) =>
        photoMarker(position, cluster.image, count(cluster.count, "image"), PIN, cluster.count).on(
          "click keypress",
          () => choose(map, cluster),
        ),
      );
      return map.on("moveend", () => this.#moved(map));
    });
  }

  update(route) {
    const filtersIn = (it) => it && queryString(filterParams(it));
    if (filtersIn(route) !== filtersIn(this.#route)) this.#box.update(route); // a move leaves what is typed
    this.#route = route;
    const { at = "", spot } = route.params;
    this.#title.textContent = spot ? "At this spot" : "Around here";
    Object.assign(this.#allInView, { hidden: !spot, href: route.with({ spot: null }).href });

    // A move of the map puts its place into the address, which calls this again.
    return this.#withMap((map) => {
      const [lat, lon, zoom] = degreesOf(at);
      if (![lat, lon, zoom].every(Number.isFinite)) return showCollection(map, route);
      if (at !== this.#placed) map.setView([lat, lon], zoom, { animate: false });
      if (route !== this.#route) return;
      const filters = { ...filtersOf(route), area: spot ?? areaOf(map) };
      return Promise.all([this.#timeline.show(route, filters), this.#pin(route)]);
    });
  }

  refresh() {
    return this.#withMap(
      () => this.#placed && Promise.all([this.#timeline.refresh(), this.#pin(this.#route)]),
    );
  }

  #withMap(work) {
    return this.made
      .then(work)
      .catch((error) => error.name === "AbortError" || fill(this.#remark, failure(error)));
  }

  #moved(map) {
    this.#placed = atOf(map.getCenter().wrap(), map.getZoom());
    if (!this.node.isConnected) return;
    const route = Route.current();
    const spot = boundsOf(degreesOf(route.params.spot), map.getCenter().lng);
    const isInView = spot && map.getBounds().intersects(spot);
    // What the map shows is the area now.
    route.with({ at: this.#placed, area: null, spot: isInView ? route.params.spot : null }).replace();
  }
}

/** Fits the map to a cluster's photos, or opens them where no zoom would part them. */
function choose(map, { count: photos, bbox, image }) {
  const [route, bounds] = [Route.current(), boundsOf(bbox, map.getCenter().lng)];
  if (photos === 1) return route.opening(image).go();
  if (!isOneSpot(map, bounds)) return map.fitBounds(bounds, { padding: [PIN, PIN] });
  const at = map.getZoom() < closestZoom() ? atOf(bounds.getCenter().wrap(), closestZoom()) : route.params.at;
  route.with({ at, spot: bbox.join() }).opening(image).go();
}
