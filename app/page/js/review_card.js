// One finding of a review: the picture, the question, its two answers, and examples to judge it by.

import { el, fill, icon } from "./dom.js";
import { unlockTo } from "./editors.js";
import { mediaOf } from "./media.js";
import { mayI } from "./server.js";
import { tile } from "./tiles.js";

/** Its second argument is what a topic's `put` gives. `decide(accepted)` takes the answer. */
export function findingCard(image, { question, grounds, yes, no, examples }, route, decide, signal) {
  function answer(selector, key, symbol, text, accepted) {
    const attributes = { "data-id": key, "aria-keyshortcuts": key, onclick: () => decide(accepted) };
    return el(selector, attributes, icon(symbol), el("span", text), el("kbd", key));
  }
  function row([title, fetchImages]) {
    const node = el("div.examples");
    const draw = (images) =>
      images.length && fill(node, el("h3", title), ...images.map((it) => tile(it, route)));
    fetchImages(signal).then(draw, () => {}); // the question stands without them
    return node;
  }
  const answers = mayI("write")
    ? [answer("button.primary", "A", "check", yes, true), answer("button", "R", "cross", no, false)]
    : unlockTo("decide");
  const caveat = el("p.caveat");
  const media = mediaOf(image, signal, (text) => fill(caveat, text));
  return el(
    "div.finding",
    el("div.shown", el("div.stage", media), caveat),
    el(
      "div.question",
      el("h2", question),
      el("div.answers", answers),
      el("p", grounds),
      el("a", { href: route.opening(image).href }, image.path),
      examples.map(row),
    ),
  );
}
