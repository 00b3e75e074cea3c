// The collection on a map, beside the photos in view.

import { el, failure, fill, notice, retry } from "../dom.js";
import { chipsOf, filterParams, filtersOf } from "../filters.js";
import { count } from "../format.js";
import { degreesOf } from "../geography.js";
import { areaOf, boundsOf, closestZoom, createMap, isOneSpot, showCollection } from "../maps.js";
import { clusterLayer } from "../pins.js";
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
  #canvas = el("div");
  #route = null;
  /** A promise of the map. */
  #made = null;
  #pin;
  /** The `at` that the map has. */
  #placed;

  constructor() {
    const heading = el("header.heading", this.#title, this.#total, this.#allInView);
    const found = el("div.found", this.#box.node, heading, this.#remark, this.#timeline.node);
    this.node = el("div.atlas", this.#canvas, found);
  }

  async #make() {
    const canvas = el("div.map", { role: "group", "aria-label": "Map of the collection" });
    this.#canvas.replaceWith((this.#canvas = canvas));
    const { map } = await createMap(canvas).catch((error) => {
      this.#made = null;
      throw error;
    });
    this.#pin = clusterLayer(map, PIN, (cluster) => choose(map, cluster));
    return map.on("moveend", () => this.#moved(map));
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
    const again = () => fill(this.#remark) && this.update(this.#route);
    const showFault = (error) => fill(this.#remark, failure(error, retry(error, again)));
    return (this.#made ??= this.#make()).then(work).catch(showFault);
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
function choose(map, { image, photos, bounds }) {
  const route = Route.current();
  if (photos === 1) return route.opening(image).go();
  if (!isOneSpot(map, bounds)) {
    const zoom = Math.max(map.getBoundsZoom(bounds, false, L.point(2 * PIN, 2 * PIN)), map.getZoom() + 1);
    const middle = map.project(bounds.getSouthWest()).add(map.project(bounds.getNorthEast())).divideBy(2);
    return route.with({ at: atOf(map.unproject(middle).wrap(), zoom) }).go();
  }
  const at = map.getZoom() < closestZoom() ? atOf(bounds.getCenter().wrap(), closestZoom()) : route.params.at;
  // A centimetre wider, so that no rounding leaves a photo out.
  const spot = degreesOf(bounds.toBBoxString()).map((edge, index) => (edge + (index < 2 ? -1e-7 : 1e-7)).toFixed(8));
  route.with({ at, spot: spot.join() }).opening(image).go();
}
