// What two pictures share, drawn over them: the outline in each, and lines between matched points.

import { fill, svg } from "./dom.js";

// More lines than this hide the pictures. Every point still gets its dot.
const MOST_LINES = 24;

/** `a` and `b` are the elements that show the pictures, with `object-fit: contain`, inside `stage`. */
export function drawComparison(stage, a, b, { matches, outline, outline_in_a, size_a, size_b }) {
  const overlay = svg("svg", { class: "comparison", "aria-hidden": "true" });
  const stride = Math.ceil(matches.length / MOST_LINES);

  function placer(element, [width, height]) {
    const [box, origin] = [element.getBoundingClientRect(), stage.getBoundingClientRect()];
    const scale = Math.min(box.width / width, box.height / height);
    const left = box.left - origin.left + (box.width - scale * width) / 2;
    const top = box.top - origin.top + (box.height - scale * height) / 2;
    return ([x, y]) => [left + scale * x, top + scale * y];
  }

  function draw() {
    if (!b.isConnected) return watcher.disconnect();
    const [inA, inB] = [placer(a, size_a), placer(b, size_b)];
    const pairs = matches.map(([one, other]) => [inA(one), inB(other)]);
    const lines = pairs.filter((_, index) => index % stride === 0);
    fill(
      overlay,
      lines.map(([[x1, y1], [x2, y2]]) => svg("line", { x1, y1, x2, y2 })),
      pairs.flat().map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5 })),
      outline_in_a && svg("polygon", { points: outline_in_a.map(inA).join(" ") }),
      svg("polygon", { points: outline.map(inB).join(" ") }),
    );
  }

  const watcher = new ResizeObserver(draw);
  watcher.observe(stage);
  stage.append(overlay);
}
