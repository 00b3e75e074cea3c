// The query with what is known of it, beside its results.

import { el, failure, fill, icon, notice } from "../dom.js";
import { distance, number } from "../format.js";
import { classCard, placeCard } from "../insights.js";
import { pickButton } from "../intake.js";
import { labelInput } from "../labels.js";
import { queryAt } from "../query.js";
import { RegionPicker } from "../region.js";
import { resultList } from "../results.js";
import { Route } from "../route.js";
import { sentenceBox } from "../sentence.js";
import { mayI, server } from "../server.js";

const MODES = [
  ["auto", "Best", "The same thing first, then look-alikes"],
  ["instance", "Same thing", "This very object, cover or building"],
  ["similar", "Similar", "What looks like it"],
  ["category", "Same kind", "By the classes learnt from your labels"],
];

const refine = (changes) => Route.current().with(changes).go();

export function searchView(route) {
  const node = el("div", el("h1.unseen", "Results"));
  const query = queryAt(route);
  const show = (content) => void node.append(content);
  const panels = query.then(
    (found) => {
      if (!found)
        return show(notice("Choose the photo again", "Queries are not kept.", pickButton("Choose a file")));
      const made = new Panels(found);
      show(made.node);
      // A file that cannot be shown cannot be searched either.
      found.picture?.catch((error) =>
        made.node.replaceWith(failure(error, pickButton("Choose another file"))),
      );
      return made;
    },
    (error) => show(failure(error, pickButton("Choose a file"))),
  );
  const pictured = query.then((found) => found?.picture && found, () => null);
  return { node, query: pictured, update: async (route) => (await panels)?.update(route) };
}

class Panels {
  #insights = el("div.insights");
  #coverage = el("p.muted.coverage");
  #controls;
  #results = el("div");
  #feed = null;
  /** The region that the insights are about: null before any, undefined for the whole picture. */
  #analysed = null;

  constructor(query) {
    this.query = query;
    this.subject = query.picture && new Subject(query);
    this.#controls = new Controls(Boolean(this.subject));
    this.node = el(
      this.subject ? "div.search" : "div.search.by-sentence",
      this.subject && el("div.side", this.subject.node, this.#insights),
      el("div.found", this.#controls.node, this.#coverage, this.#results),
    );
  }

  update(route) {
    const { mode, text, region, label, near, radius_km } = route.params;
    this.subject?.update(region);
    this.#controls.update(route.params);
    this.#insights.classList.toggle("stale", region !== this.#analysed);

    const fetchPage = async (page, signal) => {
      const params = { mode: text ? null : mode, text, region, label, near, radius_km, ...page };
      if (region === this.#analysed) return this.#resultsOf(await this.query.search(params, signal));
      const { search, classify, geocode } = await this.query.analyze(params, signal);
      this.#analysed = region;
      fill(this.#insights, classify && classCard(classify), geocode && placeCard(geocode)).classList.remove(
        "stale",
      );
      return this.#resultsOf(search);
    };
    const advice =
      label || near
        ? "Take away a filter to search the whole collection."
        : text
          ? "Try other words, or more of them."
          : "Try a part of the picture, or another mode.";
    const { node, feed } = resultList(route, fetchPage, advice);
    this.#feed?.stop();
    this.#feed = feed;
    fill(this.#results, node);
  }

  #resultsOf({ results, coverage }) {
    const { done, total } = coverage ?? {};
    const note = done < total && `Only ${number(done)} of ${number(total)} pictures can be searched so far.`;
    fill(this.#coverage, note).hidden = !note;
    return results;
  }
}

/** The query's picture, and the choice of a region in it. */
class Subject {
  #frame = el("div.frame");
  #tools = el("div.tools");

  constructor(query) {
    this.node = el("section.subject", { "aria-label": `Query: ${query.name}` }, this.#frame, this.#tools);
    this.picker = query.picture.then(
      (picture) => this.#show(query, picture),
      () => null,
    );
  }

  #show(query, picture) {
    if (query.image && !mayI("read")) {
      // A part would have to be cut from the original, which is private.
      fill(this.#frame, el("img", { src: picture.url, alt: "Your query" }));
      return null;
    }
    const picker = new RegionPicker(picture, (region) => refine({ region: region.join(",") }));
    const onclick = () => (Route.current().params.region ? refine({ region: null }) : picker.begin());
    this.toggle = el("button.quiet", { onclick });
    fill(this.#frame, picker.node);
    fill(this.#tools, el("span.muted", "Drag to search a part"), this.toggle);
    return picker;
  }

  async update(region) {
    const picker = await this.picker;
    if (!picker) return;
    picker.show(region?.split(",").map(Number));
    fill(this.toggle, icon(region ? "cross" : "crop"), region ? "Whole picture" : "Select");
  }
}

/** The sentence, the mode and the filters. */
class Controls {
  #area = el("button.chip", {
    onclick: () => refine({ near: null, radius_km: null }),
    title: "Remove this filter",
  });

  constructor(hasPicture) {
    this.sentence = hasPicture
      ? sentenceBox("Steer with words", "Like this, but…", (text) => refine({ text }))
      : sentenceBox("Describe a picture", "A dog on a beach", (text) => text && refine({ text }));
    const hasLabels = server.info.labels > 0;
    const option = ([value, name, title]) => {
      const onchange = () => refine({ mode: value === "auto" ? null : value });
      return el(
        "label",
        { title },
        el("input.unseen", { type: "radio", name: "mode", value, onchange }),
        name,
      );
    };
    const modes = MODES.filter(([value]) => hasLabels || value !== "category").map(option);
    const [label, suggestions] = labelInput({
      type: "search",
      placeholder: "Any label",
      "aria-label": "Filter by label",
      hidden: !hasLabels,
      onchange: () => refine({ label: label.value.trim() }),
      onsearch: () => refine({ label: label.value.trim() }),
    });
    this.label = label;
    this.modes = el("div.modes", { role: "radiogroup", "aria-label": "Mode" }, modes);
    this.node = el(
      "div.controls",
      this.modes,
      server.info.text && this.sentence,
      this.#area,
      label,
      suggestions,
    );
  }

  update({ mode = "auto", text = "", label = "", near, radius_km }) {
    this.sentence.input.value = text;
    this.modes.hidden = Boolean(text);
    for (const radio of this.node.querySelectorAll("[name=mode]")) radio.checked = radio.value === mode;
    this.label.value = label;
    fill(this.#area, `Within ${distance(Number(radius_km))}`, icon("cross")).hidden = !near;
  }
}
