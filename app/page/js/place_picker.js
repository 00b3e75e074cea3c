// Choosing a place: by a town's name, by coordinates, or on a map.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { degrees } from "./format.js";
import { field } from "./forms.js";
import { WORLD, boundsOf, createMap } from "./maps.js";

const TOWN_ZOOM = 9;
const ANGLE = String.raw`([-+−]?\d+(?:\.\d+)?)°?\s*`;
const COORDINATES = new RegExp(`^${ANGLE}([NS]?)[,;\\s]+${ANGLE}([EW]?)$`, "i");

/** The spots that `text` may mean, likeliest first. */
async function spotsOf(text) {
  const [, lat, south, lon, west] = text.match(COORDINATES) ?? [];
  if (!lat) return text ? (await get("towns", { name: text })).towns : [];
  const angle = (digits, side) => Number(digits.replace("−", "-")) * (/[SW]/i.test(side) ? -1 : 1);
  const spot = { lat: angle(lat, south), lon: angle(lon, west) };
  if (Math.abs(spot.lat) > 90 || Math.abs(spot.lon) > 180)
    throw new Error("Give a latitude within ±90, and then a longitude within ±180.");
  return [spot];
}

/** The `fields` of a form, and the `location()` that they stand for: null if they are empty. */
export function placePicker(name, value) {
  const towns = el("datalist", { id: "towns" });
  const attributes = { name: "place", value, list: towns.id, autocomplete: "off", placeholder: "Lisbon" };
  const input = el("input", { ...attributes, oninput: preview, onfocus: () => input.select() });
  const meaning = el("p.muted", { role: "status" });
  const canvas = el("div.map.place-picker", { role: "group", "aria-label": "Click to choose the place" });

  const made = createMap(canvas).then(({ L, map }) => {
    const dot = L.circleMarker([0, 0], { radius: 7, className: "chosen-spot", interactive: false });
    map.invalidateSize().fitBounds(boundsOf(WORLD), { animate: false });
    map.on("click", ({ latlng }) => {
      input.value = degrees({ lat: latlng.lat, lon: latlng.wrap().lng });
      fill(meaning, "The spot that you clicked.");
      dot.setLatLng(latlng).addTo(map);
    });
    return { map, dot };
  });
  made.catch(() => canvas.remove());

  async function preview() {
    const text = input.value.trim();
    const spots = await spotsOf(text).catch(() => []);
    if (text !== input.value.trim()) return;
    const options = spots.map(({ name }) => name && el("option", { value: name }));
    fill(towns, options);
    fill(meaning, spots[0]?.name ? `The centre of ${spots[0].name}.` : "Or click on the map.");
    if (!canvas.isConnected) return;
    const { map, dot } = await made;
    if (!spots.length) return dot.remove();
    map.setView([spots[0].lat, spots[0].lon], TOWN_ZOOM, { animate: false });
    dot.setLatLng(map.getCenter()).addTo(map);
  }

  async function location() {
    const text = input.value.trim();
    const [spot] = await spotsOf(text);
    if (text && !spot)
      throw new Error(`No town is known as “${text}”. Try a larger one, or click on the map.`);
    return spot ? { lat: spot.lat, lon: spot.lon } : null;
  }

  preview();
  return {
    fields: [field(name, input, towns), meaning, canvas],
    location,
  };
}
