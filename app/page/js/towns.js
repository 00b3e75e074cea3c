// Towns' names for a map without street tiles, and signposts to the nearest where few are in view.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { distance } from "./format.js";
import { positionOf, way } from "./geography.js";

// Further out, the countries' names are enough.
const FROM_ZOOM = 4;
// Asked for; those whose names would overlap a larger one's are left out.
const TOWNS = 60;
// The pixels that a name keeps to itself, across and down.
const NAME_ROOM = [110, 34];
const SIGNPOSTS = 3;

const shortName = ({ name }) => name.split(",")[0];

export function showTowns(L, map) {
  const [names, signposts] = [L.layerGroup().addTo(map), el("ul.signposts")];
  Object.assign(L.control(), { onAdd: () => signposts }).addTo(map);
  map.attributionControl.addAttribution("GeoNames");
  let stopper;

  map.on("pinned", () => dodgePins(map.getContainer()));
  map.on("moveend", async () => {
    stopper?.abort();
    const { signal } = (stopper = new AbortController());
    const [bounds, { lat, lng: lon }] = [map.getBounds(), map.getCenter()];
    const asked =
      map.getZoom() >= FROM_ZOOM && get("towns", { bbox: bounds.toBBoxString(), limit: TOWNS }, signal);
    const towns = asked
      ? await asked.then(
          (it) => it.towns,
          () => [],
        )
      : []; // the map is of use without them
    if (signal.aborted) return;

    const [taken, outside] = [[], []];
    names.clearLayers();
    for (const town of towns) {
      const position = positionOf(town, lon);
      const { x, y } = map.project(position);
      if (!bounds.contains(position)) outside.push(town);
      else if (taken.every((it) => Math.abs(it.x - x) > NAME_ROOM[0] || Math.abs(it.y - y) > NAME_ROOM[1])) {
        taken.push({ x, y });
        const icon = L.divIcon({ html: el("span", shortName(town)), className: "town", iconSize: [6, 6] });
        L.marker(position, { icon, interactive: false, keyboard: false, pane: "shadowPane" }).addTo(names);
      }
    }
    dodgePins(map.getContainer());
    const pointedTo = outside.slice(0, Math.max(0, SIGNPOSTS - taken.length));
    fill(
      signposts,
      pointedTo.map((town) => signpost({ lat, lon }, town)),
    );
  });
}

/** A name that a pin would cover goes left of its dot, or beneath a pin that is on the dot. Without room, it is left out. */
function dodgePins(container) {
  const boxOf = (element) => element.getBoundingClientRect();
  const taken = [...container.querySelectorAll(".pin, .pin .badge, .spot")].map(boxOf);
  const coverOf = ({ left, right, top, bottom }) =>
    taken.find((it) => it.left < right && left < it.right && it.top < bottom && top < it.bottom);
  for (const name of container.querySelectorAll(".town span")) {
    name.style.translate = "";
    const [box, dot] = [boxOf(name), boxOf(name.parentNode)];
    const pin = coverOf(dot);
    if (pin) {
      const across = (pin.left + pin.right - box.left - box.right) / 2;
      name.style.translate = `${across}px ${pin.bottom + 1 - box.top}px`;
    } else if (coverOf(box)) name.style.translate = `${dot.left + dot.right - box.left - box.right}px`;
    const hasRoom = !coverOf(boxOf(name));
    name.parentNode.style.visibility = hasRoom ? "" : "hidden";
    if (hasRoom) taken.push(boxOf(name));
  }
}

function signpost(from, town) {
  const { km, bearing } = way(from, town);
  const arrow = el("span.arrow", { "aria-hidden": "true" }, "↑");
  arrow.style.rotate = `${bearing}deg`;
  return el("li", arrow, `${shortName(town)} ${distance(km)}`);
}
