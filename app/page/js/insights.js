// The cards beside the results: what the query shows, and where it was taken.

import { el, failure } from "./dom.js";
import { degrees, distance, nameOf, percent } from "./format.js";
import { areaOf, closestZoom, createMap, photoMarker } from "./maps.js";
import { Route } from "./route.js";

// Classes and places less likely than this are noise.
const WORTH_NAMING = 0.01;
// With less confidence, a place is called a guess.
const SURE = 0.5;

const refine = (changes) => Route.current().with(changes);

// A class that is less likely than this is only a guess.
const FITS_FROM = 0.3;

export function classCard({ predictions, source }) {
  const isOwn = source === "collection";
  if (!(predictions[0]?.probability >= FITS_FROM))
    return el("section.card", el("h2", "What it is"), el("p.muted", isOwn ? "None of your labels fits." : "No everyday name fits."));
  const rest = 1 - predictions.reduce((sum, { probability }) => sum + probability, 0);
  const rows = predictions
    .filter(({ probability }) => probability >= WORTH_NAMING)
    .map(({ label, probability }) => {
      const onclick = () => refine({ label }).go();
      const name = isOwn ? el("button.link", { onclick, title: "Show only this label" }, label) : el("span", label);
      return share(name, probability);
    });
  if (rest > predictions[0]?.probability) rows.unshift(share(el("span", isOwn ? "None of your labels" : "Something else"), rest));
  return el("section.card", el("h2", "What it is"), el("ul.shares", rows));
}

function share(name, probability) {
  const row = el("li", name, el("span.muted", percent(probability)));
  row.style.setProperty("--share", `${100 * probability}%`);
  return row;
}

export function placeCard(geocode) {
  if (geocode.estimate || geocode.embedded_location) return mappedCard(geocode);
  return el("section.card", el("h2", "Where it is"), el("p.muted", geocode.reason));
}

function mappedCard(geocode) {
  const { estimate, reason, alternatives, embedded_location: tag } = geocode;
  const canvas = el("div.map", { role: "group", "aria-label": "Map of the estimate" });
  let drawn;
  function unfold() {
    folder.open = true;
    drawn ??= drawPlaces(canvas, geocode);
    drawn.catch((error) => canvas.replaceWith(failure(error)));
    return drawn;
  }

  const show = (spot, text) => el("button.link", { onclick: async () => (await unfold()).look(spot) }, text);
  const named = (spot) => show(spot, spot.place ?? degrees(spot));
  const onlyHere = async () => refine(areaOf((await unfold()).map)).go();
  const others = [
    ...alternatives
      .filter(({ confidence }) => confidence >= WORTH_NAMING)
      .map((other) => el("li", el("span", "or ", named(other)), el("span.muted", percent(other.confidence)))),
    estimate && tag && el("li", el("span", "Its GPS tag: ", show(tag, degrees(tag)))),
  ];
  // On a phone the map starts folded, so that the results stay in sight.
  const folder = el(
    "details",
    { open: matchMedia("(min-width: 761px)").matches, ontoggle: () => folder.open && unfold() },
    el("summary", "Map"),
    canvas,
    el("ul.others", others),
    el("button", { onclick: onlyHere }, "Only results in this area"),
  );
  const doubtful = estimate && estimate.confidence < SURE;
  const grounds = estimate
    ? `${percent(estimate.confidence)} likely to be within ${distance(estimate.radius_km)}`
    : "From its GPS tag";
  return el(
    "section.card",
    el("h2", doubtful ? "Where it might be" : "Where it is"),
    el("p.place", named(estimate ?? tag)),
    el("p.muted", grounds),
    estimate?.source === "world" && el("p.muted", "A guess from how it looks: none of your photos shows it."),
    reason && el("p.muted", reason),
    folder,
  );
}

async function drawPlaces(canvas, { estimate, alternatives, evidence, embedded_location: tag }) {
  const { L, map } = await createMap(canvas, {
    scrollWheelZoom: false,
    dragging: !matchMedia("(hover: none)").matches,
  });
  function look({ lat, lon, radius_km = 0 }) {
    const fitting = map.getBoundsZoom(L.latLng(lat, lon).toBounds(2500 * radius_km));
    map.setView([lat, lon], Math.min(fitting, closestZoom()), { animate: false });
  }
  look(estimate ?? tag);
  map.attributionControl.addAttribution("GeoNames");

  function mark({ lat, lon, radius_km }, className) {
    if (radius_km)
      L.circle([lat, lon], { radius: 1000 * radius_km, className, interactive: false }).addTo(map);
    L.circleMarker([lat, lon], { radius: 6, className: `${className} spot`, interactive: false }).addTo(map);
  }
  alternatives.forEach((other) => mark(other, "alternative"));
  if (tag) mark(tag, "tagged");
  if (estimate) mark(estimate, "estimate");

  // Photos from one spot would hide each other, so only the best of them is pinned.
  const spots = new Map(
    evidence
      .filter((it) => it.location)
      .reverse()
      .map((it) => [degrees(it.location), it]),
  );
  for (const image of spots.values()) {
    photoMarker(L, image.location, image.thumbnail_url, `Evidence: ${nameOf(image)}`, 40)
      .on("click keypress", () => Route.current().opening(image).go())
      .addTo(map);
  }
  return { map, look };
}
