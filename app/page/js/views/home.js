import { el, fill, icon } from "../dom.js";
import { count, number } from "../format.js";
import { pickButton, takePhoto } from "../intake.js";
import { Route } from "../route.js";
import { searchBox } from "../search_box.js";
import { mayI, server } from "../server.js";
import { passOffers } from "../passes.js";

export function homeView(route) {
  const { info, samples, sentences } = server;
  const box = (info.text || mayI("read")) && searchBox();
  const facts = el("p.muted");
  const sentence = (text) => el("button", { onclick: () => box.search(text) }, `“${text}”`);
  const node = el(
    "div.home",
    el("h1", box ? "Search with words or a picture" : "Search with a picture"),
    el(
      "p.lead",
      "Find the very same thing and its look-alikes, learn what it is, and see where it was taken.",
    ),
    box && box.node,
    el(
      "div.dropzone",
      icon("picture"),
      el("p.for-mouse", "Drop a photo or video anywhere, or paste one"),
      el(
        "div.row",
        pickButton("Choose a file"),
        el("button.for-touch", { onclick: takePhoto }, icon("camera"), "Take a photo"),
      ),
      el("p.muted", "Queries are not kept."),
    ),
    samples.length > 0 &&
      el(
        "section.samples",
        el("h2", "Or try one of these"),
        el("div", samples.map(sample)),
        info.text && el("p.row", sentences.map(sentence)),
      ),
    el("footer", facts, mayI("read") && passOffers()),
  );
  const refresh = () => fill(facts, counts(), el("a", { href: "docs" }, "API"));
  if (box) box.update(route);
  refresh();
  return { node, refresh };
}

function sample({ name, url }) {
  const href = new Route("search", { sample: name }).href;
  return el("a", { href }, el("img", { src: url, alt: "" }), name.split(".")[0]);
}

function counts() {
  const { images, labels, located, failed } = server.info;
  const unread = `${count(failed, "file")} could not be read`;
  return [
    count(images, "image"),
    labels && count(labels, "label"),
    located && `${number(located)} on the map`,
    failed && (mayI("read") ? el("a", { href: "#/status" }, unread) : unread),
  ].flatMap((fact) => (fact ? [fact, " · "] : []));
}
