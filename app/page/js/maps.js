// Leaflet, loaded with the first map, and what all the page's maps have in common.

import { el } from "./dom.js";
import { landLayer } from "./land.js";
import { server } from "./server.js";

// Half the way round the Earth, in kilometres: a circle this wide holds everything.
const FURTHEST_KM = 20000;

let leaflet;

function loadLeaflet() {
  const load = (tag, attributes) =>
    new Promise((onload, reject) => {
      const onerror = () => reject(new Error("The map could not be loaded. Reload the page."));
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
  const map = L.map(container, { minZoom: 1, maxZoom: 18, worldCopyJump: true, ...options });
  map.attributionControl.setPrefix("Leaflet");
  const attribution = el("span", {}, server.tile_credit).innerHTML;
  const base = server.tile_url ? L.tileLayer(server.tile_url, { attribution }) : await landLayer(L);
  base.addTo(map);
  L.control.scale({ imperial: false, maxWidth: 80 }).addTo(map);
  new ResizeObserver(() => container.isConnected && map.invalidateSize()).observe(container);
  return { L, map };
}

/** Borders and coasts show nothing of a town, so without street tiles a map starts further out. */
export const closestZoom = () => (server.tile_url ? 16 : 5);

export function photoMarker(L, position, thumbnail, title, side, badge) {
  const html = el("span.pin", el("img", { src: thumbnail, alt: title }), badge && el("span.badge", badge));
  return L.marker(position, {
    title,
    riseOnHover: true,
    icon: L.divIcon({ html, className: "", iconSize: [side, side] }),
  });
}

/** The `near` filter whose circle holds all that the map shows. */
export function areaOf(map) {
  const [centre, bounds] = [map.getCenter(), map.getBounds()];
  const corners = [bounds.getNorthEast(), bounds.getSouthWest()];
  const km = Math.max(...corners.map((corner) => centre.distanceTo(corner))) / 1000;
  const { lat, lng } = centre.wrap();
  const radius = bounds.getEast() - bounds.getWest() > 180 ? FURTHEST_KM : km;
  return { near: `${lat.toFixed(5)},${lng.toFixed(5)}`, radius_km: radius.toFixed(3) };
}
