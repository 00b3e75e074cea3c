// What the server is doing and what waits for its owner: a link in the bar, and a banner for what is urgent.

import { request } from "./api.js";
import { el, fill, icon } from "./dom.js";
import { count, number } from "./format.js";
import { ask, askForToken } from "./forms.js";
import { passFaults } from "./passes.js";
import { announceChange, mayI, server } from "./server.js";

export const progressOf = ({ stage, done, total }) =>
  total ? `${stage}: ${number(done)} of ${number(total)}` : `${stage}…`;

export function showActivity(link, banner) {
  const { info, status, fault } = server;
  const problems = status ? info.failed + status.manifest_faults.length : 0;
  renew(link, [
    status?.work && el("span.busy", el("span.words", progressOf(status.work))),
    problems > 0 && el("span.problems", icon("warning"), el("span.words", count(problems, "problem"))),
  ]);
  link.hidden = !link.firstChild;
  renew(banner, fault ? [info && el("p", fault.message)] : alerts());
}

/** Leaves the focus, and screen readers, in peace unless the words have changed. */
function renew(node, children) {
  const fresh = el("div", children);
  if (fresh.textContent !== node.textContent) fill(node, ...fresh.childNodes);
}

function alerts() {
  if (!server.status) return [server.info?.indexing && el("p.busy", "More images are being indexed.")];
  const { fault, held_removals } = server.status;
  return [
    fault && el("p", `Indexing has stopped, and will be tried again. ${fault}`),
    ...passFaults(),
    ...Object.entries(held_removals).map(([folder, images]) => heldRemoval(folder, images)),
  ];
}

function heldRemoval(folder, images) {
  function confirm() {
    const warning = `If ${folder} is on a drive that is not connected, connect it instead. No file is touched, and an image whose file returns gets its corrections back.`;
    ask(`Remove ${count(images, "image")}?`, el("p", warning), "Remove", async () => {
      await request("POST", "removals", { params: { folder, images } }).finally(announceChange);
    });
  }
  return el(
    "p",
    `${count(images, "image")} can no longer be found in ${folder}. Nothing has been removed yet. `,
    mayI("write")
      ? el("button.link", { onclick: confirm }, "Remove…")
      : el("button.link", { onclick: askForToken }, "Unlock to remove"),
  );
}
