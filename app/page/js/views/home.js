import { el, icon } from "../dom.js";
import { count, number } from "../format.js";
import { pickButton, takePhoto } from "../intake.js";
import { Route } from "../route.js";
import { sentenceBox, textOffer } from "../sentence.js";
import { mayI, server } from "../server.js";

const searchFor = (text) => text && new Route("search", { text }).go();

export function homeView() {
  const { info, samples } = server;
  const sample = ({ name, url }) =>
    el(
      "a",
      { href: new Route("search", { sample: name }).href },
      el("img", { src: url, alt: "" }),
      name.split(".")[0],
    );
  const facts = [
    count(info.images, "image"),
    info.labels && count(info.labels, "label"),
    info.located && `${number(info.located)} on the map`,
    info.failed && `${count(info.failed, "file")} could not be read`,
  ];
  const node = el(
    "div.home",
    el("h1", info.text ? "Search with words or a picture" : "Search with a picture"),
    el(
      "p.lead",
      "Find the very same thing and its look-alikes, learn what it is, and see where it was taken.",
    ),
    info.text
      ? sentenceBox("Describe a picture", "A dog on a beach, in any language", searchFor)
      : mayI("read") && textOffer(),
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
      el("section.samples", el("h2", "Or try one of these"), el("div", samples.map(sample))),
    el(
      "p.muted",
      facts.filter(Boolean).map((fact) => `${fact} · `),
      el("a", { href: "docs" }, "API"),
    ),
  );
  return { node };
}
