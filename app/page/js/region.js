// The query's picture, with a box to drag on it. A region is [x, y, width, height] in the original's pixels.

import { el } from "./dom.js";

// A drag shorter than this, in screen pixels, is a click.
const LEAST_DRAG = 12;
// What an arrow key moves, as a share of the picture.
const STEP = 0.04;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HANDLES = ["n", "e", "s", "w", "ne", "se", "sw", "nw"];
const KEYS = "Region. Arrow keys move it, Shift and arrow keys resize it, and Enter searches it.";

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
const between = ([x0, y0], [x, y]) => [Math.min(x, x0), Math.min(y, y0), Math.abs(x - x0), Math.abs(y - y0)];

export class RegionPicker {
  /** As shares of the picture: left, top, width, height. */
  #shares = null;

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
      this.box,
    );
    this.node.style.setProperty("--shape", width / height);
  }

  show(region) {
    this.#draw(region?.map((pixels, index) => pixels / this.size[index % 2]));
  }

  /** Starts a box for those who do not drag. */
  begin() {
    this.#draw([0.2, 0.2, 0.6, 0.6]);
    this.box.focus();
    this.#pick();
  }

  #draw(shares) {
    this.#shares = shares;
    this.box.hidden = !shares;
    ["left", "top", "width", "height"].forEach(
      (side, index) => (this.box.style[side] = `${100 * shares?.[index]}%`),
    );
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
      if (event.type === "pointerup" && this.#shares !== before && large) this.#pick();
      else this.#draw(before);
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
