// The query with what is known of it, beside its results.

import { el, failure, fill, icon, notice } from "../dom.js";
import { distance } from "../format.js";
import { classCard, placeCard } from "../insights.js";
import { pickButton } from "../intake.js";
import { labelInput } from "../labels.js";
import { queryAt } from "../query.js";
import { RegionPicker } from "../region.js";
import { resultList } from "../results.js";
import { Route } from "../route.js";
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
      found.picture.catch((error) =>
        made.node.replaceWith(failure(error, pickButton("Choose another file"))),
      );
      return made;
    },
    (error) => show(failure(error, pickButton("Choose a file"))),
  );
  return { node, query, update: async (route) => (await panels)?.update(route) };
}

class Panels {
  #insights = el("div.insights");
  #controls = new Controls();
  #results = el("div");
  #feed = null;
  /** The region that the insights are about: null before any, undefined for the whole picture. */
  #analysed = null;

  constructor(query) {
    this.query = query;
    this.subject = new Subject(query);
    this.node = el(
      "div.search",
      el("div.side", this.subject.node, this.#insights),
      el("div.found", this.#controls.node, this.#results),
    );
  }

  update(route) {
    const { mode, region, label, near, radius_km } = route.params;
    this.subject.update(region);
    this.#controls.update(route.params);
    this.#insights.classList.toggle("stale", region !== this.#analysed);

    const fetchPage = async (page, signal) => {
      const params = { mode, region, label, near, radius_km, ...page };
      if (region === this.#analysed) return (await this.query.search(params, signal)).results;
      const { search, classify, geocode } = await this.query.analyze(params, signal);
      this.#analysed = region;
      fill(this.#insights, classify && classCard(classify), geocode && placeCard(geocode)).classList.remove(
        "stale",
      );
      return search.results;
    };
    const advice =
      label || near
        ? "Take away a filter to search the whole collection."
        : "Try a part of the picture, or another mode.";
    const { node, feed } = resultList(route, fetchPage, advice);
    this.#feed?.stop();
    this.#feed = feed;
    fill(this.#results, node);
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

/** The mode and the filters. */
class Controls {
  #area = el("button.chip", {
    onclick: () => refine({ near: null, radius_km: null }),
    title: "Remove this filter",
  });

  constructor() {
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
    this.node = el(
      "div.controls",
      el("div.modes", { role: "radiogroup", "aria-label": "Mode" }, modes),
      this.#area,
      label,
      suggestions,
    );
  }

  update({ mode = "auto", label = "", near, radius_km }) {
    for (const radio of this.node.querySelectorAll("[name=mode]")) radio.checked = radio.value === mode;
    this.label.value = label;
    fill(this.#area, `Within ${distance(Number(radius_km))}`, icon("cross")).hidden = !near;
  }
}
