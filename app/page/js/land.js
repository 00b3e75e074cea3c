// The base layer that needs no network: Natural Earth's countries, drawn into canvas tiles.

import { fetchFile } from "./api.js";

// A country is named once it is this many times wider than its name.
const ROOM_FOR_NAME = 1.6;
// Closer in, these coasts are too rough to say what is land, and a map is squared paper.
const LAST_ZOOM = 10;
const SQUARES_A_TILE = 4;

let shapes;

export async function landLayer(L) {
  shapes ??= (await (await fetchFile("vendor/world.json", "The map")).json()).map((land) => shapeOf(L, land));
  const layer = L.gridLayer({ attribution: "Natural Earth" });
  layer.createTile = (place) => drawTile(place, layer.getTileSize().x);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => layer.redraw());
  return layer;
}

/** In the pixels of zoom 0. */
function shapeOf(L, { rings, name }) {
  const projected = rings.map((ring) =>
    ring.map(([lon, lat]) => L.CRS.EPSG3857.latLngToPoint(L.latLng(lat, lon), 0)),
  );
  const path = new Path2D();
  for (const ring of projected) {
    ring.forEach(({ x, y }, index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
    path.closePath();
  }
  const bounds = L.bounds(projected.flat());
  const coast = projected.reduce((longest, ring) => (ring.length > longest.length ? ring : longest));
  return { path, bounds, name, centre: L.bounds(coast).getCenter() };
}

function drawTile({ x, y, z }, side) {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = Math.round(side * devicePixelRatio);
  const pen = canvas.getContext("2d");
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
  if (z > LAST_ZOOM) return drawSquares(pen, colour);
  const [scale, density] = [2 ** z, canvas.width / side];
  const [span, top] = [side / scale, (y * side) / scale];

  // Land that runs over the date line shows on the world's other edge too.
  const seen = [-side, 0, side].flatMap((shift) => {
    const left = x * span + shift;
    const touches = ({ min, max }) =>
      max.x >= left && min.x <= left + span && max.y >= top && min.y <= top + span;
    return shapes.filter(({ bounds }) => touches(bounds)).map((shape) => ({ ...shape, left }));
  });

  Object.assign(pen, { fillStyle: colour("--land"), strokeStyle: colour("--coast"), lineWidth: 0.8 / scale });
  for (const { path, left } of seen) {
    const factor = scale * density;
    pen.setTransform(factor, 0, 0, factor, -left * factor, -top * factor);
    pen.fill(path, "evenodd");
    pen.stroke(path);
  }

  pen.setTransform(density, 0, 0, density, 0, 0);
  Object.assign(pen, {
    fillStyle: colour("--muted"),
    font: "11px system-ui, sans-serif",
    textAlign: "center",
  });
  for (const { name, bounds, centre, left } of seen) {
    if (name && bounds.getSize().x * scale > ROOM_FOR_NAME * Math.max(pen.measureText(name).width, 40)) {
      pen.fillText(name, (centre.x - left) * scale, (centre.y - top) * scale);
    }
  }
  return canvas;
}

function drawSquares(pen, colour) {
  const side = pen.canvas.width;
  pen.fillStyle = colour("--land");
  pen.fillRect(0, 0, side, side);
  pen.fillStyle = colour("--grid");
  for (let line = 0; line < side; line += side / SQUARES_A_TILE) {
    pen.fillRect(line, 0, 1, side);
    pen.fillRect(0, line, side, 1);
  }
  return pen.canvas;
}
