// Small forms in a dialog, and the two that belong to no view: give the token, and add an image.

import { form, request, signIn, upload } from "./api.js";
import { el } from "./dom.js";
import { moveToTrash } from "./edits.js";
import { ACCEPT } from "./intake.js";
import { knownLabel, labelInput } from "./labels.js";
import { Route } from "./route.js";
import { announceChange, mayI } from "./server.js";
import { toast } from "./toast.js";
import { offerUndo } from "./undo.js";

const ONLY_READS = "That token only reads. Editing needs the one that writes.";

export const field = (name, ...control) => el("label.field", el("span", name), ...control);

/**
 * A form in a dialog. It stays open, and says why, if `submit(values, signal)` fails.
 * While that runs, Cancel is offered only if it `heedsSignal`.
 */
export function ask(title, fields, action, submit, { heedsSignal = false } = {}) {
  const fault = el("p.fault", { role: "alert" });
  const button = el("button.primary", action);
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const stopper = new AbortController();
  async function onsubmit(event) {
    event.preventDefault();
    [button.disabled, cancel.disabled] = [true, !heedsSignal];
    try {
      await submit(Object.fromEntries(new FormData(event.target)), stopper.signal);
      dialog.close();
    } catch (error) {
      if (dialog.open) fault.textContent = error.message;
      else if (error.name !== "AbortError") toast(error.message); // Back has closed it
    }
    button.disabled = cancel.disabled = false;
  }
  function onclose() {
    stopper.abort();
    dialog.remove();
  }
  const dialog = el(
    "dialog.ask",
    { "aria-label": title, onclose, oncancel: (event) => cancel.disabled && event.preventDefault() },
    el("form", { onsubmit }, el("h2", title), fields, fault, el("div.row", cancel, button)),
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function askForToken() {
  const fields = [
    el(
      "p.muted",
      "Paste the link that the server printed when it started, or the token that was set for it.",
    ),
    field("Token", el("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
  ];
  ask("Enter the token", fields, "Unlock", async ({ token }) => {
    await signIn(token);
    announceChange().then(() => mayI("write") || toast(ONLY_READS));
  });
}

export function askForImage() {
  const fields = [
    field("Photo or video", el("input", { name: "file", type: "file", accept: ACCEPT, required: true })),
    field("Label (optional)", labelInput({ name: "label" })),
  ];
  ask("Add to the collection", fields, "Add", addImage, { heedsSignal: true });
}

async function addImage({ file, label }, signal) {
  const params = { label: await knownLabel(label), skip_known: true };
  const { status, answer: image } = await upload("images", { params, body: form({ file }), signal });
  // Cancel may come after the server has the whole file. An image that it already had is not ours to take back.
  if (signal.aborted && status === 201) {
    await request("DELETE", `images/${image.id}`).catch((error) => toast(`It was added. ${error.message}`));
  }
  await announceChange();
  if (signal.aborted) return;
  new Route("browse", { label: image.label }).opening(image).go();
  if (status === 201) offerUndo(`Added ${file.name}.`, () => moveToTrash([image]));
  else toast(`That file is in the collection already, as ${image.path}. Nothing was added.`);
}
