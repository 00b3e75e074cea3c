// More and less like this: the images that steer a search. In the address they are `more` and `less`.

import { address } from "./api.js";
import { el, icon } from "./dom.js";
import { valuesOf } from "./filters.js";

// The most of each kind that the server takes. One more replaces the oldest.
const MOST_EXAMPLES = 12;

export const EXAMPLE_KINDS = [
  { name: "more", symbol: "plus", title: "More like this" },
  { name: "less", symbol: "minus", title: "Less like this" },
];
/** For `Route.with`. */
export const NO_EXAMPLES = { more: null, less: null };

export const hasExamples = ({ params }) => Boolean(params.more || params.less);

/** As the API takes them. */
export const examplesOf = ({ params }) => ({ like: params.more, unlike: params.less });

const without = (route, name, id) => valuesOf(route, name).filter((it) => it !== String(id));

/** The search at `route`, with `image` as an example of one kind alone. */
export function withExample(route, name, { id }) {
  const others = { more: without(route, "more", id), less: without(route, "less", id) };
  return route.beneath.with({ ...others, [name]: [...others[name], String(id)].slice(-MOST_EXAMPLES) });
}

/** Each is a button that calls `refine` with the change that takes it away. */
export function exampleChips(route, refine) {
  const chip = ({ name, title }, id) =>
    el(
      `button.chip.example.${name}`,
      { onclick: () => refine({ [name]: without(route, name, id) }), "aria-label": `Remove the example: ${title}` },
      el("img", { src: address(`images/${Number(id)}/thumbnail`), alt: "" }),
      title,
      icon("cross"),
    );
  return EXAMPLE_KINDS.flatMap((kind) => valuesOf(route, kind.name).map((id) => chip(kind, id)));
}
