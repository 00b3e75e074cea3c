// The query's picture, with the things found in it and the choice of a region.

import { el, fill, icon } from "./dom.js";
import { nameOf } from "./format.js";
import { RegionPicker, parseRegion } from "./region.js";
import { Route, refine } from "./route.js";
import { mayI } from "./server.js";

export class Subject {
  #frame = el("div.frame");
  #tools = el("div.tools");
  #hint = el("span.muted.for-mouse", "Drag to search a part");
  #hasLooked = false;
  #best = null;

  constructor(query) {
    this.query = query;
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
    fill(this.#tools, this.#hint, this.toggle);
    return picker;
  }

  /** Marks the things in it that the collection knows, once. Results do not depend on it, so it fails quietly. */
  async markThings() {
    const picker = await this.picker;
    if (!picker || this.#hasLooked) return;
    this.#hasLooked = true;
    const { objects } = await this.query.objects({ k: 1 }).catch(() => ({ objects: [] }));
    const things = objects.map(({ region, results: [best] }) => ({
      region: parseRegion(region),
      name: best.label ?? nameOf(best),
    }));
    if (picker.mark(things)) fill(this.#hint, "Click a thing, or drag");
  }

  /** A video is shown at the frame that found its `best` result. If that cannot be had, the frame on show stays. */
  async showFrameFor(best) {
    if (best?.query_frame == null) return;
    this.#best = best;
    const picture = await this.query.pictureFor(best).catch(() => null);
    if (picture && best === this.#best) (await this.picker)?.showFrame(picture, best.query_frame === 0);
  }

  async update(region) {
    const picker = await this.picker;
    if (!picker) return;
    picker.show(parseRegion(region));
    fill(this.toggle, icon(region ? "cross" : "crop"), region ? "Whole picture" : "Select a part");
  }
}
