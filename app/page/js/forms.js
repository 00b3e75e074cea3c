// The three small forms: give the token, add an image, correct a label.

import { form, post, request, signIn } from "./api.js";
import { el } from "./dom.js";
import { ACCEPT } from "./intake.js";
import { forgetLabels, labelInput } from "./labels.js";
import { Route } from "./route.js";
import { announceChange } from "./server.js";

const field = (name, ...control) => el("label.field", el("span", name), ...control);

/** A form in a dialog. It stays open, and says why, if `submit` fails. */
function ask(title, fields, action, submit) {
  const fault = el("p.fault", { role: "alert" });
  const button = el("button.primary", action);
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
    button.disabled = false;
  }
  const dialog = el(
    "dialog.ask",
    { "aria-label": title, onclose: () => dialog.remove() },
    el("form", { onsubmit }, el("h2", title), fields, fault, el("div.row", cancel, button)),
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function askForToken() {
  const fields = [
    el("p.muted", "The server prints its token when it starts, unless one was set for it."),
    field("Token", el("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
  ];
  ask("Enter the token", fields, "Unlock", async ({ token }) => {
    await signIn(token.trim());
    announceChange();
  });
}

export function askForImage() {
  const fields = [
    field("Photo or video", el("input", { name: "file", type: "file", accept: ACCEPT, required: true })),
    field("Label (optional)", labelInput({ name: "label" })),
  ];
  ask("Add to the collection", fields, "Add", async ({ file, label }) => {
    const image = await post("images", { params: { label: label.trim() || null }, body: form({ file }) });
    new Route("browse", { label: image.label }).opening(image).go();
    announceChange();
  });
}

export function askForLabel(image, onSaved) {
  const fields = field("Label (empty for none)", labelInput({ name: "label", value: image.label }));
  ask("Correct the label", fields, "Save", async ({ label }) => {
    const response = await request("PATCH", `images/${image.id}`, { body: { label: label.trim() || null } });
    forgetLabels();
    onSaved((await response.json()).label);
  });
}
