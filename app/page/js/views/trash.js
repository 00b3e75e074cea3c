// The deleted images, which can be restored.

import { get, post } from "../api.js";
import { el, failure, fill, notice } from "../dom.js";

export function trashView() {
  const list = el("div");
  const entry = ({ id, path }) =>
    el("p", path, " ", el("button", { onclick: () => post(`images/${id}/restore`).then(refresh) }, "Restore"));
  const refresh = () =>
    get("trash").then(
      ({ images }) => fill(list, images.length ? images.map(entry) : notice("The trash is empty")),
      (error) => fill(list, failure(error)),
    );
  return { node: el("div.review", el("header.heading", el("h1", "Trash")), list), update: refresh, refresh };
}
