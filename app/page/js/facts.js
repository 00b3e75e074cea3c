// What is known of an image, as the viewer lists it, with the means to change it.

import { el, iconButton } from "./dom.js";
import { editLabel, editPlace, editTags } from "./editors.js";
import { count, dateAndTime, degrees, directoryOf, fileSize, moment, pixels } from "./format.js";
import { closestZoom } from "./maps.js";
import { Route } from "./route.js";
import { mayI } from "./server.js";

const linked = (text, view, params) =>
  mayI("read") ? el("a", { href: new Route(view, params).href }, text) : text;

/** The rows of a `<dl>`. */
export function factsOf(image) {
  const { label, tags, location, taken_at, folder } = image;
  const fact = (name, value) => value && el("div", el("dt", name), el("dd", value));
  function editable(name, value, edit) {
    if (!mayI("write")) return fact(name, value);
    const button = iconButton("pencil", `Edit ${name.toLowerCase()}`, () => edit([image]));
    button.dataset.id = name;
    return el("div", el("dt", name), el("dd.editable", el("div", value || el("span.muted", "None")), button));
  }
  const directory = folder && directoryOf(image);
  return [
    fact("Taken", taken_at ? dateAndTime(taken_at) : image.path && el("span.muted", "No date")),
    editable("Place", location && placeOf(image), editPlace),
    editable("Label", label && linked(label, "browse", { label }), editLabel),
    editable(
      "Tags",
      tags.length > 0 &&
        el(
          "div.tags",
          tags.map((tag) => linked(tag, "browse", { tag })),
        ),
      editTags,
    ),
    fact("Folder", directory ? linked(directory, "browse", { folder: directory }) : image.path && "Uploads"),
    fact("Copies", image.copies?.length > 0 && linked(count(image.copies.length + 1, "identical file"), "duplicates")),
    fact("Size", `${pixels(image)}, ${fileSize(image.bytes)}`),
    image.kind === "video"
      ? fact("Moment", moment(image.time_s ?? 0))
      : fact("Page", image.frame > 0 && String(image.frame + 1)),
    fact("Key", image.external_id),
    ...Object.entries(image.metadata).map(([name, value]) => fact(name, value)),
  ];
}

function placeOf({ place, location }) {
  const at = `${location.lat},${location.lon},${closestZoom()}`;
  return [linked(place ?? degrees(location), "map", { at }), place && el("div.muted", degrees(location))];
}
