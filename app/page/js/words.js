// The words in a picture: laid over it so that they can be selected, and listed beside it.

import { get } from "./api.js";
import { el, fill, svg } from "./dom.js";
import { Route } from "./route.js";

// Links to more pages than this would push the text out of sight.
const MOST_PAGE_LINKS = 30;

/** Lays the image's words over `media`, and lists them in `panel`. Lines that the view's search asks for are marked. */
export async function showWords(image, media, panel, signal) {
  const { q, text } = Route.current().params;
  const params = { frame: image.frame, q, text };
  const { lines, matching_frames } = await get(`images/${image.id}/words`, params, signal);
  const otherPages = matching_frames.filter((it) => it !== image.frame).slice(0, MOST_PAGE_LINKS);
  if (!lines.length && !otherPages.length) return fill(panel);
  const viewBox = `0 0 ${image.width} ${image.height}`; // which scales as `object-fit: contain` does
  media.append(svg("svg", { class: "words", viewBox, "aria-hidden": "true" }, lines.flatMap(overlaid)));

  const listed = el(
    "div.lines",
    { tabindex: 0, role: "group", "aria-label": "Words in the picture" },
    lines.map(({ text, matches }) => el("p", { dir: "auto" }, matches ? el("mark", text) : text)),
  );
  const copier = el("button.quiet", { onclick: () => copy(listed, copier) }, "Copy");
  const pages = otherPages.map((frame) => pageLink(image, frame));
  fill(
    panel,
    el("div.editable", el("h3", "Words"), lines.length > 0 && copier),
    pages.length > 0 && el("p.tags", "Found on page", ...pages),
    lines.length > 0 && listed,
  );
  listed.scrollTop = listed.querySelector("mark")?.offsetTop ?? 0;
}

/** Invisible text, stretched to fill the line's outline, and the outline itself if it matched. */
function overlaid({ text, outline, matches }) {
  const [[x, y], right, , below] = outline;
  const [length, height] = [right, below].map((it) => Math.hypot(it[0] - x, it[1] - y) || 1);
  const along = [(right[0] - x) / length, (right[1] - y) / length];
  const down = [(below[0] - x) / height, (below[1] - y) / height];
  const fit = { textLength: length, lengthAdjust: "spacingAndGlyphs", "font-size": 0.8 * height };
  return [
    matches && svg("polygon", { points: outline.join(" ") }),
    svg("text", { transform: `matrix(${[...along, ...down, x, y]})`, y: 0.8 * height, ...fit }, text),
  ];
}

function pageLink(image, frame) {
  const route = Route.current().opening({ id: image.id, frame });
  const onclick = (event) => (event.preventDefault(), route.replace());
  return el("a", { href: route.href, onclick }, String(frame + 1));
}

/** By way of a selection, since a page that is served without HTTPS has no `navigator.clipboard`. */
function copy(listed, button) {
  getSelection().selectAllChildren(listed);
  if (document.execCommand("copy")) button.textContent = "Copied";
}
