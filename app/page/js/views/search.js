// The query with what is known of it, beside its results.

import { get } from "../api.js";
import { classCard } from "../class_card.js";
import { el, failure, fill, notice, retry } from "../dom.js";
import { NO_EXAMPLES, examplesOf, hasExamples } from "../examples.js";
import { NO_FILTERS, chipsOf, filterParams, filtersOf } from "../filters.js";
import { number } from "../format.js";
import { pickButton } from "../intake.js";
import { waitAdvice } from "../passes.js";
import { placeCard } from "../place_card.js";
import { queryAt } from "../query.js";
import { redraw } from "../redraw.js";
import { ResultList } from "../results.js";
import { Route, refine } from "../route.js";
import { searchBox } from "../search_box.js";
import { mayI, server } from "../server.js";
import { Subject } from "../subject.js";
import { narrowed } from "../suggestions.js";

const MODES = [
  ["auto", "Best", "The same thing first, then look-alikes"],
  ["instance", "Same thing", "This very object, cover or building"],
  ["similar", "Similar", "What looks like it"],
  ["category", "Same kind", "By the classes learnt from your labels"],
];
// Of the images whose names have a sentence's words. Browse has the rest.
const NAMED = 12;

const remakeView = () => dispatchEvent(new Event("remake"));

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
        made.node.replaceWith(failure(error, retry(error, remakeView), pickButton("Choose another file"))),
      );
      return made;
    },
    (error) => show(failure(error, retry(error, remakeView), pickButton("Choose a file"))),
  );
  return {
    node,
    query: query.then(
      (found) => found?.picture && found,
      () => null,
    ),
    update: async (route) => (await panels)?.update(route),
    refresh: async () => (await panels)?.refresh(),
  };
}

class Panels {
  #box = searchBox();
  #modes = el("div.modes", { role: "radiogroup", "aria-label": "Mode" }, MODES.map(modeButton));
  #insights = el("div.insights");
  #coverage = el("p.muted.coverage", { hidden: true });
  #results = el("div");
  #list = null;
  /** The region that the cards are about: null before any, undefined for the whole picture. */
  #analysed = null;

  constructor(query) {
    this.query = query;
    this.subject = query.picture && new Subject(query);
    this.node = el(
      this.subject ? "div.search" : "div.search.by-sentence",
      this.subject && el("div.side", this.subject.node, this.#insights),
      el("div.found", el("div.controls", this.#box.node, this.#modes), this.#coverage, this.#results),
    );
  }

  update(route) {
    const { mode = "auto", text, region } = route.params;
    this.subject?.update(region);
    this.#box.update(route);
    this.#modes.hidden = Boolean(text);
    for (const radio of this.#modes.querySelectorAll("input")) radio.checked = radio.value === mode;
    this.#offerModes();
    this.#insights.classList.toggle("stale", region !== this.#analysed);

    const isFiltered = chipsOf(route).length > 0;
    const hasOptions = isFiltered || hasExamples(route) || region || mode !== "auto";
    const widen = () => narrowed(route, { ...NO_FILTERS, ...NO_EXAMPLES, region: null, mode: null }).go();
    const params = { ...filtersOf(route), ...examplesOf(route), mode: text ? null : mode, text, region };
    this.#list?.stop();
    this.#list = new ResultList(route, {
      page: (page, signal) => this.#ask({ ...params, fold_copies: true, ...page }, signal),
      named: (signal) => (this.subject || hasExamples(route) || !mayI("read") ? null : namedSo(route, signal)),
      advice: () => this.#adviceFor(route),
      remedies: () => [
        hasOptions && el("button", { onclick: widen }, "Clear the options"),
        this.subject && pickButton("Choose another file"),
      ],
    });
    fill(this.#results, this.#list.node);
  }

  refresh() {
    this.#analysed = null;
    this.#offerModes();
    return this.#list.refresh();
  }

  #adviceFor(route) {
    const { text, q } = route.params;
    const wait = (text || q) && waitAdvice();
    if (wait) return wait;
    if (!this.#coverage.hidden) return "Wait for the rest of the pictures, and search again.";
    if (chipsOf(route).length) return "Take away a filter to search the whole collection.";
    if (hasExamples(route)) return "Take away an example.";
    return text ? "Try other words, or more of them." : "Try a part of the picture, or another mode.";
  }

  #offerModes() {
    this.#modes.querySelector("[value=category]").parentNode.hidden = server.info.labels === 0;
  }

  async #ask(params, signal) {
    if (params.region === this.#analysed) return this.#resultsOf(await this.query.search(params, signal), params);
    const analysis = await this.query.analyze(params, signal);
    this.#analysed = params.region;
    this.#showCards(analysis);
    this.subject?.markThings();
    return this.#resultsOf(analysis.search, params);
  }

  /** One that has not changed stays, with its map as it was left. */
  #showCards({ classify, geocode }) {
    const { image } = this.query;
    const answers = [classify, geocode].filter(Boolean).map((answer) => ({ answer, image }));
    redraw(this.#insights, answers, ({ answer }) =>
      (answer === classify ? classCard : placeCard)(answer, image),
    );
    this.#insights.classList.remove("stale");
  }

  #resultsOf({ results, coverage }, { offset }) {
    if (offset === 0) this.subject?.showFrameFor(results[0]);
    const { done, total } = coverage ?? {};
    const note = done < total && `Only ${number(done)} of ${number(total)} pictures can be searched so far.`;
    fill(this.#coverage, note).hidden = !note;
    return results;
  }
}

function modeButton([value, name, title]) {
  const onchange = () => refine({ mode: value === "auto" ? null : value });
  return el("label", { title }, el("input.unseen", { type: "radio", name: "mode", value, onchange }), name);
}

async function namedSo(route, signal) {
  const q = [route.params.q, route.params.text].join(" ").trim();
  const all = new Route("browse", { ...filterParams(route), q });
  return { ...(await get("images", { ...filtersOf(all), limit: NAMED }, signal)), href: all.href };
}
