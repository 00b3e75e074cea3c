// The whole collection as a timeline, or what passes the search box's filters.

import { el, fill, icon, notice } from "../dom.js";
import { download } from "../download.js";
import { filtersOf, valuesOf } from "../filters.js";
import { count, number } from "../format.js";
import { findLabels } from "../labels.js";
import { waitAdvice } from "../passes.js";
import { redraw } from "../redraw.js";
import { Route } from "../route.js";
import { searchBox } from "../search_box.js";
import { mayI, server } from "../server.js";
import { shareFiltered } from "../sharing.js";
import { Timeline } from "../timeline.js";

// The rest are found by typing in the search box.
const LISTED_LABELS = 100;

export function browseView() {
  const [title, total, nothing] = [el("h1"), el("span.muted", { role: "status" }), el("div")];
  const [years, labels, more] = [el("div.entries"), el("div.entries.labels"), el("p.muted")];
  const side = el(
    "div.side",
    el("nav", { "aria-label": "Years" }, el("h2", "Years"), years),
    el("nav", { "aria-label": "Labels" }, el("h2", "Labels"), labels, more),
  );
  const tools = el("div.row.tools");
  const box = searchBox();
  const timeline = new Timeline(counted);
  let route, startOf;

  const entry = (selector, attributes, name, images) =>
    el(
      selector,
      { "data-id": encodeURIComponent(name), ...attributes },
      el("span", name),
      el("span.muted", number(images)),
    );

  function counted(images, listed) {
    total.textContent = count(images, "image");
    redraw(tools, images > 0 ? offers(filtersOf(route), images) : [], offer);
    const everything = el("a.button", { href: new Route("browse").href }, "Show all images");
    const advice = (route.params.q && waitAdvice()) || "Take one away.";
    fill(nothing, images === 0 && notice("No image passes these filters", advice, everything));
    startOf = new Map(listed.map(({ name, node }) => [name, node]));
    redraw(years, listed.length > 1 ? listed : [], ({ name, images }) =>
      entry("button", { onclick: () => startOf.get(name).scrollIntoView() }, name, images),
    );
  }

  async function listLabels() {
    const [asked, others] = [route, filtersOf(route.with({ label: null }))];
    const found = server.info.labels ? await findLabels("", others).catch(() => []) : [];
    if (asked !== route) return;
    const chosen = valuesOf(route, "label");
    const links = found.slice(0, LISTED_LABELS).map(({ label, images }) => {
      const isChosen = chosen.includes(label);
      return [
        { href: route.with({ label: isChosen ? null : label }).href, "aria-current": isChosen && "page" },
        label,
        images,
      ];
    });
    redraw(labels, links, (link) => entry("a", ...link));
    fill(
      more,
      found.length > LISTED_LABELS && `The search box finds ${number(found.length - LISTED_LABELS)} more.`,
    );
  }

  function update(next) {
    route = next;
    const filters = filtersOf(route);
    const isFiltered = Object.keys(filters).length > 0;
    title.textContent = [filters.label ?? (isFiltered ? "Filtered images" : "All images")].flat().join(", ");
    box.update(route);
    fill(total);
    fill(tools);
    fill(nothing);
    scrollTo(0, 0);
    return Promise.all([timeline.show(route, filters), listLabels()]);
  }

  const found = el("div.found", el("header.heading", title, total, tools), nothing, timeline.node);
  return {
    node: el("div.browse", el("div.asking", box.node), side, found),
    update,
    refresh: () => Promise.all([timeline.refresh(), listLabels()]),
  };
}

/** What can be done with all that pass. A share needs a filter, so that none opens everything by a slip. */
function offers(params, images) {
  const mayShare = mayI("write") && Object.keys(params).length > 0;
  return (mayShare ? ["Download", "Share"] : ["Download"]).map((name) => ({ name, params, images }));
}

function offer({ name, params, images }) {
  const [symbol, onclick] =
    name === "Share" ? ["link", () => shareFiltered(params, images)] : ["download", () => download({ params })];
  return el("button.quiet", { onclick, "data-id": name }, icon(symbol), `${name} all`);
}
