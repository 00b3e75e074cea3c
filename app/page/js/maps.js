// Leaflet, loaded with the first map, and what all the page's maps have in common. It is the global `L` from then on.

import { get } from "./api.js";
import { el } from "./dom.js";
import { filtersOf } from "./filters.js";
import { degreesAcross, degreesOf, positionOf } from "./geography.js";
import { landLayer } from "./land.js";
import { server } from "./server.js";
import { showTowns } from "./towns.js";

// A metre is then about ten pixels. Street tiles stop sooner, and are enlarged.
const MAX_ZOOM = 20;
const MAX_TILE_ZOOM = 18;
// Photos within this many metres of each other cannot be told apart by their GPS tags.
const ONE_SPOT_M = 5;
export const WORLD = [-170, -55, 170, 72];

let leaflet;

export function loadLeaflet() {
  const load = (tag, attributes) =>
    new Promise((onload, reject) => {
      function onerror() {
        leaflet = null;
        reject(new Error("The map could not be loaded. Check that the server is still running."));
      }
      document.head.prepend(el(tag, { ...attributes, onload, onerror }));
    });
  leaflet ??= Promise.all([
    load("link", { rel: "stylesheet", href: "vendor/leaflet.css" }),
    load("script", { src: "vendor/leaflet.js" }),
  ]);
  return leaflet.then(() => window.L);
}

/** Leaflet takes a string for HTML: hand it elements, never users' text. */
export async function createMap(container, options) {
  const L = await loadLeaflet();
  const map = L.map(container, { minZoom: 0, maxZoom: MAX_ZOOM, worldCopyJump: true, ...options });
  map.attributionControl.setPrefix("Leaflet");
  const attribution = el("span", {}, server.tile_credit).innerHTML;
  if (server.tile_url) {
    L.tileLayer(server.tile_url, { attribution, maxZoom: MAX_ZOOM, maxNativeZoom: MAX_TILE_ZOOM }).addTo(map);
  } else {
    (await landLayer(L)).addTo(map);
    showTowns(L, map);
  }
  L.control.scale({ imperial: false, maxWidth: 80 }).addTo(map);
  new ResizeObserver(() => container.isConnected && map.invalidateSize()).observe(container);
  return { L, map };
}

/** For a single spot: a few streets around it. */
export const closestZoom = () => 16;

/** Whether no zoom would part what `bounds` holds. */
export const isOneSpot = (map, bounds) =>
  map.getZoom() === MAX_ZOOM || bounds.getSouthWest().distanceTo(bounds.getNorthEast()) <= ONE_SPOT_M;

/** The `area` filter for just what the map shows. */
export const areaOf = (map) =>
  degreesOf(map.getBounds().toBBoxString())
    .map((edge) => edge.toFixed(7))
    .join();

/** On the copy of the world that is nearest the longitude `near`. Null unless `edges` are four numbers. */
export function boundsOf(edges, near = edges[0]) {
  if (edges.length !== 4 || !edges.every(Number.isFinite)) return null;
  const [west, south, east, north] = edges;
  const corner = positionOf({ lat: south, lon: west }, near);
  return L.latLngBounds(corner, [north, corner.lng + degreesAcross(west, east)]);
}

/** Null if the address's `area` is none. */
export function showArea(map, { params }) {
  const bounds = boundsOf(degreesOf(params.area));
  // A hair smaller, so that the map which gave the area gets the same zoom again.
  return bounds && map.fitBounds(bounds.pad(-0.01), { animate: false });
}

/** Fits the map to the images that pass the filters of `route`, and resolves to it. */
export async function showCollection(map, route) {
  if (showArea(map, route)) return map;
  const { clusters } = await get("map", { ...filtersOf(route), zoom: 3 });
  const boxes = clusters.length ? clusters.map(({ bbox }) => bbox) : [WORLD];
  const bounds = boxes.map((box) => boundsOf(box)).reduce((all, box) => all.extend(box));
  return map.fitBounds(bounds, { maxZoom: closestZoom(), padding: [40, 40], animate: false });
}
