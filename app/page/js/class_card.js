// The card that says what the query shows.

import { el } from "./dom.js";
import { percent } from "./format.js";
import { refine } from "./route.js";

// Classes and places less likely than this are noise.
export const WORTH_NAMING = 0.01;
// A class that is less likely than this is only a guess.
const FITS_FROM = 0.3;

/** `image` is the query, where that is one of the collection's. */
export function classCard({ predictions, source }, image) {
  const isOwn = source === "collection";
  const card = (answer) =>
    el(
      "section.card",
      el("h2", "What it is"),
      answer,
      image?.label && el("p.muted", `Judged by the other images. Its own label is “${image.label}”.`),
    );
  if (!(predictions[0]?.probability >= FITS_FROM))
    return card(el("p.muted", isOwn ? "None of your labels fits." : "No everyday name fits."));

  const name = (label) =>
    isOwn
      ? el("button.link", { onclick: () => refine({ label }), title: "Show only this label" }, label)
      : el("span", label);
  const rows = predictions
    .filter(({ probability }) => probability >= WORTH_NAMING)
    .map(({ label, probability }) => share(name(label), probability));
  const rest = 1 - predictions.reduce((sum, { probability }) => sum + probability, 0);
  if (rest > predictions[0].probability)
    rows.unshift(share(el("span", isOwn ? "None of your labels" : "Something else"), rest));
  return card(el("ul.shares", rows));
}

function share(name, probability) {
  const row = el("li", name, el("span.muted", percent(probability)));
  row.style.setProperty("--share", `${100 * probability}%`);
  return row;
}
