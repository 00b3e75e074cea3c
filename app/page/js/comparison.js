// What two pictures share, drawn over them: the outline in each, and lines between matched points.

import { el, fill, svg } from "./dom.js";
import { count } from "./format.js";
import { cornersOf } from "./region.js";
import { score } from "./tiles.js";

// More lines than this hide the pictures. Every point still gets its dot.
const MOST_LINES = 24;
// A player this near the matched moment still shows its frame.
const SAME_FRAME_S = 0.02;

/** Draws what the query and `image` share over `stage`, which shows both. Returns the same in words. */
export function verdictOn(comparison, image, stage) {
  if (!comparison.verified) {
    const [outline, outline_in_a] = [image.region, image.query_region].map(cornersOf);
    if (!image.verified && (outline || outline_in_a)) {
      drawComparison(stage, stage.firstChild, stage.lastChild, { ...comparison, outline, outline_in_a });
      return [score(image), "What is marked looks alike, but is not confirmed."];
    }
    // Search may have confirmed it from an example, or from a part of the query.
    const text = image.verified
      ? "Verified by the search, from an example or a part of the query."
      : "No shared region found.";
    return [score(image.score == null ? comparison : image), text];
  }
  const found = stage.lastChild;
  const overlay = drawComparison(stage, stage.firstChild, found, comparison);
  const mark = (on) => (overlay.style.display = (toggle.checked = on) ? "" : "none");

  // The points belong to one frame of a video: they go when it does, and bring it back when they are asked for.
  const video = () => found.querySelector("video");
  const hasMoved = () =>
    video() && (!video().paused || Math.abs(video().currentTime - video().cuedAt) > SAME_FRAME_S);
  function onchange() {
    if (toggle.checked && hasMoved()) {
      video().pause();
      video().currentTime = video().cuedAt;
    }
    mark(toggle.checked);
  }
  const toggle = el("input", { type: "checkbox", onchange });
  for (const event of ["play", "seeking"])
    found.addEventListener(event, () => hasMoved() && mark(false), true);
  mark(!hasMoved());
  return [
    score(image.verified ? image : comparison),
    el("span", count(comparison.matches.length, "matched point")),
    el("label", toggle, "Show them"),
  ];
}

/** `a` and `b` are the elements that show the pictures, with `object-fit: contain`, inside `stage`. */
function drawComparison(stage, a, b, { matches, outline, outline_in_a, size_a, size_b }) {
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
      outline && svg("polygon", { points: outline.map(inB).join(" ") }),
    );
  }

  const watcher = new ResizeObserver(draw);
  watcher.observe(stage);
  return stage.appendChild(overlay);
}
