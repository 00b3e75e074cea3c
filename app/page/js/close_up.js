// Two copies side by side, the second laid as the first lies, and magnified together.

import { originalOf, post, previewOf } from "./api.js";
import { el, iconButton, svg } from "./dom.js";
import { fileSize, pixels } from "./format.js";
import { onKeys } from "./keys.js";

// These show the whole scene the same way up, so their corners say how they lie.
const WHOLE = ["identical", "re-encoded", "resized", "stretched"];
// What a browser shows at its full size. Other files come as previews.
const SHOWN_AS_IT_IS = /\.(jpe?g|png|webp|avif)$/i;
// In doublings of the size that fits.
const FURTHEST_ZOOM = 5;
const CLICK_ZOOM = 3;

const slider = el("input", { type: "range", min: 0, max: FURTHEST_ZOOM, step: 0.1, oninput: () => look() });
const panes = el("div.panes");
const dialog = el(
  "dialog.close-up",
  { "aria-label": "Close comparison" },
  el(
    "header",
    el("label", "Zoom", slider),
    el("span.muted", "Click or scroll to magnify, and drag to move."),
    iconButton("cross", "Close", () => dialog.close()),
  ),
  panes,
);
dialog.querySelector("button").autofocus = true;
document.body.append(dialog);

/** The first picture, and the point of it that is in the middle of both panes. */
let first, centre;

const magnification = () => 2 ** slider.valueAsNumber;
const nudge = (x, y) => () =>
  look(
    centre.x + (x * first.width) / magnification() / 4,
    centre.y + (y * first.height) / magnification() / 4,
  );
onKeys(dialog, {
  ArrowLeft: nudge(-1, 0),
  ArrowRight: nudge(1, 0),
  ArrowUp: nudge(0, -1),
  ArrowDown: nudge(0, 1),
});

export async function compareClosely(kept, other) {
  const placement = await placementOf(other, kept);
  first = kept;
  slider.value = 0;
  panes.replaceChildren(pane(kept, new DOMMatrix()), pane(other, placement, other.relation));
  look(0, 0);
  dialog.showModal();
}

/** The matrix that takes the pixels of `other` to those of `kept`. */
async function placementOf(other, kept) {
  const [across, down] = [kept.width / other.width, kept.height / other.height];
  if (WHOLE.includes(other.relation)) return new DOMMatrix().scale(across, down);
  const { outline, outline_in_a } = await post("compare", { params: { a_id: kept.id, b_id: other.id } });
  if (!outline) return new DOMMatrix().scale(Math.min(across, down));
  const frame = ([[x, y], [x1, y1], , [x3, y3]]) => new DOMMatrix([x1 - x, y1 - y, x3 - x, y3 - y, x, y]);
  return frame(outline_in_a).multiply(frame(outline).inverse());
}

function look(x = centre.x, y = centre.y) {
  const [width, height] = [first.width / magnification(), first.height / magnification()];
  const within = (value, span, whole) => Math.min(whole - span / 2, Math.max(span / 2, value));
  centre = { x: within(x, width, first.width), y: within(y, height, first.height) };
  for (const view of panes.querySelectorAll("svg"))
    view.setAttribute("viewBox", `${centre.x - width / 2} ${centre.y - height / 2} ${width} ${height}`);
}

function pane(image, placement, relation) {
  const isWhole = SHOWN_AS_IT_IS.test(image.path);
  const picture = svg("image", {
    href: isWhole ? originalOf(image) : previewOf(image),
    width: image.width,
    height: image.height,
    preserveAspectRatio: "none",
    transform: String(placement),
  });
  const notes = [pixels(image), fileSize(image.bytes), relation, !isWhole && "shown at up to 1,600 pixels"];
  const caption = el(
    "figcaption",
    el("strong", image.path),
    el("span.muted", notes.filter(Boolean).join(" · ")),
  );
  return el("figure", movable(svg("svg", { role: "img", "aria-label": image.path }, picture)), caption);
}

function movable(view) {
  const pointAt = ({ clientX, clientY }) =>
    new DOMPoint(clientX, clientY).matrixTransform(view.getScreenCTM().inverse());
  /** Brings a point of the picture under the pointer. */
  const hold = (point, event) =>
    look(centre.x + point.x - pointAt(event).x, centre.y + point.y - pointAt(event).y);
  function zoom(level, event) {
    const point = pointAt(event);
    slider.value = level;
    look();
    hold(point, event);
  }
  let grip;
  view.onpointerdown = (event) => {
    view.setPointerCapture(event.pointerId);
    grip = { point: pointAt(event), event };
  };
  view.onpointermove = (event) => view.hasPointerCapture(event.pointerId) && hold(grip.point, event);
  view.onclick = (event) => {
    const isStill = Math.hypot(event.clientX - grip.event.clientX, event.clientY - grip.event.clientY) < 5;
    if (isStill) zoom(slider.valueAsNumber ? 0 : CLICK_ZOOM, event);
  };
  view.onwheel = (event) => {
    event.preventDefault();
    zoom(slider.valueAsNumber - 0.3 * Math.sign(event.deltaY), event);
  };
  return view;
}
