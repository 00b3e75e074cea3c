// The query's picture, and the choice of a region in it.

import { el, fill, icon } from "./dom.js";
import { RegionPicker } from "./region.js";
import { Route, refine } from "./route.js";
import { mayI } from "./server.js";

export class Subject {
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
    fill(this.#tools, el("span.muted.for-mouse", "Drag to search a part"), this.toggle);
    return picker;
  }

  async update(region) {
    const picker = await this.picker;
    if (!picker) return;
    picker.show(region?.split(",").map(Number));
    fill(this.toggle, icon(region ? "cross" : "crop"), region ? "Whole picture" : "Select a part");
  }
}
