// What the audit has found, and the labels and places that are proposed.

import { el, notice } from "../dom.js";

export function reviewView() {
  const advice = ["Run ", el("code", "lookalike audit"), " to find wrong labels."];
  return { node: el("div.review", el("header.heading", el("h1", "Review")), notice("Check the labels", advice)) };
}
