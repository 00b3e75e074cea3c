// The place card's map: each guess with its circle, and the photos behind the best.

import { el } from "./dom.js";
import { count, nameOf, percent } from "./format.js";
import { positionOf } from "./geography.js";
import { closestZoom, createMap, isOneSpot, showArea } from "./maps.js";
import { gathered, photoMarker } from "./pins.js";
import { Route } from "./route.js";

// In pixels: a pin's side, and how near the middle a spot is when it is meant to be there.
const PIN = 34;
const CENTRED = 4;
// How far a pin's middle stands above its spot, or hangs below it with its badge, to clear a dot there.
const [ABOVE, BELOW] = [PIN / 2 + 9, PIN / 2 + 18];

/** Resolves to the `map`, and `look(spots)`, which fits it to their circles. */
export async function drawPlaces(canvas, { known, estimate, others, evidence }) {
  const { L, map } = await createMap(canvas, { scrollWheelZoom: false });
  const main = known ?? estimate;
  const position = (spot) => L.latLng(positionOf(spot, main.lon));

  function look(spots) {
    const circles = spots.map((spot) => position(spot).toBounds(2000 * (spot.radius_km ?? 0)));
    const bounds = circles.reduce((all, circle) => all.extend(circle));
    const isPoint = bounds.getSouthWest().equals(bounds.getNorthEast());
    const zoom = isPoint ? closestZoom() : map.getBoundsZoom(bounds, false, L.point(16, 16));
    map.setView(bounds.getCenter(), zoom, { animate: false });
  }
  look([main]);
  showArea(map, Route.current());

  // A map's middle is kept to the nearest pixel, and each step in would double that error.
  map.on("zoomend", () => {
    const offset = map.latLngToContainerPoint(position(main)).distanceTo(map.getSize().divideBy(2));
    if (offset <= CENTRED) map.panTo(position(main), { animate: false });
  });

  map.createPane("spots");
  function mark(spot, className) {
    const radius = 1000 * spot.radius_km;
    if (radius) L.circle(position(spot), { radius, className, interactive: false }).addTo(map);
    const dot = { radius: 6, className: `${className} spot`, interactive: false, pane: "spots" };
    return L.circleMarker(position(spot), dot).addTo(map);
  }
  for (const other of others.filter((it) => it !== estimate)) {
    mark(other, "alternative").bindTooltip(el("span", percent(other.confidence)), { permanent: true });
  }
  for (const { location } of evidence) {
    L.circleMarker(position(location), { radius: 2.5, className: "witness", interactive: false }).addTo(map);
  }
  if (estimate) mark(estimate, "estimate");
  if (known) mark(known, "tagged");

  const pins = L.layerGroup().addTo(map);
  const pixelOf = (spot) => map.project(position(spot));
  // A pin is on the far side of its spot from the estimate, which it then cannot hide.
  const liftOf = ({ location }) => (pixelOf(location).y > pixelOf(main).y + 1 ? -BELOW : ABOVE);
  function pinEvidence() {
    pins.clearLayers();
    for (const group of gathered(evidence, (it) => pixelOf(it.location).subtract([0, liftOf(it)]), PIN)) {
      const [best, bounds] = [group[0], L.latLngBounds(group.map((image) => position(image.location)))];
      const choose = () =>
        isOneSpot(map, bounds)
          ? Route.current().opening(best, "evidence").go()
          : map.fitBounds(bounds, { padding: [PIN, PIN] });
      const title = group.length > 1 ? count(group.length, "photo") : nameOf(best);
      photoMarker(position(best.location), best, title, PIN, group.length, liftOf(best))
        .on("click keypress", choose)
        .addTo(pins);
    }
    map.fire("pinned");
  }
  map.on("zoomend", pinEvidence);
  pinEvidence();
  return { map, look };
}
