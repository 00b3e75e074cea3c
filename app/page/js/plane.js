// A layout as a map: a dot for each image, the names of its groups, and thumbnails where there is room.

import { el } from "./dom.js";
import { nameOf } from "./format.js";
import { photoMarker } from "./pins.js";

// In pixels: the layout's side at zoom 0, a thumbnail's side, and how far a click may miss a dot.
const SIDE = 256;
const PIN = 52;
const REACH = 16;
// Thumbnails appear this many zoom levels in, or once so few images are in view.
const PINS_FROM_ZOOM = 1.5;
const FEW = 120;
const UNGROUPED = "#9097a8";

/** Groups that follow each other get distant hues. */
export const colourOf = (rank) => `oklch(${[0.62, 0.72, 0.54][rank % 3]} 0.17 ${(260 + 137.5 * rank) % 360})`;

/** It needs Leaflet loaded. `source` has `images(ids)`, which resolves to those images, `open(id)` and `choose(point)`. */
export class Plane {
  /** A layout's points, each with its `place` on the map and its `colour`. */
  points = [];
  #names = [];
  #isLit = () => true;
  #dots = L.gridLayer({ minZoom: -1 });
  #nameMarkers = L.layerGroup();
  /** By id, the thumbnails on show. */
  #pins = new Map();
  #moves = 0;

  constructor(container, source) {
    const zooms = { minZoom: -1, maxZoom: 11, zoomSnap: 0.25, boxZoom: false, doubleClickZoom: false };
    const map = L.map(container, { crs: L.CRS.Simple, attributionControl: false, ...zooms });
    Object.assign(this, { map, source });
    this.#dots.createTile = (place) => this.#drawTile(place);
    map.addLayer(this.#dots).addLayer(this.#nameMarkers).setView([-SIDE / 2, SIDE / 2], 0);
    map.on({ moveend: () => this.#mark(), click: (event) => this.#click(event) });
    new ResizeObserver(() => container.isConnected && map.invalidateSize()).observe(container);
  }

  /** `groups` have a `name` or null, and their `points`. Points that `isLit` refuses are faint. */
  show(points, groups, isLit) {
    const coloured = groups.flatMap((group, rank) => group.points.map(({ id }) => [id, colourOf(rank)]));
    const colours = new Map(coloured);
    this.points = points.map((it) => ({ ...it, place: placeOf(it), colour: colours.get(it.id) ?? UNGROUPED }));
    this.#names = groups
      .filter((group) => group.name && group.points.some(isLit))
      .map(({ name, points }) => ({ name, place: placeOf(middleOf(points)) }));
    this.#isLit = isLit;
    this.#dots.redraw();
    this.#mark();
  }

  /** Moves to the points that `isWanted`, all but a few strays. */
  fit(isWanted, strays = 0) {
    const places = this.points.filter(isWanted).map(({ place }) => place);
    if (!places.length) return;
    const cut = Math.floor(strays * places.length);
    const [lats, lngs] = ["lat", "lng"].map((axis) => Float64Array.from(places, (it) => it[axis]).sort());
    const bounds = L.latLngBounds([lats[cut], lngs[cut]], [lats.at(-1 - cut), lngs.at(-1 - cut)]);
    this.map.invalidateSize().fitBounds(bounds, { padding: [PIN, PIN], maxZoom: 8, animate: false });
  }

  #drawTile({ x, y, z }) {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = Math.round(SIDE * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(canvas.width / SIDE, canvas.width / SIDE);
    const radius = Math.min(5, Math.max(1.3, (45 * 2 ** z) / Math.sqrt(this.points.length)));
    for (const point of this.points) {
      const [left, top] = [(point.x * 2 ** z - x) * SIDE, (point.y * 2 ** z - y) * SIDE];
      if (Math.min(left, top) < -radius || Math.max(left, top) > SIDE + radius) continue;
      Object.assign(pen, { fillStyle: point.colour, globalAlpha: this.#isLit(point) ? 0.9 : 0.15 });
      pen.beginPath();
      pen.arc(left, top, radius, 0, 2 * Math.PI);
      pen.fill();
    }
    return canvas;
  }

  async #mark() {
    const [{ map }, move] = [this, ++this.#moves];
    const bounds = map.getBounds();
    const inView = (all) => all.filter(({ place }) => bounds.contains(place));
    this.#nameMarkers.clearLayers();
    for (const { name, place } of this.#spaced(inView(this.#names), 96, 24)) {
      const icon = L.divIcon({ html: el("span", name), className: "group-name", iconSize: [0, 0] });
      L.marker(place, { icon, interactive: false, keyboard: false, zIndexOffset: 1e5 }).addTo(this.#nameMarkers);
    }

    const lit = inView(this.points).filter(this.#isLit);
    const whole = Math.log2(Math.min(map.getSize().x, map.getSize().y) / SIDE);
    const hasPins = lit.length <= FEW || map.getZoom() >= whole + PINS_FROM_ZOOM;
    const staying = lit.filter(({ id }) => this.#pins.has(id)); // so that a move does not shuffle them
    const pinned = hasPins ? this.#spaced([...staying, ...lit], PIN + 4, PIN + 4) : [];
    const wanted = new Map(pinned.map((point) => [point.id, point]));
    const missing = [...wanted.keys()].filter((id) => !this.#pins.has(id));
    const images = await this.source.images(missing).catch(() => []); // the dots are still there
    if (move !== this.#moves) return;
    for (const image of images) {
      const pin = photoMarker(wanted.get(image.id).place, image, nameOf(image), PIN);
      pin.options.keyboard = false; // the keyboard reaches them as tiles
      this.#pins.set(image.id, pin.on("click", () => this.source.open(image.id)).addTo(map));
    }
    for (const [id, pin] of this.#pins) {
      const point = wanted.get(id);
      if (point) pin.setLatLng(point.place).getElement().style.setProperty("--colour", point.colour);
      else this.#pins.delete(id) && pin.remove();
    }
  }

  /** Each of them whose box, of so many pixels, overlaps none that was taken before. */
  #spaced(all, width, height) {
    const [taken, scale] = [[], 2 ** this.map.getZoom()];
    const overlap = (a, b) => Math.abs(a.lng - b.lng) * scale < width && Math.abs(a.lat - b.lat) * scale < height;
    for (const it of all) if (!taken.some(({ place }) => overlap(place, it.place))) taken.push(it);
    return taken;
  }

  #click({ latlng, originalEvent }) {
    if (originalEvent.detail > 1) return;
    const distance = ({ place }) => this.map.distance(place, latlng) * 2 ** this.map.getZoom();
    const [nearest] = this.points.filter((it) => distance(it) <= REACH).sort((a, b) => distance(a) - distance(b));
    if (nearest) this.source.choose(nearest);
  }
}

const placeOf = ({ x, y }) => L.latLng(-y * SIDE, x * SIDE);

/** The point nearest the median, so that a scattered group is named where some of it is. */
function middleOf(points) {
  const [x, y] = ["x", "y"].map((axis) => Float64Array.from(points, (it) => it[axis]).sort()[points.length >> 1]);
  const distance = (point) => Math.hypot(point.x - x, point.y - y);
  return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
}
