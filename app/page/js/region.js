// The query's picture, with the things found in it and a box to drag.
// A region is [x, y, width, height] in the original's pixels.

import { el, fill } from "./dom.js";

// A drag shorter than this, in screen pixels, is a click.
const LEAST_DRAG = 12;
// What an arrow key moves, as a share of the picture.
const STEP = 0.04;
// A thing that covers this share of the picture is the picture itself, and is not marked.
const WHOLE_FROM = 0.7;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HANDLES = ["n", "e", "s", "w", "ne", "se", "sw", "nw"];
const KEYS = "Region. Arrow keys move it, Shift and arrow keys resize it, and Enter searches it.";

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
const between = ([x0, y0], [x, y]) => [Math.min(x, x0), Math.min(y, y0), Math.abs(x - x0), Math.abs(y - y0)];

/** From the server's "x,y,w,h". */
export const parseRegion = (text) => text?.split(",").map(Number);

export function cornersOf(text) {
  if (!text) return null;
  const [x, y, width, height] = parseRegion(text);
  return [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
}

function position(element, shares) {
  ["left", "top", "width", "height"].forEach(
    (side, index) => (element.style[side] = `${100 * shares?.[index]}%`),
  );
  return element;
}

export class RegionPicker {
  /** As shares of the picture: left, top, width, height. */
  #shares = null;
  #things = el("div.things");

  constructor({ url, width, height }, onPick) {
    this.size = [width, height];
    this.onPick = onPick;
    const onkeydown = (event) => this.#press(event);
    this.box = el(
      "div.region",
      { tabindex: 0, role: "application", "aria-label": KEYS, hidden: true, onkeydown },
      HANDLES.map((edges) => el("span.handle", { "data-edges": edges })),
    );
    // A finger on the picture scrolls the page. It only drags a box that is there.
    const drags = ({ button, pointerType, target }) =>
      button === 0 && (pointerType !== "touch" || this.box.contains(target));
    this.node = el(
      "div.croppable",
      { onpointerdown: (event) => drags(event) && this.#drag(event) },
      el("img", { src: url, alt: "Your query", draggable: "false" }),
      this.#things,
      this.box,
    );
    this.node.style.setProperty("--shape", width / height);
  }

  show(region) {
    this.#draw(this.#asShares(region));
  }

  /** Another frame in its place, if that has the same size. Things are only found in the first. */
  showFrame({ url, width, height }, isFirst) {
    if (String([width, height]) !== String(this.size)) return;
    this.node.firstChild.src = url;
    this.#things.hidden = !isFirst;
  }

  /** Marks `things`, each a `region` and a `name`, as buttons that pick it. Returns how many are parts. */
  mark(things) {
    const area = ({ region }) => (region[2] * region[3]) / (this.size[0] * this.size[1]);
    // Small ones lie on top, so that each can be clicked.
    const parts = things.filter((thing) => area(thing) < WHOLE_FROM).sort((a, b) => area(b) - area(a));
    const button = ({ region, name }) => {
      const attributes = { "aria-label": `Search for ${name}`, title: name, onclick: () => this.onPick(region) };
      return position(el("button.thing", attributes, el("span", name)), this.#asShares(region));
    };
    fill(this.#things, parts.map(button));
    return parts.length;
  }

  /** Starts a box for those who do not drag. */
  begin() {
    this.#draw([0.2, 0.2, 0.6, 0.6]);
    this.box.focus();
    this.#pick();
  }

  #asShares(region) {
    return region?.map((pixels, index) => pixels / this.size[index % 2]);
  }

  #draw(shares) {
    this.#shares = shares;
    this.box.hidden = !shares;
    position(this.box, shares);
  }

  #pick() {
    const pixels = this.#shares.map((share, index) => Math.floor(share * this.size[index % 2]));
    this.onPick(pixels.map((value, index) => Math.max(value, index < 2 ? 0 : 1)));
  }

  #moved([left, top, width, height], across, down) {
    return [clamp(left + across, 0, 1 - width), clamp(top + down, 0, 1 - height), width, height];
  }

  /** `edges` are those that are dragged, as points of the compass. One may pass its opposite. */
  #resized([left, top, width, height], edges, across, down) {
    const edge = (name, at, by) => clamp(edges.includes(name) ? at + by : at, 0, 1);
    return between(
      [edge("w", left, across), edge("n", top, down)],
      [edge("e", left + width, across), edge("s", top + height, down)],
    );
  }

  #drag(start) {
    const bounds = this.node.getBoundingClientRect();
    const place = ({ clientX, clientY }) => [
      clamp((clientX - bounds.left) / bounds.width, 0, 1),
      clamp((clientY - bounds.top) / bounds.height, 0, 1),
    ];
    const [x0, y0] = place(start);
    const before = this.#shares;
    const { edges } = start.target.dataset;
    this.node.setPointerCapture(start.pointerId);
    this.node.onpointermove = (event) => {
      const [x, y] = place(event);
      if (edges) this.#draw(this.#resized(before, edges, x - x0, y - y0));
      else if (start.target === this.box) this.#draw(this.#moved(before, x - x0, y - y0));
      else this.#draw(between([x0, y0], [x, y]));
    };
    this.node.onpointerup = this.node.onpointercancel = (event) => {
      this.node.onpointermove = this.node.onpointerup = this.node.onpointercancel = null;
      const [, , width = 0, height = 0] = this.#shares ?? [];
      const large = Math.min(width * bounds.width, height * bounds.height) >= LEAST_DRAG;
      const isReleased = event.type === "pointerup";
      if (isReleased && this.#shares !== before && large) return this.#pick();
      this.#draw(before);
      // The captured pointer's own click goes to the picture, not to the thing under it.
      if (isReleased) start.target.closest(".thing")?.click();
    };
  }

  #press(event) {
    if (event.key === "Enter") this.#pick();
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [across, down] = ARROWS[event.key].map((sign) => sign * STEP);
    const [left, top, width, height] = this.#shares;
    if (!event.shiftKey) this.#draw(this.#moved(this.#shares, across, down));
    else this.#draw([left, top, clamp(width + across, STEP, 1 - left), clamp(height + down, STEP, 1 - top)]);
  }
}
