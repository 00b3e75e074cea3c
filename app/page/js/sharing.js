// Making a share: the form that asks for its terms, and the dialog that shows its link once.

import { post } from "./api.js";
import { el, icon } from "./dom.js";
import { count } from "./format.js";
import { ask, field } from "./forms.js";
import { announceChange } from "./server.js";

const DAY_MS = 24 * 3600 * 1000;
const LIFETIMES = {
  1: "After a day",
  7: "After a week",
  30: "After a month",
  365: "After a year",
  0: "Never",
};
const USUAL_DAYS = "30";
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const shareImages = (images, onShared) =>
  askForTerms(images.length, "just these", { body: { ids: images.map(({ id }) => id) } }, onShared);

export const shareFiltered = (params, total) =>
  askForTerms(total, "these and any that pass the same filters later", { params });

function askForTerms(total, which, { params, body }, onShared) {
  const lifetime = ([value, text]) => el("option", { value, selected: value === USUAL_DAYS }, text);
  const [never, ...limited] = Object.entries(LIFETIMES).map(lifetime);
  const fields = [
    el(
      "p.muted",
      `Anyone with the link can see, search and download ${which}, without their folders, tags or places.`,
    ),
    field("Title (optional)", el("input", { name: "name", maxlength: 200, autocomplete: "off" })),
    field("Expires", el("select", { name: "days" }, limited, never)),
    el(
      "label.choice",
      el("input", { type: "checkbox", name: "originals" }),
      el(
        "span",
        "Give the originals",
        el("span.muted", "Full size and whole videos, with any GPS tags in them"),
      ),
    ),
  ];
  ask(`Share ${count(total, "image")}`, fields, "Make the link", async ({ name, days, originals }) => {
    const expires_at = Number(days) ? new Date(Date.now() + days * DAY_MS).toISOString() : null;
    const terms = { name, expires_at, originals: Boolean(originals) };
    const share = await post("shares", { params: { ...params, ...terms }, body });
    onShared?.();
    announceChange();
    showLink(new URL(share.url, location.href).href);
  });
}

function showLink(href) {
  const link = el("input", { value: href, readonly: true, onfocus: () => link.select() });
  // Unlike navigator.clipboard, it works over plain HTTP too.
  function copy() {
    link.select();
    if (document.execCommand("copy")) copier.lastChild.textContent = "Copied";
  }
  const copier = el("button.primary", { type: "button", onclick: copy }, icon("copy"), el("span", "Copy"));
  const elsewhere =
    " This address works only on this machine: for others, begin it with one that they can reach.";
  const dialog = el(
    "dialog.ask",
    { "aria-label": "The link", onclose: () => dialog.remove() },
    el(
      "form",
      { method: "dialog" },
      el("h2", "The link is ready"),
      field("Link", link),
      el(
        "p.muted",
        "It is shown only now, and can be revoked under Shares.",
        LOOPBACK.test(location.hostname) && elsewhere,
      ),
      el("div.row", el("button", "Done"), copier),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
