// The filters in force, each a button that takes it away, and the buttons that add more.

import { shiftDay } from "./dates.js";
import { el, failure, icon } from "./dom.js";
import { exampleChips } from "./examples.js";
import { chipsOf } from "./filters.js";
import { ask, field } from "./forms.js";
import { areaOf, createMap, showCollection } from "./maps.js";
import { clusterLayer } from "./pins.js";
import { mayI } from "./server.js";
import { nameKinds } from "./suggestions.js";

// A pin's side, in pixels.
const PIN = 34;

/** `refine(changes)` goes to the view with other filters. `listAll(kind)` offers the labels, tags or folders. */
export function filterChips(route, refine, listAll) {
  const inForce = chipsOf(route).map(({ icon: name, text, removal }) =>
    el(
      "button.chip",
      {
        onclick: () => refine(removal),
        title: text,
        "aria-label": `Remove the filter ${text}`,
      },
      icon(name),
      el("span", text),
      icon("cross"),
    ),
  );
  const adder = (name, text, onclick) => el("button.adder", { onclick }, icon(name), text);
  return [
    ...exampleChips(route, refine),
    ...inForce,
    mayI("read") && adder("calendar", "Date", () => askForDates(route, refine)),
    ...nameKinds(route).map((kind) =>
      adder(kind, kind[0].toUpperCase() + kind.slice(1), () => listAll(kind)),
    ),
    mayI("read") && route.name !== "map" && adder("pin", "Area", () => askForArea(route, refine)),
  ];
}

function askForDates(route, refine) {
  const day = (name, text, by) =>
    el("input", {
      name,
      type: "date",
      max: "9998-12-31",
      value: Date.parse(text) ? shiftDay(text, by) : null,
    });
  const fields = [
    field("First day", day("first", route.params.taken_after, 0)),
    field("Last day", day("last", route.params.taken_before, -1)),
  ];
  ask("When it was taken", fields, "Filter", ({ first, last }) => {
    if (first && last && first > last) throw new Error("The last day comes before the first.");
    return refine({ taken_after: first, taken_before: last && shiftDay(last, 1) });
  });
}

function askForArea(route, refine) {
  const canvas = el("div.map", { role: "group", "aria-label": "Map of the area" });
  const fields = [el("p.muted", "Move the map until it shows the area."), canvas];
  ask("Where it was taken", fields, "Filter", async () => refine({ area: areaOf(await made) }));
  const made = createMap(canvas).then(({ map }) => {
    const mark = clusterLayer(map, PIN);
    map.on("moveend", () => mark(route.with({ area: null })));
    return showCollection(map, route);
  });
  made.catch((error) => canvas.replaceWith(failure(error)));
}
