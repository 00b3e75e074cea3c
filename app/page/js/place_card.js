// The card that says where the query was taken.

import { WORTH_NAMING } from "./class_card.js";
import { el, failure, iconButton } from "./dom.js";
import { count, degrees, distance, nameOf, percent } from "./format.js";
import { way, wayText } from "./geography.js";
import { areaOf } from "./maps.js";
import { drawPlaces } from "./place_map.js";
import { Route, refine } from "./route.js";
import { imageOf } from "./tiles.js";
import { toast } from "./toast.js";

// With less confidence, a place is called a guess.
const SURE = 0.5;
// A GPS tag may itself be this far out.
const GPS_ERROR_KM = 0.03;

/** `image` is the query, where that is one of the collection's. A place that is known comes before any guess. */
export function placeCard(geocode, image) {
  const { estimate, reason, evidence, embedded_location, embedded_place } = geocode;
  const location = image ? image.location : embedded_location;
  const known = location && { ...location, place: image ? image.place : embedded_place };
  const main = known ?? estimate;
  if (!main) return el("section.card", el("h2", "Where it is"), el("p.muted", reason));

  const guesses = [estimate, ...geocode.alternatives.filter((it) => it.confidence >= WORTH_NAMING)];
  const others = guesses.filter((it) => it && it !== main);
  const canvas = el("div.map", { role: "group", "aria-label": "Map of the place" });
  let drawn;
  function unfold() {
    folder.open = true;
    drawn ??= drawPlaces(canvas, { known, estimate, others, evidence });
    drawn.catch((error) => canvas.replaceWith(failure(error)));
    return drawn;
  }
  const showing = (text, ...spots) =>
    el("button.link", { onclick: async () => (await unfold()).look(spots) }, text);
  const other = (spot) =>
    el(
      "li",
      showing(`${spot === estimate ? "By its looks," : "or"} ${fromHere(main, spot)}`, main, spot),
      el("span.muted", percent(spot.confidence)),
    );
  const onlyHere = async () => refine({ area: areaOf((await unfold()).map) });
  // On a phone the map starts folded, so that the results stay in sight.
  const folder = el(
    "details",
    { open: matchMedia("(min-width: 761px)").matches, ontoggle: () => folder.open && unfold() },
    el("summary", "Map"),
    canvas,
    coordinates(main),
    el("ul.others", others.map(other)),
    evidence.length > 0 && evidenceList(evidence),
    el("button", { onclick: onlyHere }, "Only results in this area"),
  );
  const source = image ? "The place that it has in the collection" : "From the file's own GPS tag";
  return el(
    "section.card",
    el("h2", main.confidence < SURE ? "Where it might be" : "Where it is"),
    el("p.place", showing(main.place ?? (main.source === "world" ? "A wide region" : degrees(main)), main)),
    el(
      "p.muted",
      known ? source : `${percent(main.confidence)} likely to be within ${distance(main.radius_km)}`,
    ),
    main.source === "world" && el("p.muted", "A guess from how it looks: none of your photos shows it."),
    !known && geocode.provisional && el("p.muted", "Provisional: your photos' places are still being checked."),
    folder,
  );
}

/** Many places share a town's name, so the way there tells them apart. */
function fromHere(main, spot) {
  const isKnown = main.radius_km == null;
  if (isKnown && way(main, spot).km <= spot.radius_km + GPS_ERROR_KM)
    return `here too, within ${distance(spot.radius_km)}`;
  return [wayText(main, spot), spot.place !== main.place && spot.place].filter(Boolean).join(": ");
}

function coordinates(spot) {
  const text = el("span", degrees(spot));
  function copy() {
    getSelection().selectAllChildren(text);
    // Unlike navigator.clipboard, it works over plain HTTP too.
    if (document.execCommand("copy")) toast("The coordinates are copied.");
  }
  return el("p.coordinates", text, iconButton("copy", "Copy the coordinates", copy));
}

function evidenceList(evidence) {
  function entry(image) {
    const onclick = () => Route.current().opening(image, "evidence").go();
    const picture = el("img", { src: image.thumbnail_url, alt: `Evidence: ${nameOf(image)}` });
    const button = el("button", { onclick, title: image.path }, picture);
    imageOf.set(button, image);
    return button;
  }
  return el(
    "div.evidence",
    el("p.muted", `Evidence: ${count(evidence.length, "photo")}`),
    evidence.map(entry),
  );
}
